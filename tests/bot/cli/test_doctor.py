import asyncio
from pathlib import Path
from types import SimpleNamespace

import pytest

from bot.cli.checks import gpu_finding
from bot.config_file import load_settings
from tests.bot.cli.chat import configure
from tests.bot.cli.crashing import crash
from tests.standins.discord import DiscordStandIn
from tests.standins.slack import SlackStandIn
from tests.writer.runtime.server import completion, endpoint_server

NO_FILTER = "[writer]\nfilter = false\n"


def failures(result):
    lines = [line.removeprefix("FAIL  ") for line in result.out.splitlines() if line.startswith("FAIL")]
    assert result.status == (1 if lines else 0), result.err
    return dict(line.split(": ", 1) for line in lines)


@pytest.fixture
def endpoint():
    with endpoint_server() as server:
        server.responses = [completion("Yes")] * 5
        yield server


@pytest.fixture
def doctor(sayso, endpoint, no_proxy):
    """Runs on a thread, beside the stand-ins' loop. An endpoint spares it from loading a model."""

    async def run(more=""):
        writer = f"[writer.endpoint]\nurl = '{endpoint.url}'\nmodel = 'big'\n[answers]\nworded = false\n"
        configure(NO_FILTER + writer + more)
        return await asyncio.to_thread(sayso, "doctor")

    return run


def test_a_sound_set_up_passes(sayso, imported, small_model):
    configure("gpu_layers = 0", order=["absent.gguf", small_model.name])
    result = sayso("doctor")
    assert failures(result) == {}
    checked = [line[6:].split(":")[0] for line in result.out.splitlines()]
    assert checked == [
        "Data folder",
        "Disk space",
        "Embedder",
        "Annotator",
        "Screen",
        "Reader",
        "Picker",
        "Entailment",
        "Advice",
        "Filter",
        "Model",
        "GPU offload",
        "Platforms",
    ]
    assert "smollm2-135m answers" in result.out
    assert "before it: absent.gguf" in result.out


def test_every_local_fault_is_reported_with_its_remedy(sayso, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=10**8))
    configure("folder = 'empty'\n[writer]\nfilter = 'absent.npz'\n[discord]\nservers = [7]")
    found = failures(sayso("doctor", "--data", "sayso.toml/data"))
    assert found.keys() == {"Data folder", "Disk space", "Filter", "Model", "Discord token"}
    assert "--data" in found["Data folder"]
    assert "0.1 GB" in found["Disk space"]
    assert "sayso models pull" in found["Model"]
    assert not Path("empty").exists()


def test_a_damaged_model_and_database(sayso, imported):
    Path("bad.gguf").write_text("GGUF")
    configure(NO_FILTER, order=["bad.gguf"])
    with (load_settings().data / "sayso.db").open("r+b") as database:
        database.seek(-8192, 2)
        database.write(b"\xff" * 8192)
    found = failures(sayso("doctor"))
    assert "damaged" in found["Model"]
    assert "Restore a backup" in found["Data folder"]


def test_a_model_that_crashes_is_a_finding(sayso, small_model, monkeypatch):
    configure(NO_FILTER)
    monkeypatch.setattr("bot.models.plan_local", crash)
    result = sayso("doctor")
    assert "Segmentation fault" in failures(result)["Model"]
    assert "Platforms" in result.out


@pytest.mark.parametrize(
    ("wanted", "offloaded", "supported", "has_driver", "ok", "detail"),
    [
        (-1, 37, True, True, True, "37 layers"),
        (-1, 0, False, False, True, "runs on the CPU"),
        (0, 0, False, True, True, "off"),
        (-1, 0, False, True, False, "Build it"),
        (20, 0, False, False, False, "Build it"),
        (-1, 0, True, True, False, "no layer fits"),
    ],
)
def test_an_unused_gpu_fails_and_having_none_does_not(wanted, offloaded, supported, has_driver, ok, detail):
    finding = gpu_finding(wanted, offloaded, supported=supported, has_driver=has_driver)
    assert finding.ok is ok
    assert detail in finding.detail


async def test_an_endpoint_that_refuses_the_key(doctor, endpoint, monkeypatch):
    monkeypatch.setenv("SAYSO_API_KEY", "key-hidden")
    endpoint.responses = [(401, {"error": "key-hidden"})]
    result = await doctor()
    assert "HTTP 401" in failures(result)["Writer endpoint"]
    assert "hidden" not in result.out + result.err


async def test_an_endpoint_that_only_ever_reasons(doctor, endpoint):
    endpoint.responses = [completion("", "length")] * 2
    assert "reasoning" in failures(await doctor())["Writer endpoint"]


async def test_each_endpoint_is_sent_only_its_own_key(sayso, endpoint, no_proxy, monkeypatch):
    def configure_keys(writer, answers):
        section = "[{}.endpoint]\nurl = '{}'\nmodel = 'big'\napi_key_env = '{}'\n".format
        configure(
            NO_FILTER + section("writer", endpoint.url, writer) + section("answers", endpoint.url, answers)
        )

    monkeypatch.setenv("SAYSO_API_KEY", "shared")
    monkeypatch.delenv("WRITER_KEY", raising=False)
    configure_keys("WRITER_KEY", "")
    assert (
        "WRITER_KEY, which is not set"
        in failures(await asyncio.to_thread(sayso, "doctor"))["Writer endpoint"]
    )
    monkeypatch.setenv("WRITER_KEY", "its-own")
    configure_keys("WRITER_KEY", "SAYSO_API_KEY")
    assert failures(await asyncio.to_thread(sayso, "doctor")) == {}
    sent = [headers["Authorization"] for _, headers, _ in endpoint.requests]
    assert sent == [None, "Bearer its-own", "Bearer shared"]


async def test_slack_tokens_and_scopes(doctor, sayso, monkeypatch):
    async with SlackStandIn() as slack:
        config = f"[slack]\napi_url = '{slack.api_url}'"
        assert failures(await doctor(config)) == {}
        assert not slack.calls

        monkeypatch.setenv("SLACK_BOT_TOKEN", slack.bot_token)
        assert failures(await doctor(config)).keys() == {"SLACK_APP_TOKEN"}

        monkeypatch.setenv("SLACK_APP_TOKEN", slack.app_token)
        slack.scopes = set(slack.scopes) | {"usergroups:read"}
        sound = await doctor(config)
        assert failures(sound) == {}
        assert "Slack scopes" in sound.out

        slack.scopes.remove("chat:write")
        assert "chat:write" in failures(await doctor(config))["Slack scopes"]

        monkeypatch.setenv("SLACK_BOT_TOKEN", "xoxb-hidden")
        wrong = await doctor(config)
        assert failures(wrong).keys() == {"SLACK_BOT_TOKEN"}
        for secret in (slack.bot_token, slack.app_token, "xoxb-hidden"):
            assert secret not in sound.out + sound.err + wrong.out + wrong.err


async def test_discord_token_and_the_servers_that_init_wrote(doctor, sayso, monkeypatch):
    async with DiscordStandIn() as discord:
        guild = discord.add_guild("Allotments")
        sayso("init", "--config", "new.toml", "--application-id", "42", "--server", guild.id)
        config = f"[discord]\nservers = {load_settings(Path('new.toml')).discord.servers}"
        monkeypatch.setenv("DISCORD_TOKEN", discord.token)
        sound = await doctor(config)
        assert failures(sound) == {}
        assert "The bot is in Allotments" in sound.out

        assert "invite the bot" in failures(await doctor("[discord]\nservers = [7]"))["Discord server 7"]

        monkeypatch.setenv("DISCORD_TOKEN", "token.hidden")
        wrong = await doctor(config)
        assert failures(wrong).keys() == {"Discord token"}
        for secret in (discord.token, "token.hidden"):
            assert secret not in sound.out + sound.err + wrong.out + wrong.err


async def test_a_misspelt_limit_on_a_command_fails(doctor):
    assert "'abuot'" in failures(await doctor("[rights.commands]\nabuot = ['leads']"))["Rights"]
    assert failures(await doctor("[rights.commands]\nroster = ['leads']")) == {}


def test_a_lost_database_is_a_fault(sayso, imported):
    configure(NO_FILTER, order=["absent.gguf"])
    sayso("purge", "committee", "--yes")
    for file in load_settings().data.glob("sayso.db*"):
        file.unlink()
    assert "sayso restore" in failures(sayso("doctor"))["Data folder"]
