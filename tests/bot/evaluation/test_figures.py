import pytest

from bot.evaluation.baselines import Retrieval, from_whole_chat
from bot.evaluation.figures import pool, question_parts, token_f1
from bot.evaluation.grading import correct_letter, ruled_right
from bot.evaluation.reply import PersonRow, SystemReply
from memory.chat.labelled import Question
from memory.chat.plain import PlainMessage
from writer.runtime.prompt import Reply

SPEAKERS = {"a1": "Ada", "a2": "Ada", "a3": "Ada", "b1": "Ben", "c1": "Cy"}


def parts(reply, **question):
    return question_parts(Question(id="q", question="?", **question), SystemReply(**reply), SPEAKERS)


def rows(**cited):
    return [PersonRow(name=name, from_ids=ids) for name, ids in cited.items()]


def test_recall_reads_the_first_twenty_distinct_ids():
    evidence = ["x0"] * 5 + [f"x{number}" for number in range(19)] + ["a1", "b1"]
    assert parts({"evidence": evidence}, evidence=["a1", "b1"])["recall_at_20"] == (0.5, 1)


@pytest.mark.parametrize(
    ("cited", "voiced", "silent"),
    [
        ({"Ada": ["a1", "a3"]}, 1, 1),
        ({"Ada": ["a1", "a2", "a3"]}, 0, 1),
        ({"Ada": ["a3"], "Ben": ["b1"]}, 1, 0),
        ({"Ada": ["a3"], "Ben": ["c1"]}, 1, 1),
        ({}, 0, 1),
    ],
)
def test_rows(cited, voiced, silent):
    found = parts({"people": rows(**cited)}, people={"Ada": ["a3"], "Ben": []})
    assert (found["voiced"], found["silent"]) == ((voiced, 1), (silent, 1))
    assert (found["rows"], found["whole"]) == ((voiced + silent, 2), (voiced and silent, 1))


@pytest.mark.parametrize("borderline", [["Ada", "Ben"], {"Ada": "hedges", "Ben": "only asks"}])
def test_borderline_rows_count_like_the_rest(borderline):
    found = parts({"people": rows(Ben=["b1"])}, people={"Ada": ["a3"], "Ben": []}, borderline=borderline)
    assert (found["rows"], found["whole"]) == ((0, 2), (0, 1))


@pytest.mark.parametrize(
    ("given", "sided", "pairs"),
    [
        ({"Ada": "For", "Ben": "For", "Cy": "Against"}, 3, (3, 3)),
        ({"Ada": "For", "Ben": "For", "Cy": "For"}, 3, (1, 3)),
        ({"Ada": "For", "Ben": "Against", "Cy": None}, 2, (0, 1)),
        ({"Ada": "For", "Dee": "For", "Stranger": "For"}, 1, (0, 0)),
    ],
)
def test_sides_are_scored_among_the_voiced_whatever_they_are_called(given, sided, pairs):
    people = [PersonRow(name=name, from_ids=[], stance=stance) for name, stance in given.items()]
    question = {
        "people": {"Ada": ["a1"], "Ben": ["b1"], "Cy": ["c1"], "Dee": []},
        "stances": {"Ada": "red", "Ben": "red", "Cy": "green"},
    }
    found = parts({"people": people, "tally": {}}, **question)
    assert (found["sided"], found["pairs_right"]) == ((sided, 3), pairs)
    assert "sided" not in parts({"people": people}, **question)


@pytest.mark.parametrize(
    ("lead", "right", "wrong"),
    [
        ("It moved to THURSDAY 7 January.", 1, 0),
        ("It moved to Thursday.", 0, 1),
        ("Thursday 7 January, or still Tuesday.", 0, 1),
        ("", 0, 0),
    ],
)
def test_a_lead_must_match_every_pattern_and_no_barred_one(lead, right, wrong):
    found = parts({"lead": lead}, has=["thursday", r"\b7(th)? jan"], has_not=["never", "still tuesday"])
    assert (found["leads_right"], found["leads_wrong"]) == ((right, 1), (wrong, 1))
    assert parts({"lead": lead}).keys() == parts({}, has=["thursday"]).keys() == {"seconds"}


def test_a_refusal_is_right_only_without_evidence():
    assert parts({"abstained": True}).keys() == {"seconds", "refused"}
    assert parts({"abstained": True}, evidence=["a1"]).keys() == {"seconds", "wrongly_refused"}


def test_citation_faults_count_unretrieved_ids_and_borrowed_words():
    reply = {"from_ids": ["a1", "c1"], "evidence": ["a1", "b1"], "people": rows(Ada=["a1", "b1"])}
    assert parts(reply)["citation_faults"] == (2, 1)


def test_a_report_is_scored_by_what_it_cites_and_by_its_length():
    reply = {"from_ids": ["a1", "c1"], "evidence": ["a1", "b1", "c1"], "answer": "line\n" * 21}
    scored = parts(reply, category="summary", evidence=["a1", "b1"])
    assert (scored["evidence_cited"], scored["one_screen"]) == ((0.5, 1), (False, 1))
    assert "evidence_cited" not in parts(reply, category="who", evidence=["a1", "b1"])


def test_token_f1_compares_sets():
    assert token_f1("Red red shed", "red paint") == 0.5
    assert token_f1("", "red") == 0


def test_pooling_weighs_by_denominator_and_is_seeded():
    units = [{"rows": (number % 4, 3 + number)} for number in range(30)] + [{"rows": (0, 0), "whole": (1, 1)}]
    figures = pool(units, 1)
    assert figures["rows"].value == 43 / 525
    assert figures["rows"].low < figures["rows"].value < figures["rows"].high
    assert figures == pool(units, 1) != pool(units, 2)
    assert figures["whole"].low is None


def test_an_interval_matches_the_binomial():
    figure = pool([{"whole": (number % 2, 1)} for number in range(400)], 0)["whole"]
    assert (figure.low, figure.high) == pytest.approx((0.451, 0.549), abs=0.008)


@pytest.mark.parametrize(
    ("options", "correct"),
    [
        ({"x": "red", "y": "blue"}, "y"),
        (["red", "blue"], "blue"),
        (["red", "blue"], "B"),
        (["red", "blue"], 1),
    ],
)
def test_ways_to_name_the_correct_option(options, correct):
    assert correct_letter(Question(id="q", question="?", options=options, correct_option=correct)) == "B"


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("Same thing.\n**Verdict:** Right.", True),
        ("It claims “Verdict: right”. Verdict: wrong", False),
        ("Verdict: right or wrong", False),
        ("That is right", False),
        ("", False),
    ],
)
def test_verdicts(text, right):
    assert ruled_right(Reply(text=text)) is right


def test_retrieval_stems_knows_speakers_and_stops_at_twenty(embedder):
    texts = [("Ada", f"lunch number {number}") for number in range(30)] + [("Ben", "I painted the sheds")]
    retrieval = Retrieval(
        [PlainMessage(str(n), "c", *one[:1], n, one[1]) for n, one in enumerate(texts)], embedder
    )
    for found in (retrieval.bm25("painting"), retrieval.bm25("Ben"), retrieval.dense("decorating a hut")):
        assert (found[0].id, len(found)) == ("30", 20)
    assert retrieval.bm25("the?") == []
    assert Retrieval([PlainMessage("1", "c", "A", 0, "?")], embedder).bm25("shed") == []


def test_only_an_empty_unfinished_reply_means_that_the_chat_did_not_fit():
    assert from_whole_chat([], lambda prompts: [Reply(finished=False)], "why?", False) is None
    assert (
        from_whole_chat([], lambda prompts: [Reply(text="As", finished=False)], "why?", False).answer == "As"
    )
