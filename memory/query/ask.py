"""The fast reply: the four steps in order, with no generative call."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from memory.advice.advise import advise
from memory.advice.judgement import Judge
from memory.audience import Audience
from memory.language.speech import is_sensitive, own_words
from memory.language.text import shorten, stems
from memory.query.anchor import Anchor, Asking, anchor
from memory.query.answer import Answer
from memory.query.one_view import in_light_of, survey_for
from memory.query.resolve import resolve
from memory.query.separate import Ranking, Separated, separate
from memory.store import Memory
from memory.types import Message, Person

EVIDENCE = 20


def ask(
    memory: Memory,
    audience: Audience,
    question: str,
    asking: Asking | None = None,
    ranking: Ranking | None = None,
    *,
    advice: Judge | None = None,
) -> Answer:
    """Without a judge, a request for advice is a question like any other."""
    steps: list[str] = []
    asking = asking or Asking()
    with _timed("Anchor", steps):
        anchored = anchor(memory, audience, question, asking)
        steps += _describe_anchor(anchored)
    if objection := _objection(anchored):
        return Answer(anchored, notice=objection, explanation=steps)
    ordinary = partial(_ordinary, memory, audience, anchored, ranking or Ranking(), steps)
    with _timed("Advice", steps):
        advised = advise(memory, audience, anchored, question, asking, advice) if advice else None
        steps += advised.explanation if advised else []
    if advised:
        with _timed("Answer with advice", steps):
            return replace(advised.answer(ordinary), explanation=steps)
    return ordinary()


def _ordinary(
    memory: Memory, audience: Audience, anchored: Anchor, thorough: Ranking, steps: list[str]
) -> Answer:
    """A survey has too many candidates to read at once, so that waits until it is reconsidered."""
    quick = replace(thorough, reader=None) if anchored.everyone else thorough
    answer = _answer(memory, audience, anchored, quick, steps)
    answer.reconsider = lambda keywords, arbiter: _answer(
        memory,
        audience,
        replace(anchored, keywords=keywords),
        replace(thorough, arbiter=arbiter),
        [*steps, "Again, for the worded reply"],
    )
    return answer


def _answer(
    memory: Memory, audience: Audience, anchored: Anchor, ranking: Ranking, steps: list[str]
) -> Answer:
    with _timed("Separate", steps):
        found = separate(memory, audience, anchored, ranking)
    steps += _describe_candidates(found)
    with _timed("Resolve", steps):
        rows = resolve(memory, audience, anchored, found)
    with _timed("Compose", steps):
        answer = Answer(
            anchored,
            rows,
            taken_as=_in_other_words(anchored, found.opener),
            confidence=found.answerable,
            explanation=steps,
        )
        if not found.holds_an_answer or all(row.is_empty for row in rows):
            answer = answer.refused()
        answer.evidence = _evidence(answer, found)
    if survey := survey_for(answer, found):
        steps.append("Again, as a question about everyone")
        return in_light_of(_answer(memory, audience, survey, ranking, steps), answer, found)
    return answer


def still_holds(memory: Memory, audience: Audience, answer: Answer) -> bool:
    """Whether every source is unchanged and still visible. Checked again just before a reply is sent."""
    stored = memory.messages.get(audience, (message.id for message in answer.evidence))
    unchanged = all(one.id in stored and stored[one.id].seq == one.seq for one in answer.evidence)
    records = [statement.record.id for statement in answer.statements() if statement.record]
    people = memory.roster.get([row.person.id for row in answer.rows if row.person and not row.is_empty])
    return (
        unchanged
        and memory.records.still_stand(audience, records)
        and not any(one.opted_out or (answer.is_advice and not one.advice) for one in people)
    )


def _objection(anchored: Anchor) -> str:
    if anchored.ambiguous:
        choices = [f"{person.name} ({_told_apart(person)})" for person in anchored.ambiguous[:6]]
        return f"Who do you mean: {' or '.join(choices)}? Ask again with an @-mention."
    if declined := next((person for person in anchored.named if person.opted_out), None):
        return f"{declined.name} has opted out, so I don't answer questions about them."
    if not anchored.topic and not anchored.named and not anchored.period and not anchored.group:
        return "What about? Name a topic or a person, as in “who is for moving the launch?”"
    return ""


def _told_apart(person: Person) -> str:
    return ", ".join(filter(None, (*person.aliases[:1], person.role))) or person.accounts[0]


def _in_other_words(anchored: Anchor, opener: Message | None) -> Message | None:
    """The asker should see when the match was a guess."""
    if opener is None or is_sensitive(opener.text) or not own_words(opener.text):
        return None
    topic = stems(anchored.topic)
    return opener if len(topic & stems(opener.text)) < len(topic) / 2 else None


def _evidence(answer: Answer, found: Separated) -> list[Message]:
    ranked = [candidate.message.id for candidate in found.candidates[:EVIDENCE]]
    cited = [id_ for statement in answer.statements() for id_ in statement.from_ids]
    cited += [message.id for row in answer.rows for _, message in row.reactions]
    cited += [answer.taken_as.id] if answer.taken_as else []
    return [found.messages[id_] for id_ in dict.fromkeys(ranked + cited)]


@contextmanager
def _timed(step: str, steps: list[str]) -> Iterator[None]:
    at, started = len(steps), time.perf_counter()
    yield
    steps.insert(at, f"{step}: {1000 * (time.perf_counter() - started):.0f} ms")


def _describe_anchor(anchored: Anchor) -> list[str]:
    rows = ["everyone"] if anchored.everyone else [person.name for person in anchored.people]
    facts = {
        "topic": anchored.topic,
        "rows": ", ".join(rows + ["the group"] * anchored.group) or "whoever spoke on it",
        "according to": anchored.informant.name if anchored.informant else "",
        "tense": "history" if anchored.historical else "now",
        "period": anchored.period.phrase if anchored.period else "",
        "channels": ", ".join(sorted(anchored.channels or ())),
    }
    return [f"  {name}: {value}" for name, value in facts.items() if value]


def _describe_candidates(found: Separated) -> list[str]:
    lines = [
        f"  {len(found.candidates)} candidates; odds that memory holds an answer: {found.answerable:.2f}"
    ]
    for theirs in list(found.by_person().values())[:EVIDENCE]:
        for one in sorted(theirs, key=lambda one: -max(one.view, one.relevance))[:3]:
            scores = f"evidence {one.relevance:.2f}, view {one.view:.2f}"
            lines.append(
                f"  {one.message.speaker} [{one.message.id}] {scores}: {shorten(one.message.text, 60)}"
            )
    return lines
