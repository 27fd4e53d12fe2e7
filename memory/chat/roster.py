"""People, and the platform accounts and names that belong to each."""

import json
import secrets
from collections.abc import Callable, Collection, Iterable

from memory.audience import Audience
from memory.chat.channels import Channels
from memory.chat.names import Calling, Names
from memory.errors import SaysoError
from memory.language.text import name_key, one_line, storable, words
from memory.privacy.ledger import mark_ledger_due
from memory.storage.database import AMONG, Database
from memory.types import GROUP, Account, Person

LONGEST_NAME = 80
MOST_NAME_WORDS = 4


class Roster:
    def __init__(self, db: Database, channels: Channels, on_new_name: Callable[[str], None]) -> None:
        self._db, self._channels, self._on_new_name = db, channels, on_new_name
        self.names = Names(db)

    def see(self, account: Account) -> int:
        """Store what a platform says about an account, and return its person. Old names stay as aliases."""
        db, name = self._db, _tidy(account.name)[:LONGEST_NAME] or account.id
        if name == GROUP:  # Nobody may pass for the team.
            name = name.title()
        with db.transaction():
            person, old_name = next(
                iter(db.rows("SELECT person, name FROM accounts WHERE id = ?", account.id)), (0, "")
            )
            if not person:
                person = db.value("INSERT INTO people (name) VALUES (?) RETURNING id", name)
            elif name != old_name:
                db.execute("UPDATE people SET name = ? WHERE id = ? AND NOT name_is_chosen", name, person)
            db.execute(
                """INSERT INTO accounts (id, person, name, guest, has_left, bot, timezone)
                VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE
                SET name = ?3, guest = ?4, has_left = ?5, bot = ?6, timezone = ?7""",
                *(account.id, person, name, account.guest, account.left, account.bot, account.timezone),
            )
            if not account.anonymous:
                new = self.names.see(account.id, [name, *filter(None, map(_tidy, account.aliases))])
                # An alias that comes to be shown can gain parts that stand for the person.
                for one in {*new, name} if name != old_name else new:
                    self._on_new_name(one)
        return int(person)

    def account(self, account_id: str) -> Account | None:
        rows = self._db.rows(
            "SELECT name, guest, has_left, bot, timezone FROM accounts WHERE id = ?", account_id
        )
        for name, guest, left, bot, timezone in rows:
            return Account(
                account_id, name, guest=bool(guest), left=bool(left), bot=bool(bot), timezone=timezone
            )
        return None

    def person_of(self, account_id: str) -> Person | None:
        return next(
            iter(self.get(self._db.column("SELECT person FROM accounts WHERE id = ?", account_id))), None
        )

    def get(self, ids: Collection[int]) -> list[Person]:
        rows = self._db.rows(
            f"""SELECT people.id, people.name, role, marked_left OR min(has_left),
                max(opted_out_by IS NOT NULL), min(advice IS NOT 0), json_group_array(DISTINCT accounts.id),
                json_group_array(DISTINCT names.name)
                FILTER (WHERE NOT partial AND standing != 'removed' AND names.name != people.name)
            FROM people JOIN accounts ON person = people.id LEFT JOIN names ON names.account = accounts.id
            WHERE people.id {AMONG} GROUP BY people.id""",
            list(ids),
        )
        return [
            Person(id_, name, _sorted(aliases), _sorted(accounts), role, bool(left), bool(out), bool(advice))
            for id_, name, role, left, out, advice, accounts, aliases in rows
        ]

    def brief(self, ids: Collection[int]) -> list[Person]:
        """Those who have not left, without their aliases and accounts: cheap even for thousands."""
        rows = self._db.rows(
            f"""SELECT id, name FROM people WHERE id {AMONG} AND NOT marked_left
            AND EXISTS (SELECT 1 FROM accounts WHERE person = people.id AND NOT has_left)""",
            list(ids),
        )
        return [Person(id_, name) for id_, name in rows]

    def everyone(self) -> list[Person]:
        return self.get(self._db.column("SELECT id FROM people"))

    def has_memory(self, accounts: Collection[str]) -> bool:
        """Whether any message is by these accounts, or any record about them."""
        return bool(
            self._db.value(
                f"""SELECT EXISTS (SELECT 1 FROM messages WHERE account {AMONG})
                OR EXISTS (SELECT 1 FROM records WHERE owner {AMONG})""",
                *(list(accounts), list(accounts)),
            )
        )

    def speakers(self, channels: Collection[str]) -> set[int]:
        return set(
            self._db.column(
                f"""SELECT DISTINCT person FROM speakers JOIN accounts ON accounts.id = account
                WHERE channel {AMONG} AND NOT bot""",
                list(channels),
            )
        )

    def members(self, channel_id: str) -> set[int]:
        """The people in a channel who could have a row in an answer."""
        channel = self._channels.get(channel_id)
        return set(
            self._db.column(
                f"""SELECT person FROM accounts
                WHERE id {AMONG} AND NOT bot AND NOT has_left AND opted_out_by IS NULL""",
                channel.readers if channel else [],
            )
        )

    def known_to(self, audience: Audience, people: Iterable[Person]) -> list[Person]:
        """Keep those who read, or have spoken in, a channel that the audience may use."""
        visible = [channel for channel in self._channels.all().values() if channel.id in audience.channels]

        def is_known(person: Person) -> bool:
            if any(not channel.readers.isdisjoint(person.accounts) for channel in visible):
                return True
            return not audience.channels.isdisjoint(self.spoke_in(person.accounts))

        return list(filter(is_known, people))

    def spoke_in(self, accounts: Collection[str]) -> set[str]:
        return set(self._db.column(f"SELECT channel FROM speakers WHERE account {AMONG}", accounts))

    def spaces_of(self, account_id: str) -> set[str]:
        """The servers and workspaces with a stored channel that the account reads or has spoken in."""
        spoke_in = self.spoke_in([account_id])
        channels = self._channels.all().values()
        return {one.space for one in channels if account_id in one.readers or one.id in spoke_in}

    def named(self, name: str) -> list[Person]:
        """Everyone who goes by a name, or the one person with that account id or `#number`."""
        name = name.strip().removeprefix("@")
        if name.startswith("#") and name[1:].isdecimal():
            return self.get([int(name[1:])])
        if person := self.person_of(name):
            return [person]
        callings = self.names.callings([name_key(name)]).get(name_key(name), [])
        found = self.get({one.person for one in [one for one in callings if not one.surname] or callings})
        return [person for person in found if person.name == name] or found

    def callings_in(self, text: str) -> dict[str, list[Calling]]:
        """Each run of words in the text that spells a name, whether or not it is used as one."""
        found = words(text)
        sizes = range(1, MOST_NAME_WORDS + 1)
        runs = {" ".join(found[at : at + size]) for size in sizes for at in range(len(found))}
        return self.names.callings(runs)

    def starting_with(self, prefix: str, limit: int) -> list[Person]:
        key = name_key(prefix)
        return self.get(
            self._db.column(
                """SELECT DISTINCT person FROM names JOIN accounts ON accounts.id = account
                WHERE key >= ? AND key < ? AND standing != 'removed' LIMIT ?""",
                *(key, key + "\U0010ffff", limit),
            )
        )

    def add(self, name: str) -> Person:
        """Add someone who has no account yet, so that what is said about them has an owner."""
        with self._db.transaction():
            person = self.see(Account(f"roster:{secrets.token_hex(4)}", _checked(name)))
            self._db.execute("UPDATE people SET name_is_chosen = 1 WHERE id = ?", person)
        return self.get([person])[0]

    def rename(self, person: Person, name: str) -> None:
        with self._db.transaction():
            self._db.execute(
                "UPDATE people SET name = ?, name_is_chosen = 1 WHERE id = ?", _checked(name), person.id
            )
            self.names.choose(person.accounts, _checked(name), instead_of=person.name)

    def alias(self, person: Person, alias: str) -> None:
        self.names.choose(person.accounts, _checked(alias))

    def unalias(self, person: Person, alias: str) -> None:
        """Stop a name, or one word of a name, from standing for someone."""
        key = name_key(alias := _checked(alias))
        if key == name_key(person.name):
            raise SaysoError(f"{person.name} is the name that is shown. Rename them first.")
        if all(one.person != person.id for one in self.names.callings([key]).get(key, [])):
            raise SaysoError(f"{person.name} is not known as {alias}. The roster list shows their names.")
        with self._db.transaction():
            self.names.remove(person.accounts, alias)
            mark_ledger_due(self._db)

    def set_role(self, person: Person, role: str) -> None:
        if len(role := _tidy(role)) > LONGEST_NAME:
            raise SaysoError(f"A role can have at most {LONGEST_NAME} characters.")
        self._db.execute("UPDATE people SET role = ? WHERE id = ?", role, person.id)

    def mark_left(self, person: Person, left: bool = True) -> None:
        self._db.execute("UPDATE people SET marked_left = ? WHERE id = ?", left, person.id)

    def link(self, person: Person, accounts: Collection[str]) -> None:
        """Give accounts to a person. Someone who is left with none goes from the roster."""
        db = self._db
        with db.transaction():
            givers = db.column(f"SELECT person FROM accounts WHERE id {AMONG}", list(accounts))
            joined = self.get({person.id, *givers})
            # Either an opt-out would be lost, or someone's memory erased without their asking.
            if len({one.opted_out for one in joined}) > 1:
                name = next(one.name for one in joined if one.opted_out)
                raise SaysoError(
                    f"{name} has opted out and the other has not. Join them once both choose the same."
                )
            self._move(accounts, person.id)
            role = next((one.role for one in joined if one.role), "")
            db.execute("UPDATE people SET role = ? WHERE id = ? AND role = ''", role, person.id)

    def unlink(self, account_id: str) -> Person:
        """Make an account a person of its own again."""
        with self._db.transaction():
            account, person = self.account(account_id), self.person_of(account_id)
            if account is None or person is None:
                raise SaysoError(
                    f"There is no account {account_id}. The roster list shows each person's accounts."
                )
            if len(person.accounts) == 1:
                raise SaysoError(
                    f"{account_id} is {person.name}'s only account, so there is nothing to unlink."
                )
            alone = self._db.value("INSERT INTO people (name) VALUES (?) RETURNING id", account.name)
            self._move([account_id], alone)
        return self.get([alone])[0]

    def restricted(self) -> list[tuple[str, int, int]]:
        """(account, guest, left) for each that cannot read all public channels."""
        return self._db.rows("SELECT id, guest, has_left FROM accounts WHERE guest OR has_left")

    def is_admin(self, account_id: str) -> bool:
        return bool(self._db.value("SELECT admin FROM accounts WHERE id = ?", account_id))

    def set_admin(self, account_id: str, admin: bool) -> None:
        self._db.execute("UPDATE accounts SET admin = ? WHERE id = ?", admin, account_id)

    def set_advice(self, accounts: Collection[str], advice: bool) -> None:
        """A person is left out of advice while any of their accounts has it off."""
        with self._db.transaction():
            self._db.execute(f"UPDATE accounts SET advice = ? WHERE id {AMONG}", advice, list(accounts))
            mark_ledger_due(self._db)

    def _move(self, accounts: Collection[str], to: int) -> None:
        """Move accounts, and leave those who lose one with a name that still finds them."""
        db = self._db
        givers = db.column(
            f"SELECT person FROM accounts WHERE id {AMONG} AND person != ?", list(accounts), to
        )
        db.execute(f"UPDATE accounts SET person = ? WHERE id {AMONG}", to, list(accounts))
        db.execute("DELETE FROM people WHERE id NOT IN (SELECT person FROM accounts)")
        db.execute(
            f"""UPDATE people SET name = (SELECT min(name) FROM accounts WHERE person = people.id)
            WHERE id {AMONG} AND NOT name_is_chosen
            AND name NOT IN (SELECT name FROM accounts WHERE person = people.id)""",
            givers,
        )
        for giver in self.get(givers):
            if giver not in self.named(giver.name):
                self.names.choose(giver.accounts, giver.name)


def _sorted(stored: str) -> tuple[str, ...]:
    return tuple(sorted(json.loads(stored)))


def _tidy(name: str) -> str:
    return one_line(storable(name).replace("\0", ""))


def _checked(name: str) -> str:
    name = _tidy(name)
    if not name or name == GROUP or len(name) > LONGEST_NAME:
        raise SaysoError(f"A name needs 1 to {LONGEST_NAME} characters, and cannot be {GROUP}.")
    return name
