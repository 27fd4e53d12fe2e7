"""What stops `sayso mcp` from starting. The tools are tested in tests/bot/mcp."""

import sys

from tests.bot.cli.chat import message, save
from tests.bot.mcp.conftest import sdk  # noqa: F401


def test_a_missing_data_folder_is_named_and_not_made(sayso, tmp_path):
    assert f"no data in {tmp_path / 'typo'}" in sayso("mcp", "--data", tmp_path / "typo").error
    assert not (tmp_path / "typo").exists()


def test_an_unknown_or_shared_name_is_refused(sayso, sdk):  # noqa: F811
    assert sayso("import", save([message(1, "Sam Roy", "Hello."), message(2, "Sam Lee", "Hi.")])).status == 0
    assert "nobody called Nemo" in sayso("mcp", "--as", "Nemo").error
    assert "nobody called" in sayso("mcp", "--as", "").error
    assert "Which Sam do you mean" in sayso("mcp", "--as", "Sam").error


def test_a_missing_extra_says_how_to_install_it(sayso, memory, monkeypatch):
    monkeypatch.delitem(sys.modules, "bot.mcp.server", raising=False)
    monkeypatch.setitem(sys.modules, "mcp.server.mcpserver", None)
    assert "pip install '.[mcp]'" in sayso("mcp", "--data", memory.db.folder).error
