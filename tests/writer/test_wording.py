from memory.query.ask import ask
from tests.chats import chat
from tests.memory.query.conftest import studio  # noqa: F401
from writer.runtime.prompt import Reply
from writer.wording import word
from writer.wording.evidence import UNKNOWN
from writer.wording.rows import OFF_TOPIC

# ruff: noqa: F811


def worded(memory, question, reply, *, large=False):
    answer = ask(memory, memory.operator_audience(), question)
    return word(
        answer, lambda prompts: [reply(one) if callable(reply) else reply for one in prompts], large=large
    )


def number_of(prompt, words):
    return next(line.split()[0] for line in prompt.text.splitlines() if words in line)


def test_a_grounded_lead_is_kept_with_its_sources(studio):
    answer = worded(studio, "when is the pottery fair?", Reply("Answer:", "The pottery fair is on 16 May."))
    assert [(span.text, span.from_ids) for span in answer.lead] == [
        ("The pottery fair is on 16 May.", ("9",))
    ]


def test_a_lead_with_an_invented_date_leaves_only_the_rows(studio):
    answer = worded(studio, "when is the pottery fair?", Reply("Answer:", "The pottery fair is on 23 May."))
    assert not answer.lead and answer.rows


def test_hearsay_cannot_be_worded_as_the_persons_own_view(studio):
    question = "is Eve against moving the studio to Lisbon?"
    unmarked = worded(studio, question, Reply("Answer:", "Eve is against moving the studio to Lisbon."))
    marked = worded(studio, question, Reply("Answer:", "Bo says Eve is against moving the studio to Lisbon."))
    assert not unmarked.lead
    assert marked.lead[0].from_ids == ("6",)


def test_the_model_can_refuse(studio):
    assert worded(studio, "when is the pottery fair?", Reply(UNKNOWN)).abstained


def test_the_model_words_a_quote_or_empties_its_row_but_cannot_add_to_it(memory):
    chat(
        memory,
        """1 Ada: I want us to buy a second kiln
        2 Bo ^1: I'm against a second kiln
        3 Cy ^1: I'd love a second kiln""",
    )
    replies = {
        "Ada": Reply("Ada", "wants a second kiln."),
        "Bo": Reply(OFF_TOPIC),
        "Cy": Reply("Cy", "wants 3 kilns."),
    }
    answer = worded(
        memory, "what does everyone think about a second kiln?", lambda one: replies[next(iter(one.openings))]
    )
    assert {row.name: [one.text for one in row.own] for row in answer.rows} == {
        "Ada": ["wants a second kiln"],
        "Bo": [],
        "Cy": ["I'd love a second kiln"],
    }


def test_a_large_models_sentences_are_kept_replaced_by_the_quote_or_dropped(studio):
    def reply(prompt):
        new, old = number_of(prompt, "moved to 16 May"), number_of(prompt, "is on 9 May")
        return Reply(text=f"The fair is on 16 May. {new} It was on 2 April {old}. Trust me. It is free [99].")

    answer = worded(studio, "when is the pottery fair?", reply, large=True)
    assert [(span.text, span.from_ids) for span in answer.lead] == [
        ("The fair is on 16 May.", ("9",)),
        ("Eve: “the pottery fair is on 9 May”", ("7",)),
    ]


def test_a_denial_cannot_be_worded_as_a_yes(memory):
    chat(
        memory,
        """1 Mei: hello
        2 Rafa: Mei told me she wants three approvals
        3 Mei ^2: I did not say that I want three approvals""",
    )
    question = "does Mei want three approvals?"
    assert not worded(memory, question, Reply("Answer:", "Yes, Mei wants three approvals.")).lead
    assert worded(memory, question, Reply("Answer:", "Mei did not say she wants three approvals.")).lead
