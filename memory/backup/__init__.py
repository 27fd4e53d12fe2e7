"""Backups, and restoring one without bringing back what was erased."""
