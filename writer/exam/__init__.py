"""The exam that decides what a language model is trusted with."""
