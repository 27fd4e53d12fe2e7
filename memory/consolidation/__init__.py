"""Idle-time work on what the Writer left: joining duplicate chains, and norms that span segments."""
