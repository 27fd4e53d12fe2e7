"""The commands' page keeps up with the commands."""

from pathlib import Path

from bot.chat.commands.catalogue import COMMANDS

PAGE = Path(__file__).parents[3] / "docs" / "commands.md"


def test_every_command_is_documented_with_its_arguments():
    page = PAGE.read_text(encoding="utf-8")
    assert [one.usage for one in COMMANDS.values() if f"`{one.usage}`" not in page] == []
