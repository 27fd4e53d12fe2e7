"""The words of a name, and whether they are those of a person or a phrase such as "Release Wizard"."""

import importlib
import pkgutil
import re
from collections import Counter
from functools import cache

from memory.language.text import UNSPACED_RUN, commonness, fold, name_key
from memory.storage.cache import cached_table

# Zipf frequencies in English: "ledger" is familiar, "stone" common and "will" everyday.
FAMILIAR, COMMON, EVERYDAY = 3.5, 4.5, 5.5
# Pronouns, a team or a status: "Ana Reyes (she/her)", "Ana | Design" and "Ana - away".
_DECORATION = re.compile(r"\([^)]*\)|\[[^\]]*\]|(?<=\S)\s*(?:[|/·•]|\s[-–—@]\s).*")
_NAME_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")
_TITLES = frozenset("dr prof mr mrs ms mx jr sr ii iii iv phd md".split())  # noqa: SIM905
_PARTICLES = frozenset("al bin da de del della den der di dos du el ibn la le st ten ter van von".split())  # noqa: SIM905


def parts_of(name: str) -> list[str]:
    """A name's words, given name first, without its titles, initials and particles."""
    family, comma, given = (_DECORATION.sub(" ", name).strip() or name).partition(",")
    turned = comma and len(family.split()) == 1  # "Reyes, Ana", and not "Ana Reyes, Design".
    found: list[str] = _NAME_WORD.findall(f"{given} {family}" if turned else family)
    found = [
        word for word in found if fold(word) not in _TITLES and (len(word) > 1 or UNSPACED_RUN.match(word))
    ]
    return [
        word for at, word in enumerate(found) if at in (0, len(found) - 1) or fold(word) not in _PARTICLES
    ]


def frequency(written: str, language: str = "en") -> float:
    """That of its rarest word."""
    return min(commonness(word, language) for word in name_key(written).split())


def is_known_name(word: str) -> bool:
    """Somewhere, someone is called Captain. The commoner a word, the more places must have it as a name."""
    places = max(_places_with_name()[part] for part in fold(word).split("-"))
    return places >= 1 + (frequency(word) >= FAMILIAR) + (frequency(word) >= COMMON)


def is_only_a_word(word: str) -> bool:
    return len(word) > 2 and frequency(word) > 0 and not is_known_name(word)


def is_personal(name: str) -> bool:
    """True of "Ana" and "Meilin Chen", and not of "Docker King" or "Ruby Wizard"."""
    parts = parts_of(name)
    return not any(map(is_only_a_word, parts)) and any(
        is_known_name(word) and (at == 0 or frequency(word) < COMMON) for at, word in enumerate(parts)
    )


def is_phrase(name: str) -> bool:
    parts = parts_of(name)
    return any(map(is_only_a_word, parts)) and not is_known_name(parts[0])


@cache
def _places_with_name() -> Counter[str]:
    return Counter(cached_table("faker", "names", _count_places))


def _count_places() -> dict[str, int]:
    """Faker lists the usual given names and surnames of some seventy countries."""
    from faker.providers import person

    places: Counter[str] = Counter()
    for locale in pkgutil.iter_modules(person.__path__):
        provider = importlib.import_module(f"{person.__name__}.{locale.name}").Provider
        lists = (provider.first_names, provider.last_names)
        places.update({fold(name) for names in lists if not isinstance(names, property) for name in names})
    return dict(places)
