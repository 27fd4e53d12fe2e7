"""What was said, what it means, and who may see it."""
