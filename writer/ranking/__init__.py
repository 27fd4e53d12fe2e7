"""Scoring gathered messages for a question. Start reading at `ranker.py`."""
