"""What a digest keeps to itself, since it is posted without anyone asking."""

from collections.abc import Collection

from memory.chat.mentions import refers_to
from memory.digest.notes import Note
from memory.discussions.labels import LIKELY
from memory.language.speech import own_words
from memory.store import Memory
from memory.writing.prepare import is_bot


class Discretion:
    def __init__(self, memory: Memory, own: Collection[str]) -> None:
        self._memory, self._own = memory, own
        self._opted_out = set(memory.db.column("SELECT person FROM accounts WHERE opted_out_by IS NOT NULL"))
        self._forgotten = memory.db.rows("SELECT person, erased_until FROM accounts WHERE erased_until")

    def hides(self, note: Note) -> bool:
        if note.record is None and self._cannot_be_quoted(note):
            return True
        is_own = note.record is not None and note.record.id in self._own
        return self._names(note, self._opted_out) or (not is_own and _is_sensitive(note))

    def _cannot_be_quoted(self, note: Note) -> bool:
        """What the Writer's checks would have kept out of a record."""
        memory, message = self._memory, note.message
        if not own_words(message.text) or is_bot(memory, message) or memory.messages.withheld([message.id]):
            return True
        if note.labels and note.labels.hides_a_paste:
            return True
        forgotten = {person for person, until in self._forgotten if until >= message.ts}
        return self._names(note, forgotten - {message.person})

    def _names(self, note: Note, barred: set[int]) -> bool:
        cited = (note.message, *note.context)
        concerned = {note.owner, *(one.person for one in cited)}
        text = "\n".join([note.content, *(one.text for one in cited)])
        return bool(
            barred and (concerned & barred or refers_to(self._memory.roster, text, barred, concerned))
        )


def _is_sensitive(note: Note) -> bool:
    labelled = note.labels is not None and note.labels.sensitive >= LIKELY
    return labelled or any(one.sensitive for one in (note.message, *note.context))
