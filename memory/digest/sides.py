"""Which side an English record plainly takes. In any doubt it takes none."""

import re
from dataclasses import dataclass

from memory.digest.notes import Note
from memory.language.speech import negates, own_words, sentences
from memory.language.text import stems
from memory.types import Message

_ADVERB = r"(?:(?:now|still|also|strongly|really|firmly|all|totally) )*"
_I = r"(?:^|(?<=[,.;:!] ))i"
_WORDED = {
    True: r"supports|is (?:for|in favou?r of)|backs|suggests|proposes|wants|prefers|favou?rs",
    False: r"opposes|is (?:against|opposed to)|rejects|objects to"
    r"|(?:does not|doesn't|no longer) (?:want|support)s?",
}
_QUOTED = {
    True: rf"(?:'?m| am) {_ADVERB}(?:for|in favou?r of)|(?:'d)? {_ADVERB}(?:support|prefer|favou?r|vote for)",
    False: rf"(?:'?m| am) {_ADVERB}(?:against|opposed to)| {_ADVERB}(?:oppose|object to|don'?t support)",
}
_CLAUSE_END = re.compile(r"[;:!?]|[,.](?: |$)|\b(?:because|as|since|but|so|though)\b")
_CONDITION = re.compile(r"\b(if|unless|only|except|provided|until)\b")
_RIVAL = re.compile(r"\b(?:over|instead of|rather than)\b")
_PURPOSE = re.compile(r"\bfor\b")
_FILLER = stems("idea plan proposal option using use adopting")
_ON_THE_WAY = re.compile(r"\b(?:mov|switch|migrat|go(?=ing))\w*(?=.* (?:to|with) )|\bfrom \D+?(?= to )")
_AWAY = re.compile(r"\b(?:from|off)\b")  # Stop words, but leaving a thing is not choosing it.
# "Supports delaying the launch" and "opposes the launch" share most of their words, and agree.
_TURNS = stems(
    "stay keep stick remain delay postpone cancel drop scrap stop end remove ban cut leave away without skip"
)
_VOTE_ENDS = r"(?: *[.,!:]| *$)"
_VOTES = {
    True: re.compile(
        rf"\+1\b|👍|(?:yes|yep|agreed?|in favou?r|i agree|(?:i'?m )?(?:all )?for it){_VOTE_ENDS}"
    ),
    False: re.compile(rf"-1\b|👎|(?:no|nope|nah|against|i disagree|i'?m against(?: it)?){_VOTE_ENDS}"),
}
_AGREES = re.compile(r"\+1\b|👍|(?:i )?agreed?\b")
_HEDGES = re.compile(r"\b(but|though|unless|if|only)\b")
_PROPOSES = re.compile(
    r"\b(should|shall we|propos\w+|let'?s|(could|can) we|we could|how about|i('d like us| want) to)\b"
)
_EITHER_OR = re.compile(r"([^,.;:?]+),? or ([^,.;:?]+)\?")
_PICKS = re.compile(r"\b(i'?m for|prefer|favou?r|vote|i want|i'?d (go|pick|choose)|for me|pls|please|imo)")
_HOLDS_ON = re.compile(r"\bstill\b", re.IGNORECASE)


@dataclass(frozen=True)
class Side:
    """In stems. "Prefers cedar over oak for the beds" has a choice, a rival and a purpose."""

    supports: bool
    prefers: bool  # It rules out the other options.
    choice: frozenset[str]
    rival: frozenset[str]
    purpose: frozenset[str]

    @property
    def taken(self) -> frozenset[str]:
        return self.choice | self.purpose


def side_of(note: Note) -> Side | None:
    if note.record.hearsay and note.quote:  # Its "I" is the teller, and not the record's owner.
        return None
    text, quoted = _plain(note.gist), note.quote is not None
    for supports in (False, True):
        opening = rf"{_I}(?:{_QUOTED[supports]}) " if quoted else rf"^{_ADVERB}(?:{_WORDED[supports]}) "
        if match := re.search(opening, text):
            clause = _CLAUSE_END.split(text[match.end() :])[0]
            if negates(clause) or _CONDITION.search(text) or text.endswith("?"):
                return None
            options, purpose = [*_PURPOSE.split(clause, 1), ""][:2]
            choice, rival = map(_named, [*_RIVAL.split(options, 1), ""][:2])
            prefers = re.search(r"prefer|favou?rs? $", match[0]) is not None
            return Side(supports, prefers, choice, rival, _named(purpose)) if choice else None
    return None


def opposed(first: Side, second: Side) -> bool:
    if first.supports != second.supports:
        return same_object(first, second)
    if not first.supports or first.choice & second.choice:
        return False
    if first.purpose and second.purpose and first.purpose != second.purpose:
        return False
    rivals = first.choice == second.rival or second.choice == first.rival
    return rivals or bool(first.prefers and second.prefers and first.purpose and second.purpose)


def same_object(first: Side, second: Side) -> bool:
    """Word for word, since "silent voice acting" is not "voice acting". One may leave out the purpose."""
    same_purpose = first.purpose <= second.purpose or second.purpose <= first.purpose
    return first.taken == second.taken or (first.choice == second.choice and same_purpose)


def only_agrees(note: Note) -> bool:
    """A "+1" names no side, so it may be to whatever was said last."""
    return side_of(note) is None and _AGREES.match(_plain(note.said)) is not None


def holds_on(note: Note) -> bool:
    return _HOLDS_ON.search(note.said) is not None


def answer_to(opener: Message, note: Note) -> bool | None:
    """Yes or no to a proposal, or the first or second of the two options that a question offers."""
    asked = _plain(own_words(opener.text))
    if options := _EITHER_OR.search(asked):
        return _picked(_named(options[1]), _named(options[2]), note)
    proposals = [one for one in sentences(asked) if _PROPOSES.search(one)]
    if not proposals or any(map(negates, proposals)):  # "No" can agree with "we should not".
        return None
    if note.message.id == opener.id:
        return True if any(not one.endswith("?") for one in proposals) else None
    if side := side_of(note):
        proposed = _named(" ".join(proposals))
        return side.supports if side.taken <= proposed and not (proposed - side.taken) & _TURNS else None
    said = _plain(note.said)
    if note.message.reply_to not in (None, opener.id) or _HEDGES.search(said):
        return None
    return next((vote for vote, pattern in _VOTES.items() if pattern.match(said)), None)


def _picked(first: frozenset[str], second: frozenset[str], note: Note) -> bool | None:
    picks = set()
    for clause in _CLAUSE_END.split(_RIVAL.split(_plain(note.gist))[0]):
        named = _named(clause)
        chosen = [at == 0 for at, option in enumerate((first - second, second - first)) if named & option]
        if len(chosen) == 1 and (_PICKS.search(clause) or named <= first | second):
            if negates(clause) or (named - first - second) & _TURNS:
                return None
            picks.add(chosen[0])
    return picks.pop() if len(picks) == 1 and not _CONDITION.search(_plain(note.gist)) else None


def _named(text: str) -> frozenset[str]:
    return frozenset(stems(_AWAY.sub("away", _ON_THE_WAY.sub("", text))) - _FILLER)


def _plain(text: str) -> str:
    return text.lower().replace("’", "'")
