"""The trained model that reads a question and a message together."""
