"""The fast reply: the four steps in order, with no generative call."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from memory.advice.advise import advise
from memory.advice.judgement import Judge
from memory.audience import Audience
from memory.chat.mentions import find_mentions
from memory.discussions.labels import LIKELY, VIEWS, Act
from memory.language.speech import negates, own_words
from memory.language.text import shorten, stems
from memory.privacy.declining import refusal_about
from memory.query import cues
from memory.query.anchor import Anchor, Asking, anchor
from memory.query.answer import Answer, Row
from memory.query.kinds import Asks
from memory.query.moved import has_moved
from memory.query.remembering import remember
from memory.query.resolve import resolve
from memory.query.second_reading import SurveyReader, read_again
from memory.query.separate import Ranker, Ranking, Separated, separate
from memory.query.small_talk import introduction, welcome
from memory.query.threads import with_its_subject
from memory.reports.catalogue import REPORTS
from memory.reports.changes import decisions
from memory.reports.owed import from_its_task
from memory.reports.report import Report
from memory.store import Memory
from memory.types import Kind, Message, Person

EVIDENCE = 20
FEWEST_VOICES = 2
MAY_BE_A_WISH = 0.15
SURE_WITHOUT_A_SURVEY, SURE_AGAINST_A_SURVEY = 0.5, 0.8
PUT_OFF = "there is no decision yet"  # Words that entail this say neither yes nor no.
NO_SUBJECT = "What about? Name a topic or a person, as in “who is for moving the launch?”"


def ask(
    memory: Memory,
    audience: Audience,
    question: str,
    ranking: Ranking,
    asking: Asking | None = None,
    *,
    advice: Judge | None = None,
) -> Answer:
    """Without a judge, a request for advice is a question like any other."""
    steps: list[str] = []
    asking = asking or Asking()
    with _timed("Anchor", steps):
        understand, answered = ranking.ranker.understand, partial(_answered_about, memory, audience, ranking)
        anchored = anchor(memory, audience, question, asking, understand, answered)
        steps += _describe_anchor(anchored)
    if anchored.kind is Asks.REMEMBER:
        return replace(remember(memory, anchored, asking.origin), explanation=steps)
    if anchored.kind in (Asks.GREETING, Asks.THANKS):
        return replace(
            (welcome if anchored.kind is Asks.THANKS else introduction)(anchored), explanation=steps
        )
    if objection := _objection(anchored):
        return Answer(anchored, notice=objection, explanation=steps)
    if write := REPORTS.get(anchored.kind):
        with _timed("Report", steps):
            if reply := write(Report(memory, audience, anchored, ranking, asking)):
                return replace(reply, explanation=steps)
    anchored = with_its_subject(memory, audience, anchored, understand)

    def ordinary() -> Answer:
        if not (anchored.topic or anchored.named or anchored.period or anchored.group):
            return Answer(anchored, notice=NO_SUBJECT, explanation=steps)
        answering = partial(_ordinary, memory, audience, anchored, ranking)
        answer = answering(steps)
        if anchored.kind is Asks.FACT:
            report = Report(memory, audience, anchored, ranking, asking)
            if better := decisions(report) or from_its_task(report, answer):
                return replace(better, explanation=steps)
        return replace(answer, read_with=partial(answering, [*steps, "Again, with a model"]))

    with _timed("Advice", steps):
        advised = advise(memory, audience, anchored, asking, advice) if advice else None
        steps += advised.explanation if advised else []
    if advised:
        with _timed("Answer with advice", steps):
            return replace(advised.answer(ordinary), explanation=steps)
    return ordinary()


def _answered_about(
    memory: Memory, audience: Audience, ranking: Ranking, question: str, asking: Asking
) -> list[Person]:
    """The bot's replies are not stored, so it asks again to see whom one told of."""
    answer = ask(memory, audience, question, ranking, asking)
    if answer.abstained:
        return []
    rows = [row for row in answer.rows if not row.is_empty]
    lead = answer.report[0].spans[0].text if answer.report and answer.report[0].spans else ""
    said = "" if answer.anchor.everyone or not rows else rows[0].statements[0].text
    named = [
        one for mention in find_mentions(memory.roster, audience, lead or said) for one in mention.people
    ]
    spoke = [row.person for row in (rows if answer.anchor.everyone else rows[:1]) if row.person]
    return [one for one in dict.fromkeys(named or spoke) if one not in answer.anchor.people]


def _ordinary(
    memory: Memory,
    audience: Audience,
    anchored: Anchor,
    ranking: Ranking,
    steps: list[str],
    reader: SurveyReader | None = None,
) -> Answer:
    rows = _rows_of_survey(memory, audience, anchored, ranking, steps, reader) if anchored.view else None
    if rows and (rows.was_read or not rows.abstained):
        return rows
    answer = _answer(memory, audience, anchored, ranking, steps, reader)
    if rows and not (answer.direct and answer.confidence >= SURE_AGAINST_A_SURVEY):
        return rows
    if anchored.view and answer.confidence < SURE_WITHOUT_A_SURVEY:
        return answer.refused()
    answer.search_again = lambda keywords: _answer(
        memory, audience, replace(anchored, keywords=keywords), ranking, [*steps, "Again, with keywords"]
    )
    return answer


def _rows_of_survey(
    memory: Memory,
    audience: Audience,
    anchored: Anchor,
    ranking: Ranking,
    steps: list[str],
    reader: SurveyReader | None,
) -> Answer | None:
    """What someone thinks is their row of the survey. None, if the topic was no group's discussion."""
    survey = _answer(
        memory, audience, replace(anchored, everyone=True, view=False, people=()), ranking, steps, reader
    )
    if sum(bool(row.person and row.own) for row in survey.rows) < FEWEST_VOICES:
        return None
    by_person = {row.person.id: row for row in survey.rows if row.person}
    rows = [by_person.get(person.id, Row(person.name, person)) for person in anchored.people]
    answer = replace(survey, anchor=anchored, rows=rows, reactions=[])
    topic = stems(anchored.topic)
    if all(2 * len(topic & stems(one.text)) >= len(topic) for row in rows for one in row.own):
        answer.taken_as = None  # Their own words say what they are about.
    theirs = {person.id for person in anchored.people}
    answer.evidence = sorted(survey.evidence, key=lambda one: one.person not in theirs)
    return answer.refused() if all(row.is_empty for row in rows) else answer


def _answer(
    memory: Memory,
    audience: Audience,
    anchored: Anchor,
    ranking: Ranking,
    steps: list[str],
    reader: SurveyReader | None = None,
) -> Answer:
    with _timed("Separate", steps):
        found = separate(memory, audience, anchored, ranking)
    steps += _describe_candidates(found)
    with _timed("Resolve", steps):
        answer = resolve(memory, audience, anchored, found, ranking.ranker.annotator)
    with _timed("Compose", steps):
        # A poll answers a survey even if nobody gave a view in words.
        if not answer.reactions and (not found.holds_an_answer or all(row.is_empty for row in answer.rows)):
            answer = answer.refused()
        answer.verdict = _verdict(answer, found, ranking.ranker)
        answer.evidence, answer.explanation = _evidence(answer, found), steps
    if reader and anchored.everyone:
        answer, read = read_again(memory, audience, answer, found, ranking.ranker.annotator, reader)
        answer.evidence, answer.explanation = list(dict.fromkeys(_evidence(answer, found) + read)), steps
    return answer


def _verdict(answer: Answer, found: Separated, ranker: Ranker) -> bool | None:
    """Hearsay settles nothing, and a wish only what its speaker wants."""
    asked, direct = cues.TAKES_YES_OR_NO.match(answer.anchor.question), answer.direct
    if (
        not asked
        or direct is None
        or answer.anchor.language != "en"
        or answer.rows[0].hearsay
        or direct.passed_on
    ):
        return None
    labels = next((one.labels for one in found.candidates if one.message.id == direct.message.id), None)
    is_wish = (labels and labels.probability(*VIEWS) >= MAY_BE_A_WISH) or (
        direct.record and direct.record.kind in (Kind.STANCE, Kind.PREFERENCE)
    )
    if is_wish and all(one.id != direct.message.person for one in answer.anchor.people):
        return None
    said = own_words(direct.message.text)
    verdict = ranker.whether(asked[2], f"{direct.message.speaker}: {said}")
    if verdict is False and negates(said) and ranker.whether(PUT_OFF, said):
        return None
    changes_it = labels and max(labels.probability(Act.DECISION), labels.reversal) >= LIKELY
    earlier = [one.message for one in (*answer.rows[0].replaced, *answer.overtaken)]
    if verdict is None and changes_it and has_moved(asked[2], earlier, direct.message, answer.anchor.zone):
        return False
    return verdict


def still_holds(memory: Memory, audience: Audience, answer: Answer) -> bool:
    """Whether every source is unchanged and still visible. Checked again just before a reply is sent."""
    cites_parts = answer.is_advice or answer.anchor.kind is Asks.REMEMBER  # Of what may be held back.
    stored = memory.messages.get(
        audience.whole if cites_parts else audience, (one.id for one in answer.evidence)
    )
    unchanged = all(one.id in stored and stored[one.id].seq == one.seq for one in answer.evidence)
    records = [statement.record.id for statement in answer.statements() if statement.record]
    reacted = [one.id for each in answer.reactions for who in each.people.values() for one in who]
    people = memory.roster.get(
        [row.person.id for row in answer.rows if row.person and not row.is_empty]
        + [*reacted, *(task.owner.id for task in answer.tasks.values())]
    )
    return (
        unchanged
        and memory.records.still_stand(audience, records)
        and not any(one.opted_out or (answer.is_advice and not one.advice) for one in people)
    )


def _objection(anchored: Anchor) -> str:
    if anchored.ambiguous:
        names = [person.name for person in anchored.ambiguous]
        choices = [
            one.name + f" ({_told_apart(one)})" * (names.count(one.name) > 1)
            for one in anchored.ambiguous[:6]
        ]
        return f"Who do you mean: {' or '.join(choices)}? Ask again with an @-mention."
    return refusal_about(anchored.named)


def _told_apart(person: Person) -> str:
    return ", ".join(filter(None, (*person.aliases[:1], person.role))) or person.accounts[0]


def _evidence(answer: Answer, found: Separated) -> list[Message]:
    ranked = [one.message.id for one in found.candidates[:EVIDENCE] if one.message.id not in found.withheld]
    current = [row.own[0].message.id for row in answer.rows if row.person and row.own]
    cited = [id_ for statement in answer.statements() for id_ in statement.from_ids]
    cited += [one.message.id for one in answer.reactions]
    cited += [one.message.id for one in answer.nearest]
    cited += [answer.taken_as.id] if answer.taken_as else []
    return [found.messages[id_] for id_ in dict.fromkeys(current * answer.anchor.everyone + ranked + cited)]


@contextmanager
def _timed(step: str, steps: list[str]) -> Iterator[None]:
    at, started = len(steps), time.perf_counter()
    yield
    steps.insert(at, f"{step}: {1000 * (time.perf_counter() - started):.0f} ms")


def _describe_anchor(anchored: Anchor) -> list[str]:
    rows = ["everyone"] if anchored.everyone else [person.name for person in anchored.people]
    facts = {
        "kind": anchored.kind,
        "topic": anchored.topic,
        "rows": ", ".join(rows + ["the group"] * anchored.group) or "whoever spoke on it",
        "according to": anchored.informant.name if anchored.informant else "",
        "tense": "history" if anchored.historical else "now",
        "period": anchored.period.phrase if anchored.period else "",
        "channels": ", ".join(sorted(anchored.channels or ())),
    }
    return [f"  {name}: {value}" for name, value in facts.items() if value]


def _describe_candidates(found: Separated) -> list[str]:
    lines = [f"  {len(found.candidates)} candidates; probability of an answer: {found.answerable:.2f}"]
    for theirs in list(found.by_person().values())[:EVIDENCE]:
        for one in sorted(theirs, key=lambda one: -max(one.view, one.relevance))[:3]:
            scores = f"evidence {one.relevance:.2f}, view {one.view:.2f}"
            lines.append(
                f"  {one.message.speaker} [{one.message.id}] {scores}: {shorten(one.message.text, 60)}"
            )
    return lines
