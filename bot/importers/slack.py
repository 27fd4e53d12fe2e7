"""Reading a Slack export: lists of users and channels, and a folder of days for each channel."""

import logging
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from bot.chat.platform import Heard, Place
from bot.importers import slack_shapes as shapes
from bot.importers.archive import File, Files, composed
from bot.importers.exports import BOT_NAME, Deleted, Entry, Said, Skipped, checked
from bot.importers.limits import LONGEST_TEXT
from bot.importers.slack_workspaces import choose_workspace, is_shared, workspaces_of
from bot.slack import markup
from bot.slack.api import Json
from bot.slack.channels import HIDDEN_NAME
from bot.slack.content import SPEECH, content_of, poster_of
from bot.slack.ids import Installation, slack_id, stored_id
from bot.slack.installation import UNKNOWN_URL, recall
from bot.slack.messages import author_of, may_keep, reactions_of, to_incoming
from bot.slack.people import SLACKBOT, to_account
from memory.audience import Access, Channel
from memory.errors import SaysoError
from memory.store import Memory
from memory.types import Account

logger = logging.getLogger(__name__)

_DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")


class SlackExport:
    def __init__(
        self,
        memory: Memory,
        files: Files,
        roots: Sequence[PurePosixPath],
        name: str,
        bots: Collection[str],
        workspace: str | None = None,
    ) -> None:
        """`roots` is the export's top folder, then any workspace folders in it."""
        self._memory, self._files, self._name, self._bots = memory, files, name, bots
        self._moves = {slack_id(old): slack_id(new) for old, new in memory.channels.moves().items()}
        self._workspace = chosen = choose_workspace(memory, files, roots, name, workspace)
        self._installation = recall(memory) or Installation(chosen.team, UNKNOWN_URL, "", "")
        users = chosen.users
        self._listed = {user["id"]: self._as_known(to_account(user, chosen.team)) for user in users}
        self._only_here = {user["id"] for user in users if workspaces_of(user) == {chosen.team}}
        self._elsewhere = {
            user["id"] for user in users if chosen.team not in (workspaces_of(user) or {chosen.team})
        }
        self._own = {self._installation.user, *(user["id"] for user in users if _is_named_sayso(user))} - {""}
        self._days: dict[PurePosixPath, list[File]] = defaultdict(list)
        for path in sorted(files):
            if path.parent.parent in roots and path.parent not in roots and _DAY.fullmatch(path.name):
                self._days[path.parent].append(files[path])
        self._read_from = list(dict.fromkeys((chosen.folder, roots[0])))
        self._folders = {
            path: one for root in self._read_from for path, one in self._read_folders(root).items()
        }
        listed = {path: one for path, one in self._folders.items() if isinstance(one, Channel)}
        self.channels = [one for path, one in listed.items() if path in self._days]
        readers = sorted({slack_id(reader) for one in self.channels for reader in one.readers})
        self.members = self._people(readers)
        # A sealed channel is one that the bot is not in, which says nothing of whether it is private.
        known = [one for one in memory.channels.all().values() if one.readers]
        self._mentionable = {one.id: one for one in (*listed.values(), *known)}
        for other in chosen.others:
            logger.warning("Left out the workspace %s. Import it with --workspace and another --data.", other)

    def entries(self) -> Iterator[Entry]:
        for folder, days in self._days.items():
            unlisted = Skipped.UNLISTED if folder.parent in self._read_from else Skipped.OTHER_WORKSPACE
            channel = self._folders.get(folder, unlisted)
            for day in days:
                for where, entry in shapes.read_entries(day):
                    if isinstance(channel, Skipped):
                        yield channel
                    else:
                        yield self._to_entry(slack_id(channel.id), entry, where)

    def _to_entry(self, channel: str, entry: Json, where: str) -> Entry:
        if entry.get("subtype") == "message_deleted":  # From the log that a compliance export keeps.
            logged = checked(shapes.Deletion, entry, where)
            ts = logged.deleted_ts or logged.original_ts
            return Deleted(stored_id(channel, ts)) if ts else Skipped.NOTICE
        if entry.get("type", "message") != "message" or entry.get("subtype") not in (*SPEECH, "tombstone"):
            return Skipped.NOTICE
        message = shapes.to_json(shapes.Message, entry, where)
        if entry.get("subtype") == "tombstone":
            return Deleted(stored_id(channel, message["ts"]))
        user = poster_of(message)
        if user in self._own or message.get("bot_id") == self._installation.bot:
            return Skipped.OWN
        account = self._account(user, message.get("user_profile")) if user else None
        if (author := author_of(message, account, self._bots)) is None:
            return Skipped.BOT if user or "bot_id" in message or "username" in message else Skipped.NO_AUTHOR
        content = content_of(message, partial(may_keep, self._memory))
        if len(text := content.whole) > LONGEST_TEXT:
            raise SaysoError(f"{where}: it shows more than {LONGEST_TEXT:,} characters.")
        mentioned = markup.mentioned_users(text)
        to_text = partial(
            markup.to_text,
            users={one: f"@{self._account(one).name}" for one in mentioned},
            channels={one: self._channel_name(one, channel) for one in markup.unlabelled_channels(text)},
        )
        incoming = to_incoming(self._installation, channel, message, author.id, to_text(text))
        addressed = (own for own in sorted(self._own & mentioned) if markup.addresses(content.own, own))
        question = next((to_text(markup.without_mention(content.own, own)) for own in addressed), None)
        reactions = [(one, emoji) for one, emoji in reactions_of(message) or () if not self._account(one).bot]
        others = self._people([*sorted(mentioned), *(one for one, _ in reactions)])
        given = [(stored_id(one), emoji) for one, emoji in reactions]
        return Said(Heard(incoming, author, Place(incoming.channel), question, given), others)

    def _account(self, user: str, profile: Json | None = None) -> Account:
        """Someone whom the export does not list counts as a guest."""
        if user in self._listed:
            return self._listed[user]
        name = "Slackbot" if user == SLACKBOT else None
        return self._as_known(to_account({"id": user, "name": name, "profile": profile}, ""))

    def _as_known(self, account: Account) -> Account:
        known = self._memory.roster.account(account.id)
        return replace(account, name=known.name) if known else account

    def _people(self, users: Collection[str]) -> list[Account]:
        return [self._listed[user] for user in users if user in self._listed and not self._listed[user].bot]

    def _id_now(self, channel: str) -> str:
        return self._moves.get(channel, channel)

    def _channel_name(self, channel: str, seen_in: str) -> str:
        channel = self._id_now(channel)
        known = self._mentionable.get(stored_id(channel))
        return known.name if known and (known.open_to_all or channel == seen_in) else HIDDEN_NAME

    def _read_folders(self, root: PurePosixPath) -> dict[PurePosixPath, Channel | Skipped]:
        folders: dict[PurePosixPath, Channel | Skipped] = {}
        for name in (*shapes.CHANNEL_LISTS, "mpims.json", "dms.json"):
            for info in shapes.read_list(self._files, root / name, shapes.Conversation):
                folder = composed(info.get("name") or info["id"])
                # Older exports list group DMs among the private channels.
                direct = info.get("is_im") or info.get("is_mpim") or folder.startswith("mpdm-")
                found: Channel | Skipped = Skipped.DIRECT
                if not direct and name in shapes.CHANNEL_LISTS:
                    private = name == "groups.json" or info.get("is_private", False)
                    found = self._to_channel(info, private, of_organisation=root != self._workspace.folder)
                if folders.setdefault(root / folder, found) != found:
                    raise SaysoError(
                        f"{self._name} lists two conversations named {folder!r}, so who may read that "
                        f"folder is unknown. Remove the wrong one from the lists, such as {name}."
                    )
        return folders

    def _to_channel(self, info: Json, private: bool, *, of_organisation: bool) -> Channel | Skipped:
        users = [user for user in info.get("members", ()) if user not in self._own]
        if users and self._elsewhere.issuperset(users):
            private = True
            if of_organisation:
                return Skipped.OTHER_WORKSPACE
        # Only a member who is in no other workspace shows that an organisation's channel is open to this one.
        private |= of_organisation and self._only_here.isdisjoint(users)
        members = list(map(self._account, users))
        return Channel(
            stored_id(self._id_now(info["id"])),
            info.get("name") or info["id"],
            stored_id(self._installation.team),
            Access.PRIVATE if private else Access.PUBLIC,
            frozenset(member.id for member in members),
            of_organisation or is_shared(info) or any(one.guest and not one.left for one in members),
        )


def _is_named_sayso(user: Json) -> bool:
    names = (user.get("name", ""), user.get("real_name", ""), *user.get("profile", {}).values())
    return bool(user.get("is_bot")) and BOT_NAME in map(str.casefold, names)
