"""The Writer, which turns messages into records. Start reading at `writer.py`."""
