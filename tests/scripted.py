"""A Writer that follows a script, for tests of everything around the model."""

from dataclasses import dataclass

from memory.types import GROUP, Kind
from memory.writing.job import Action, Operation, Written


@dataclass
class Rule:
    when: str
    content: str
    owner: str | None
    kind: Kind
    updates: str | None


class ScriptedWriter:
    def __init__(self):
        self.rules, self.jobs = [], []

    def on(self, when, content=None, *, owner=None, kind=None, updates=None):
        """Record messages that contain `when`. `owner` is a name or GROUP, and by default the speaker.

        `updates` is part of the content of the record that it supersedes.
        """
        default = Kind.STANCE if owner is None else Kind.DECISION if owner == GROUP else Kind.OBSERVATION
        self.rules.append(Rule(when, content or when, owner, kind or default, updates))
        return self

    def write(self, job):
        self.jobs.append(job)
        actions = []
        known = [(head.record.id, head.record.content) for head in job.heads]
        for item in job.items:
            for rule in (rule for rule in self.rules if rule.when in item.passage.said):
                named = {person.name: person.id for person in item.named}
                owner = {None: item.message.person, GROUP: None, **named}.get(rule.owner, -1)
                target = next(
                    (id_ for id_, text in reversed(known) if rule.updates and rule.updates in text), None
                )
                operation = Operation.UPDATE if target else Operation.ADD
                actions.append(Action(operation, item.message.id, owner, rule.kind, rule.content, (), target))
                known.append((item.message.id, rule.content))
        return Written("scripted", actions)
