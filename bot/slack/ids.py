"""Between Slack's ids and the stored ones: `slack:U1`, `slack:C1` and `slack:C1:<ts>`."""

from dataclasses import dataclass

NAME = "slack"


@dataclass(frozen=True)
class Installation:
    """The workspace and the bot in it, by Slack's ids."""

    team: str
    url: str
    user: str
    bot: str

    def permalink(self, channel: str, ts: str, thread_ts: str | None) -> str:
        link = f"{self.url.rstrip('/')}/archives/{channel}/p{ts.replace('.', '')}"
        return f"{link}?thread_ts={thread_ts}&cid={channel}" if thread_ts else link


def stored_id(*parts: str) -> str:
    return ":".join((NAME, *parts))


def slack_id(stored: str) -> str:
    """The user of an account's id, or the channel of a channel's or a message's."""
    return stored.split(":")[1]


def ts_of(message_id: str) -> str:
    return message_id.rpartition(":")[2]
