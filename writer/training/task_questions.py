"""Questions that a chat's labelled tasks answer: who has one, when it is due, and whether it is done."""

import random
from collections.abc import Iterator, Sequence

from memory.chat.labelled import Group, IdealTask, Question
from memory.language.dates import names_a_date

_WHO = ("who will {}?", "who's going to {}", "Whose job is it to {}?", "who has to {}", "Who is meant to {}?")
_WHO_DID = ("who was it that had to {}?", "who ended up having to {}", "Who took on the job to {}?")
_WHEN = ("when do we {}?", "By when must we {}?", "what day is {owner} going to {}", "when will {owner} {}?")
_WHETHER = ("did we {}?", "Did anyone {}?", "did {owner} {}", "do we still need to {}?")
_OWNING = ("assigns", "promises", "accepts", "hands_over")
_ENDING = ("done", "drops", "reopens", "progress")


def task_questions(group: Group, chance: random.Random) -> Iterator[Question]:
    texts = {one.id: one.text for one in group.messages}

    def asked(task: IdealTask, forms: Sequence[str], ids: Sequence[str], since: int) -> Question:
        question = chance.choice(forms).format(task.text[0].lower() + task.text[1:], owner=task.owner)
        return Question(id="task", question=question, evidence=list(ids[since:]), stale=list(ids[:since]))

    for task in group.tasks or ():
        roles = task.events
        if owning := [id_ for id_ in task.from_ids if roles.get(id_) in _OWNING]:
            moved = max((at for at, id_ in enumerate(owning) if roles[id_] == "hands_over"), default=0)
            yield asked(task, _WHO_DID if task.status == "done" else _WHO, owning, moved)
        dated = [
            id_
            for id_ in task.from_ids
            if roles.get(id_) == "redates" or (roles.get(id_) not in _ENDING and names_a_date(texts[id_]))
        ]
        if task.due and dated:
            yield asked(task, _WHEN, dated, len(dated) - 1)
        if roles.get(task.from_ids[-1]) in _ENDING:
            yield asked(task, _WHETHER, task.from_ids, len(task.from_ids) - 1)
