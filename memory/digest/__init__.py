"""Digests: what was decided, promised, rethought and left in dispute. Start reading at `build.py`."""
