"""Who knows about a subject: those who answered, fixed or own it, with the messages that show it."""

from collections import defaultdict

from memory.discussions.labels import Act, Annotation, Part
from memory.query.answer import Answer, Span
from memory.reports.finding import surveyed
from memory.reports.lines import bullet, lead, listed, section
from memory.reports.report import Report, in_order

NO_PROFILES = "This team keeps no records about people, so I don't say who knows what. Try a search instead."
MOST_PEOPLE, MOST_SHOWN = 3, 4
SHOWS_IT, KNOWS = 0.03, 0.2  # What one message must weigh, and all of a person's together.
RIVAL_SHARE, SHOWN_SHARE = 0.55, 0.15  # Of the weight of whoever has most, and of a person's best message.
# What is left of a weight in a matter that never names the subject, and for whoever asked about it.
UNNAMED, ASKER = 0.3, 0.4
UNRELATED, RELATED = 0.22, 0.6  # A match in meaning and words.


def experts(report: Report) -> Answer | None:
    if not report.memory.policy.person_records:
        return Answer(report.anchor, notice=NO_PROFILES)
    if not report.anchor.topic or report.anchor.people:
        return None
    weights, shown = _weights(report), defaultdict(list)
    for one in sorted(weights, key=lambda one: -weights[one]):
        if weights[one] >= SHOWS_IT and report.may_show(one):
            # Whoever hands out a task shows only whose it is.
            shown[one.about if one.about and one.act is Act.COMMITMENT else one.message.person].append(one)
    totals = {person: sum(weights[one] for one in theirs[:MOST_SHOWN]) for person, theirs in shown.items()}
    people = [one for one in report.memory.roster.get(totals) if not (one.left or one.opted_out)]
    people.sort(key=lambda one: -totals[one.id])
    people = [one for one in people if totals[one.id] >= max(KNOWS, RIVAL_SHARE * totals[people[0].id])]
    if not (people := people[:MOST_PEOPLE]):
        return None
    first, *others = (one.name for one in people)
    lines = [lead(Span(f"Try {first}{', or else ' + listed(others, 'or') if others else ''}."))]
    for person in people:
        best = shown[person.id][:MOST_SHOWN]
        theirs = in_order(one for one in best if weights[one] >= SHOWN_SHARE * weights[best[0]])
        lines += section(person.name, [bullet(report.said(one)) for one in theirs])
    return report.answer(lines)


def _weights(report: Report) -> dict[Annotation, float]:
    """A subject can run through many matters, so a message that names it counts wherever it is."""
    found = {one.labels: one for one in surveyed(report).candidates if one.labels}
    weights = {}
    for matter in report.annotator.matters(list(found)):
        first = matter.annotations[0]
        named = _naming(max(found[one].match for one in matter.annotations))
        for one, knows in matter.parts[Part.KNOWLEDGE].items():
            asked = first.act is Act.QUESTION and first.message.person == one.message.person
            shows = 1 - one.probability(Act.QUESTION, Act.REMARK, Act.HEARSAY)
            bearing = max(found[one].topical * max(named, UNNAMED), _naming(found[one].match))
            weights[one] = knows * shows * bearing * (ASKER if asked else 1)
    return weights


def _naming(match: float) -> float:
    return min(max((match - UNRELATED) / (RELATED - UNRELATED), 0), 1)
