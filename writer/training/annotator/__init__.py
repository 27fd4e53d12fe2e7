"""Training the annotator, in three stages. Start reading at `run.py`."""
