"""An annotator that follows a script, for tests of what is built on its labels."""

from collections import defaultdict

import numpy as np

from memory.discussions.labels import ACTS, Act, Annotation, Backing, Matter, Part, Side


class ScriptedAnnotator:
    """A message with no rule is a fact, in the discussion of what it replies to or else in its own."""

    def __init__(self):
        self.rules = {}

    def on(self, text, act=None, *, side=None, matter=None, sure=1.0, answers=None, **labels):
        """Label messages with this text. One with a `side` is a view. `answers` is its parent's text."""
        act = act or (Act.VIEW if side else Act.FACT)
        self.rules[text] = {"act": act, "side": side, "matter": matter, "sure": sure, "answers": answers}
        self.rules[text]["labels"] = {"agreement": 0.0, "sensitive": 0.0, "pasted": 0.0} | labels
        return self

    def stand_in_for(self, annotator, monkeypatch):
        from tests.keyword_tracker import KeywordTracker  # It imports this module.

        for method in ("annotate", "recall", "sides", "matters", "as_matter", "backing"):
            monkeypatch.setattr(annotator, method, getattr(self, method))
        # The trained tracker reads the trained annotator's numbers.
        monkeypatch.setattr("writer.tasks.tracker.TrainedTracker.steps", KeywordTracker().steps)
        return self

    def annotate(self, window, known):
        read = []
        for message in window:
            read.append(known.get(message.seq) or self._read(message, read))
        return [one for one in read if one.message.seq not in known]

    def recall(self, messages, earlier):
        matters = {self._rule(one)["matter"] for one in messages} - {None}
        return [one for one in earlier if self._rule(one.message)["matter"] in matters]

    def sides(self, views):
        found = defaultdict(list)
        for view in views:
            found[self._rule(view.message)["side"]].append(view)
        return [Side(tuple(theirs), name) for name, theirs in found.items() if name]

    def matters(self, annotations):
        found = defaultdict(list)
        for one in sorted(annotations, key=lambda one: one.message.order):
            found[self._rule(one.message)["matter"] or one.discussion].append(one)
        return list(map(self.as_matter, found.values()))

    def as_matter(self, annotations):
        """It is open if it has a view and no decision. The last decision stands."""
        decided = [one for one in annotations if one.act is Act.DECISION][-1:]
        playing = {
            Part.KEY: lambda one: one.act is not Act.REMARK,
            Part.DECISION: lambda one: one in decided,
            Part.REASON: lambda one: one.is_view,
            Part.KNOWLEDGE: lambda one: one.act in (Act.DONE, Act.COMMITMENT),
        }
        parts = {part: {one: float(plays(one)) for one in annotations} for part, plays in playing.items()}
        return Matter(annotations, 0.7 * (any(one.is_view for one in annotations) and not decided), parts)

    def backing(self, views, topic, decision):
        sides = [self._rule(one.message)["side"] for one in views]
        meant = next((one for one in sides if one and one in topic), None)
        meant = meant or (decision and self._rule(decision.message)["side"])
        return [Backing(one == meant, one != meant) if one and meant else Backing(0.5, 0.5) for one in sides]

    def _rule(self, message):
        if message.text not in self.rules:
            self.on(message.text)
        return self.rules[message.text]

    def _read(self, message, earlier):
        rule, latest_first = self._rule(message), earlier[::-1]
        parents = [
            one
            for one in latest_first
            if one.message.id == message.reply_to or one.message.text == rule["answers"]
        ]
        kin = [
            one
            for one in latest_first
            if rule["matter"] and self._rule(one.message)["matter"] == rule["matter"]
        ]
        acts = np.full(len(ACTS), (1 - rule["sure"]) / (len(ACTS) - 1), np.float32)
        acts[ACTS.index(rule["act"])] = rule["sure"]
        return Annotation(
            message,
            next((one.discussion for one in (*parents, *kin)), -message.seq),
            parents[0].message.seq if parents else None,
            acts,
            state=np.zeros(1, np.float32),
            **rule["labels"],
        )
