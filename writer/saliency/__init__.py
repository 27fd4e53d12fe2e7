"""The trained filter: what is worth a model's time, whom it is about, and what it may update."""
