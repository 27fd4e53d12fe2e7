"""Whether a matter is open, and what each of its messages is to it."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from memory.discussions.labels import Act, Annotation, Matter, Part
from memory.language.speech import negates
from memory.types import Vectors
from writer.annotator.described import Described, predict
from writer.annotator.graph import Array
from writer.annotator.pairs import numbered, stacked, unit

LAST_WORDS = 2.0  # Messages, over which a matter's end is read.


def appraise(
    weights: Mapping[str, Vectors], annotations: Sequence[Annotation], decided_elsewhere: float = 0
) -> Matter:
    each = Described(annotations)
    table = message_table(each)
    parts = {part: predict(weights, part, table) for part in Part}
    is_open = predict(weights, "open", matter_row(each, parts[Part.DECISION], decided_elsewhere))
    return Matter(
        annotations,
        float(is_open),
        {part: dict(zip(annotations, one.tolist(), strict=True)) for part, one in parts.items()},
    )


def message_table(each: Described) -> Vectors:
    """A row for each message. Its meaning comes last."""
    labels, count = each.annotations, len(each.annotations)
    texts, rows = [one.message.text for one in labels], np.arange(count)
    speakers = numbered(one.message.person for one in labels)
    row_of = {one.message.seq: row for row, one in enumerate(labels)}
    parents = np.array([row_of.get(one.parent or 0, row) for row, one in enumerate(labels)])
    answers_another = speakers[parents] != speakers
    replies = Counter(parents[answers_another].tolist())
    length = np.log1p([min(len(text.split()), 60) for text in texts]) / 2
    gaps = np.log1p(np.diff(each.times, prepend=each.times[0], append=each.times[-1]).clip(0, 1e6) / 600) / 3
    opener = np.argmax(each.weights > 0.6)
    undecided = 1 - _before(each.decisions[::-1])[::-1]
    view_before, view_after = np.zeros(count), np.zeros(count)
    for speaker in set(speakers.tolist()):
        theirs = speakers == speaker
        view_before[theirs] = _before(each.views[theirs])
        view_after[theirs] = _before(each.views[theirs][::-1])[::-1]
    decider = each.decisions.argmax()
    with_decision = each.leaning * each.leaning[decider] * each.decisions[decider]
    by_speaker = [
        np.log1p(np.bincount(speakers, each.of(*acts)))[speakers]
        for acts in ((Act.DONE, Act.COMMITMENT), (Act.FACT,), (Act.QUESTION,))
    ]
    columns = [
        *each.acts.T,
        *(_logit(each.decisions), _logit(each.of(Act.REMARK)), each.agreement, each.reversal),
        *(each.opens, each.chatter, each.sided, length, length * each.views, length * each.of(Act.FACT)),
        *(["?" in text for text in texts], [any(map(str.isdigit, text)) for text in texts]),
        *(rows == 0, rows == opener, rows == count - 1, rows / count, np.log(count) / 2, gaps[:-1], gaps[1:]),
        *(np.log1p([replies[row] for row in range(count)]), _before(each.decisions), undecided),
        *(each.decisions * undecided, rows == decider, _before(each.weights[::-1])[::-1]),
        *(np.log1p(np.cumsum(each.views)) / 2, np.log1p(np.cumsum(each.views[::-1]))[::-1] / 2),
        *(each.views * view_before, each.views * view_after, each.views * with_decision),
        *(each.views * _before(each.decisions), each.topics @ each.topics[decider]),
        each.topics @ unit((each.weights @ each.topics)[None])[0],
        *(*by_speaker, np.bincount(speakers)[speakers] / count, speakers == speakers[opener]),
        *(answers_another * each.of(Act.QUESTION)[parents], answers_another * (parents == opener)),
        (speakers == speakers[opener]) * each.of(Act.QUESTION)[opener],
    ]
    return np.hstack([stacked(columns, (count,)), each.topics])


def matter_row(each: Described, standing: Array, decided_elsewhere: float) -> Vectors:
    """`standing` is each message's probability of being the decision. The meaning of its end comes last."""
    labels, count = each.annotations, len(each.annotations)
    speakers = numbered(one.message.person for one in labels)
    voices = np.zeros(speakers.max() + 1)
    np.maximum.at(voices, speakers, each.views * each.sided)
    ending = np.exp((np.arange(count) - count + 1) / LAST_WORDS) * (each.weights + 0.3)
    ending /= ending.sum()
    leaning = each.leaning * each.views
    split = min(leaning.max(), -leaning.min())
    undecided = 1 - standing.max()
    debated = [np.log1p(voices.sum()), np.sort(voices)[-2:].min() * (len(voices) > 1), max(split, 0)]
    debated += [-(each.agreement * each.views).min(), each.of(Act.PROPOSAL).max()]
    columns = [
        *(*debated, *(one * undecided for one in debated)),
        *(standing.max(), _logit(standing.max()), each.decisions.max(), _logit(each.decisions.max())),
        *(
            decided_elsewhere,
            np.sqrt(decided_elsewhere),
            np.log(count) / 2,
            each.chatter.mean(),
            each.opens.max(),
        ),
        *(each.of(Act.DONE).max(), each.of(Act.COMMITMENT).max(), each.reversal.max()),
        np.log1p(each.views[standing.argmax() + 1 :].sum()) * standing.max(),
        np.log1p((each.times[-1] - each.times[0]) / 3600) / 3,
        *(ending @ each.agreement, ending @ [negates(one.message.text) for one in labels]),
        *(*each.acts[0], *(ending @ each.acts), *each.acts.mean(axis=0), *(3 * ending @ each.topics)),
    ]
    return np.array(columns, np.float32)


def _before(values: Array) -> Array:
    """The largest of those that come before each."""
    return np.concatenate([[0], np.maximum.accumulate(values)[:-1]])


def _logit(probability: Array) -> Array:
    return np.log((probability + 0.01) / (1.01 - probability)) / 3
