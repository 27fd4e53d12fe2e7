"""Telling a further question from a statement, in a reply to the bot."""

import pytest

from bot.chat.follow_ups import only_states, read_reply


@pytest.mark.parametrize(
    "text",
    [
        "Since when?",
        "Thanks! And Mara?",
        "what about the gate",
        "which paint did we buy",
        "who owns the shed",
        "why",
        "does Ines agree",
        "and <discord:12>",
        "ok, now tell me more",
        "Summarise the rest.",
        "¿Y Mara?",
        "那玛拉呢？",
    ],
)
def test_a_question_is_no_chat(text):
    assert read_reply(text) == (True, False)


@pytest.mark.parametrize(
    "text",
    [
        "thanks!",
        "",
        "That is out of date, I prefer green now.",
        "What I meant was green",
        "When we spoke I was wrong",
        "Will do",
        "Should be green now",
        "and I agree",
        "The plan is at https://example.org/a?b=1",
        "> who prefers blue?\nNobody does any more",
        "Ahora prefiero el verde",
    ],
)
def test_a_statement_is_chat(text):
    assert read_reply(text) == (False, True)


def test_a_reply_can_be_both():
    assert read_reply("I prefer green now. Who else does?") == (True, True)


@pytest.mark.parametrize(
    "text", ["this is overdue", "my tasks are all done", "That's wrong, @Mara has the key. I gave it back"]
)
def test_a_clause_with_a_subject_is_no_order(text):
    assert only_states(text)


@pytest.mark.parametrize(
    "text", ["catch me up", "my tasks", "I am away on Fridays, remember that", "I want you to note the date"]
)
def test_an_order_may_stand_beside_a_statement(text):
    assert not only_states(text)
