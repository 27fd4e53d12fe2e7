"""System 2: what was derived from messages, with its owner and its source."""
