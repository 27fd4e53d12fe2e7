"""The data folder and its SQLite file."""
