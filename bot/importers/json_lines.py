"""The plain importer, by the name of its first format."""

from bot.importers.plain import import_file, read_messages

__all__ = ["import_file", "read_messages"]
