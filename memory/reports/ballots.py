"""Votes by their form: a call's numbered choices, and the replies and reactions that pick one."""

import re
from collections.abc import Collection, Mapping

from memory.language.speech import negates, own_lines, own_words
from memory.language.text import one_line, shorten, stems

FOR, AGAINST, ABSTAINED = "For", "Against", "Abstained"
LONGEST_CHOICE = 40
_EMOJI = dict.fromkeys("👍✅✔☑➕⬆", FOR) | dict.fromkeys("👎❌✖➖⬇🚫", AGAINST)
_TOKENS = {
    FOR: r"\+1|yes|yea|aye|y|in favou?r|for(?=\W*$)",
    AGAINST: r"[-−]1|no|nay|n|against",
    ABSTAINED: r"[+-]?0|abstain\w*",
}
_ENDS = r"(?:\s*$|\s*[,.!:;(—–-]|\s+(?:from me|for me|here|please|obviously)\b)"
_TYPED = {
    choice: re.compile(rf"(?:{tokens}){_ENDS}|(?=[+−-])(?:{tokens})\s", re.IGNORECASE)
    for choice, tokens in _TOKENS.items()
}
_NUMBERED = re.compile(r"(?:^|(?<=[\s(]))([1-9A-Fa-f])(?:\)|[.:]\s|\s?=|\ufe0f?\u20e3)\s*", re.MULTILINE)
_PICKS = re.compile(rf"(?:option |#)?([1-9a-f])(?:\ufe0f?\u20e3|{_ENDS})", re.IGNORECASE)
_NAMES_ONE = re.compile(r"\b(?:option|vote (?:to|for|is)|down for) ([1-9a-f])\b(?! \w)", re.IGNORECASE)
_CHOICE_ENDS = re.compile(r"\n|[?;|]|\.(?:\s|$)|,?\s+or\s*$|,\s*$")


def choices_in(call: str) -> dict[str, str]:
    """By number or letter, if it lists two or more in order."""
    _, *parts = _NUMBERED.split(own_lines(call))
    keys = "".join(parts[::2]).lower()
    if len(keys) < 2 or not ("123456789".startswith(keys) or "abcdef".startswith(keys)):
        return {}
    names = (shorten(_CHOICE_ENDS.split(text)[0].strip(" (/"), LONGEST_CHOICE) for text in parts[1::2])
    return {key: name or key.upper() for key, name in zip(keys, names, strict=True)}


def typed_choice(text: str, choices: Mapping[str, str]) -> str | None:
    """Without choices, the vote takes a yes or a no."""
    said = own_words(text)
    if _TYPED[ABSTAINED].match(said):
        return ABSTAINED
    if not choices:
        return _EMOJI.get(said[:1]) or next((one for one, form in _TYPED.items() if form.match(said)), None)
    picked = _PICKS.match(said) or _NAMES_ONE.search(said)
    return choices.get(picked[1].lower()) if picked else None


def named_choice(text: str, choices: Collection[str]) -> str | None:
    """The only one that the text has a word of its own for, unless it may be turning that down."""
    said, terms = stems(own_words(text)), {choice: stems(choice) for choice in choices}
    shared = {
        term for one in choices for other in choices if one != other for term in terms[one] & terms[other]
    }
    named = [choice for choice in choices if said & terms[choice] - shared]
    return named[0] if len(named) == 1 and not negates(text) else None


def reaction_choice(reaction: str, call: str, choices: Mapping[str, str]) -> str | None:
    """None for an emoji that is only a cheer. A poll's answer is stored as a reaction, and is in its text."""
    plain = reaction.replace("\ufe0f", "")
    if plain[1:] == "\u20e3":
        return choices.get(plain[0], reaction)
    if "🇦" <= plain <= "🇫" and len(plain) == 1:
        return choices.get(chr(ord("a") + ord(plain) - ord("🇦")), reaction)
    if plain in _EMOJI and not choices:
        return _EMOJI[plain]
    is_offered = re.sub(r" \(\d+\)$", "", plain) in one_line(call).replace("\ufe0f", "")
    return reaction if is_offered else None
