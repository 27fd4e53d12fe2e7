"""Which discussions and options a job names, and which of the names are kept."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from memory.audience import Audience
from memory.chat.mentions import refers_to
from memory.discussions.labels import LIKELY, Act, Annotation, Annotator
from memory.discussions.outline import Discussion
from memory.language.speech import instructs_a_model, negates, own_words
from memory.language.text import content_words, one_line, stems, storable
from memory.records.grounding import term, terms, unsupported
from memory.store import Memory
from memory.types import Message
from memory.writing.context import beginning_of
from memory.writing.job import Item, Name, Naming

MOST_NAMINGS = 2  # In a job. Each costs the model as much as a record.
SEVERAL = 6  # Messages that are more than remarks.
READ = 200  # Of a discussion's first messages.
NAMES_ITS_MATTER = 4  # Content words. A shorter opener is shown with the next message.
LONGEST_NAME = 60


def namings(memory: Memory, annotator: Annotator, items: Sequence[Item]) -> tuple[Naming, ...]:
    """For the discussions that these messages are in, the largest first."""
    channels = {item.labels.discussion: item.message.channel for item in items if item.labels}
    discussions = [
        Discussion(id_, beginning_of(memory, id_, channel, READ), annotator)
        for id_, channel in channels.items()
    ]
    discussions = [one for one in discussions if len(_substantive(one)) >= SEVERAL]
    discussions.sort(key=lambda one: -len(_substantive(one)))
    wanted = (naming for find in (_title, _options) for one in discussions for naming in find(memory, one))
    return tuple(islice((one for one in wanted if _may_rest_on(memory, one.sources)), MOST_NAMINGS))


def store_names(memory: Memory, asked: Sequence[Naming], names: Iterable[Name]) -> None:
    """A name that fails a check is stored as none, so that the quote stands and nobody asks again."""
    texts = {(name.message, name.of_option): one_line(storable(name.text)) for name in names}
    for naming in asked:
        text = texts.get((naming.sources[0].id, naming.of_option))
        if text is not None and _may_rest_on(memory, naming.sources):
            seqs = [source.seq for source in naming.sources]
            memory.titles.put(seqs, text if _is_sound(naming, text) else None, of_option=naming.of_option)


def _substantive(discussion: Discussion) -> list[Annotation]:
    return [one for one in discussion.annotations if one.act is not Act.REMARK]


def _title(memory: Memory, discussion: Discussion) -> Iterator[Naming]:
    if not memory.titles.asked((one.message.seq for one in discussion.annotations), of_option=False):
        first, second, *_ = (one.message for one in _substantive(discussion))
        enough = len(stems(own_words(first.text))) >= NAMES_ITS_MATTER
        yield Naming((first,) if enough else (first, second))


def _options(memory: Memory, discussion: Discussion) -> Iterator[Naming]:
    sides = discussion.sides
    if len(sides) < 2:
        return
    asked = memory.titles.asked((side.views[0].message.seq for side in sides), of_option=True)
    for side in sides:
        view = side.views[0].message
        said = own_words(view.text)
        backed = stems(side.name) & stems(said)
        rivals = {one for other in sides for one in stems(other.name)} & stems(said) - backed
        # A view that refuses something is easily named after the very thing that it refuses.
        doubtful = side.name or negates(said) or side.backs_proposal is False
        if view.seq not in asked and (backed or (stems(said) - rivals and not doubtful)):
            yield Naming((view,), True, frozenset(backed), frozenset(rivals))


def _may_rest_on(memory: Memory, sources: Sequence[Message]) -> bool:
    """Asked before the model works and again after, since any of this can change meanwhile."""
    here = Audience(frozenset({sources[0].channel}))
    labels = memory.annotations.of(memory.messages.numbered(here, (one.seq for one in sources))).values()
    barred = memory.db.column(
        "SELECT person FROM accounts WHERE opted_out_by IS NOT NULL OR erased_until >= ?", sources[0].ts
    )
    return (
        len(labels) == len(sources)
        and len({one.discussion for one in labels}) == 1
        and all(map(_is_harmless, labels))
        and not memory.messages.withheld(one.id for one in sources)
        and not (barred and any(refers_to(memory.roster, one.text, set(barred), set()) for one in sources))
    )


def _is_harmless(labels: Annotation) -> bool:
    text = labels.message.text
    if not labels.understood or labels.act is Act.HEARSAY or max(labels.sensitive, labels.pasted) >= LIKELY:
        return False
    return bool(own_words(text)) and not labels.message.sensitive and not instructs_a_model(text)


def _is_sound(naming: Naming, text: str) -> bool:
    said = [own_words(source.text) for source in naming.sources]
    known, own = terms(said), stems(text)
    return (
        bool(own)
        and len(text) <= LONGEST_NAME
        and known.issuperset(map(term, content_words(text)))
        and not unsupported(text, known)
        and (not negates(text) or any(map(negates, said)))
        and own.isdisjoint(naming.rivals)
        and not (naming.backed and own.isdisjoint(naming.backed))
    )
