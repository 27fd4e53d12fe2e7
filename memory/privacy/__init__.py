"""Erasing what people said, and giving them a copy of it."""
