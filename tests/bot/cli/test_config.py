from importlib import import_module
from pathlib import Path

import pytest

from bot.config import Endpoint, Secrets
from bot.config_file import checked_settings, load_settings
from memory.storage.child import Child


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[models]\nthread = 2", "unknown key models.thread. Did you mean models.threads?"),
        ("[model]\nthreads = 2", "Did you mean models?"),
        ("opt_in = true", "It belongs under [privacy]"),
        ("[models]\ntimezone = 'UTC'", "before any [section]"),
        ("[slack]\nBOT_TOKEN = 'xoxb-hidden'", "Secrets belong in the environment"),
        ("models = 'smollm2-135m'", "models is a section"),
        ("[models]\nthreads = 'many'", "models.threads: "),
        ("[models]\norder = []", "models.order: "),
        ("[writer]\nfilter = 2.5", "writer.filter: give true, false or"),
        ("[writer.endpoint]\nuri = 'http://localhost'\nmodel = 'm'", "Did you mean writer.endpoint.url?"),
        ("[writer.endpoint]\nurl = 'localhost'\nmodel = 'm'", "writer.endpoint.url: "),
        ("[answers]\ndeadline_seconds = inf", "answers.deadline_seconds: "),
        ("[privacy]\nretention_days = 0", "privacy.retention_days: "),
        ("[privacy]\nretention_days = true", "privacy.retention_days: "),
        ("[privacy]\nretention_days = ''", "privacy.retention_days: it is empty"),
        ("[monitoring]\nport = true", "monitoring.port: give a number"),
        ("[writer]\nquiet_seconds = true", "writer.quiet_seconds: give a number"),
        ("data = ''", "data: it is empty"),
        ("```toml\ntimezone = 'UTC'\n```", "backticks"),
        ("[rights]\nadmins = ['U123']", "like slack:U123"),
        ("[discord]\nservers = '1, 2'", "all digits"),
        ("[discord]\nchannels = 'general'", "discord.channels: give each id"),
        ("[writer.endpoint]\nurl = 'http://a'\nmodel = 'm'\napi_key_env = 'sk-hidden'", "ends in _KEY"),
        ("[writer.endpoint]\nurl = 'http://a'\nmodel = 'm'\napi_key_env = 'DISCORD_TOKEN'", "not be sent"),
        ("timezone = 'Europe'", "such as Europe/Berlin"),
        ("timezone = '../UTC'", "such as Europe/Berlin"),
        ("data = '~no-such-user/x'", "home folder"),
        ('data = "C:\\Users\\ines"', "'single quotes'"),
        ("timezone = “UTC”", "straight quotes"),
        ("\n\n[models", "not valid TOML"),
    ],
)
def test_a_bad_config_names_its_key(sayso, text, cause):
    Path("team.toml").write_text(text, encoding="utf-8")
    error = sayso("status", "--config", "team.toml").error
    assert "team.toml" in error
    assert cause in error
    assert "hidden" not in error


def test_relative_paths_follow_the_file(tmp_path):
    file = tmp_path / "etc" / "team.toml"
    file.parent.mkdir()
    file.write_text("data='d'\nwriter.filter='f.npz'\n[models]\nfolder='m'\norder=['a.gguf', 'smollm2-135m']")
    settings = load_settings(file)
    paths = [settings.data, settings.writer.filter, settings.models.folder]
    assert paths == [file.with_name(name) for name in ("d", "f.npz", "m")]
    assert settings.models.order == [str(file.with_name("a.gguf")), "smollm2-135m"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_saved_on_windows_with_loose_types(encoding):
    text = "[discord]\r\nservers = 1234567890123456789\r\n[privacy]\r\nopt_in = 'true'\r\n"
    text += "retention_days = '365'\r\n"
    Path("sayso.toml").write_bytes(text.encode(encoding))
    settings = load_settings()
    assert (settings.discord.servers, settings.policy.opt_in) == (["1234567890123456789"], True)
    assert settings.policy.retention_days == 365


def test_discord_ids_may_have_their_prefix():
    discord = checked_settings({"discord": {"channels": "discord:12", "bots": [3, "discord:4"]}}).discord
    assert (discord.channels, discord.bots) == (["12"], ["3", "4"])


def test_an_endpoints_own_key_reaches_no_log_and_no_child(monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "key-hidden\r")
    endpoint = Endpoint(url="http://localhost", model="m", api_key_env="OTHER_KEY")
    assert Secrets().hidden_in("bad key-hidden", None, endpoint) == "bad $OTHER_KEY"
    child = Child()
    try:
        child.build(import_module, "os", seconds=60)
        assert child.call("getenv", "PATH", seconds=60) and not child.call("getenv", "OTHER_KEY", seconds=60)
    finally:
        child.stop()


def test_secrets_lose_stray_white_space_and_never_show(monkeypatch):
    monkeypatch.setenv("SLACK_BOT_TOKEN", "xoxb-hidden\r")
    monkeypatch.setenv("SLACK_APP_TOKEN", "")
    monkeypatch.setenv("DISCORD_TOKEN", "\r")
    secrets = Secrets()
    assert secrets.slack_bot_token.get_secret_value() == "xoxb-hidden"
    assert not secrets.slack_app_token
    assert not secrets.discord_token
    assert "hidden" not in repr(secrets)
    assert secrets.hidden_in("bad xoxb-hidden") == "bad $SLACK_BOT_TOKEN"
