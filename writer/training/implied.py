"""What a chat's labels imply of its records. Few chats have ideal records, and nearly all have labels."""

from memory.chat.labelled import Group
from memory.discussions.labels import VIEWS, Act
from writer.encoders.labels import Label

WEIGHT = 0.15  # Of an implied lesson, beside one from an ideal record.


def implied_labels(group: Group) -> dict[str, Label]:
    """By message. Those whose act leaves it open, as a fact's or a question's does, are left out."""
    in_tasks = {id_ for task in group.tasks or () for id_ in task.from_ids}
    found = {}
    for one in group.labels:
        if one.pasted or one.sensitive:
            continue
        if one.act in VIEWS and one.option:
            found[one.id] = Label.STANCE
        elif one.act is Act.DECISION:
            found[one.id] = Label.DECISION
        elif one.act in (Act.COMMITMENT, Act.DONE) and (one.id in in_tasks or one.note):
            found[one.id] = Label.COMMITMENT
        elif one.act is Act.HEARSAY and one.about:
            found[one.id] = Label.HEARSAY
        elif one.act is Act.REMARK:
            found[one.id] = Label.SKIP
    return found
