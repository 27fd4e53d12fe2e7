"""Measuring Sayso and its baselines on labelled chats."""
