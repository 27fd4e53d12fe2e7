import json
from urllib.parse import parse_qs, urlsplit

import pytest
from pydantic import SecretStr

from bot.chat.platform import Place
from bot.slack.setup import creation_link, diagnose, manifest
from memory.errors import SaysoError
from tests.bot.slack.conftest import id_of
from tests.standins.slack.limits import check_manifest


def test_the_link_carries_the_manifest():
    assert json.loads(parse_qs(urlsplit(creation_link()).query)["manifest_json"][0]) == manifest()


def test_slack_would_accept_the_manifest():
    check_manifest(manifest())


async def test_an_older_app_passes_and_is_told_what_it_could_add(slack, settings, secrets):
    def extras(findings):
        assert all(finding.ok for finding in findings)
        return next(finding.detail for finding in findings if finding.name == "Slack extras")

    older = extras(await diagnose(settings, secrets))
    assert all(part in older for part in ("assistant:write", "app_home_opened", "shortcuts", "--manifest"))
    slack.scopes.update(manifest()["oauth_config"]["scopes"]["bot"])
    assert "reinstall" not in extras(await diagnose(settings, secrets))


@pytest.mark.parametrize("is_agent", [False, True])
async def test_only_an_agent_suggests_prompts_and_answers_in_threads(slack, stopped, general, ana, is_agent):
    slack.scopes.update(["assistant:write"] * is_agent)
    await stopped.start()
    await slack.open_app(ana, "messages")
    asked = await slack.say(ana, slack.dm(ana), "help")
    await stopped.settle()
    assert (slack.posts[-1].channel, slack.posts[-1].thread_ts) == (
        asked.channel,
        asked.ts if is_agent else None,
    )
    for on in (True, False):
        await stopped.platform.show_working(Place(id_of(asked.channel), asked.ts), on)
        assert slack.shows_working(asked) is (on and is_agent)
    assert bool(slack.prompts) is is_agent and not slack.refused


async def test_diagnose_names_a_missing_scope(slack, settings, secrets):
    assert all(finding.ok for finding in await diagnose(settings, secrets))
    slack.scopes.remove("reactions:read")
    [failed] = [finding for finding in await diagnose(settings, secrets) if not finding.ok]
    assert "reactions:read" in failed.detail


@pytest.mark.parametrize("variable", ["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"])
@pytest.mark.parametrize("value", [None, "xoxb-mistyped", "xapp-mistyped"])
async def test_a_bad_token_gets_one_line_that_names_its_variable(stopped, settings, secrets, variable, value):
    setattr(secrets, variable.lower(), value and SecretStr(value))
    with pytest.raises(SaysoError, match=variable) as refusal:
        await stopped.start()
    assert "\n" not in str(refusal.value) and "mistyped" not in str(refusal.value)
    [failed] = [finding for finding in await diagnose(settings, secrets) if not finding.ok]
    assert (failed.name, failed.detail) == (variable, str(refusal.value))


async def test_a_missing_scope_stops_the_start(slack, stopped):
    slack.scopes.remove("users:read")
    with pytest.raises(SaysoError, match=r"missing_scope.*sayso doctor"):
        await stopped.start()


@pytest.mark.parametrize("how", ["uninstalled", "revoked", "missed"])
async def test_uninstalling_ends_the_run_and_says_how_to_erase(slack, bot, general, settings, caplog, how):
    if how == "uninstalled":
        assert await slack.uninstall()
    elif how == "revoked":
        assert await slack.emit({"type": "tokens_revoked", "tokens": {"bot": [slack.bot.id]}})
    else:
        slack.installed = False
        await slack.ask_to_reconnect()
    await slack.until(bot.running.done)
    assert bot.running.result() is None and f"delete {settings.data}" in caplog.text
    assert not bot.assistant.listens(id_of(general)) and "sayso purge slack" in caplog.text


async def test_starting_after_an_uninstall_says_how_to_erase(slack, stopped):
    slack.installed = False
    with pytest.raises(SaysoError, match="sayso purge slack"):
        await stopped.start()


async def test_a_dropped_socket_is_reopened_and_the_gap_filled(slack, bot, ana, general):
    with slack.offline():
        await slack.say(ana, general, "in the gap")
    await slack.drop_socket()
    assert await slack.until(bot.texts) == ["in the gap"]
