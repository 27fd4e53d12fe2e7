"""A long message is searched, scored and quoted by passage, to its end."""

import json
from datetime import UTC

import pytest

from bot.reports import answer_json
from memory.chat.search import search
from memory.discussions.annotating import annotate_all
from memory.query.ask import ask, still_holds
from memory.records import corrections
from memory.types import GROUP
from tests.chats import chat
from tests.memory.notes import NOTES
from tests.scripted import ScriptedWriter
from writer.encoders.advice_judge import AdviceJudge
from writer.runtime.prompt import Reply
from writer.runtime.trust import NO_TRUST, Skill
from writer.wording import word

DRILL = "The boiler inspection is on 14 April."
SMALL_TALK = """
90 Bo: has anyone seen my blue mug?
91 Cy: it's by the sink
92 Di: lunch at one, anyone?
"""


def shown(answer):
    return " ".join(one.text for row in answer.rows for one in row.own)


@pytest.mark.parametrize(
    "text",
    [f"{NOTES} {DRILL}", f"{NOTES * 12} {DRILL} {NOTES}", f"{NOTES} {DRILL}".replace(".", ",")],
    ids=["at the end", "deep inside", "with no full stop"],
)
def test_a_fact_is_found_and_quoted_wherever_it_stands(memory, asked, text):
    chat(memory, f"1 Ada: {text}{SMALL_TALK}")
    answer = asked(memory, "When is the boiler inspection?")
    assert shown(answer).startswith("…") and DRILL[:-1] in shown(answer) and len(shown(answer)) < 300
    [statement] = answer.statements()
    assert statement.from_ids == ("1",) and statement.message.whole == text.strip()
    assert still_holds(memory, memory.operator_audience(), answer)


def test_it_is_found_by_meaning_alone(memory):
    chat(memory, f"1 Ada: {NOTES * 3} {DRILL}{SMALL_TALK}")
    best = search(memory, memory.operator_audience(), "furnace checkup", 1)[0]
    assert best.id == "1" and DRILL in best.text and len(best.text) < 300


ROWS = "\\n".join(
    f"| {room} | {n + 2} | {4400 + n} |" for n, room in enumerate(["Attic", "Cellar", "Yard"] * 9)
)
KIT = ["walking boots", "a waterproof jacket", "two litres of water", "a head torch with spare batteries"]
KIT += [
    "sun cream and a hat",
    "a packed lunch for the first day",
    "a sleeping bag and a mat",
    "a tin whistle",
]


@pytest.mark.parametrize(
    ("text", "question", "wanted"),
    [
        (
            "To restart the kiln controller run this:\\n```\\nkilnctl stop\\nkilnctl start --warm\\n```",
            "How do I restart the kiln controller?",
            ["`kilnctl stop ↵ kilnctl start --warm`"],
        ),
        (
            f"{NOTES}\\n```\\nguest wifi password: larch-4417\\n```",
            "What is the guest wifi password?",
            ["larch-4417"],
        ),
        (
            f"Room phones:\\n| Room | Seats | Extension |\\n|-|-|-|\\n{ROWS}\\n| Orangery | 40 | 7719 |",
            "What is the extension of the Orangery?",
            ["| Room | Seats | Extension |", "| Orangery | 40 | 7719 |"],
        ),
        (
            f"{NOTES}\\n\\nPlease bring these on the hiking trip:\\n- " + "\\n- ".join(KIT),
            "What should we bring on the hiking trip?",
            KIT,
        ),
    ],
    ids=["code", "code in a long message", "table", "list"],
)
@pytest.mark.parametrize("recorded", [False, True])
def test_an_answer_in_a_block_is_shown(memory, asked, text, question, wanted, recorded):
    writer = ScriptedWriter().on("To restart the kiln controller").on("Please bring these on the hiking trip")
    chat(memory, f"1 Ada: {text}{SMALL_TALK}", writer if recorded else None)
    quote = shown(asked(memory, question))
    assert all(one in quote for one in wanted), quote


def test_a_record_of_another_passage_does_not_stand_in_for_the_answer(memory, asked):
    chat(
        memory, f"1 Ada: {NOTES} {DRILL}{SMALL_TALK}", ScriptedWriter().on("glaze order arrived", owner=GROUP)
    )
    assert memory.records.all(memory.operator_audience())
    quote = shown(asked(memory, "When is the boiler inspection?"))
    assert DRILL in quote and "glaze" not in quote


def test_a_passage_that_was_replaced_or_removed_is_not_quoted(memory, asked):
    writer = ScriptedWriter().on(DRILL[:-1], owner=GROUP).on("glaze order arrived", owner=GROUP)
    writer.on("The boiler inspection has moved to 2 May", owner=GROUP, updates="14 April")
    chat(memory, f"1 Ada: {NOTES} {DRILL}\n2 Bo +3d: The boiler inspection has moved to 2 May", writer)
    assert (
        shown(asked(memory, "When is the boiler inspection?")) == "The boiler inspection has moved to 2 May"
    )
    corrections.remove(memory, next(one for one in memory.records.all(memory.operator_audience()) if one[1:]))
    assert "14 April" not in shown(asked(memory, "When is the boiler inspection?"))


SURVEY = """
1 Ada: I propose that we move the studio to Lisbon, the rent there is half
2 Bo ^1: I'm for moving the studio to Lisbon
3 Cy ^1: {}
4 Di ^1: yes please, I'd love Lisbon
5 Di: the printer is out of toner again
6 Bo: I'll order some
7 Eve: the pottery fair is on 9 May
8 Ada: who has the key to the shed?
9 Bo: me, sorry
"""


@pytest.mark.parametrize(
    ("text", "view"),
    [
        (f"{NOTES} I'm against moving the studio to Lisbon.", "I'm against moving the studio to Lisbon."),
        (
            f"I looked into the Lisbon studio. {NOTES}\\n\\nSo I'm against it, I'd rather we stay.",
            "I'm against it",
        ),
    ],
    ids=["in the topic's words", "in none of them"],
)
def test_a_view_at_the_end_reaches_a_survey(memory, asked, annotator, text, view):
    chat(memory, SURVEY.format(text))
    list(annotate_all(memory, annotator))
    answer = asked(memory, "What does each person think about moving the studio to Lisbon?")
    [row] = (one for one in answer.rows if one.name == "Cy")
    assert view in row.own[0].text and row.own[0].from_ids == ("3",)


@pytest.mark.parametrize("opening", ["Sam Roe [9:41 AM]\\n", "Fwd: ", ">>> ", "```", 'The agent wrote: "'])
def test_the_end_of_what_was_pasted_is_not_the_posters_view(memory, asked, opening):
    chat(memory, SURVEY.format(f"{opening}{NOTES} I'm against moving the studio to Lisbon.\""))
    answer = asked(memory, "What does each person think about moving the studio to Lisbon?")
    assert "for moving" in shown(answer) and "against" not in shown(answer)


def test_advice_finds_a_need_at_the_end(memory, ranking):
    chat(memory, f"1 Ada: {NOTES * 4}\\n\\nI'm coeliac, so no gluten for me.{SMALL_TALK}")
    question = "where should we go for the team dinner?"
    answer = ask(memory, memory.operator_audience(), question, ranking, advice=AdviceJudge())
    assert "coeliac" in shown(answer) and "glaze" not in json.dumps(answer_json(answer, UTC))


@pytest.mark.parametrize("trust", [NO_TRUST, frozenset({Skill.WORDING})])
def test_a_wording_model_is_given_the_passage_and_not_the_rest(memory, asked, trust):
    chat(memory, f"1 Ada: {NOTES}\\n\\nPlease bring these on the hiking trip:\\n- " + "\\n- ".join(KIT))
    given = []

    def complete(prompts):
        given.extend(one.text for one in prompts)
        return [Reply("", finished=False) for _ in prompts]

    word(asked(memory, "What should we bring on the hiking trip?"), complete, trust)
    assert KIT[-1] in given[0] and "glaze" not in given[0]
