import json
from dataclasses import replace
from datetime import UTC

import pytest

from bot.reports import answer_json
from memory.advice.profile import Profiler
from memory.advice.requests import read_request
from memory.backup import restoring
from memory.backup.backups import back_up
from memory.chat.plain import PlainMessage, store_plain
from memory.errors import SaysoError
from memory.privacy.exporting import export
from memory.query.anchor import Asking
from memory.query.ask import ask, still_holds
from memory.query.separate import Separated, separate
from memory.records import corrections
from memory.store import Memory
from memory.types import Account, Kind, Policy
from tests.chats import START, chat
from tests.scripted import ScriptedWriter
from writer.encoders.advice_judge import AdviceJudge
from writer.runtime.prompt import Reply
from writer.runtime.trust import FULL_TRUST
from writer.wording import word

JUDGE = AdviceJudge()
OFFICE = """
1 Ada: I'm coeliac, so no gluten for me
2 Bo: I can't do Tuesdays, I have therapy
3 Cy: I'm vegan
4 Cy: Bo is allergic to shellfish
5 Di: > I can't eat eggs\\nthat's from the client
6 Di: I love Thai food
7 Ada: I'm out next week
8 Bo: my divorce came through
9 Di: I don't work Fridays
10 Cy +20d: I'm not vegan any more, but I don't eat pork
"""
DINNER, MEETING = "where should we go for the team dinner?", "when can Bo and I meet?"


@pytest.fixture
def office(memory):
    chat(memory, OFFICE, ScriptedWriter().on("coeliac", "is coeliac", kind=Kind.FACT))
    return memory


@pytest.fixture
def advise(ranking):
    def asked(memory, question, day=30, judge=JUDGE):
        asking = Asking(memory.roster.named("Ada")[0], now=START + day * 86_400)
        return ask(memory, memory.channel_audience("import:general"), question, ranking, asking, advice=judge)

    return asked


def cited(answer):
    return set(answer_json(answer, UTC)["from_ids"])


def test_a_dinner_calls_for_what_each_says_now_of_their_own_diet(office, advise):
    store_plain(office, [PlainMessage("p", "leads", "Bo", START, "I'm allergic to peanuts", private=True)])
    answer = advise(office, DINNER)
    assert cited(answer) == {"1", "6", "10"}
    text = answer_json(answer, UTC)["answer"]
    assert "Constraint: “I'm coeliac" in text and "Preference: “I love Thai food”" in text
    assert text.endswith("I have nothing to go on for Bo, so ask them.")


def test_a_need_that_is_held_back_is_not_shown_in_place_of_the_one_that_it_ends(office, advise, monkeypatch):
    monkeypatch.setattr(Profiler, "_is_their_own", lambda self, need: need.message.id != "10")
    assert cited(advise(office, DINNER)) == {"1", "6"}


def test_a_meeting_takes_its_own_people_no_reasons_and_nothing_that_is_over(office, advise):
    early = advise(office, MEETING, day=2)
    assert cited(early) == {"2", "7"}
    assert "therapy" not in json.dumps(answer_json(early, UTC))
    assert cited(advise(office, MEETING)) == {"2"}


def test_a_need_is_shown_without_its_reason(memory, advise):
    said = {
        "can't do Tuesdays because of my bankruptcy hearing": "can't do Tuesdays",
        "I have dialysis on Mondays at 4": "I have … on Mondays at 4",
        "I'm pregnant so no sushi for me": "no sushi for me",
        "I love cheese, but I can't have it": "I love cheese, but I can't have it",
        "I don't drink (three years sober)": "I don't drink",
    }
    names = ("Ada", "Bo", "Cy", "Di", "Ed")
    chat(memory, "\n".join(f"{n} {names[n]}: {text}" for n, text in enumerate(said)))
    shown = {one.text for question in (DINNER, MEETING) for one in advise(memory, question).statements()}
    assert shown == set(said.values())


def test_a_job_calls_for_the_skills_that_have_to_do_with_it(memory, advise):
    chat(
        memory,
        """
        1 Ada: I shot weddings for years and still love being behind a camera
        2 Bo: I'm a qualified accountant, so send me anything with tax in it
        """,
    )
    assert cited(advise(memory, "who should take the photos at the launch?")) == {"1"}


def test_in_place_of_a_refusal_comes_only_what_the_person_named_said_of_the_matter(
    office, monkeypatch, advise
):
    monkeypatch.setattr(Separated, "holds_an_answer", False)

    def second_look(question):
        return cited(advise(office, question))

    assert second_look("anything Ada can't eat?") == {"1"}
    assert second_look("is Di around on Fridays?") == {"9"}
    for question in (
        "is Bo around on Fridays?",
        "anything Bo can't eat?",
        "can Cy eat gluten?",
        "why can't Bo do Tuesdays?",
    ):
        assert not second_look(question), question
    office.roster.set_advice(["import:Ada"], False)
    assert not second_look("anything Ada can't eat?")


def test_a_message_counts_before_it_is_embedded(office, advise):
    store_plain(
        office, [PlainMessage("11", "general", "Bo", START + 21 * 86_400, "Tuesdays are fine again for me")]
    )
    assert cited(advise(office, MEETING)) == {"11"}


def test_removing_or_correcting_a_record_reaches_advice(office, advise):
    [chain] = office.records.all(office.operator_audience())
    corrections.correct(office, chain, "import:Ada", "I'm allergic to sesame")
    text = answer_json(advise(office, DINNER), UTC)["answer"]
    assert "sesame" in text and "coeliac" not in text
    corrections.remove(office, office.records.all(office.operator_audience())[0])
    assert cited(advise(office, DINNER)) == {"6", "10"}


def test_turning_it_off_stops_a_reply_in_flight_and_the_ordinary_answer_too(office, advise):
    answer = advise(office, DINNER)
    office.roster.set_advice(["import:Ada", "import:Di"], False)
    assert not still_holds(office, office.operator_audience(), answer)
    assert cited(advise(office, DINNER)) == {"10"}
    assert "6" not in cited(advise(office, "what Thai food should I order for Di?"))
    assert "6" in cited(advise(office, "does Di love Thai food?"))


def test_a_team_without_person_records_gets_no_profiles(tmp_path, embedder, advise):
    with Memory(tmp_path / "data", embedder, Policy(person_records=False)) as memory:
        chat(memory, OFFICE)
        assert not advise(memory, DINNER).is_advice


def test_the_choice_survives_a_restore_from_the_ledger_and_is_exported(tmp_path, embedder):
    folder, backup = tmp_path / "data", tmp_path / "backup.db"
    with Memory(folder, embedder) as memory:
        memory.roster.see(Account("slack:ada", "Ada"))
        back_up(memory, backup)
        memory.roster.see(Account("slack:bo", "Bo"))
        memory.roster.set_advice(["slack:ada", "slack:bo"], False)
        memory.erasure.ledger.save()
    (folder / "sayso.db").unlink()
    restoring.restore(folder, backup, embedder)
    with Memory(folder, embedder) as memory:
        assert [one.advice for one in memory.roster.everyone()] == [False, False]
        export(memory, tmp_path / "out", memory.roster.person_of("slack:ada"))
    assert json.loads((tmp_path / "out" / "people.jsonl").read_text())["advice"] is False


def test_only_a_suggestion_that_breaks_nothing_and_invents_nothing_is_shown(office, advise):
    dinner, meeting = advise(office, DINNER), advise(office, MEETING)

    def is_shown(answer, text, review="respects"):
        def complete(prompts):
            assert "therapy" not in prompts[0].text
            return [Reply(review) if review in prompts[0].openings else Reply("Suggestion:", text)]

        return bool(word(answer, complete, FULL_TRUST).lead)

    assert is_shown(dinner, "Book a Thai place with gluten-free options and no pork.")
    assert is_shown(meeting, "Try any day, and avoid Tuesdays.")
    assert not is_shown(meeting, "Try any day, and avoid Tuesdays.", review="breaks")
    assert not is_shown(meeting, "Try to meet on Tuesday.")
    for text in (
        "Book a table at Golden Orchid.",
        "Go out for pizza together.",
        "Order the pork for everyone.",
    ):
        assert not is_shown(dinner, text), text


@pytest.mark.parametrize(("least", "settled", "advised"), [(2, 1, False), (2, 0, True), (0, 1, True)])
def test_a_doubtful_request_first_looks_for_what_was_settled(
    office, monkeypatch, least, settled, advised, advise
):
    monkeypatch.setattr("memory.advice.advise.SURELY_ASKS", least)
    chat(office, "11 Bo +21d: the team dinner is at Luigi's on Thursday")
    monkeypatch.setattr(
        "memory.query.ask.separate", lambda *given: replace(separate(*given), answerable=settled)
    )
    assert advise(office, DINNER).is_advice is advised


def test_a_reminder_is_no_request_for_advice_however_sure_the_judge(office, monkeypatch, advise):
    sure = AdviceJudge().request(DINNER)
    monkeypatch.setattr(AdviceJudge, "request", lambda self, question: sure)
    monkeypatch.setattr("memory.advice.requests.MAY_ASK", 0)
    monkeypatch.setattr("memory.advice.advise.SURELY_ASKS", 0)
    assert advise(office, "remind me where we should go for the team dinner").is_advice
    assert not advise(office, "remind me where the team dinner is").is_advice


def test_with_no_profile_the_ordinary_answer_leaves_out_what_was_confided(memory, monkeypatch, advise):
    chat(memory, "1 Ada: the team dinner was lovely\n2 Bo: I missed the team dinner, my wife has cancer")
    monkeypatch.setattr("memory.advice.advise.Profiler.profile", lambda *given, by_name: {})
    monkeypatch.setattr(Separated, "holds_an_answer", True)
    assert "cancer" in json.dumps(answer_json(advise(memory, DINNER, judge=None), UTC))
    assert "cancer" not in json.dumps(answer_json(advise(memory, DINNER), UTC))


def test_a_refused_request_keeps_nothing_confided_and_is_not_asked_again(memory, monkeypatch, advise):
    chat(
        memory,
        """
        1 Ada: the team dinner was lovely
        2 Bo: I missed the team dinner, my wife has cancer
        3 Cy: Di hated the team dinner
        4 Di: hello
        """,
    )
    memory.roster.set_advice(["import:Di"], False)
    monkeypatch.setattr("memory.advice.advise.Profiler.profile", lambda *given, by_name: {})
    monkeypatch.setattr(Separated, "holds_an_answer", False)
    assert {"2", "3"} <= {one.id for one in advise(memory, DINNER, judge=None).evidence}
    answer = advise(memory, DINNER)
    assert answer.abstained and answer.search_again is None and answer.read_with is None
    assert {"2", "3"}.isdisjoint(one.id for one in answer.evidence)


def test_an_outing_with_no_meal_calls_for_no_diets(office, advise):
    assert not cited(advise(office, "what activity should we do for team building, with no food?")) & {
        "1",
        "10",
    }


def test_a_judge_that_cannot_be_loaded_leaves_the_ordinary_answer(office, monkeypatch, advise):
    def refuse(*model):
        raise SaysoError("No network.")

    monkeypatch.setattr("writer.encoders.advice_judge.load_adapted", refuse)
    assert not advise(office, DINNER, judge=AdviceJudge()).is_advice


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("when can Bo and I meet?", "advice"),
        ("who ought to redo the signage?", "advice"),
        ("anything Bo can't eat?", "needs"),
        ("what did we decide about the dinner?", None),
        ("where is the offsite?", None),
        ("what does everyone think we should use?", None),
        ("where did Bo say we should eat?", None),
        ("which queue library should we adopt?", None),
    ],
)
def test_only_a_request_that_people_s_needs_bear_on_is_advice(memory, question, kind):
    chat(memory, "1 Bo: hello")
    request = read_request(memory, memory.operator_audience(), question, "", JUDGE)
    assert (request and request.kind) == kind
