"""System 2: derived records, in chains whose head depends on who is reading."""

import json
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from memory.audience import Audience
from memory.chat.messages import Messages
from memory.index.vectors import VectorStore
from memory.storage.database import AMONG, Database
from memory.types import GROUP, Kind, Message, Record, Vectors, layer_of

Chain = list[Record]  # Oldest first, so the last is the head.
CONSOLIDATION = "consolidation"  # Stands where a model's name would, on a record that consolidation wrote.

_FROM = "FROM records r CROSS JOIN messages m ON m.seq = r.message"
_SELECT = f"""SELECT r.id, owner.id, owner.name, source.id, source.name, r.kind, r.content, m.id,
    (SELECT json_group_array(id) FROM record_context JOIN messages ON seq = message WHERE record = r.seq),
    r.chain, m.ts, m.channel, channels.name, r.model, r.seq,
    (SELECT chain FROM joins CROSS JOIN records ON seq = earlier WHERE later = r.seq)
    {_FROM} CROSS JOIN channels ON channels.id = m.channel
    CROSS JOIN people source ON source.id = (SELECT person FROM accounts WHERE id = m.account)
    LEFT JOIN people owner ON owner.id = (SELECT person FROM accounts WHERE id = r.owner)"""
# Extends `found` across joins, both ways. A join counts only for those who may read its channel, ?1.
_ACROSS_JOINS = " ".join(
    f"""UNION SELECT other.chain FROM found CROSS JOIN records r ON r.chain = found.chain
    CROSS JOIN joins ON {near} = r.seq CROSS JOIN records other ON other.seq = {far}
    CROSS JOIN messages m ON m.seq = r.message WHERE +m.channel IN (SELECT value FROM json_each(?1))"""
    for near, far in (("earlier", "later"), ("later", "earlier"))
)


class Records:
    def __init__(self, db: Database, messages: Messages, vectors: VectorStore, person_records: bool) -> None:
        self._db, self._messages, self._vectors = db, messages, vectors
        # Switching person records off also hides those written before.
        self._shown = "1" if person_records else "r.owner IS NULL"

    def add(
        self,
        sources: Sequence[Message],
        owner_account: str | None,
        kind: Kind,
        content: str,
        vector: Vectors,
        *,
        model: str,
        chain: str | None = None,
    ) -> str:
        """Append a checked record, whose first source makes the claim, and return its chain."""
        db = self._db
        with db.transaction():
            # Chains are named after their first record, and outlive it.
            while db.value(
                "SELECT 1 FROM records WHERE id = ?1 OR chain = ?1", record_id := secrets.token_hex(4)
            ):
                pass
            seq = db.value(
                """INSERT INTO records (id, owner, message, kind, content, chain, model)
                VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING seq""",
                *(record_id, owner_account, sources[0].seq, kind, content, chain or record_id, model),
            )
            db.execute_many(
                "INSERT INTO record_context VALUES (?, ?)", ((seq, one.seq) for one in sources[1:])
            )
            self._vectors.put({seq: vector})
        return chain or record_id

    def chain_of(self, audience: Audience, record_id: str) -> Chain:
        chains = self._chains(audience, "r.id = ?", record_id)
        return next((chain for chain in chains if any(record.id == record_id for record in chain)), [])

    def written_in(self, record_id: str) -> str | None:
        """The chain that a record was stored in. Whatever continues it goes there, since a join can end."""
        chain: str | None = self._db.value("SELECT chain FROM records WHERE id = ?", record_id)
        return chain

    def parts(self, audience: Audience, chain: Chain) -> list[str]:
        """The stored chains that are read as this one."""
        return self._db.column(
            f"""WITH RECURSIVE found (chain) AS (SELECT ?2 UNION SELECT chain FROM records WHERE id {AMONG}
            {_ACROSS_JOINS}) SELECT chain FROM found""",
            *(audience.channels, chain[-1].chain, [record.id for record in chain]),
        )

    def all(self, audience: Audience) -> list[Chain]:
        return self._chains(audience, "1")

    def owned_by(self, audience: Audience, person: int | None) -> list[Chain]:
        if person is None:
            return self._chains(audience, "r.owner IS NULL")
        chains = self._chains(audience, "r.owner IN (SELECT id FROM accounts WHERE person = ?)", person)
        return [chain for chain in chains if chain[-1].owner == person]

    def ids_about(self, audience: Audience, accounts: Iterable[str]) -> set[str]:
        """The ids of records about these very accounts, whatever others are linked to them."""
        sql = f"SELECT r.id {_FROM} WHERE r.owner {AMONG} AND +m.channel {AMONG}"
        return set(self._db.column(sql, list(accounts), audience.channels))

    def numbered(self, audience: Audience, seqs: Iterable[int]) -> list[Chain]:
        return self._chains(audience, f"r.seq {AMONG}", list(seqs))

    def claims_of(self, seqs: Iterable[int]) -> dict[int, int]:
        """The `seq` of each record's first message."""
        return dict(self._db.rows(f"SELECT seq, message FROM records WHERE seq {AMONG}", list(seqs)))

    def claimed_in(self, audience: Audience, message_seqs: Iterable[int]) -> list[Chain]:
        return self._chains(audience, f"r.message {AMONG}", list(message_seqs))

    def still_stand(self, audience: Audience, ids: Iterable[str]) -> bool:
        wanted = set(ids)
        sql = f"SELECT count(*) {_FROM} WHERE r.id {AMONG} AND +m.channel {AMONG}"
        return bool(self._db.value(sql, wanted, audience.channels) == len(wanted))

    def count(self, audience: Audience) -> int:
        sql = f"SELECT count(*) {_FROM} WHERE +m.channel {AMONG} AND {self._shown}"
        return int(self._db.value(sql, audience.channels))

    def _chains(self, audience: Audience, condition: str, *parameters: Any) -> list[Chain]:
        """The visible part of each chain that has a visible record which meets the condition."""
        rows = self._db.rows(
            f"""WITH RECURSIVE found (chain) AS (
                SELECT r.chain {_FROM} WHERE +m.channel {AMONG} AND {condition} {_ACROSS_JOINS})
            {_SELECT} WHERE +m.channel {AMONG} AND {self._shown} AND r.chain IN found
            ORDER BY m.ts, m.seq, r.seq""",
            *(audience.channels, *parameters, audience.channels),
        )
        names = _joined_names([(row[9], row[-1]) for row in rows])
        chains: dict[object, Chain] = {}
        for row in rows:
            id_, owner, owner_name, source, source_name, kind, content, claim, context, *rest = row
            stored_chain, ts, channel, channel_name, model, seq, _ = rest
            chain_id = names.get(stored_chain, stored_chain)
            # Unlinking accounts can leave two people in one stored chain; neither supersedes the other.
            chain = chains.setdefault((chain_id, owner, source if owner else None), [])
            chain.append(
                Record(
                    seq=seq,
                    id=id_,
                    owner=owner,
                    owner_name=owner_name or GROUP,
                    source=source,
                    source_name=source_name,
                    layer=layer_of(owner, source, Kind(kind)),
                    kind=Kind(kind),
                    content=content,
                    from_ids=(claim, *json.loads(context)),
                    chain=chain_id,
                    ts=ts,
                    channel=channel,
                    channel_name=channel_name,
                    model=model,
                    supersedes=chain[-1].id if chain else None,
                )
            )
        return list(chains.values()) if audience.unscreened else self._screened(audience, [*chains.values()])

    def _screened(self, audience: Audience, chains: list[Chain]) -> list[Chain]:
        """A record is held back with any of its messages. A head takes its chain, which would be stale."""
        shown = self._messages.get(audience, {id_ for one in chains for each in one for id_ in each.from_ids})
        sensitive = {id_ for id_, message in shown.items() if message.sensitive}
        return [
            [
                record if sensitive.isdisjoint(record.from_ids) else replace(record, sensitive=True)
                for record in chain
                if shown.keys() >= {*record.from_ids}
            ]
            for chain in chains
            if shown.keys() >= {*chain[-1].from_ids}
        ]


def _joined_names(links: Sequence[tuple[str, str | None]]) -> dict[str, str]:
    """Name joined chains after their oldest. Each record, oldest first, gives its chain and any it joins."""
    wholes: dict[str, set[str]] = {}
    for chain, other in links:
        if other is not None:
            whole = wholes.get(chain, {chain}) | wholes.get(other, {other})
            wholes.update(dict.fromkeys(whole, whole))
    names: dict[str, str] = {}
    for chain, _ in links:
        if chain in wholes and chain not in names:
            names.update(dict.fromkeys(wholes[chain], chain))
    return names
