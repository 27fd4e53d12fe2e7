"""Bringing what was derived into line, after a name has begun or ceased to stand for someone."""

from memory.chat.mentions import refers_to, surely_named
from memory.chat.roster import Roster
from memory.chat.screening import Screening, Sensitivity
from memory.language.names import parts_of
from memory.language.text import name_key, words
from memory.privacy.aboutness import stored_claims
from memory.privacy.erasure import Erasure
from memory.storage.database import AMONG, Database, any_phrase
from memory.types import CORRECTION, REMEMBERED, Person

_DUE = "names_due"  # Set by the migration that brought surnames.
_FIRST_PERSON = frozenset({"i", "i'm", "im", "i've", "i'll", "i'd", "my", "me", "we", "our"})
OPENING_WORDS = 3


class Renaming:
    def __init__(self, db: Database, roster: Roster, erasure: Erasure, screening: Screening) -> None:
        self._db, self._roster, self._erasure, self._screening = db, roster, erasure, screening

    def seen(self, name: str) -> None:
        """A platform or an import gave it. Anyone can take any name, so it erases and releases nothing."""
        # Whole workspaces arrive at once, and most of their names were never said.
        sql = "SELECT 1 FROM message_words WHERE message_words MATCH ? LIMIT 1"
        if self._db.value(sql, any_phrase([name, *parts_of(name)])):
            self._reread(name, up_to=Sensitivity.OWN)

    def added(self, person: Person, name: str) -> None:
        with self._db.transaction():
            self._erasure.records_naming(person)
            self._reread(name)

    def removed(self, person: Person, name: str) -> None:
        with self._db.transaction():
            self._rewrite_unfounded_hearsay(person.accounts)
            self._reread(name)

    def finish_upgrade(self) -> None:
        db = self._db
        if db.setting(_DUE) is None:
            return
        with db.transaction():
            if db.execute("DELETE FROM settings WHERE key = ?", _DUE).rowcount:
                for person in self._roster.get(db.column("SELECT person FROM accounts WHERE erased_until")):
                    self._erasure.records_naming(person)
                self._rewrite_unfounded_hearsay(tuple(db.column("SELECT id FROM accounts")))
                self._rewrite_missed_hearsay()

    def _reread(self, name: str, up_to: Sensitivity = Sensitivity.OF_OTHERS) -> None:
        """The screen and the annotator find anew whom the messages with any part of the name are about."""
        db, spellings = self._db, any_phrase([name, *self._roster.callings_in(name)])
        seqs = db.column("SELECT rowid FROM message_words WHERE message_words MATCH ?", spellings)
        self._screening.reconsider(seqs, up_to)
        db.execute(
            f"INSERT OR IGNORE INTO unannotated SELECT message, ts FROM annotations WHERE message {AMONG}",
            seqs,
        )

    def _rewrite_unfounded_hearsay(self, owners: tuple[str, ...]) -> None:
        """What was said of Ruby 3.4 is not about Ruby."""
        claims = stored_claims(self._db, f"r.owner {AMONG} AND r.kind = 'observation'", owners)
        self._erasure.rewrite(
            [
                record
                for record, one in claims
                if one.owner is not None
                and one.owner != one.source
                and not refers_to(self._roster, one.cited[0], {one.owner}, {None})
            ]
        )

    def _rewrite_missed_hearsay(self) -> None:
        """What opens with another's surname or two-letter name was filed as being about its speaker."""
        db = self._db
        firsts = {name_key(name.split()[0]) for name in db.column("SELECT name FROM names WHERE NOT partial")}
        missed = set(db.column("SELECT key FROM names WHERE partial")) - {
            one for one in firsts if len(one) > 2
        }
        self._erasure.rewrite(
            [
                record
                for record, one in stored_claims(
                    db, "r.owner = m.account AND r.model NOT IN (?, ?)", CORRECTION, REMEMBERED
                )
                if not missed.isdisjoint((said := words(one.cited[0]))[:OPENING_WORDS])
                and _FIRST_PERSON.isdisjoint(said)
                and surely_named(self._roster, one.cited[0]) - {one.source}
            ]
        )
