"""Pasted conversations and action items are not the poster's own views or promises."""

from datetime import UTC

import pytest

from bot.chat.digest_view import DigestWording
from bot.queue.wire import to_job, to_json
from memory.digest.build import make_digest
from memory.discussions.annotating import annotate_all
from memory.discussions.labels import Act
from memory.language.speech import own_words
from memory.query.listing import listed
from memory.tasks.tracking import track_all
from memory.types import GROUP, Kind
from tests.memory.team import ANA, BOB
from tests.scripted_annotator import ScriptedAnnotator
from tests.writer.test_discussions import Labelled
from writer.notes.prompts import NOTE
from writer.runtime.prompt import Reply
from writer.tasks.tracker import TrainedTracker

VIEW = "I want to sell the kiln."
PASTES = [
    f"Nadia  [10:42 AM]\n{VIEW}\n\nTheo  [10:44 AM]\nnot now",
    f"Nadia Haddad\n  10:42\n{VIEW}",
    f"Nadia Haddad  4:02 PM\n{VIEW}\n\nAnd the wheel.",
    f"xX_pots — Today at 10:42 AM\n{VIEW}",
    f"Nadia — 02/03/2026 10:42\r\n{VIEW}",
    f"Nadia Haddad, [02.03.2026 10:42]\n{VIEW}",
    f"[Yesterday 10:42 AM] Nadia Haddad\n{VIEW}",
    f"[02/03/2026, 10:42:11] Nadia: {VIEW}",
    f"02/03/2026, 10:42 - Nadia: {VIEW}",
    f"<nadia> {VIEW}\n<@theo> no",
    f"10:42:11 From Nadia to Everyone:\n\t{VIEW}",
    f"On Mon, 2 Mar 2026, Nadia <n@example.com> wrote:\n{VIEW}",
    f"From: Nadia\nSent: Monday\n\n{VIEW}",
    f"Nadia: {VIEW}",
    f"Nadia: {VIEW}\nIt is too small.\nTheo: no",
    f"**Zorvik:** {VIEW}\n**Quell:** why",
    f"customer: {VIEW}\nme: why",
    "Nadia: estoy en contra de vender el horno\nTheo: yo a favor",
]


@pytest.fixture
def team(memory):
    return Labelled(memory)


def records(team):
    chains = team.memory.records.all(team.everything)
    return sorted((one.owner_name, one.source_name, one.kind, one.content) for one, *_ in chains)


@pytest.mark.parametrize("paste", PASTES)
def test_a_pasted_conversation_is_not_the_posters_words(paste):
    assert own_words(f"From earlier:\n{paste}") == "From earlier:"


def test_what_the_poster_adds_after_a_transcript_is_their_own():
    assert own_words(f"Nadia: {VIEW}\nTheo: me too\n\nI would keep it") == "I would keep it"


@pytest.mark.parametrize(
    "text",
    [
        "Yesterday: I fixed the kiln\nToday: I will glaze\nBlockers: none",
        "Pros: it is cheap.\nCons: we would need a van.",
        "Agreed: we open at nine.\nAgreed: we sell our old wheel.",
        "Jobs:\nAna: slides\nBob: venue",
        "Bob: I think you are right",
        "thanks all\nBob: can you lock up?",
        "Lunch  12:30\nI will bring soup",
        "Monday, 9:30\nI can do that",
        "<b> is for bold</b>",
    ],
)
def test_forms_lists_and_addresses_stay(text):
    assert own_words(text) == " ".join(text.split())


@pytest.mark.parametrize("understood", [True, False])
def test_a_transcript_gives_no_position_though_the_annotator_takes_it_for_a_view(team, understood):
    pasted, annotator = f"From the call:\nNadia: {VIEW}", ScriptedAnnotator()
    annotator.on(pasted, side="sell", matter="kiln", understood=understood)
    annotator.on("keep the kiln", side="keep", matter="kiln")
    team.say(ANA, pasted)
    team.say(BOB, "keep the kiln")
    list(annotate_all(team.memory, annotator))
    [discussion] = listed(team.memory, team.everything, annotator)
    assert discussion.tally == {"keep": 1}
    assert [one.pasted for one in team.memory.annotations.of(discussion.messages).values()] == [1, 0]


def test_a_paste_that_only_the_annotator_sees_gives_the_poster_no_view_and_the_team_no_decision(team):
    team.writer.on("sell the kiln").on("close on Sundays", owner=GROUP).on("keep the wheel")
    team.writer.on("clay is late", owner=GROUP, kind=Kind.FACT)
    team.label(ANA, 'our landlord just now, "I would sell the kiln"', Act.FACT, pasted=0.9)
    team.label(ANA, 'next door "have decided to close on Sundays"', Act.FACT, pasted=0.9)
    team.label(ANA, 'supplier: "your clay is late"', Act.FACT, pasted=0.9)
    team.label(ANA, "> get rid of it\nno, keep the wheel", Act.VIEW, pasted=0.9)
    [tally] = team.write()
    assert tally.refused == {"its words are pasted": 2}
    assert [one[-1] for one in records(team)] == ["keep the wheel", "clay is late"]


@pytest.mark.parametrize(
    ("text", "tasks"),
    [
        ("[action] Bob to close the bugs", {"Bob": "Bob to close the bugs"}),
        ("ok, next. #action bob close the bugs", {"Bob": "bob close the bugs"}),
        (
            "ACTION: Bob and Cai will close the bugs",
            dict.fromkeys(("Bob", "Cai"), "Bob and Cai will close the bugs"),
        ),
        ("Bob to close the bugs", {"Bob": "Bob to close the bugs"}),
        (
            "Action items:\n- Bob: close the bugs\n- Cai to email Bob",
            {"Bob": "Bob: close the bugs", "Cai": "Cai to email Bob"},
        ),
        ("[action] Ana to close the bugs", {"Ana": "Ana to close the bugs"}),
        ("[action] Zoltan to close the bugs", {}),
    ],
)
def test_an_action_item_is_its_assignees_whatever_the_model_says(team, text, tasks):
    team.say(ANA, text)
    job = team.job()[1]
    assert to_job(to_json(job)) == job
    team.run({(NOTE, "bugs"): Reply("commitment: Ana", "will close the bugs")})
    assert records(team) == [(owner, "Ana", Kind.COMMITMENT, f"“{task}”") for owner, task in tasks.items()]


def test_the_chair_keeps_a_promise_of_her_own_beside_an_action_item(team):
    team.writer.on("bugs", "will close the bugs", kind=Kind.COMMITMENT)
    team.writer.on("agenda", "will send the agenda", kind=Kind.COMMITMENT)
    team.say(ANA, "I will send the agenda. [action] Bob to close the bugs")
    [tally] = team.write()
    assert tally.refused == {"it is someone else's task": 1}
    assert team.chains() == [["will send the agenda"]]


@pytest.mark.parametrize(
    "text", ["Bob to the rescue!", "I asked Bob to close the bugs", "no action: Bob is away"]
)
def test_other_sentences_assign_nothing(team, text):
    team.say(ANA, text)
    assert not team.job()[1].items[0].assignments


def test_a_digest_lists_an_action_item_under_its_assignee(team, annotator):
    said = team.say(BOB, "[action] Cai to close the bugs")
    list(annotate_all(team.memory, annotator))
    list(track_all(team.memory, TrainedTracker()))
    digest = make_digest(team.memory, team.everything, annotator, 0)
    [item] = digest.items
    owner, task, *_ = DigestWording(digest, UTC).line(item).spans
    assert (owner.text, task.from_ids) == ("Cai:", (said.id,))
    assert task.text == "Bob: “Cai to close the bugs”"
