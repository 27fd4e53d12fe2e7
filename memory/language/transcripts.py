"""The layouts in which a conversation is copied out of a chat, a call or an inbox."""

import re

from memory.language.names import is_known_name, is_only_a_word
from memory.language.text import fold, language_of, words

_CLOCK = r"\d{1,2}:\d\d(?::\d\d)?(?:\s?[AaPp]\.?[Mm]\.?)?"
_DAY = (
    r"(?:\d{1,4}[./-]\d{1,2}(?:[./-]\d{1,4})?|(?i:today|yesterday)|[A-Z][a-z]{2,8} \d{1,2}(?:st|nd|rd|th)?)"
)
_STAMP = rf"(?:{_DAY},? (?:at )?)?{_CLOCK}(?:, {_DAY})?"
_WHO = r"(?P<who>[^\W\d][\w.'’-]{0,30}(?: [\w.'’-]{1,30}){0,3})(?: \([^)\n]{1,30}\))?"
# Whatever follows one of these lines is the paste: nothing marks where its last message ends.
_HEADINGS = [
    re.compile(rf"^[ \t*]*{pattern}[ \t*]*\n(?=\s*\S)", re.MULTILINE)
    for pattern in (
        rf"{_WHO}[*,]*\s{{0,9}}\[{_STAMP}\]",  # Slack and Telegram
        rf"{_WHO}\**(?: [—–] |[ \t]{{2,9}}|[ \t]?\n[ \t]*|, )(?:{_STAMP})",  # Discord, Slack and Google Chat
        rf"\[{_STAMP}\] {_WHO}",  # Teams
    )
]
_PASTE_BEGINS = re.compile(
    r"^[ \t]*(?:On [^\n]{0,80}\d[^\n]{0,120}wrote:[ \t]*$|-{2,9} ?Original Message"
    r"|From: [^\n]+\n(?:Sent|Date|To|Subject): "
    rf"|{_CLOCK}[ \t]+From [^\n]{{1,60}} to [^\n]{{1,60}}:"  # Zoom
    rf"|{_CLOCK}[.,]\d{{3}} --> )",  # Subtitles
    re.MULTILINE,
)
_STAMPED_TURN = re.compile(
    rf"^[ \t\u200e]*(?:\[{_STAMP}\] ?[^\s:][^:\n]{{0,30}}:"  # WhatsApp
    rf"|{_DAY},? {_CLOCK} - [^:\n]{{1,30}}:"
    rf"|(?:\[?{_CLOCK}\]?[ \t]*)?<[ @+]?[^\W\d][\w|^`\[\]-]*> (?![^\n]*</))"  # IRC, and not HTML
    r"[^\n]*",
    re.MULTILINE,
)
_TURN = re.compile(
    rf"^[ \t*•-]*(?:\(?{_CLOCK}\)? )?{_WHO}(?: [(\[]{_CLOCK}[)\]])?\**(?::\**[ \t]|：)(?P<said>[^\n]+)",
    re.MULTILINE,
)
_ONE_TO_ONE = re.compile(r"\b(?:i|im|me|my|mine|you|your)\b", re.IGNORECASE)
_PERSONAL = re.compile(rf"{_ONE_TO_ONE.pattern}|\b(?:we|our)\b", re.IGNORECASE)
_PARAGRAPH_END = re.compile(r"\n[ \t]*\n|\Z")
FOREIGN_SENTENCE = 3  # Words.


def has_transcript(text: str) -> bool:
    return without_transcripts(text).split() != text.split()


def without_transcripts(text: str) -> str:
    text = _STAMPED_TURN.sub(" ", text.replace("\r\n", "\n"))
    if "\n" not in text:
        return text
    starts = [one.start() for heading in _HEADINGS for one in heading.finditer(text) if _is_heading(one)]
    starts += [one.start() for one in _PASTE_BEGINS.finditer(text)]
    return _without_turns(text[: min(starts, default=None)])


def _is_heading(line: re.Match[str]) -> bool:
    """A name and a time, unlike "Standup  9:30"."""
    first, *rest = line["who"].split()
    if "[" in line[0] and not rest:
        return True
    return all(word[0].isupper() for word in rest) and not (first.isalpha() and is_only_a_word(first))


def _without_turns(text: str) -> str:
    """Lines of "Name: words". A form ("Today: …") or a list of jobs ("Ana: slides") is no speech."""
    turns = list(_TURN.finditer(text))
    if not turns or (len(turns) == 1 and not text[: turns[0].start()].rstrip().endswith(":")):
        return text
    labels = [fold(one["who"]) for one in turns]
    # One word that heads line after line of "we …" is a heading of minutes, with nobody to take turns with.
    converses = len(set(labels)) > 1 or any(_ONE_TO_ONE.search(one["said"]) for one in turns)
    returning = {label for label in labels if converses and labels.count(label) > 1}
    spoken = [one for one in turns if _is_speech(one, takes_turns=fold(one["who"]) in returning)]
    if not spoken:
        return text
    named = [one for one in turns if one in spoken or not is_only_a_word(one["who"].split()[0])]
    before = [one for one in turns if "\n\n" not in text[one.end() : named[0].start()]]
    end = _PARAGRAPH_END.search(text, named[-1].end())
    return text[: before[0].start()] + (text[end.start() :] if end else "")


def _is_speech(turn: re.Match[str], *, takes_turns: bool) -> bool:
    who, said = turn["who"].split()[0], turn["said"].strip()
    if fold(who) == "me":
        return True
    if _PERSONAL.search(said):
        return takes_turns or not is_only_a_word(who)
    is_sentence = said.endswith(tuple(".!?。！？")) or (
        len(words(said)) >= FOREIGN_SENTENCE and language_of(said) != "en"
    )
    return is_sentence and (is_known_name(who) or not who.isascii())
