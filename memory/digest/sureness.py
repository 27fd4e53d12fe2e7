"""When the annotator's sides are sure enough to tell a team that two views differ."""

from memory.discussions.labels import VIEWS, Annotation
from memory.discussions.outline import Discussion, Position

SURE_VIEW = 0.8


def is_sure(position: Position) -> bool:
    return position.side is not None and position.view.probability(*VIEWS) >= SURE_VIEW


def differ(discussion: Discussion, first: Annotation, second: Annotation) -> bool:
    """By themselves too, and not only through the other views on their sides."""
    return len(discussion.annotator.sides([first, second])) == 2
