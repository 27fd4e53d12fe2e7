"""Everything that the bot does in chat, written once for every platform."""
