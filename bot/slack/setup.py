"""Creating the Slack app, and checking that it is set up."""

import json
from urllib.parse import quote

from bot.chat.menu import MENU
from bot.config import Secrets, Settings
from bot.findings import Finding
from bot.slack.api import Api, Json, SlackError
from bot.slack.tokens import APP_TOKEN, BOT_TOKEN
from memory.errors import SaysoError

AGENT_SCOPE = "assistant:write"  # An app that was made without it, or without the Home tab, still works.
PROMPTS = [
    {"title": "Catch me up", "message": "Catch me up on the last week"},
    {"title": "What do I owe?", "message": "What do I owe?"},
    {"title": "What is still open?", "message": "What haven't we settled?"},
    {"title": "What is overdue?", "message": "What's overdue?"},
]
SCOPES = (
    *("app_mentions:read", "channels:history", "channels:read", "chat:write", "commands", "groups:history"),
    *("groups:read", "im:history", "reactions:read", "usergroups:read", "users:read"),
)
EVENTS = (
    *(
        "app_mention",
        "message.channels",
        "message.groups",
        "message.im",
        "reaction_added",
        "reaction_removed",
    ),
    *("member_joined_channel", "member_left_channel", "user_change", "app_uninstalled", "tokens_revoked"),
    *("channel_rename", "channel_left", "channel_deleted", "group_rename", "group_left", "group_deleted"),
    *("channel_shared", "channel_unshared", "channel_id_changed", "channel_archive", "group_archive"),
    "app_home_opened",
)


def manifest() -> Json:
    command = {
        "command": "/sayso",
        "description": "Ask privately, or see and change what is stored about you",
        "usage_hint": "ask | about | me | decisions | optout | help",
        "should_escape": True,  # Mentions arrive as ids.
    }
    return {
        "display_information": {
            "name": "Sayso",
            "description": "Remembers who said what about whom, and shows its sources.",
        },
        "features": {
            "agent_view": {
                "agent_description": "Ask who said what, what was decided and who owes what. "
                "Each answer links to its messages, and uses only channels that you can read.",
                "suggested_prompts": PROMPTS,
            },
            "app_home": {
                "home_tab_enabled": True,
                "messages_tab_enabled": True,
                "messages_tab_read_only_enabled": False,
            },
            "bot_user": {"display_name": "sayso", "always_online": False},
            "shortcuts": [
                {
                    "name": one.short_name,
                    "type": "message",
                    "callback_id": one.kind.value,
                    "description": one.description,
                }
                for one in MENU
            ],
            "slash_commands": [command],
        },
        "oauth_config": {"scopes": {"bot": [*SCOPES, AGENT_SCOPE]}},
        "settings": {
            "event_subscriptions": {"bot_events": list(EVENTS)},
            "interactivity": {"is_enabled": True},
            "socket_mode_enabled": True,
            "org_deploy_enabled": False,
            "token_rotation_enabled": False,
        },
    }


def creation_link() -> str:
    packed = json.dumps(manifest(), separators=(",", ":"))
    return f"https://api.slack.com/apps?new_app=1&manifest_json={quote(packed, safe='')}"


async def diagnose(settings: Settings, secrets: Secrets) -> list[Finding]:
    findings = []
    for token in (BOT_TOKEN, APP_TOKEN):
        try:
            api = token.api(settings.slack.api_url, secrets)
            answer = await token.check(api)
        except SlackError as error:
            findings.append(Finding(token.variable, False, f"{error} Check the network and slack.api_url."))
        except SaysoError as error:
            findings.append(Finding(token.variable, False, str(error)))
        else:
            findings.append(Finding(token.variable, True, "Slack accepts it."))
            if token is BOT_TOKEN:
                granted = granted_scopes(answer.headers)
                findings += [_scopes(granted), _surfaces(granted), await _channels(api)]
    return findings


def granted_scopes(headers: Json) -> set[str]:
    granted = next((value for name, value in headers.items() if name.lower() == "x-oauth-scopes"), "")
    return set(granted.replace(",", " ").split())


def _surfaces(granted: set[str]) -> Finding:
    """Slack shows a bot its scopes, but not its events or shortcuts. The three came in one manifest."""
    if AGENT_SCOPE in granted:
        detail = "The agent pane is on. The Home tab and the message menu come with the same manifest."
    else:
        detail = (
            f"Sayso works without them. The scope {AGENT_SCOPE} would add the agent pane, the event "
            "app_home_opened the Home tab, and two shortcuts the message menu. To add them, paste "
            "the output of `sayso init --manifest` on the app's App Manifest page, and reinstall the app."
        )
    return Finding("Slack extras", True, detail)


def _scopes(granted: set[str]) -> Finding:
    if missing := sorted(set(SCOPES) - granted):
        advice = f"Add {', '.join(missing)} on the app's OAuth & Permissions page, then reinstall the app."
        return Finding("Slack scopes", False, advice)
    return Finding("Slack scopes", True, "All that it needs are granted.")


async def _channels(api: Api) -> Finding:
    try:
        joined = await api.every("users.conversations", "channels", types="public_channel,private_channel")
    except SlackError as error:
        return Finding("Slack channels", False, f"{error} It needs channels:read and groups:read.")
    advice = "" if joined else " Type /invite @sayso in each channel that it should remember."
    return Finding("Slack channels", True, f"The bot is in {len(joined)}.{advice}")
