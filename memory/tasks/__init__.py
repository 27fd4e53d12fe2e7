"""Who has taken on what, by when, and what became of it. Start reading at `task.py`."""
