"""A message's clauses: whose they are, and how they are quoted without what is private."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from memory.advice import cues
from memory.advice.cues import any_of
from memory.advice.judgement import PRIVATE, Judgement
from memory.language.speech import own_words, sentences
from memory.language.text import STOP_WORDS, one_line, words

GAP = "…"
PASSAGE = 280  # Characters that the judge reads at once.
HIDDEN = 0.35  # The probability at which a word is private.
# Sensitive, and also the very thing that a plan has to allow for.
_IS_THE_NEED = any_of(
    r"allerg\w+|epipens?|co?eliac|kosher|halal|wheelchair|colou?r.?blind\w*",
    r"(?<!off )(?<!out )sick(?! leave| pay)",
)
# A comma in a list ends no clause, or "no eggs, milk or nuts" could be quoted without its "no".
_LIST_GOES_ON = r"(?:[\w-]+(?: [\w-]+)?, )*(?!(?:i|so|but)\b)[\w-]+(?: [\w-]+)?,? n?or "
_BREAK = re.compile(
    rf"(?<=[.!?;:])\s+|(?<=,)\s(?!{_LIST_GOES_ON})|\s*[()—…]\s*|\s[-–]+\s"
    r"|\s(?=(?:because|cos|coz|cause|bc|due to|thanks to|on account of|owing to|ever since|but|though"
    r"|since|while|so(?! (?:much|many|far|long))|which|now that"
    r"|(?:(?<!long )as|and|when|after) (?:i(?! are)|my|he|she|we)"
    r"|and (?:can['’]?t|don['’]?t|need|have|no|also))\b(?![,.!]|$))",
    re.IGNORECASE,
)
_SO = re.compile(r"(?:so|which means)\b", re.IGNORECASE)
_BECAUSE = re.compile(r"(?:because|cos|coz|cause|bc|due to|thanks to|owing to|since|as|now that)\b", re.I)
_LEAD_IN = re.compile(r"^(?:(?:so|and|but|though|which means|because|since|as(?! of| an? | long))\s+)+", re.I)
# On whose orders is a reason too.
_ORDERED_BY = re.compile(r"^(?:my |the )?(?!(?:i|we|never|nobody) )\w+ (?:says|said|reckons|told me) ", re.I)
_RELAYS = any_of(
    r"i (?:think|heard?|believe|guess|reckon|know|thought|remember|gather|bet)(?: that)?",
    r"i'm (?:pretty )?(?:sure|told)|(?:told|tells|asked) me",
)
_THEY = r"\b(?:he|she|his|her|they(?!.*\bI\b))\b"  # "If they're fried I can't" is of things.
_REPORTS = any_of(r"says|said|wrote|writes|told|asked me to|according to|apparently|on behalf of|from")
_QUOTED = re.compile(r"[\"“][^\"“”]*\b(?:I|my|me)\b[^\"“”]*[\"”]")
_WORD = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*")
_DANGLING = re.compile(
    r"(?:,? (?:for|with|at|to|on|in|of|my|the|an?|is|and|after|from|since|because|as|due))+ …[ ….,]*$"
)


@dataclass(frozen=True)
class Clause:
    text: str
    start: int  # In its passage.

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def passages(text: str) -> Iterator[str]:
    """A message's own words, in runs of sentences that are short enough to read together."""
    run = ""
    for sentence in sentences(_QUOTED.sub(GAP, own_words(text))):
        if run and len(run) + len(sentence) > PASSAGE:
            yield run
            run = ""
        run = f"{run} {sentence}".lstrip()
    if words(run):
        yield run


def own_clauses(passage: str, others: Collection[str]) -> list[Clause]:
    """Without what is said of anyone else, or pasted from them. The judge is not trusted with that alone."""
    names = rf"(?<!\w)(?:{'|'.join(map(re.escape, others)) or '(?!)'})(?!\w)|@\w+"
    cuts = [0, *(at for match in _BREAK.finditer(passage) for at in match.span()), len(passage)]
    found, is_own = [], True
    for start, end in zip(cuts[::2], cuts[1::2], strict=True):
        text = passage[start:end]
        unnamed = re.sub(names, "", text)
        if unnamed != text and set(words(unnamed)) <= {"hi", "hey", "thanks", "sorry", "ok", "yes", "no"}:
            # "Ana: I'm vegan" may be pasted. "Ana, I'm vegan" is said to her.
            if text.endswith(":") and not words(unnamed) and not text.startswith("@"):
                break
            continue
        said = _RELAYS.sub(" ", text)
        other = re.search(rf"(?:{names})(?! and I\b)|(?i:{_THEY})", said)
        if own := cues.SELF.search(said):
            is_own = not other or own.start() < other.start()
        elif other:
            is_own = False
        if not is_own and text.endswith(":") and _REPORTS.search(text):
            break
        if is_own and words(text):
            found.append(Clause(text, start))
    return found


def causes(clauses: Sequence[Clause]) -> set[Clause]:
    """Those that grammar marks as the reason for another."""
    before_so = {one for one, following in pairwise(clauses) if _SO.match(following.text)}
    return before_so | {one for one in clauses if _BECAUSE.match(one.text)}


def joined(clauses: Sequence[Clause]) -> str:
    return " ".join(one.text for one in clauses)


def private_words(clause: Clause, reading: Judgement, least: float = HIDDEN) -> list[tuple[int, int]]:
    """Those that the judge takes for private, and those on the list of sensitive ones whatever it says."""
    spared = [match.span() for match in _IS_THE_NEED.finditer(clause.text)]
    spans = []
    for word in _WORD.finditer(clause.text):
        if word[0].lower() in STOP_WORDS and word[0][1:] == word[0][1:].lower():  # A "not" must survive.
            continue
        probabilities = reading.within(clause.start + word.start(), clause.start + word.end(), PRIVATE)
        # What the judge did not reach is not vouched for.
        is_private = (
            cues.PRIVATE_WORD.search(word[0]) or not len(probabilities) or probabilities.max() >= least
        )
        if is_private and not any(start <= word.start() < end for start, end in spared):
            spans.append(word.span())
    return spans


def discreetly(clauses: Sequence[Clause], reading: Judgement) -> str:
    """The clauses, with a gap for each run of private words."""
    text, end = "", 0
    for clause in clauses:
        said = clause.text
        for first, last in reversed(private_words(clause, reading)):
            said = said[:first] + GAP + said[last:]
        adjoins = clause.start - end <= 1 or text.endswith(tuple(".!?;,:"))
        text, end = f"{text}{' ' if adjoins else ', '}{said}", clause.end
    text = re.sub(r"…(?:[\s,]*(?:(?:with|at|in|of|for|and|the|my) )*…)+", GAP, text).lstrip(" ,")
    text = _ORDERED_BY.sub("", _LEAD_IN.sub("", text))
    return one_line(_DANGLING.sub(f" {GAP}", text)).rstrip(" .,;:")
