"""Cutting a long message into passages that can each be searched, read and quoted alone.

A passage keeps the marks of code and of other people's words, so `own_words` holds for it too.
"""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from memory.language.speech import Voice, by_voice, sentences
from memory.language.text import one_line, stems, words

LONG = 420  # Characters, which is as much as the reader takes. The schema's `long_messages` has this too.
PASSAGE = 220
SHORTEST_PASSAGE = 40  # So that a message of many tiny paragraphs does not get a vector for each.
LONGEST_PASSAGE = 320  # It grows to this sooner than part a sentence from the one that it points back at.
LONGEST_SENTENCE = 400
FRAGMENT = 70  # Of a sentence that is longer still.
LONGEST_BLOCK = 600  # Of a list, a table or code that is shown whole.
FOLLOWING = 2  # Sentences that are shown after the one that matches.
GAP = "…"
_LIST_ITEM = re.compile(r"\s*(?:[-*+•◦]|\d{1,3}[.)])\s")
_TABLE_ROW = re.compile(r"^\s*\||\S \| \S|\S\t+\S")
_TABLE_RULE = re.compile(r"[\s|:+-]*")
_POINTS_BACK = frozenset({"it", "that", "this", "they", "he", "she", "but", "so", "because", "which"})


@dataclass(frozen=True)
class Piece:
    """A sentence, or one line of a list, a table or code."""

    text: str
    voice: Voice
    after: str  # The space or line ends before it.
    in_block: bool = False
    is_cut: bool = False  # It begins in mid-sentence.
    heading: tuple[int, ...] = ()  # The pieces that introduce its block, and name its columns.

    @property
    def leans_back(self) -> bool:
        opening = "".join(words(self.text[:20])[:1]).partition("'")[0]
        return self.is_cut or (opening in _POINTS_BACK and "\n" not in self.after)


class Passages:
    def __init__(self, text: str) -> None:
        self.pieces = _with_headings([one for part in by_voice(text) for one in _pieces(*part)])
        self.runs = [range(*ends) for ends in pairwise([*self._starts(), len(self.pieces)])]

    def texts(self) -> list[str]:
        return [self.text_of(run) for run in self.runs]

    def text_of(self, run: range) -> str:
        pieces = self.pieces
        heading = [at for at in pieces[run.start].heading if at < run.start]
        shown = [*(pieces[at] for at in heading), *pieces[run.start : run.stop]]
        if heading and heading[-1] + 1 < run.start:
            shown.insert(len(heading), Piece(GAP, pieces[run.start].voice, "\n"))
        elif pieces[run.start].is_cut:
            shown[0] = replace(shown[0], text=GAP + shown[0].text)
        if any(
            one.is_cut or (one.in_block and shown[-1].in_block) for one in pieces[run.stop : run.stop + 1]
        ):
            shown.append(Piece(GAP, shown[-1].voice, pieces[run.stop].after))
        return "\n".join(_marked(voice, list(some)) for voice, some in groupby(shown, lambda one: one.voice))

    def weigh(self, run: range, terms: Mapping[str, float]) -> float:
        """The sum of the weights of those stems that it holds."""
        held = stems(" ".join(self.pieces[at].text for at in (*self.pieces[run.start].heading, *run)))
        return sum(weight for term, weight in terms.items() if term in held)

    def best_piece(self, run: range, terms: Mapping[str, float]) -> int:
        return max(run, key=lambda at: self.weigh(range(at, at + 1), terms))

    def window(self, at: int) -> range:
        """A piece with what it leans on, and with what follows from it. A block that fits comes whole."""
        pieces = self.pieces
        start = stop = at
        while start and pieces[start].in_block and pieces[start - 1].in_block:
            start -= 1
        if self._length(range(start, at + 1)) > PASSAGE:
            start = at
        start -= bool(start and not pieces[start].in_block and pieces[start].leans_back)
        while (stop := stop + 1) < len(pieces) and not self._changes_subject(stop):
            length = self._length(range(at, stop + 1))
            if pieces[stop].in_block:
                goes_on = length <= LONGEST_BLOCK
            else:
                goes_on = stop - at <= FOLLOWING and length <= PASSAGE and not pieces[stop - 1].in_block
            if not goes_on:
                break
        return range(start, stop)

    def _starts(self) -> Iterator[int]:
        length = 0
        for at, piece in enumerate(self.pieces):
            starts_anew = length >= SHORTEST_PASSAGE and self._changes_subject(at)
            length += len(piece.text) + 1
            most = LONGEST_PASSAGE if piece.leans_back else PASSAGE
            if not at or length > most or starts_anew:
                length = len(piece.text)
                yield at

    def _changes_subject(self, at: int) -> bool:
        """A paragraph starts, and what came before was no heading or question."""
        before, piece = self.pieces[at - 1], self.pieces[at]
        ended = before.in_block or before.text.endswith((".", "!", "。", "！"))
        return piece.after.count("\n") > 1 and ended and not piece.in_block

    def _length(self, run: range) -> int:
        return sum(len(self.pieces[at].text) + 1 for at in run)


def is_long(text: str) -> bool:
    return len(text) > LONG


def passages(text: str) -> list[str]:
    return (is_long(text) and Passages(text).texts()) or [text]


def nearest_passage(text: str, other: str) -> str:
    """The one that shares most words with another text."""
    if not is_long(text):
        return text
    wanted = stems(other)
    return max(passages(text), key=lambda one: len(stems(one) & wanted))


def has_block(text: str) -> bool:
    """Whether it holds a list, a table or code."""
    return ("\n" in text or "```" in text) and any(one.in_block for one in Passages(text).pieces)


def to_line(text: str, *, with_code: bool) -> str:
    """The poster's own words on one line, in which rows and lines of code can still be told apart."""
    parts = []
    for voice, part in by_voice(text):
        lines = [one_line(line) for line in part.splitlines() if not _TABLE_RULE.fullmatch(line)]
        if voice is Voice.CODE and with_code and lines:
            parts.append(f"`{' ↵ '.join(lines)}`")
        elif voice is Voice.OWN:
            rows = [line for line in part.splitlines() if _TABLE_ROW.search(line)]
            parts.append((" ↵ " if len(rows) > 1 else " ").join(lines))
    return one_line(" ".join(parts))


def _pieces(voice: Voice, text: str) -> Iterator[Piece]:
    after = "\n"
    for line in text.splitlines():
        if not line.strip():
            after += "\n"
        elif not (_TABLE_RULE.fullmatch(line) and "|" in line):
            in_block = voice is Voice.CODE or (
                voice is Voice.OWN and bool(_LIST_ITEM.match(line) or _TABLE_ROW.search(line))
            )
            for sentence in [line.strip()] if in_block and len(line) <= PASSAGE else sentences(line):
                fragments = (
                    textwrap.wrap(sentence, FRAGMENT) if len(sentence) > LONGEST_SENTENCE else [sentence]
                )
                for number, fragment in enumerate(fragments):
                    yield Piece(fragment, voice, after, in_block, number > 0)
                    after = " "
            after = "\n"


def _with_headings(pieces: Sequence[Piece]) -> list[Piece]:
    headed: list[Piece] = []
    for at, piece in enumerate(pieces):
        heading: tuple[int, ...] = ()
        if piece.in_block and at and pieces[at - 1].in_block:
            opens_table = _TABLE_ROW.search(pieces[at - 1].text) and not (at > 1 and pieces[at - 2].in_block)
            heading = (*headed[-1].heading, at - 1) if opens_table else headed[-1].heading
        elif piece.in_block and at and len(pieces[at - 1].text) <= PASSAGE:
            heading = (at - 1,)
        headed.append(replace(piece, heading=heading) if heading else piece)
    return headed


def _marked(voice: Voice, pieces: Sequence[Piece]) -> str:
    text = "".join(one.after + one.text for one in pieces).lstrip()
    if voice is Voice.OTHERS:
        return f"> {one_line(text)}"
    return f"```\n{text}\n```" if voice is Voice.CODE else text
