"""Which clauses of a message its author says of themselves, and which of those a reply may repeat."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from memory.advice import cues
from memory.advice.cues import any_of
from memory.speech import only_asks, own_words, sentences
from memory.text import STOP_WORDS, commonness, fold, one_line, words

GAP = "…"
PLAIN = 4.6  # Zipf frequency. A rarer word beside a time of day is probably the reason for it.
_BREAK = re.compile(
    r"(,(?!\d)|[;()—]|:(?!\d|/)|\s[-–]+\s|\.{2,}|…"
    r"|\s(?=(?:because|cos|coz|cause|bc|due to|thanks to|on account of|owing to|ever since|but|though"
    r"|since|while|so(?! (?:much|many|far|long))|which|now that"
    r"|(?:as|and|when|after) (?:i(?! are)|my|he|she|we)"
    r"|and (?:can['’]?t|don['’]?t|need|have|no|also))\b(?![,.!]|$)))",
    re.IGNORECASE,
)
_REASON = re.compile(
    r"(?:because|cos|coz|cause|bc|due to|thanks to|on account of|owing to|ever since|since|while|now that)\b",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(r"(?:(?:so|and|but|which means|because|since|as(?! of))\s+)+", re.IGNORECASE)
_RELATIVE = (
    r"(?:my|our) (?:\w+ )?(?:wife|husband|partner|[gb]\w+friend|fianc\w+"
    r"|sons?|daughters?|kids?|child|children"
    r"|m[uo]m|dad|mother|father|parents|sister|brother|cousin|aunt"
    r"|uncle|niece|nephew|gran\w*|nan|friends?|mate"
    r"|\w+mate|neighbou?r|boss|manager|client|dog|cat|toddler|baby|eldest|youngest|in.laws?|other half|ex)"
)
_THEY = (
    r"he|she|he's|she's|they(?:'re)?|his|her|you|you're|your|someone|somebody|some people|a friend|guests?"
)
_KIN, _OTHERS = any_of(_RELATIVE), any_of(_THEY)
_RELAYS = any_of(
    r"i (?:think|heard?|believe|guess|reckon|know|thought|remember|gather|bet)(?: that)?"
    r"|i'm (?:pretty )?sure",
    r"(?:told|tells|asked) me|(?:if|when|before) you(?:'re)?|(?:so|as) you(?: all)? know|thank you|you all",
    r"(?:can|could|would) you|you(?: can|'ll| will)",
)
_REPORTS = any_of(r"says|said|wrote|writes|told|asked me to|according to|apparently|on behalf of|from")
_ASKS_AROUND = any_of(r"any(?:one|body)|some(?:one|body)|who|who's")
_EXACT = any_of(cues.DAY, cues.CLOCK)
_QUOTED = re.compile(r"[\"“][^\"“”]*\b(?:I|my|me)\b[^\"“”]*[\"”]")
_SCHEDULING = frozenset(
    """unavailable offline online prefer preferably ideally calendar diary booked blocked meetings
    calls sharp onwards anytime earliest latest flexible alternate fortnight remote remotely wfh fyi
    btw reminder heads log logging clock finish overlap slots slot suits suit sync standup useless
    awake asleep permanently weekly non-negotiable negotiable pls dinner lunch commute can't cannot
    don't won't scratch ish bedtime permanent""".split()  # noqa: SIM905
)
_TIME_ZONE = any_of(r"time|zone|timezone|based|ahead|behind|utc|gmt|i'm in|moved to|relocated")
_WORD = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*")
_DANGLING = re.compile(r"(?:\s+(?:for|with|at|to|on|in|of|my|the|an?|is|are|and|after|from))*\s*…[\s….]*$")


@dataclass(frozen=True)
class Clause:
    text: str
    before: str  # What parts it from the clause before.
    of_kin: bool = False  # It follows on from something said of a relative, and has no subject of its own.

    @property
    def is_a_reason(self) -> bool:
        return _REASON.match(self.text) is not None


def own_sentences(text: str, others: Collection[str]) -> list[list[Clause]]:
    """Each sentence, without what it says of anyone else. A question may be part of a need."""
    names = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, others)) or '(?!)'})(?!\w)|@\w+")
    found, subject = [], "self"
    for sentence in sentences(_QUOTED.sub(GAP, own_words(text))):
        if (
            only_asks(sentence)
            and not cues.SELF.search(sentence)
            and (only_asks(text) or _ASKS_AROUND.search(sentence))
        ):
            continue
        clauses, quoting = [], False
        parts = ["", *_BREAK.split(sentence)]
        pause = ""
        for mark, part in zip(parts[::2], map(str.strip, parts[1::2]), strict=True):
            before, pause = pause or mark, "" if words(part) else pause or mark
            if not words(part):
                continue
            if _is_only_a_name(part, names):
                # "Ana: I'm vegan" may be pasted. "Ana, I'm vegan" is said to her.
                quoting = quoting or (sentence.startswith(f"{part}:") and not part.startswith("@"))
                continue
            subject = _subject(part, names) or subject
            quoting = quoting or (subject == "other" and _introduces_a_quote(sentence, part))
            if not quoting and subject != "other" and not _is_about_kin(part):
                clauses.append(Clause(part, before, subject == "kin"))
        if clauses:
            found.append(clauses)
        elif quoting:
            break
    return found


def joined(clauses: Collection[Clause]) -> str:
    return "".join(_separator(one) + one.text for one in clauses).lstrip(" ,")


def discreetly(clauses: Sequence[Clause], bearing: Sequence[Clause], *, timing: bool) -> str:
    """The clauses that bear on the need, without its reason."""

    def is_safe(clause: Clause) -> bool:
        return _masked(clause.text, timing) == clause.text

    if timing:
        bearing = [one for one in clauses if one in bearing or cues.WHEN.search(one.text)]
    stated = [one for one in bearing if not one.is_a_reason] or bearing
    core = list(filter(is_safe, stated))
    # "Therapy on Tuesdays, so I'm not free then" has its day only beside the reason.
    if timing:
        times = _EXACT if _EXACT.search(joined(stated)) else cues.WHEN
        told = {match[0].lower() for match in times.finditer(joined(core))}
        core += [one for one in stated if {match[0].lower() for match in times.finditer(one.text)} - told]
    core = core or list(stated)
    kept: list[str] = []
    for index, clause in enumerate(clauses):
        follows = index > 0 and clauses[index - 1] in core
        if clause in core or (is_safe(clause) and _completes(clause, follows and not timing)):
            kept.append(_separator(clause) + _masked(clause.text, timing))
    text = "".join(kept).lstrip(" ,")
    text = _DANGLING.sub("", text[lead.end() :] if (lead := _LEAD_IN.match(text)) else text).rstrip(" .,")
    return one_line(text)


def _separator(clause: Clause) -> str:
    return ", " if clause.before.strip() else " "


def _is_only_a_name(clause: str, names: re.Pattern[str]) -> bool:
    rest = names.sub("", clause)
    return rest != clause and set(words(rest)) <= {"hi", "hey", "thanks", "sorry", "and", "ok", "yes", "no"}


def _subject(clause: str, names: re.Pattern[str]) -> str:
    """Whoever is mentioned first, or nobody."""
    clause = _RELAYS.sub(" ", clause)
    if re.search(rf"(?:{names.pattern}) and I\b", clause):
        return "self"
    marks = {"kin": _KIN, "other": _OTHERS, "named": names, "self": cues.SELF}
    found = [
        (match.start(), rank, who)
        for rank, (who, mark) in enumerate(marks.items())
        if (match := mark.search(clause))
    ]
    return min(found)[2].replace("named", "other") if found else ""


def _is_about_kin(clause: str) -> bool:
    kin, own = _KIN.search(clause), cues.SELF.search(_RELAYS.sub(lambda match: " " * len(match[0]), clause))
    return kin is not None and (own is None or kin.start() <= own.start())


def _introduces_a_quote(sentence: str, clause: str) -> bool:
    return _REPORTS.search(clause) is not None and f"{clause}:" in sentence


def _completes(clause: Clause, may_be_listed: bool) -> bool:
    """Whether leaving it out could change the meaning: "but I can't have it", or the rest of a list."""
    if clause.is_a_reason:
        return False
    said = words(clause.text)
    if cues.FIRM.search(clause.text) or cues.SOFT.search(clause.text):
        rest = words(cues.SOFT.sub("", cues.FIRM.sub("", clause.text)))
        return all(word in STOP_WORDS or commonness(word) >= 5.2 or word in _SCHEDULING for word in rest)
    return may_be_listed and clause.before == "," and len(said) <= 3 and not cues.SELF.search(clause.text)


def _masked(clause: str, timing: bool) -> str:
    """A list of private words misses most reasons for being busy, so there only plain words pass."""
    found = list(_WORD.finditer(clause))
    hidden = {index for index, word in enumerate(found) if cues.is_private(word[0])}
    for size in (2, 3):
        for at in range(len(found) - size + 1):
            run = range(at, at + size)
            if hidden.isdisjoint(run) and cues.is_private(clause[found[at].start() : found[run[-1]].end()]):
                hidden.update(run)
    if not cues.is_private(clause):  # "Travel sick" is the need, though "sick" alone is private.
        hidden.clear()
    if timing:
        times, places = [one.span() for one in cues.WHEN.finditer(clause)], _TIME_ZONE.search(clause)
        hidden.update(
            index
            for index, word in enumerate(found)
            if not any(start < word.end() and word.start() < end for start, end in times)
            and not all(map(_is_plain, words(word[0])))
            and not (places and word[0].istitle())
        )
    for index in sorted(hidden, reverse=True):
        clause = clause[: found[index].start()] + GAP + clause[found[index].end() :]
    return re.sub(r"…(?:\s*…)+", GAP, clause)


def _is_plain(word: str) -> bool:
    known = word in STOP_WORDS or fold(word) in _SCHEDULING or word[0].isdigit()
    return known or max(commonness(word), commonness(word.removesuffix("s"))) >= PLAIN
