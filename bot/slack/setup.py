"""Creating the Slack app, and checking that it is set up."""

import json
from urllib.parse import quote

from bot.config import Secrets, Settings
from bot.findings import Finding
from bot.slack.api import Api, Json, SlackError
from bot.slack.tokens import APP_TOKEN, BOT_TOKEN
from memory.errors import SaysoError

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
            "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
            "bot_user": {"display_name": "sayso", "always_online": False},
            "slash_commands": [command],
        },
        "oauth_config": {"scopes": {"bot": list(SCOPES)}},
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
                findings += [_scopes(answer.headers), await _channels(api)]
    return findings


def _scopes(headers: Json) -> Finding:
    granted = next((value for name, value in headers.items() if name.lower() == "x-oauth-scopes"), "")
    if missing := sorted(set(SCOPES) - set(granted.replace(",", " ").split())):
        advice = f"Add {', '.join(missing)} on the app's OAuth & Permissions page, then reinstall the app."
        return Finding("Slack scopes", False, advice)
    return Finding("Slack scopes", True, "All are granted.")


async def _channels(api: Api) -> Finding:
    try:
        joined = await api.every("users.conversations", "channels", types="public_channel,private_channel")
    except SlackError as error:
        return Finding("Slack channels", False, f"{error} It needs channels:read and groups:read.")
    advice = "" if joined else " Type /invite @sayso in each channel that it should remember."
    return Finding("Slack channels", True, f"The bot is in {len(joined)}.{advice}")
