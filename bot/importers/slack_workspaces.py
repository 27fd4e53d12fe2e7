"""Which workspace a Slack export is of, and whether it is the one that the data folder holds.

No file names it. In an Enterprise Grid, people belong to several, and one export can hold them all.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import NoReturn

from bot.importers import slack_shapes as shapes
from bot.importers.archive import Files
from bot.slack.api import Json
from bot.slack.ids import NAME, slack_id, stored_id
from bot.slack.installation import recall
from bot.slack.people import teams_of
from memory.errors import SaysoError
from memory.store import Memory
from memory.types import platform_of

_CERTAIN = "slack_workspace_certain"


@dataclass(frozen=True)
class Workspace:
    folder: PurePosixPath
    users: Sequence[Json]
    channels: frozenset[str]  # The ids of those that it shares with no other.
    teams: Sequence[str]  # The ids that it could have, likeliest first.
    certain: bool
    others: Sequence[str] = ()  # The names of the export's other workspaces.

    @property
    def team(self) -> str:
        return self.teams[0]


def is_shared(info: Json) -> bool:
    return any(map(info.get, ("is_shared", "is_ext_shared", "is_org_shared")))


def workspaces_of(user: Json) -> set[str]:
    """An Enterprise user also carries the organisation's id, which starts with E."""
    return {team for team in teams_of(user) if not team.startswith("E")}


def choose_workspace(
    memory: Memory, files: Files, roots: Sequence[PurePosixPath], name: str, wanted: str | None
) -> Workspace:
    """`roots` is the export's top folder, then any workspace folders in it. `wanted` is a folder or an id."""
    organisation = shapes.read_list(files, roots[0] / "org_users.json", shapes.User)
    found = [_describe(files, folder, organisation) for folder in roots[1:] or roots]
    held = _Held(memory, {one["id"] for one in _channels(files, roots[0])} if roots[1:] else set())
    chosen = found
    if wanted:
        chosen = [one for one in found if one.folder.name.casefold() == wanted.casefold()] or [
            replace(one, teams=[wanted], certain=True) for one in found if wanted in one.teams
        ]
    elif len(found) > 1 and held.teams:
        chosen = list(filter(None, map(held.recognise, found)))
    if len(chosen) != 1:
        names = ", ".join(f"{one.folder.name} ({' or '.join(one.teams)})".strip() for one in found)
        raise SaysoError(
            f"{name} holds the Slack workspaces {names}, and a data folder holds one. Nothing was imported. "
            "Choose one with --workspace, and give each a folder of its own with --data."
        )
    [workspace] = chosen
    if not workspace.teams:
        raise SaysoError(f"{name} has no users.json that names its workspace. Give the whole export.")
    if not held.teams:
        memory.db.set_setting(_CERTAIN, str(workspace.certain))
    elif not (held.teams == {wanted} and workspace.team == wanted):
        workspace = held.recognise(workspace) or held.refuse(workspace, name)
    return replace(workspace, others=[one.folder.name for one in found if one.folder != workspace.folder])


class _Held:
    """The workspace that the data folder holds."""

    def __init__(self, memory: Memory, of_organisation: set[str]) -> None:
        stored = [one for one in memory.channels.all().values() if platform_of(one.id) == NAME]
        live = recall(memory)
        self.teams = {live.team} if live else {slack_id(one.space) for one in stored}
        self._certain = bool(live) or memory.db.setting(_CERTAIN) == str(True)
        own = [one for one in stored if slack_id(one.id) not in of_organisation]
        self._channels = {one.id for one in own if one.open_to_all} or {one.id for one in own}

    def recognise(self, workspace: Workspace) -> Workspace | None:
        if not (teams := [one for one in workspace.teams if one in self.teams]):
            return None
        in_grid = any("enterprise_user" in user for user in workspace.users)
        by_people = workspace.certain and (self._certain or not in_grid or not self._channels)
        by_channels = 2 * len(self._channels & set(map(stored_id, workspace.channels))) > len(self._channels)
        return replace(workspace, teams=teams) if by_people or by_channels else None

    def refuse(self, workspace: Workspace, name: str) -> NoReturn:
        team, sure = min(self.teams), self.teams.isdisjoint(workspace.teams)
        raise SaysoError(
            f"{name} {'is' if sure else 'may be'} from another Slack workspace than {team}, which this data "
            "folder holds. Import it into a folder of its own, with --data."
            + ("" if sure else f" If it is the same one, add --workspace {team}.")
        )


def _channels(files: Files, folder: PurePosixPath) -> list[Json]:
    lists = (shapes.read_list(files, folder / name, shapes.Conversation) for name in shapes.CHANNEL_LISTS)
    return [one for listed in lists for one in listed]


def _describe(files: Files, folder: PurePosixPath, organisation: list[Json]) -> Workspace:
    """It is the one that the members of its channels, and the users whom it lists, all belong to."""
    listed = shapes.read_list(files, folder / "users.json", shapes.User)
    users = {user["id"]: user for user in (*organisation, *listed)}
    channels = [one for one in _channels(files, folder) if not is_shared(one)]
    members = {user for one in channels for user in one.get("members", ())} & users.keys()
    teams = sorted({team for user in users.values() for team in workspaces_of(user)})
    for evidence in ([users[one] for one in members], listed):
        present = [one for one in evidence if not (one.get("is_stranger") or one.get("deleted"))]
        counts = Counter(team for user in present for team in workspaces_of(user))
        teams = [team for team in teams if counts[team] == max(map(counts.__getitem__, teams))]
    certain = len(teams) == 1
    # A user's `team_id` can be that of the workspace that they joined first, so it is only a hint.
    hints = Counter(user.get("team_id") for user in listed or organisation)
    teams = sorted(teams or filter(None, hints), key=lambda team: -hints[team])
    return Workspace(folder, list(users.values()), frozenset(one["id"] for one in channels), teams, certain)
