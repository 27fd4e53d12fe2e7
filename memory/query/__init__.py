"""Answering a question in four steps: Anchor, Separate, Resolve and Compose."""
