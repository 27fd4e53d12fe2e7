"""Carrying Writer jobs over Redis to `sayso worker` processes. SQLite stays the only source of truth."""
