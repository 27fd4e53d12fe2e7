import pytest

from memory.consolidation.loop import consolidate_all
from memory.consolidation.practices import practice_in
from memory.discussions.labels import Act
from memory.records import corrections
from memory.types import GROUP, Kind, Layer
from tests.memory.consolidation.conftest import SharedWord
from tests.memory.team import ANA, BOB, CAI, DESIGN, START, files_holding

RULE = "we never deploy zebrawood on Fridays"
AGAIN = "Leave it until Monday. Reminder, no zebrawood deploys on Fridays"
THIRD = "we don't deploy zebrawood on Fridays, sorry"
NORM = [[f"“{RULE}”"]]


def agree(team, *texts):
    """Each on a day of its own, by people in turn."""
    said = [team.on_day(day, (ANA, BOB, CAI)[day % 3], text) for day, text in enumerate(texts)]
    team.consolidate()
    return said


def test_a_practice_stated_twice_becomes_one_cited_norm(team):
    first, second = agree(team, f"Not now. {RULE}", AGAIN)
    ((norm,),) = team.memory.records.all(team.everything)
    assert (norm.owner, norm.kind, norm.layer, norm.source_name) == (None, Kind.NORM, Layer.INSIGHT, "Ana")
    assert (norm.content, norm.from_ids) == (f"“{RULE}”", (first.id, second.id))
    team.on_day(5, CAI, THIRD)
    team.memory.db.execute("UPDATE written_messages SET due = 1")
    team.consolidate()
    assert team.chains() == NORM


@pytest.mark.parametrize(
    ("texts", "quoted"),
    [
        (
            (
                "we always post release notes first",
                "posted the release notes first",
                "posting release notes first",
            ),
            0,
        ),
        (
            (
                "minutes are in the wiki as usual",
                "As always, minutes on the wiki",
                "wiki has the minutes as usual",
            ),
            0,
        ),
        (("labelled the freezer tubs as usual", "always label freezer tubs"), 1),
        (
            (
                "Invoices always go through finance. Except refunds.",
                "remember, invoices always go to finance",
            ),
            0,
        ),
        (("we water the seedlings every morning", "we always water seedlings in the morning"), 0),
        (("we never deploy on Fridays", "we never deploy after 2pm on Fridays"), 1),
        (("we always post release notes first", "posted the release notes first"), None),
        (("minutes are in the wiki as usual", "As always, minutes on the wiki"), None),
        (("we always use tabs in Go files", "we always use spaces in Go files"), None),
        (("we always rebase before review", "we always rebase after review"), None),
        (("we never deploy on Fridays", "we always deploy on Fridays"), None),
        (("we never deploy on Fridays", "deployed on Friday", "deploying on Friday"), None),
        (("we always pray before lunch", "we always pray before lunch"), None),
        (("we always wait for Cai at standup", "we always wait for Cai at standup"), None),
        ((RULE, f"> {RULE}\nwhat?"), None),
        ((RULE, "not true", THIRD), 0),  # A day later and in no thread, it answers nothing.
        ((RULE, AGAIN, "Friday zebrawood deploys are fine now"), None),
    ],
)
def test_what_makes_a_norm(team, texts, quoted):
    team.annotator.on("Friday zebrawood deploys are fine now", Act.DECISION)
    agree(team, *texts)
    assert team.chains() == ([] if quoted is None else [[f"“{texts[quoted]}”"]])


@pytest.mark.parametrize(
    "text",
    [
        "should we always squash merge commits?",
        "at my old job we always paired on migrations",
        "I always take the early train",
        "reminder: office party on Friday",
        "we don't deploy before lunch today",
        "never seen a printer jam twice",
    ],
)
def test_questions_own_habits_and_single_events_are_no_practice(text):
    assert practice_in(text) is None


@pytest.mark.parametrize("labelled", [RULE, AGAIN])
@pytest.mark.parametrize(
    "labels",
    [
        *({"act": act} for act in (Act.PROPOSAL, Act.VIEW, Act.QUESTION, Act.HEARSAY, Act.REMARK)),
        *({"sensitive": 0.9}, {"pasted": 0.9}),
    ],
)
def test_wishes_complaints_jokes_and_what_is_private_make_no_norm(team, labelled, labels):
    team.annotator.on(labelled, **labels)
    agree(team, RULE, AGAIN)
    assert team.chains() == []


def test_a_norm_waits_for_the_annotator(team):
    team.on_day(0, ANA, RULE)
    team.on_day(1, BOB, AGAIN)
    assert list(consolidate_all(team.memory, SharedWord())) and team.chains() == []
    team.consolidate()
    assert team.chains() == NORM


def test_the_trained_annotator_tells_a_rule_from_a_wish(team, annotator):
    team.annotator = annotator
    rule = "We never deploy on Fridays."
    wish = "Maybe we should hold a retro every week."
    agree(team, rule, "Reminder: we never deploy on Fridays.", wish, wish)
    assert team.chains() == [[f"“{rule}”"]]


def test_it_takes_two_people_days_and_segments_in_one_channel(team):
    team.on_day(0, ANA, RULE)
    team.on_day(0.1, BOB, AGAIN)
    team.on_day(2, CAI, THIRD, DESIGN)
    team.on_day(3, ANA, "we always label freezer tubs")
    team.on_day(4, ANA, "always label freezer tubs")
    team.say(ANA, "we always lock the gate", ts=START + 10 * 86_400)
    team.on_day(11, BOB, "always lock the gate")
    team.consolidate()
    assert team.chains() == []


def test_a_denial_or_the_writers_own_record_holds_it_back(team):
    team.annotator.on("hardly", answers=RULE, agreement=-0.5)
    team.on_day(0, ANA, RULE)
    denial = team.on_day(0.6, CAI, "hardly")
    team.on_day(2, BOB, AGAIN)
    team.recorded(3, CAI, "decided: freezer tubs get a label", DESIGN, owner=GROUP)
    team.on_day(4, ANA, "we always label freezer tubs")
    team.on_day(5, BOB, "always label freezer tubs")
    team.consolidate()
    assert len(team.chains()) == 1
    team.memory.erasure.messages([denial.id])
    team.on_day(6, CAI, THIRD)
    team.consolidate()
    assert NORM[0] in team.chains()


@pytest.mark.parametrize(
    "ending", ["we can now deploy zebrawood on Fridays", "Friday zebrawood deploys are fine now"]
)
@pytest.mark.parametrize("by_writer", [False, True])
def test_the_end_of_a_practice_supersedes_its_norm(team, by_writer, ending):
    team.annotator.on("no Friday zebrawood deploys any more, as agreed", Act.DECISION)
    team.annotator.on("Friday zebrawood deploys are fine now", Act.DECISION)
    agree(team, RULE, AGAIN)
    team.on_day(4, CAI, "no Friday zebrawood deploys any more, as agreed")
    if by_writer:
        team.writer.on(ending, owner=GROUP)
    team.on_day(5, BOB, ending)
    team.consolidate()
    assert team.chains() == [[*NORM[0], ending if by_writer else f"“{ending}”"]]


def test_a_later_denial_is_shown_in_place_of_the_norm(team):
    _, second = agree(team, RULE, AGAIN)
    team.annotator.on("no, never", agreement=-0.4).on("that is news to me", agreement=-0.9)
    team.on_day(2, CAI, "no, never", reply_to=second.id)
    team.on_day(3, CAI, "that is news to me", reply_to=second.id)
    team.consolidate()
    assert team.chains() == [[*NORM[0], f"“that is news to me”, after Ana's “{RULE}”"]]


def test_remarks_that_only_share_its_words_do_not_end_a_norm(team):
    _, second = agree(team, RULE, AGAIN)
    team.on_day(2, CAI, "not really sure who has the key", reply_to=second.id)
    team.on_day(3, CAI, "the Friday zebrawood deploy script stopped working")
    team.consolidate()
    assert team.chains() == NORM


def test_a_like_practice_gets_a_norm_of_its_own(team):
    agree(team, "we always label freezer tubs", "always label freezer tubs")
    team.on_day(5, ANA, "we always label fridge tubs")
    team.on_day(6, BOB, "always label fridge tubs")
    team.consolidate()
    assert team.chains() == [["“we always label freezer tubs”"], ["“we always label fridge tubs”"]]


def test_a_norm_goes_with_its_evidence_and_returns_only_if_enough_is_left(team):
    first, second, third = agree(team, RULE, AGAIN, THIRD)
    team.memory.erasure.messages([second.id])
    assert (team.chains(), team.waiting()) == ([], 0)
    team.consolidate()
    assert team.chain(NORM[0][0])[0].from_ids == (first.id, third.id)
    team.memory.erasure.opt_out(team.person(ANA), ANA)
    team.consolidate()
    assert team.chains() == []
    assert team.memory.erasure.scrub()
    assert not files_holding(team.memory.db.folder, "never deploy")


@pytest.mark.parametrize("left", [[], [["Fridays are fine"]]])
def test_a_removed_or_corrected_norm_stays_so(team, left):
    first, *_ = agree(team, RULE, AGAIN, THIRD)
    chain = team.chain(NORM[0][0])
    if left:
        corrections.correct(team.memory, chain, ANA, left[0][0])
    else:
        corrections.remove(team.memory, chain)
    team.memory.erasure.messages([first.id])
    team.on_day(7, ANA, RULE)
    team.on_day(8, BOB, THIRD)
    team.consolidate()
    assert team.chains() == left


def test_evidence_that_its_author_withdraws_takes_the_norm_with_it_even_from_a_backup(team):
    team.writer.on(THIRD)
    agree(team, RULE, THIRD)
    assert NORM[0] in team.chains()
    team.back_up()
    corrections.remove(team.memory, team.chain(THIRD))
    assert team.chains() == []
    team.restore()
    assert team.chains() == []
    team.consolidate()
    assert team.chains() == []
