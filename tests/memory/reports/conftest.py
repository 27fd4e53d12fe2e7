"""A team whose messages are labelled by a script, and whose questions are only their topics."""

import pytest

from bot.reports import answer_json
from memory.discussions.annotating import annotate_all
from memory.discussions.labels import Act
from memory.query.anchor import Asking, Intent
from memory.query.ask import ask
from memory.query.kinds import Asks
from memory.query.separate import Candidate, Ranking, Separated
from memory.store import Memory
from tests.keyword_screen import KeywordScreen
from tests.memory.team import ANA, BOB, CAI, GENERAL, START, HashEmbedder, Team
from tests.scripted_annotator import ScriptedAnnotator

DEE, ELI = "slack:dee", "slack:eli"
DAY = 86_400


class ScriptedRanker:
    """A message is on a topic that names its matter. Nothing answers an ordinary question."""

    def __init__(self, annotator):
        self.annotator = annotator

    def understand(self, question):
        return Intent(Asks.FACT, [(0, len(question))])

    def score(self, anchor, pool):
        candidates = []
        for message in pool.messages.values():
            labels, rule = pool.annotations.get(message.seq), self.annotator.rules.get(message.text, {})
            on = float(bool(rule.get("matter")) and rule["matter"] in anchor.topic)
            view = on * bool(labels and labels.is_view)
            candidates.append(Candidate(message, view, view, on, on, False, labels=labels))
        return Separated(candidates, pool.messages)


class Talking(Team):
    def __init__(self, memory):
        super().__init__(memory)
        self.join(DEE, "Dee")
        self.join(ELI, "Eli")
        self.annotator = ScriptedAnnotator()

    def tell(self, account, text, act=None, side=None, matter="beds", **details):
        self.annotator.on(text, act, side=side, matter=matter)
        return self.say(account, text, **details)

    def debate(self):
        return [
            self.tell(CAI, "Cedar or larch for the beds?", Act.QUESTION),
            self.tell(ANA, "cedar please, it lasts twice as long", side="cedar"),
            self.tell(BOB, "larch, because it is much cheaper", side="larch"),
            self.tell(DEE, "cedar, as it smells so much better", side="cedar"),
        ]

    def decide(self, **details):
        return self.tell(CAI, "Cedar it is", Act.DECISION, "cedar", **details)

    def answer(self, kind, topic="?", audience=None, **asking):
        list(annotate_all(self.memory, self.annotator))
        self.memory.indexing.embed_batch()
        audience = audience or self.memory.channel_audience(GENERAL)
        asking = Asking(kind=kind, **{"now": START + DAY} | asking)
        return ask(self.memory, audience, topic, Ranking(ScriptedRanker(self.annotator)), asking)

    def reply(self, *arguments, **options):
        return answer_json(self.answer(*arguments, **options), self.memory.policy.timezone)


@pytest.fixture
def team(tmp_path):
    with Memory(tmp_path / "data", HashEmbedder(), screen=KeywordScreen("surgery")) as memory:
        yield Talking(memory)
