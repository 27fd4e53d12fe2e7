"""Who changed their mind: a position that moved. A false one is worse than a missed one."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from memory.digest.items import Item, Role, Section
from memory.digest.notes import Notebook
from memory.discussions.labels import VIEWS, Annotation
from memory.discussions.outline import Discussion, Position

SURE_VIEW = 0.8


def changes_of_mind(discussions: Iterable[Discussion], notebook: Notebook) -> Iterator[Item]:
    for discussion in discussions:
        for positions in discussion.positions.values():
            if not (move := _move(positions)):
                continue
            before, now = move
            since = [one.view for one in positions if one.view.message.order >= now.message.order]
            if before.message.id in notebook.corrected or notebook.is_outdated(now, since):
                continue
            if (news := notebook.of(now)).fresh:
                latest = [(Role.LATEST, notebook.of(one)) for one in since[1:][-1:]]
                parts = ((Role.BEFORE, notebook.of(before)), (Role.NOW, news), *latest)
                yield Item(Section.CHANGE_OF_MIND, parts, notebook.of(discussion.opener))


def is_sure(position: Position) -> bool:
    return position.side is not None and position.view.probability(*VIEWS) >= SURE_VIEW


def _move(positions: Sequence[Position]) -> tuple[Annotation, Annotation] | None:
    """The last view on one side, and the first on another. To and fro is more often a misreading."""
    sided = (one for one in positions if one.side)
    spells = [list(spell) for _, spell in groupby(sided, lambda one: one.side)]
    if len(spells) != 2:
        return None
    before, now = spells[0][-1], spells[1][0]
    return (before.view, now.view) if is_sure(before) and is_sure(now) else None
