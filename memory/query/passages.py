"""Scoring a long message by its passages, as if its speaker had sent them one after another.

The passage that scores best then stands for the message. Whatever quotes or words the reply gets only that.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING

from memory.chat.excerpts import best_windows, excerpt
from memory.discussions.annotating import annotated
from memory.discussions.labels import Annotation, Annotator
from memory.language.passages import GAP, Passages, is_long
from memory.language.speech import Voice
from memory.language.text import stems
from memory.query.anchor import Anchor
from memory.query.pool import Pool
from memory.records.chains import Chain
from memory.store import Memory
from memory.types import Message, Purpose, Record

if TYPE_CHECKING:
    from memory.query.separate import Candidate, Separated

MOST_SPLIT, MOST_SPLIT_FOR_A_SURVEY = 20, 120  # Long messages, the best matches first.
WINDOWS = 2
CLOSING = 2  # Sentences. A view often comes last, in none of the topic's words.
WORDS_WEIGHT = 0.25
CLOSE_SHARE = 0.7  # Of the best passage's relevance, at which another is shown with it.
_UNSTORED = 2**48  # Above any `seq`.


class Splitting:
    """`pool` has passages where the gathered one has long messages."""

    def __init__(self, memory: Memory, annotator: Annotator, anchor: Anchor, gathered: Pool) -> None:
        self._anchor, self._gathered, self.pool = anchor, gathered, gathered
        self._parts: dict[str, list[Message]] = {}
        seqs = count(_UNSTORED)
        for message, texts in self._chosen(memory):
            # The best match keeps the id, so that replies and records point at it.
            self._parts[message.id] = [
                replace(
                    excerpt(message, text),
                    seq=(seq := next(seqs)),
                    id=message.id if best else f"passage {seq}",
                )
                for text, best in texts
            ]
        if self._parts:
            self.pool = self._with_parts(memory, annotator)

    def rejoin(self, found: "Separated") -> "Separated":
        """One candidate for each message again, under its own id."""
        if not self._parts:
            return found
        gathered, by_seq = self._gathered, {one.message.seq: one for one in found.candidates}
        candidates = [
            self._standing_for(message, [by_seq[one.seq] for one in self._parts[message.id]])
            if message.id in self._parts
            else replace(by_seq[message.seq], labels=gathered.annotations.get(message.seq))
            for message in gathered.messages.values()
        ]
        return replace(
            found, candidates=candidates, messages={one.message.id: one.message for one in candidates}
        )

    def _chosen(self, memory: Memory) -> Iterator[tuple[Message, list[tuple[str, bool]]]]:
        """Each message to split, with its passages in order, and which of them matches best."""
        pool, survey = self._gathered, self._anchor.everyone
        long = [one for one in pool.messages.values() if is_long(one.text) and one.purpose is Purpose.CHAT]
        if not long or not self._anchor.topic:
            return
        cosines = memory.message_vectors.cosines((one.seq for one in long), pool.topic_vector)
        best_words = max(pool.word_scores.values(), default=0) or 1
        long.sort(
            key=lambda one: (
                -max(cosines.get(one.seq, [0.0]))
                - WORDS_WEIGHT * pool.word_scores.get(one.seq, 0) / best_words
            )
        )
        for message in long[: MOST_SPLIT_FOR_A_SURVEY if survey else MOST_SPLIT]:
            # Where a record was removed, only the others may be shown, and no passage.
            if message.id not in pool.withheld and (split := Passages(message.text)).runs:
                windows = best_windows(split, cosines.get(message.seq), pool.rarity, WINDOWS)
                in_order = sorted([*windows, *_closing(split, windows) * survey], key=lambda one: one.start)
                yield message, [(split.text_of(one), one is windows[0]) for one in in_order]

    def _with_parts(self, memory: Memory, annotator: Annotator) -> Pool:
        pool, parts = self._gathered, [part for some in self._parts.values() for part in some]
        messages = pool.messages | {one.id: one for one in parts}
        labels = annotated(memory, annotator, messages.values())
        # What answered the message, or joined its discussion, now does so to its best match.
        seqs: dict[int | None, int] = {pool.messages[id_].seq: messages[id_].seq for id_ in self._parts}
        discussions = {
            labels[new].discussion: stored.discussion
            for old, new in seqs.items()
            if (stored := pool.annotations.get(old or 0)) and labels[new].discussion < 0 < stored.discussion
        }
        vectors = memory.indexing.embed([one.text for one in parts])
        return replace(
            pool,
            messages=messages,
            vectors=pool.vectors | {one.seq: vector for one, vector in zip(parts, vectors, strict=True)},
            annotations={
                seq: replace(
                    one,
                    parent=seqs.get(one.parent, one.parent),
                    discussion=discussions.get(one.discussion, one.discussion),
                )
                for seq, one in labels.items()
            },
        )

    def _standing_for(self, message: Message, parts: Sequence["Candidate"]) -> "Candidate":
        best = max(parts, key=lambda one: one.relevance)
        # Two facts can both be asked for, and the second may correct the first. A row has one view.
        least = CLOSE_SHARE * best.relevance
        also = [
            one for one in parts if one.relevance >= least and not (one.is_sensitive or best.is_sensitive)
        ]
        shown = [best] if self._anchor.everyone or not also else also
        stood_for = excerpt(message, f"\n{GAP}\n".join(one.message.text for one in shown))
        claims = [claim for one in parts for claim in one.claims if self._is_in(*claim, stood_for)]
        labels = _labels(message, best.labels, self._gathered.annotations.get(message.seq))
        # With a record for only one of two passages, both are quoted. A record that was replaced never is.
        if len(claims) < len(shown) and all(record is chain[-1] for record, chain in claims):
            claims = []
        return replace(best, message=stood_for, claims=tuple(claims), labels=labels)

    def _is_in(self, record: Record, chain: Chain, shown: Message) -> bool:
        """Whether it records what is shown, and not another of the message's matters."""
        said = stems(record.content) & stems(shown.whole)
        opening = Passages(shown.text).pieces[0].text
        is_asked_for = not said.isdisjoint(self._gathered.rarity) or _holds_most(opening, said)
        if record is not chain[-1]:  # In doubt, words that were replaced are not quoted as standing.
            return is_asked_for or _holds_most(shown.text, said)
        return is_asked_for and _holds_most(shown.text, said)


def _holds_most(text: str, terms: set[str]) -> bool:
    return 2 * len(terms & stems(text)) > len(terms)


def _closing(split: Passages, taken: Iterable[range]) -> list[range]:
    """The last sentences together, and the very last alone. None is parted from what follows it."""
    after = max(one.stop for one in taken)
    own = [at for at in range(after, len(split.pieces)) if split.pieces[at].voice is Voice.OWN][-CLOSING:]
    return [range(start, own[-1] + 1) for start in own if own[-1] - start < CLOSING]


def _labels(message: Message, read: Annotation | None, stored: Annotation | None) -> Annotation | None:
    """The passage's own, in the message's place. The opening can show that the rest is pasted or private."""
    if read is None or stored is None or not read.understood:
        return stored
    return replace(
        read,
        message=excerpt(message, read.message.text),
        discussion=stored.discussion,
        parent=stored.parent,
        sensitive=max(read.sensitive, stored.sensitive),
        pasted=max(read.pasted, stored.pasted * stored.hides_a_paste),
    )
