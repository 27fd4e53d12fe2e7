"""The names that accounts have and have had, and which words of them may stand for the person."""

import re
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from memory.language.name_use import Place
from memory.language.names import (
    FAMILIAR,
    frequency,
    is_known_name,
    is_only_a_word,
    is_personal,
    is_phrase,
    parts_of,
)
from memory.language.text import name_key
from memory.storage.database import AMONG, Database, any_phrase

BRIEF_SECONDS = 30 * 86_400
LATEST_USES, FEWEST_USES = 30, 2


@dataclass(frozen=True)
class Calling:
    """One way to call a person."""

    person: int
    spelling: str
    surname: bool = False
    shown: bool = False  # It is the whole of a name that their messages appear under.
    doubtful: bool = False  # It means them only where the sentence shows that a person is meant.


@dataclass(frozen=True)
class _Name:
    text: str
    shown: bool
    original: bool  # The account had it when it was first seen.
    brief: bool
    borrowed: bool
    bot: bool


class Names:
    """Rows of parts are only an index. What a part is worth is judged from the whole names, at each read."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def see(self, account: str, names: Sequence[str]) -> list[str]:
        """These are all the names that the platform gives the account now. It returns the new ones."""
        db, now, new = self._db, time.time(), []
        standings = dict(
            db.rows("SELECT key, standing FROM names WHERE account = ? AND NOT partial", account)
        )
        given = {name_key(name): name for name in reversed(names)}
        for key, name in given.items():
            if standings.get(key) in (None, "former", "brief"):
                self._add(account, name, "given", now if standings else None)
                new.append(name)
            else:
                db.execute("UPDATE names SET name = ? WHERE key = ? AND account = ?", name, key, account)
        self._retire([account], [key for key in standings if key not in given], "given")
        return new

    def choose(self, accounts: Sequence[str], name: str, instead_of: str = "") -> None:
        """An admin's word, which also undoes a removal."""
        self._db.execute(
            f"""UPDATE names SET standing = 'former'
            WHERE key = ? AND account {AMONG} AND standing = 'removed'""",
            *(name_key(name), accounts),
        )
        self._retire(accounts, [name_key(instead_of)], "chosen")
        self._add(accounts[0], name, "chosen", time.time())

    def remove(self, accounts: Iterable[str], name: str) -> None:
        """The row stays, so that the platform cannot bring the name back."""
        self._db.execute_many(
            """INSERT INTO names (key, account, name, partial, standing) VALUES (?, ?, ?, 0, 'removed')
            ON CONFLICT DO UPDATE SET partial = 0, standing = 'removed'""",
            ((name_key(name), account, name) for account in accounts),
        )

    def index_parts(self, account: str, name: str) -> None:
        self._db.execute_many(
            "INSERT OR IGNORE INTO names (key, account, name, partial) VALUES (?, ?, ?, 1)",
            ((name_key(part), account, part) for part in parts_of(name)),
        )

    def callings(self, keys: Collection[str]) -> dict[str, list[Calling]]:
        rows = self._db.rows(
            f"""SELECT person, standing, key, names.name, names.name IN (accounts.name, people.name),
                since IS NULL, standing = 'brief', borrowed, bot, people.name
            FROM accounts JOIN people ON people.id = person JOIN names ON account = accounts.id
            WHERE NOT partial AND person IN
                (SELECT person FROM names JOIN accounts ON id = account WHERE key {AMONG})
            ORDER BY person""",
            list(keys),
        )
        names: dict[int, list[_Name]] = defaultdict(list)
        removed = set()
        for person, standing, key, text, *marks, shown_name in rows:
            if standing == "removed" and text != shown_name:
                removed.add((person, key))
            else:
                names[person].append(_Name(text, *map(bool, marks)))
        found: dict[str, list[Calling]] = defaultdict(list)
        for person, theirs in names.items():
            for key, calling in _keyed_callings(person, tuple(theirs)):
                if key in keys and (person, key) not in removed:
                    found[key].append(calling)
        return dict(found)

    def is_a_thing_here(self, word: str) -> bool:
        """Whether the team's chat uses a word for a thing, and hardly ever for a person."""
        texts = self._db.column(
            """SELECT messages.text FROM message_words CROSS JOIN messages ON seq = message_words.rowid
            WHERE message_words MATCH ? ORDER BY message_words.rowid DESC LIMIT ?""",
            *(any_phrase([word]), LATEST_USES),
        )
        spelled = re.compile(rf"\b{re.escape(word)}\b")  # "The price" says nothing of Price.
        places = [Place(text, *found.span()) for text in texts if (found := spelled.search(text))]
        things = sum(one.suggests_a_thing for one in places)
        return things >= FEWEST_USES * (1 + sum(one.suggests_a_person for one in places))

    def _add(self, account: str, name: str, standing: str, since: float | None) -> None:
        key = name_key(name)
        is_new_nickname = standing == "given" and since is not None
        borrowed = is_new_nickname and self._db.value(
            "SELECT 1 FROM message_words WHERE message_words MATCH ? LIMIT 1", any_phrase([name])
        )
        self._db.execute(
            """INSERT INTO names (key, account, name, partial, standing, since, borrowed)
            VALUES (?1, ?2, ?3, 0, ?4, ?5, ?6) ON CONFLICT DO UPDATE
            SET name = ?3, partial = 0, standing = ?4, since = iif(partial OR standing = 'brief', ?5, since),
            borrowed = iif(partial OR ?4 = 'chosen', ?6, borrowed)""",
            *(key, account, name, standing, since, bool(borrowed)),
        )
        self.index_parts(account, name)

    def _retire(self, accounts: Collection[str], keys: Collection[str], standing: str) -> None:
        if keys:
            self._db.execute(
                f"""UPDATE names SET standing = iif(since > ?, 'brief', 'former')
                WHERE account {AMONG} AND key {AMONG} AND standing = ? AND NOT partial""",
                *(time.time() - BRIEF_SECONDS, accounts, keys, standing),
            )


@lru_cache(maxsize=20_000)
def _keyed_callings(person: int, names: tuple[_Name, ...]) -> list[tuple[str, Calling]]:
    return [(name_key(one.spelling), one) for one in _callings(person, names)]


def _callings(person: int, names: Sequence[_Name]) -> Iterator[Calling]:
    for name in names:
        parts = parts_of(name.text)
        others = [one.text for one in names if not one.brief and name_key(one.text) != name_key(name.text)]
        yield Calling(person, name.text, shown=name.shown, doubtful=_is_doubtful(name, parts, others))
        if parts != [name.text]:
            has_parts = _goes_by_its_parts(name, parts, others)
            for at, part in enumerate(parts):
                if has_parts or (frequency(part) < FAMILIAR and is_known_name(part)):
                    yield Calling(person, part, surname=at > 0)


def _is_doubtful(name: _Name, parts: Sequence[str], others: Sequence[str]) -> bool:
    """A nickname that was soon dropped, or that the team already used, may be the name of a thing."""
    if len(name.text.split()) > 1:
        return name.borrowed and any(map(is_only_a_word, parts))
    if not (name.borrowed or name.brief):
        return False
    if any(name_key(other).startswith(name_key(name.text)) for other in others):  # "Ana" for Anabel.
        return False
    if parts != [name.text]:  # A handle such as "ana_2" is no word.
        return False
    return not is_personal(name.text) or (name.brief and all(frequency(one) >= FAMILIAR for one in parts))


def _goes_by_its_parts(name: _Name, parts: Sequence[str], others: Sequence[str]) -> bool:
    """Kofi Mensah is Kofi and Mensah. Mara, as "Kubernetes Queen", is neither of those."""
    if name.brief or not parts:
        return False
    has_always_had_it = name.shown and name.original and not name.bot
    if (has_always_had_it and not others) or is_personal(name.text):
        return True
    if name.bot:
        return False
    if not any(map(is_personal, others)):
        return has_always_had_it or not is_phrase(name.text)
    if has_always_had_it:
        return not is_phrase(name.text)
    # A new surname, which is also a word.
    given_names = {one for other in others if len(theirs := parts_of(other)) > 1 for one in theirs[:1]}
    return name.shown and len(parts) == 2 and parts[0] in given_names and not is_only_a_word(parts[0])
