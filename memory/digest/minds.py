"""Who changed their mind: a position that moved. A false one is worse than a missed one."""

from collections.abc import Iterable, Iterator, Sequence

from memory.digest.items import Item, Role, Section
from memory.digest.notes import Notebook
from memory.discussions.labels import VIEWS, Annotation
from memory.discussions.outline import Discussion, Position

SURE_VIEW = 0.8
SURE_REVERSAL, MAY_REVERSE = 0.5, 0.2  # The second is enough where the sides differ too.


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
    """The last view before a change, and the one that makes it. Sides alone are too often misread."""
    for at in reversed(range(1, len(positions))):
        before, now = positions[at - 1], positions[at]
        moved = is_sure(before) and is_sure(now) and before.side != now.side
        if now.view.reversal >= (MAY_REVERSE if moved else SURE_REVERSAL):
            return before.view, now.view
    return None
