"""An Enterprise Grid with two workspaces. Ines is in both, Kofi only in `wheel` and Bram only in `sales`."""

import pytest

from bot.importers.exports import Skipped
from bot.slack.ids import Installation
from bot.slack.installation import remember
from memory.chat.capture import Outcome
from memory.errors import SaysoError
from tests.bot.importers.exports import column, run, save_folder, save_zip, slack_export, slack_user
from tests.bot.importers.exports import slack_message as said

TEAMS = {"U1": ["TW", "TS"], "U2": ["TW"], "U3": ["TS"]}


def grid(teams=TEAMS, team_id=None, lists_users=True):
    def users(team):
        return [
            slack_user(id_, id_, team_id=team_id or team, enterprise_user={"teams": theirs})
            for id_, theirs in teams.items()
            if team in ("E1", *theirs)
        ]

    def channels(folder, **members):
        files = {
            f"{folder}{name}/2026-03-02.json": [said(1, ids[0], f"In {name}.")]
            for name, ids in members.items()
        }
        listed = [{"id": f"C{name}", "name": name, "members": ids} for name, ids in members.items()]
        return files | {f"{folder}channels.json": listed}

    files = {"org_users.json": users("E1")} | channels("", everyone=list(teams), both=["U1"], deals=["U3"])
    for folder, team, name in (("wheel", "TW", "kilns"), ("sales", "TS", "till")):
        files |= channels(f"teams/{folder}/", **{name: [user["id"] for user in users(team)]})
        own = {"users.json": users(team)} if lists_users else {"org_users.json": users("E1")}
        files |= {f"teams/{folder}/{list_}": one for list_, one in own.items()}
    return files


def test_a_whole_export_names_its_workspaces_and_stores_the_chosen_one(memory, caplog):
    path = save_zip(grid())
    with pytest.raises(SaysoError, match=r"sales \(TS\), wheel \(TW\).*--workspace"):
        run(memory, path)
    assert memory.channels.all() == {}
    assert run(memory, path, "wheel") == {Outcome.STORED: 3, Skipped.OTHER_WORKSPACE: 2}
    assert "Left out the workspace sales" in caplog.text
    assert memory.private_audience(["slack:U2"]).channels == {"slack:Ckilns", "slack:Ceveryone"}
    assert memory.private_audience(["slack:U3"]).channels == {"slack:Ceveryone"}
    assert memory.channel_audience("slack:Ceveryone").channels == {"slack:Ceveryone"}
    assert run(memory, path) == {Outcome.DUPLICATE: 3, Skipped.OTHER_WORKSPACE: 2}
    for other in ("sales", "TS"):
        with pytest.raises(SaysoError, match="another Slack workspace than TW"):
            run(memory, path, other)


def test_the_live_bots_workspace_is_taken_from_a_whole_export(memory):
    remember(memory, Installation("TS", "https://sales.example/", "UB", "B1"))
    run(memory, save_zip(grid()))
    assert set(column(memory, "text")) == {"In everyone.", "In both.", "In deals.", "In till."}


@pytest.mark.parametrize("order", [("wheel", "sales"), ("sales", "wheel")], ids="-".join)
@pytest.mark.parametrize("team_id", [None, "TW", "E1"])
@pytest.mark.parametrize(
    "shape",
    [{}, {"lists_users": False}, {"teams": TEAMS | {"U3": ["TW", "TS"]}}, {"teams": {"U1": ["TW", "TS"]}}],
    ids=["overlapping", "the organisation's users", "one within the other", "the same people"],
)
def test_a_second_workspace_is_never_merged_into_the_first(memory, order, team_id, shape):
    folder = save_folder(grid(team_id=team_id, **shape))
    first, second = (f"{folder}/teams/{name}" for name in order)
    assert run(memory, first) == {Outcome.STORED: 1}
    with pytest.raises(SaysoError, match="from another Slack workspace"):
        run(memory, second)
    assert run(memory, first) == {Outcome.DUPLICATE: 1}


def test_a_doubtful_export_is_taken_on_the_operators_word(memory):
    remember(memory, Installation("TS", "https://sales.example/", "UB", "B1"))
    path = save_folder(grid({"U1": ["TW", "TS"]}, "E1")) + "/teams/sales"
    with pytest.raises(SaysoError, match="add --workspace TS"):
        run(memory, path)
    assert run(memory, path, "TS") == {Outcome.STORED: 1}


def test_a_visitor_from_the_stored_workspace_does_not_make_an_export_its_own(memory):
    run(memory, save_zip(slack_export(said(1, "U1", "Ours."))))
    theirs = slack_export(said(2, "U2", "Theirs."))
    theirs["users.json"][1:] = [one | {"team_id": "T2"} for one in theirs["users.json"][1:]]
    with pytest.raises(SaysoError, match="is from another Slack workspace than T1"):
        run(memory, save_zip(theirs))
