"""Training the filter and the Writer, on labelled chats and never on a workspace's messages."""
