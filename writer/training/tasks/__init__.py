"""Training the tracker, on the scenes that serving would show it."""
