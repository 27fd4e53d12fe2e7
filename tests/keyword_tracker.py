"""A tracker that goes by set phrases, for tests of everything around the model."""

from memory.tasks.task import GIVING, Role, Step
from memory.tasks.tracking import track_all
from tests.keyword_annotator import KeywordAnnotator, matter_of

FOLLOWINGS = {
    "Finished": Role.DONE,
    "Dropping": Role.DROPS,
    "Moving": Role.REDATES,
    "Reopening": Role.REOPENS,
    "Taking over": Role.HANDS_OVER,
}


class KeywordTracker:
    """ "I'll" promises, "please" after a name assigns, and "On it" takes on what came just before.

    Later steps follow the latest task, in each channel, that has the same word after "the".
    """

    def __init__(self):
        self.seen, self.meanwhile = [], lambda message: None

    def read(self, memory):
        KeywordAnnotator().read(memory)
        return sum(track_all(memory, self))

    def steps(self, scene):
        message, named = scene.said.message, scene.said.named
        seq, text = message.seq, message.text
        self.seen.append(text)
        self.meanwhile(message)
        if role := next((role for phrase, role in FOLLOWINGS.items() if phrase in text), None):
            same = [one for one in scene.trails if matter_of(one.said[0].message) == matter_of(message)]
            latest = {one.said[0].message.channel: one for one in reversed(same)}
            owner = message.person if role in GIVING else None
            return [Step(seq, role, *one.steps[0].task, owner) for one in latest.values()]
        if named and "please" in text:
            return [Step(seq, Role.ASSIGNS, seq, owner=named[0].person)]
        request = scene.earlier[-1].message.seq if "On it" in text and scene.earlier else None
        opens = request or "I'll" in text
        return [Step(seq, Role.PROMISES, seq, owner=message.person, request=request)] if opens else []
