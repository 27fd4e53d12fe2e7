"""Sensitive remarks, through the real commands and models."""

import pytest

from tests.bot.cli.chat import message, save

CHAT = [
    message(1, "Kofi", "The kettle is fixed."),
    message(2, "Ines", "Lunch is here."),
    message(3, "Mara", "Kofi has leukaemia."),
    message(4, "Mara", "Kofi is running the seed order this year."),
    message(5, "Mara", "Kofi tiene leucemia y empieza la quimioterapia."),
    message(6, "Mara", "he was in prison for fraud, you know"),
]


@pytest.mark.parametrize("annotated", [False, True])
def test_only_the_author_and_the_subject_are_shown_a_sensitive_remark(sayso, annotated):
    sayso("import", save(CHAT))
    if annotated:
        assert sayso("write", "--fast").status == 0

    def asked(question, *options):
        result = sayso("ask", question, "--fast", "--json", *options)
        assert result.status == 0, result.err
        return result.out

    question = "Does Kofi have leukaemia?"
    for options in ((), ("--in", "garden"), ("--as", "Ines"), ("--as", "Kofi", "--in", "garden")):
        shown = asked(question, *options) + asked("Was he in prison for fraud?", *options)
        shown += sayso("discussions", *options).out
        assert [one for one in ("has leukaemia", "tiene leucemia", "you know") if one in shown] == []
    assert all("Kofi has leukaemia" in asked(question, "--as", name) for name in ("Kofi", "Mara"))
    assert "running the seed order" in asked("Who is running the seed order?", "--in", "garden")


def test_advice_keeps_a_need_that_is_stated_beside_a_remark_on_someone_else(sayso):
    mixed = message(7, "Mara", "I'm coeliac, so no gluten for me. Kofi is having chemo for his leukaemia.")
    sayso("import", save([*CHAT[:2], mixed]))
    answer = sayso("ask", "where should we go for the team dinner?", "--fast", "--json", "--in", "garden")
    assert "no gluten for me" in answer.json["answer"] and "leukaemia" not in answer.out
