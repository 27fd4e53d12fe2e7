import re
from dataclasses import replace
from datetime import UTC

import pytest

from memory.audience import Audience
from memory.chat.screening import Screening
from memory.discussions.annotating import annotate_all
from memory.query.answer import NOTHING_FOUND, Style
from memory.query.ask import ask, still_holds
from memory.query.compose import Composer
from memory.records import corrections
from memory.store import Memory
from memory.types import Policy
from tests.chats import chat
from tests.keyword_screen import KeywordScreen
from tests.scripted import ScriptedWriter
from writer.wording.bundle import bundle_of

SURVEY = "what does each person think about moving the studio to Lisbon?"


def ids(statements):
    return [statement.message.id for statement in statements]


def text_of(answer):
    return "\n".join(
        f"{line.label} " + " ".join(span.text for span in line.spans) for line in Composer(UTC).lines(answer)
    )


def test_a_survey_gives_each_person_a_row_of_their_own_words(asked, studio):
    rows = {row.name: row for row in asked(studio, SURVEY).rows}
    assert {name: ids(row.own) for name, row in rows.items()} == {
        "GROUP": ["10"],
        "Ada": ["1"],
        "Bo": ["8"],
        "Cy": ["3"],
        "Di": [],
        "Eve": [],
    }
    assert ids(rows["Bo"].replaced) == ["2"]
    assert ids(rows["Eve"].hearsay) == ["6"]


def test_a_survey_opens_with_its_decision_and_tally_and_ends_in_small_print(asked, studio):
    answer = asked(studio, SURVEY)
    for row in answer.rows:
        row.stance = {"Ada": "Lisbon", "Bo": "Against"}.get(row.name)
    lead, *groups, silent = Composer(UTC).lines(answer)
    assert (lead.style, lead.label, lead.from_ids, silent.style) == (
        Style.LEAD,
        "Decided",
        ["10"],
        Style.ASIDE,
    )
    assert {"1 for Lisbon", "1 against", "1 with another view."} == set(lead.spans[-1].text[2:].split(", "))
    assert Composer(UTC).lead(answer).endswith(lead.spans[-1].text)
    assert [line.style for line in groups if line.style is not Style.ASIDE] == [
        Style.HEADING,
        Style.BULLET,
    ] * 4


def test_hearsay_and_silence_are_worded_as_such(asked, studio):
    text = text_of(asked(studio, SURVEY))
    assert "No view of their own found. Hearsay: Bo says Eve is against" in text
    assert "Nothing found from Di." in text


def test_every_line_with_a_claim_cites_what_was_retrieved(asked, studio):
    answer = asked(studio, SURVEY)
    *claims, silent = (one for one in Composer(UTC).lines(answer) if one.spans and one.label != "Tally")
    assert claims and not silent.from_ids
    for line in claims:
        assert line.from_ids and set(line.from_ids) <= {message.id for message in answer.evidence}


def test_the_current_state_comes_with_what_it_replaced(asked, studio):
    row = asked(studio, "when is the pottery fair?").rows[0]
    assert (ids(row.own), ids(row.replaced)) == (["9"], ["7"])


def test_an_earlier_moment_shows_the_state_of_that_time(asked, studio):
    answer = asked(studio, "when was the pottery fair, as of 5 March 2026?")
    assert ids(answer.statements()) == ["7"]


def test_a_message_that_the_writer_has_not_reached_comes_before_an_older_record(asked, studio):
    chat(studio, "12 Cy +20d: I'm now against moving the studio to Lisbon, I'd rather stay")
    row = next(row for row in asked(studio, SURVEY).rows if row.name == "Cy")
    assert ids(row.own)[0] == "12"
    assert row.own[0].quoted


def test_messages_are_searchable_before_any_record_exists(asked, memory):
    chat(memory, "1 Ada: the kiln is booked for Thursday\n2 Bo: lunch anyone")
    assert ids(asked(memory, "when is the kiln booked?").statements()) == ["1"]


def test_quoted_words_are_not_the_posters_view(asked, studio):
    chat(studio, r"12 Di ^1: > I'm against moving the studio to Lisbon\nwho wrote this?")
    assert all(not row.own for row in asked(studio, SURVEY).rows if row.name == "Di")


def test_reactions_are_tallied_apart_from_views(asked, studio):
    for account, emoji in (("import:Di", "👍"), ("import:Eve", "👍"), ("import:Bo", "👎")):
        studio.capture.react("1", account, emoji)
    answer = asked(studio, SURVEY)
    assert "(Ada): 👍 2 (Di, Eve); 👎 1 (Bo)" in text_of(answer)
    assert not any(row.own for row in answer.rows if row.name in ("Di", "Eve"))


@pytest.mark.parametrize(
    "question", ["what did we decide about Kubernetes autoscaling?", "what is Di allergic to?"]
)
def test_what_memory_lacks_or_credits_to_another_is_refused(asked, studio, question):
    assert asked(studio, question).notice == NOTHING_FOUND


def test_an_empty_audience_sees_nothing(studio, ranking):
    answer = ask(studio, Audience(), SURVEY, ranking)
    assert answer.abstained and not answer.evidence


@pytest.mark.parametrize(
    "question", ['fair" OR NEAR(a b) *', "'; DROP TABLE messages; -- fair", "fair \\ ^ {text}:"]
)
def test_search_syntax_is_only_text(asked, studio, question):
    assert "9" in [message.id for message in asked(studio, question).evidence]


def test_an_answer_no_longer_holds_once_a_source_is_erased(asked, studio):
    answer, audience = asked(studio, SURVEY), studio.operator_audience()
    assert still_holds(studio, audience, answer)
    studio.erasure.messages(["8"])
    assert not still_holds(studio, audience, answer)


@pytest.mark.parametrize("annotated", [False, True])
def test_three_hundred_voters_are_all_counted_in_a_reply_that_fits_a_screen(
    asked, memory, annotator, annotated
):
    lines = ["1 Ada: Should we try a four day week? Please all say"]
    lines += [
        f"{n} Voter{n} ^1: I'm {'all for' if n < 202 else 'against'} the four day week" for n in range(2, 302)
    ]
    lines += [f"{n} Quiet{n} +3d: the lift is broken" for n in range(302, 332)]
    chat(memory, "\n".join(lines))
    if annotated:
        list(annotate_all(memory, annotator))
    answer = asked(memory, "what does everyone think about the four day week?")
    assert answer.tally == {"For": 200, "Against": 100}
    assert "For (200)" in text_of(answer) and "Nothing found from 30 others" in text_of(answer)
    assert len(Composer(UTC).lines(answer)) < 20


def test_switching_person_records_off_hides_those_already_written(asked, studio, embedder):
    with Memory(studio.db.folder, embedder, Policy(person_records=False)) as reopened:
        owners = {one.record.owner_name for one in asked(reopened, SURVEY).statements() if one.record}
    assert owners == {"GROUP"}


def test_hearsay_that_its_subject_denies_is_shown_as_a_conflict(asked, memory):
    writer = (
        ScriptedWriter()
        .on("I heard", "is leaving the studio", owner="Eve")
        .on("I am not", "is not leaving the studio")
    )
    chat(
        memory,
        "1 Eve: hi\n2 Bo: I heard Eve is leaving the studio\n3 Eve ^2: I am not leaving the studio",
        writer,
    )
    text = text_of(asked(memory, "is Eve leaving the studio?"))
    assert re.match(r"Eve is not leaving.* Conflicting hearsay: Bo says Eve is leaving", text)


def test_a_denial_is_shown_beside_the_hearsay_even_if_it_names_no_topic(asked, memory):
    writer = ScriptedWriter().on("I heard", "is leaving the studio", owner="Eve")
    chat(memory, "1 Eve: hi\n2 Bo: I heard Eve is leaving the studio\n3 Eve: nope, never said that", writer)
    [row] = asked(memory, "is Eve leaving the studio?").rows
    assert (ids(row.own)[0], ids(row.hearsay)) == ("3", ["2"])


def test_an_acknowledgement_does_not_replace_a_view(asked, studio):
    writer = ScriptedWriter().on("thanks", "“thanks for letting us know”", updates="proposes moving")
    chat(studio, "12 Ada ^8 +10d: thanks for letting us know", writer)
    assert [
        chain[-1].supersedes is not None for chain in studio.records.owned_by(studio.operator_audience(), 1)
    ] == [True]
    assert [ids(row.statements) for row in asked(studio, SURVEY).rows if row.name == "Ada"] == [["1"]]


def test_the_second_hop_finds_what_only_the_first_hit_leads_to(memory, ranking, monkeypatch):
    monkeypatch.setattr("memory.query.pool.BY_MEANING", 1)
    monkeypatch.setattr("memory.query.pool.BY_LATEST", 0)
    monkeypatch.setattr("memory.query.pool.FOLLOWING", 0)
    chat(memory, "1 Ada: our glaze supplier is Hartley\n2 Bo +9d: Hartley have doubled their prices")

    def found(second_hop):
        hopping = replace(ranking, second_hop=second_hop)
        answer = ask(memory, memory.operator_audience(), "what about the glaze supplier?", hopping)
        return {message.id for message in answer.evidence}

    assert (found(False), found(True)) == ({"1"}, {"1", "2"})


def test_a_short_reversal_does_replace_a_view(asked, studio):
    writer = ScriptedWriter().on("scrap", "“scrap that”", updates="proposes moving")
    chat(studio, "12 Ada ^1 +10d: scrap that", writer)
    assert [ids(row.own) for row in asked(studio, SURVEY).rows if row.name == "Ada"] == [["12"]]


def test_an_answer_no_longer_holds_once_a_source_is_held_back(asked, studio):
    answer, audience = asked(studio, SURVEY), studio.operator_audience()
    source = studio.messages.get(audience, ["8"])["8"]
    Screening(studio.db, studio.roster, KeywordScreen("ill")).store([replace(source, text="she is ill")])
    assert not still_holds(studio, audience, answer)


def test_a_message_is_not_quoted_once_one_of_its_two_records_is_removed(asked, memory):
    said = "Bo wants to drop the glaze project, and I prefer the gas kiln"
    writer = ScriptedWriter().on("Bo wants to drop the glaze project", owner="Bo").on("I prefer the gas kiln")
    chat(memory, f"1 Bo: morning\n2 Ada: {said}", writer)
    chains = memory.records.all(memory.operator_audience())
    assert len(chains) == 2
    corrections.remove(memory, next(one for one in chains if one[-1].hearsay))
    for question in ("what does the glaze project cost?", "which kiln does Ada prefer?"):
        answer = asked(memory, question)
        shown = [text_of(answer), *(one.text for one in answer.nearest), *dict(bundle_of(answer))]
        assert "drop" not in " ".join(shown)
