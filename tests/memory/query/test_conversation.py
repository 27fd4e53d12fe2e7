"""Follow-ups, threads and small talk."""

import pytest

from memory.query.anchor import Asking, anchor
from memory.query.ask import ask
from memory.query.kinds import Asks
from tests.chats import chat

SURVEY, VIEW = "what does everyone think about the kiln?", "what does Ada think about the kiln?"
THREADS = """
1 Ada: Should we move the studio to Lisbon?
2 Bo ^1: I'm against it, my clients are all here
3 Cy ^1: I'm for it, the rent there is half
4 Di: I think we should buy a gas kiln
5 Eve ^4: I'd rather have an electric kiln, gas is too dear
6 Bo: Di owns the billing system now
"""


@pytest.mark.parametrize(
    ("earlier", "question", "kind", "people", "topic"),
    [
        ([SURVEY], "and Bo?", Asks.VIEW, ["Bo"], "kiln"),
        ([SURVEY], "what about glazes?", Asks.SURVEY, [], "glazes"),
        ([SURVEY], "why?", Asks.REASONS, [], "kiln"),
        ([SURVEY], "who hasn't weighed in?", Asks.SILENT, [], "kiln"),
        ([VIEW], "who else agrees with her?", Asks.AGREEMENT, ["Ada"], "kiln"),
        ([VIEW, "and Bo?"], "who disagrees with him?", Asks.DISSENT, ["Bo"], "kiln"),
        ([VIEW, "thanks!"], "and Bo?", Asks.VIEW, ["Bo"], "kiln"),
        ([VIEW], "why?", Asks.FACT, ["Ada"], "kiln"),
        ([VIEW], "and everyone else?", Asks.SURVEY, [], "kiln"),
        ([VIEW], "what did she promise?", Asks.TASKS, ["Ada"], ""),
        (["what did Ada promise?"], "and Bo?", Asks.TASKS, ["Bo"], ""),
        (["who knows about glazes?"], "what about kilns?", Asks.EXPERT, [], "kilns"),
        ([VIEW], "what's overdue?", Asks.OVERDUE, [], ""),
        ([VIEW], "where is the van?", Asks.FACT, [], "van"),
    ],
)
def test_a_follow_up_is_completed_from_what_went_before(
    memory, ranking, earlier, question, kind, people, topic
):
    chat(memory, "1 Ada: hi\n2 Bo: hi")
    asking = Asking(earlier=earlier)
    found = anchor(memory, memory.operator_audience(), question, asking, ranking.ranker.understand)
    assert (found.kind, [one.name for one in found.people], found.topic) == (kind, people, topic)


@pytest.fixture
def asked(memory, ranking):
    chat(memory, THREADS)
    return lambda question, **asking: ask(
        memory, memory.operator_audience(), question, ranking, Asking(**asking)
    )


def test_a_pronoun_is_whom_the_last_answer_told_of_or_is_asked_back(asked):
    answer = asked("what does she think about the kiln?", earlier=["who owns the billing system?"])
    assert [one.name for one in answer.anchor.people] == ["Di"]
    unsure = asked("who agrees with her?", earlier=["what does everyone think about the kiln?"])
    assert unsure.notice.startswith("Who do you mean") and "Di" in unsure.notice and "Eve" in unsure.notice


def test_a_question_without_a_topic_is_about_its_thread(asked):
    def voiced(question, thread):
        return {row.name for row in asked(question, thread=thread).rows if row.person and row.own}

    assert {"Bo", "Cy"} <= voiced("where does everyone stand?", "1") <= {"Ada", "Bo", "Cy"}
    assert voiced("what do people think of this?", "4") == {"Di", "Eve"}
    assert voiced("what does Cy think?", "1") == {"Cy"}
    assert asked(SURVEY, thread="1").anchor.thread is None
    assert asked("tl;dr", thread="4").anchor.thread == "4"
    assert asked("what did Bo promise?", thread="4").anchor.thread is None
    assert asked("where does everyone stand?").notice.startswith("What about?")


def test_small_talk_gets_no_search(asked, monkeypatch):
    monkeypatch.setattr("memory.query.separate.gather", None)
    assert "/sayso help" in asked("hi!").report[-1].spans[0].text
    assert len(asked("great, thanks", earlier=[SURVEY]).report) == 1
