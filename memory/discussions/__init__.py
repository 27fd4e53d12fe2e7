"""What each message means, and the discussions that messages form. Start reading at `labels.py`."""
