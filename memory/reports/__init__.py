"""Replies that read whole matters: summaries, open matters, positions, votes, who knows, and search."""
