"""What the screen holds back reaches nobody but its author and its subject, by any path."""

import random
from contextlib import ExitStack

import pytest

from memory.audience import in_public
from memory.chat.screening import SOMEONE_ELSE
from memory.chat.search import search
from memory.digest.build import make_digest
from memory.errors import SaysoError
from memory.privacy.exporting import export
from memory.query.listing import listed
from memory.records.corrections import correct
from memory.store import Memory
from memory.types import GROUP, Kind
from memory.writing.job import Action, Operation
from tests.keyword_annotator import KeywordAnnotator
from tests.keyword_screen import KeywordScreen
from tests.memory.team import ANA, BOB, CAI, DESIGN, GENERAL, HashEmbedder, Team, Writes, files_holding

SECRET = "zorvitis"
NAMES = {ANA: "Ana", BOB: "Bob", CAI: "Cai"}
REMARKS = (
    "{name} has zorvitis",
    "Decided: the launch slips, as {name} has zorvitis",
    "I prefer May for the launch, {name} has zorvitis",
    "she has zorvitis",
    "> I have zorvitis\nso the launch slips",
)
ORDINARY = (
    "Decided: the launch is on",
    "I prefer June for the launch",
    "{name} runs the launch",
    "agreed then",
)


@pytest.fixture
def reopen(tmp_path):
    """With no screen, the store fills as an earlier release would have filled it."""
    with ExitStack() as stack:

        def opened(team=None, screen=None):
            memory = stack.enter_context(Memory(tmp_path / "data", HashEmbedder(), screen=screen))
            team = team or Team(memory)
            team.memory = memory
            return team

        yield opened


@pytest.fixture
def team(reopen):
    return reopen(screen=KeywordScreen(SECRET))


def quote_everything(job):
    """The most careless Writer: each message is a decision, with all of its context."""
    return [
        Action(Operation.ADD, item.message.id, None, Kind.DECISION, " ".join(one.said for one in quoted))
        for item in job.items
        for quoted in [(item.passage, *(item.parents or item.previous))]
    ]


def everything_read(memory, audience):
    messages, annotator = memory.messages, KeywordAnnotator()
    every = messages.numbered(audience.whole, range(1, memory.capture.last_seq() + 1))
    digest = make_digest(memory, audience, annotator, 0)
    discussions = list(listed(memory, audience, annotator))
    return repr(
        [
            messages.get(audience, [one.id for one in every]),
            [(messages.before(audience, one, 2), messages.after(audience, one, 2)) for one in every],
            [messages.in_thread(audience, one.id, 9) for one in every],
            memory.records.all(audience),
            search(memory, audience, f"launch {SECRET}", 50),
            [(note.content, note.message, note.context) for item in digest.items for note in item.grounds],
            discussions,
        ]
    )


@pytest.mark.parametrize("seed", range(12))
def test_a_held_back_remark_reaches_only_its_author_and_its_subject(reopen, seed):
    chance, team, said, concerned = random.Random(seed), reopen(), [], {}
    for number in range(24):
        if number == 8:
            team.write(Writes(quote_everything))
            assert SECRET in repr(team.chains())
            team = reopen(team, KeywordScreen(SECRET))
        author, subject = chance.sample(sorted(NAMES), 2)
        form = chance.choice(REMARKS if number == 0 or chance.random() < 0.3 else ORDINARY)
        parent = chance.choice(said) if said and chance.random() < 0.5 else None
        text = form.format(name=NAMES[subject]).replace(SECRET, f"{SECRET}{number}x")
        channel = parent.channel if parent else chance.choice((GENERAL, DESIGN))
        said.append(team.say(author, text, channel, reply_to=parent and parent.id))
        if form in REMARKS:
            concerned[f"{SECRET}{number}x"] = {author, subject} if "{name}" in form else {author}
        if number >= 8 and chance.random() < 0.2:
            KeywordAnnotator().read(team.memory)
        if number >= 8 and chance.random() < 0.3:
            team.write(
                Writes(lambda job: pytest.fail("Shown") if SECRET in repr(job) else quote_everything(job))
            )
    memory = team.memory
    for audience in (
        memory.channel_audience(GENERAL),
        in_public(memory.channels.all(), "slack"),
        team.everything,
    ):
        assert SECRET not in everything_read(memory, audience)
        assert team.texts(audience) == [one.text for one in said if SECRET not in one.text]
    for account in NAMES:
        read = everything_read(memory, memory.private_audience([account]))
        assert {one for one in concerned if one in read} == {
            one for one in concerned if account in concerned[one]
        }


def test_a_reply_is_recorded_without_the_remark_that_it_answers_or_another_in_its_place(team):
    root = team.say(CAI, "shall we launch in March?")
    remark = team.say(ANA, f"Bob has {SECRET}, so March is at risk", reply_to=root.id)
    team.say(CAI, "then we launch in April", reply_to=remark.id)
    own = team.say(BOB, f"yes, I have {SECRET}", DESIGN)
    team.say(CAI, "then Ana does the audit", DESIGN, reply_to=own.id)
    team.write(Writes(quote_everything))
    assert [chain for chain in team.chains() if "then" in chain[0]] == [
        ["then we launch in April"],
        ["then Ana does the audit"],
    ]


def test_an_answer_with_no_subject_is_about_whoever_was_asked_after(team):
    asked = team.say(CAI, "why is Bob away?")
    team.say(ANA, f"{SECRET}, sadly", reply_to=asked.id)
    own = team.say(BOB, f"{SECRET}, but I am back soon", reply_to=asked.id)
    assert team.texts() == [asked.text, own.text]


def test_words_to_someone_on_their_own_matter_are_shown_only_while_they_have_told_it(team):
    told = team.say(BOB, f"I have {SECRET}")
    kind = team.say(ANA, f"sorry about your {SECRET}")
    team.say(ANA, f"Cai, how is your {SECRET}?")
    team.say(ANA, f"how is your {SECRET} now?", DESIGN)
    assert team.texts() == [told.text, kind.text]
    KeywordAnnotator().read(team.memory)
    team.memory.erasure.messages([told.id])
    assert team.texts() == []


def test_telling_of_one_matter_opens_no_other_except_to_its_hearer(reopen):
    team = reopen(screen=KeywordScreen(SECRET, "debts"))
    told = team.say(BOB, f"I have {SECRET}")
    prying = team.say(ANA, "and your debts?", reply_to=told.id)
    assert team.texts(team.memory.private_audience([CAI])) == [told.text]
    assert team.texts(team.memory.private_audience([BOB])) == [told.text, prying.text]


def test_the_writer_makes_no_norm_of_a_sensitive_practice(team):
    said = [team.say(ANA, f"we always {one} before lunch") for one in (f"treat {SECRET}", "walk")]
    actions = [Action(Operation.ADD, one.id, None, Kind.NORM, one.text) for one in said]
    team.write(Writes(lambda job: actions))
    assert team.chains() == [["we always walk before lunch"]]


def test_a_held_back_head_does_not_leave_what_it_replaced_as_current(reopen):
    team = reopen()
    team.note(ANA, "the launch is in March", owner=GROUP)
    team.note(ANA, f"the launch is in April, Bob has {SECRET}", owner=GROUP, updates="March")
    team = reopen(team, KeywordScreen(SECRET))
    assert team.chains() == []
    assert len(*team.chains(team.memory.private_audience([BOB]))) == 2


def test_a_correction_is_screened_too(team):
    team.note(ANA, "the launch is in March", owner=GROUP)
    correct(team.memory, team.chain("the launch is in March"), ANA, f"April, since Bob has {SECRET}")
    assert SECRET not in everything_read(team.memory, team.everything)


def test_a_held_back_message_keeps_its_place_in_a_discussion_and_in_an_export(team, tmp_path):
    remark = team.say(ANA, f"Bob has {SECRET}, so the launch slips")
    reply = team.say(CAI, "the launch can wait", reply_to=remark.id)
    KeywordAnnotator().read(team.memory)
    [discussion] = listed(team.memory, team.everything, KeywordAnnotator())
    assert (discussion.title, discussion.replies) == ("“the launch can wait”", {reply.id: remark.id})
    export(team.memory, tmp_path / "out", None)
    assert files_holding(tmp_path / "out", SECRET)


def test_each_revision_is_screened_once_and_without_its_names(reopen):
    team = reopen(screen=KeywordScreen(SECRET))
    message = team.say(ANA, "Cai: Bob runs the launch")
    KeywordAnnotator().read(team.memory)
    team = reopen(team, screen := KeywordScreen(SECRET))
    assert team.texts() == [message.text] and not screen.texts
    team.edit(message, f"Cai: Bob has {SECRET}")
    assert team.texts() == team.texts() == []
    assert screen.texts == [f"Sam: {SOMEONE_ELSE} has {SECRET}"]


@pytest.mark.parametrize("is_annotated", [False, True])
def test_a_remark_is_held_back_once_a_word_in_it_is_known_as_a_name(team, is_annotated):
    remark = team.say(ANA, f"Roberto has {SECRET}")
    if is_annotated:
        KeywordAnnotator().read(team.memory)
    assert team.texts() == [remark.text]
    team.memory.roster.alias(team.person(BOB), "Roberto Alvarez")
    team.memory.renaming.added(team.person(BOB), "Roberto Alvarez")
    assert team.texts() == []


@pytest.mark.parametrize("is_annotated", [False, True])
@pytest.mark.parametrize("account", [BOB, "discord:7"], ids=["renamed", "joined"])
def test_a_remark_is_held_back_once_a_platform_gives_the_name_in_it(team, account, is_annotated):
    remark = team.say(ANA, f"Roberto has {SECRET}")
    if is_annotated:
        KeywordAnnotator().read(team.memory)
    assert team.texts() == [remark.text]
    team.join(account, "Roberto Alvarez")
    assert team.texts() == []
    KeywordAnnotator().read(team.memory)
    team.join(account, "Roberto Alvarez")
    assert team.texts() == [] and team.memory.annotations.count_waiting(team.everything) == 0


def test_taking_a_sensitive_word_as_a_name_releases_nothing(team):
    team.say(ANA, f"Bob has {SECRET.title()} and {SECRET}")
    KeywordAnnotator().read(team.memory)
    team.join("slack:new", SECRET)
    assert team.texts() == []
    KeywordAnnotator().read(team.memory)
    assert team.texts() == []


def test_a_title_goes_when_its_source_comes_to_be_held_back(team):
    memory = team.memory
    team.say(ANA, f"Roberto has {SECRET}")
    KeywordAnnotator().read(memory)
    memory.titles.put([seq := memory.capture.last_seq()], SECRET, of_option=True)
    assert memory.titles.option_names([seq]) == {seq: SECRET}
    memory.roster.alias(team.person(BOB), "Roberto")
    memory.renaming.added(team.person(BOB), "Roberto")
    KeywordAnnotator().read(memory)
    assert not memory.titles.option_names([seq])


def test_an_answer_is_held_back_once_its_question_arrives_and_after_that_is_erased(team):
    asked = team.draft(CAI, "why is Bob away?")
    team.say(ANA, f"{SECRET}, sadly", reply_to=asked.id)
    KeywordAnnotator().read(team.memory)
    team.memory.capture.store(asked)
    KeywordAnnotator().read(team.memory)
    assert team.texts() == [asked.text]
    team.memory.erasure.messages([asked.id])
    KeywordAnnotator().read(team.memory)
    assert team.texts() == []


def test_nothing_is_served_or_written_off_while_the_screen_cannot_load(reopen):
    class Missing:
        def read(self, texts):
            raise SaysoError("Could not download it.")

    team = reopen(screen=Missing())
    team.say(ANA, "the launch is in March")
    for work in (team.texts, team.write):
        with pytest.raises(SaysoError):
            work()
    assert team.waiting() == 1
