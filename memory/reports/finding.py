"""The matter that a question means, and those that were lately discussed."""

from dataclasses import replace

from memory.digest.reading import lately_discussed
from memory.discussions.annotating import annotated
from memory.discussions.labels import LIKELY, Act, Annotation, Matter
from memory.language.text import stems
from memory.query.separate import Separated, separate
from memory.query.survey import nearby
from memory.query.threads import whole_thread
from memory.reports.report import Report, in_order

ON_TOPIC, FOUND_ABOVE = 0.3, 0.45  # Probabilities, for each message and for the likeliest.
CAME_UP = 0.7  # A probability. A summary of another matter misleads more than a row does.
MAY_NAME_IT = 0.5  # A match in meaning and words.
MOST_DISCUSSIONS = 500
FOR_A_LACKED_WORD = 0.4


def surveyed(report: Report) -> Separated:
    """Each message's bearing on the topic, as a survey would score it."""
    # A matter runs on past the period, which only helps to find it.
    period = report.anchor.period and replace(report.anchor.period, strict=False)
    anchor = replace(report.anchor, everyone=True, view=False, people=(), informant=None, period=period)
    found = separate(report.memory, report.audience, anchor, report.ranking)
    # The scorer takes it that the topic came up, and then points at whatever is nearest.
    if found.answerable < CAME_UP and all(one.match < MAY_NAME_IT for one in found.candidates):
        found = replace(found, candidates=[])
    report.bearing = {one.labels: one.topical for one in found.candidates if one.labels}
    report.viewing = {one.labels: one.view for one in found.candidates if one.labels}
    report.read(report.bearing)
    return found


def matter_meant(report: Report) -> Matter | None:
    """The topic's, or without a topic the thread's."""
    if report.anchor.topic:
        near = set(nearby(surveyed(report)))
        is_found = max(report.bearing.values(), default=0) >= FOUND_ABOVE
        annotations = [one for one, bearing in report.bearing.items() if bearing >= ON_TOPIC and is_found]
        annotations = [one for one in annotations if one.act is not Act.DECISION or one in near]
        annotations = _without_strays(report, in_order(annotations)) if annotations else []
    else:
        annotations = in_thread(report)
    return report.annotator.as_matter(in_order(annotations)) if annotations else None


def _without_strays(report: Report, annotations: list[Annotation]) -> list[Annotation]:
    """A proposal on something else can seem near, and would bring its own sides and its own outcome."""
    parts = report.annotator.matters(annotations)
    main_lacks = lacked(report, max(parts, key=lambda part: fit(report, part)))
    strays = {
        one
        for part in parts
        if part.annotations[0].act is Act.PROPOSAL
        and lacked(report, part) > main_lacks
        and all(each.reversal < LIKELY and each.act is not Act.DECISION for each in part.annotations)
        for one in part.annotations
    }
    return [one for one in annotations if one not in strays]


def fit(report: Report, part: Matter) -> float:
    """How much of it is on the topic, less for each of the topic's words that it lacks."""
    on_topic = sum(report.bearing[one] for one in part.annotations)
    return on_topic * FOR_A_LACKED_WORD ** len(lacked(report, part))


def lacked(report: Report, part: Matter) -> set[str]:
    """The topic's words that are neither in it nor in its channels' names."""
    said = [one.message.text for one in part.annotations]
    said += {one.message.channel_name for one in part.annotations}
    return stems(report.anchor.topic) - stems(" ".join(said))


def in_thread(report: Report) -> list[Annotation]:
    if report.anchor.thread is None:
        return []
    messages = whole_thread(report.memory, report.audience, report.anchor.thread)
    annotations = list(annotated(report.memory, report.annotator, messages).values())
    if len(annotations) == 1:  # Nobody replied in a thread, but the talk may have gone on beside it.
        kin = report.memory.annotations.in_discussions(report.audience, [annotations[0].discussion])
        annotations = kin or annotations
    report.read(annotations)
    return annotations


def recent_matters(report: Report, start: float) -> tuple[list[Matter], float]:
    """The matters that were discussed from `start` on, and a later start if they were too many to read."""
    memory, scope = report.memory, report.scope
    with memory.db.snapshot():
        annotations = lately_discussed(memory, scope, report.annotator, start, MOST_DISCUSSIONS)
        is_cut = len(memory.annotations.discussions(scope, start)) > MOST_DISCUSSIONS
    report.read(annotations)
    ends = {one.discussion: one.message.ts for one in in_order(annotations)}
    return report.annotator.matters(annotations), min(ends.values()) if is_cut else start
