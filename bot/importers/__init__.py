"""Reading chat history from files."""
