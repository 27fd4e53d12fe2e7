"""Slack, Discord and the terminal, over one set of platform-free commands."""
