"""Votes by their form: the choices that a call offers, and the replies and reactions that pick one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from rich.emoji import Emoji

from memory.language.speech import negates, own_lines, own_words, sentences
from memory.language.text import one_line, shorten, stem, words

FOR, AGAINST, ABSTAINED = "For", "Against", "Abstained"
LONGEST_CHOICE, LONGEST_ALTERNATIVE, TERSE = 40, 4, 4  # In characters, and then in words.
_EMOJI = dict.fromkeys("👍✅✔☑➕⬆", FOR) | dict.fromkeys("👎❌✖➖⬇🚫", AGAINST)
_TOKENS = {FOR: "yes|yea|aye|y|in favou?r|for", AGAINST: "no|nay|n|against", ABSTAINED: r"(?:i )?abstain\w*"}
_SIGNS = {FOR: r"\+1", AGAINST: "[-−]1", ABSTAINED: r"[+-]0|0(?=$|,)"}
_ENDS = r"(?=\W*$|\s*[,.!:;(—–]|\s+-|\s+(?:from me|for me|here|please|to|too|also|obviously)\b)"
_TYPED = {
    one: re.compile(rf"(?:{_TOKENS[one]}){_ENDS}|(?:{_SIGNS[one]})(?!\w)", re.IGNORECASE) for one in _TOKENS
}
_KEYCAP = "\ufe0f?\u20e3"
_KEYED = (  # Marked keys are tried before bare ones.
    re.compile(rf"(?<![^\s(])([1-9A-Fa-f])(?:\)|[.:]\s|\s?=|{_KEYCAP})\s*"),
    re.compile(r"(?<!\S)([1-9A-F])\s+(?:for\s+)?"),
)
_PICKS = re.compile(rf"(?:option |#)?([1-9a-f])(?:{_KEYCAP}|{_ENDS}(?![.,:]\d))", re.IGNORECASE)
_PICKS_IN_PASSING = re.compile(
    rf"\b(?:option|vote (?:to|for|is)|down for|but) ([1-9a-f]){_ENDS}", re.IGNORECASE
)
_CHOICE_ENDS = re.compile(r"\n|[?;|]|\.(?:\s|$)|,?\s+or\s*$|,\s*$")
_OR = re.compile(r",?\s+(?:or|vs\.?|versus)\s+", re.IGNORECASE)
_CLAUSE_ENDS = re.compile(r"[,.!;:(—–]|\s-\s")
_LAST_ENDS = re.compile(rf"{_CLAUSE_ENDS.pattern}|\s(?:for|on|at|this|next|by)\s|\s(?:here|below|please)\b")
_SWITCHES = re.compile(
    r"\b(?:chang|switch|mov)\w* (?:mine |my vote )(?:over )?to |^\W*(?:\w+ )?switching to ", re.I
)
_SMALL_WORDS = frozenset(
    ["a", "an", "the", "to", "in", "on", "at", "of", "for", "and", "it", "we", "i", "is"]
)

_NUMBERS = "nil one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_NUMBER = rf"(\d{{1,3}}|{'|'.join(_NUMBERS)})"
_SCORE = re.compile(
    rf"(?<![\w:/–-]){_NUMBER}(?: votes)?(?: to |[-–]| for,? (?:and )?){_NUMBER}\b(?![-–:/]\d|\s?[ap]m)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Call:
    """A message that may have put a vote. With no choices, it takes a yes or a no."""

    text: str
    choices: tuple[str, ...]
    keys: str = ""  # The number or letter of each choice.

    @classmethod
    def of(cls, text: str) -> Self:
        text = Emoji.replace(text)  # Slack spells them out in a message.
        said = own_lines(text)
        for form in _KEYED:
            _, *parts = form.split(said)
            keys = "".join(parts[::2]).lower()
            if len(keys) > 1 and ("123456789".startswith(keys) or "abcdef".startswith(keys)):
                names = (
                    shorten(_CHOICE_ENDS.split(one)[0].strip(" (/"), LONGEST_CHOICE) for one in parts[1::2]
                )
                return cls(
                    text, tuple(name or key.upper() for name, key in zip(names, keys, strict=True)), keys
                )
        choices = next(filter(None, map(_alternatives, reversed(sentences(said)))), ())
        takes_thumbs = any(one in said and one not in "".join(choices) for one in ("👍", "+1"))
        return cls(text, () if takes_thumbs else choices)

    def ballot(self, text: str) -> str | None:
        """The choice of a reply that has the form of a vote: a key, a yes or a no, or a choice alone."""
        said = Emoji.replace(own_words(text))
        if not self.choices or _TYPED[ABSTAINED].match(said):
            ending = _CLAUSE_ENDS.split(said.rstrip(".!"))[-1].strip()
            typed = [one for one in _TYPED if _TYPED[one].match(said)]
            typed += [one for one in _TYPED if _TYPED[one].fullmatch(ending)]
            return _EMOJI.get(said[:1]) or next(iter(typed), None)
        picked = _PICKS.match(said) or _PICKS_IN_PASSING.search(said)
        if picked and picked[1].lower() in self.keys:
            return self.choices[self.keys.index(picked[1].lower())]
        opening = _CLAUSE_ENDS.split(_SWITCHES.split(said)[-1])[0]
        return self.named(opening) if len(opening.split()) <= TERSE else None

    @staticmethod
    def is_a_switch(text: str) -> bool:
        return _SWITCHES.search(own_words(text)) is not None

    def named(self, text: str) -> str | None:
        """The only choice that the text has a word for, unless it may be turning that down or asking."""
        said, terms = _terms(text), [_terms(one) for one in self.choices]
        if len(text.split()) == 1:  # "Thurs"
            said |= {
                term for own in terms for term in own for one in said if len(one) > 2 and term.startswith(one)
            }
        named = [
            choice
            for choice, own in zip(self.choices, terms, strict=True)
            if said & own.difference(*(other for other in terms if other is not own))
        ]
        return named[0] if len(named) == 1 and not negates(text) and "?" not in text else None

    def reaction(self, reaction: str) -> str | None:
        """None for an emoji that is only a cheer. A poll's answers are stored as reactions."""
        plain = reaction.replace("\ufe0f", "")
        if plain[1:] == "\u20e3" or (len(plain) == 1 and "🇦" <= plain <= "🇫"):
            key = plain[0] if plain[1:] else chr(ord("a") + ord(plain) - ord("🇦"))
            return self.choices[self.keys.index(key)] if key in self.keys else reaction
        if plain in _EMOJI and not self.choices:
            return _EMOJI[plain]
        is_offered = re.sub(r" \(\d+\)$", "", plain) in one_line(self.text).replace("\ufe0f", "")
        return reaction if is_offered else None

    def meaning(self, choice: str, offered: Iterable[str]) -> str:
        """An emoji with the words that the call puts after it, or else before it."""
        marks = [one.replace("\ufe0f", "") for one in offered if not words(one)]
        text, mark = self.text.replace("\ufe0f", ""), choice.replace("\ufe0f", "")
        if mark not in marks or len(marks) < 2 or not all(one in text for one in marks):
            return choice
        first, *parts = re.split(f"({'|'.join(map(re.escape, marks))})", text)
        if mark not in parts[::2]:  # It was only part of another, as 👍 is of 👍🏽.
            return choice
        after = [_CLAUSE_ENDS.split(_CHOICE_ENDS.split(one)[0])[0].strip(" =-/") for one in parts[1::2]]
        before = [re.split(r"[\n,.:?]|\bor\b", one)[-1].strip(" =-/") for one in (first, *parts[1:-1:2])]
        name = (after if all(after) else before)[parts[::2].index(mark)]
        return one_line(f"{choice} {shorten(name.removeprefix('for '), LONGEST_CHOICE)}")


def score_in(text: str) -> list[int]:
    """The two counts of "carried, 5 to 2", the larger first. Empty if it gives none."""
    found = _SCORE.search(own_words(text))
    counts = (one.lower() for one in (found.groups() if found else ()))
    return sorted((_NUMBERS.index(one) if one in _NUMBERS else int(one) for one in counts), reverse=True)


def _alternatives(sentence: str) -> tuple[str, ...]:
    """Those of "bowling, karaoke or escape room". The first is taken to be no longer than the others."""
    *listing, last = _OR.split(sentence.rpartition(":")[2].strip(" .!?"))
    if not listing:
        return ()
    first, *others = [*", ".join(listing).split(", "), _LAST_ENDS.split(last)[0]]
    longest = max(len(one.split()) for one in others)
    found = (" ".join(first.split()[-longest:]), *(one.strip() for one in others))
    is_yes_or_no = any(form.match(one) for one in found for form in _TYPED.values()) or found[-1] == "not"
    return found if 0 < longest <= LONGEST_ALTERNATIVE and all(map(words, found)) and not is_yes_or_no else ()


def _terms(text: str) -> set[str]:
    return {stem(word) for word in words(text) if word not in _SMALL_WORDS}
