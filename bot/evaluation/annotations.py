"""The annotator's figures: what it stored of a group's messages, against their labels."""

from collections import Counter
from collections.abc import Hashable, Sequence

from bot.evaluation.figures import Parts
from memory.chat.labelled import MessageLabel
from memory.discussions.labels import VIEWS, Annotation


def annotation_parts(annotations: Sequence[Annotation], labels: Sequence[MessageLabel]) -> Parts:
    by_id, ids = {one.id: one for one in labels}, {one.message.seq: one.message.id for one in annotations}
    pairs = [(one, by_id[one.message.id]) for one in annotations]
    views = [(one.is_view, label.act in VIEWS and not label.pasted) for one, label in pairs]
    replies = [
        one.parent is not None and ids[one.parent] == label.parent
        for one, label in pairs
        if label.parent and not one.message.reply_to
    ]
    # Chatter belongs to no matter, so wherever it was put is right.
    places = [(one.discussion, (one.message.channel, label.matter)) for one, label in pairs if label.matter]
    return {
        "acts_right": (sum(one.act is label.act for one, label in pairs), len(pairs)),
        "view_f1": (2 * sum(map(all, views)), sum(map(sum, views))),
        "replies_right": (sum(replies), len(replies)),
        **_b_cubed(places),
    }


def _b_cubed(places: Sequence[tuple[int, Hashable]]) -> Parts:
    """From each message's discussion and matter. A group's F1 is weighed by its messages."""
    if not places:
        return {}
    both = Counter(places)
    discussions, matters = Counter(one for one, _ in places), Counter(one for _, one in places)
    precision = sum(both[place] / discussions[place[0]] for place in places)
    recall = sum(both[place] / matters[place[1]] for place in places)
    return {
        "b_cubed_f1": (2 * precision * recall / (precision + recall), len(places)),
        "b_cubed_precision": (precision, len(places)),
        "b_cubed_recall": (recall, len(places)),
    }
