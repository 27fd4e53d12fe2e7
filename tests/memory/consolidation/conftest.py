import pytest

from memory.backup.backups import back_up
from memory.backup.restoring import restore
from memory.chat.capture import SECONDS_A_DAY
from memory.consolidation.loop import consolidate_all
from memory.discussions.annotating import annotate_all
from memory.store import Memory
from tests.keyword_screen import KeywordScreen
from tests.memory.team import GENERAL, START, HashEmbedder, Team
from tests.scripted_annotator import ScriptedAnnotator


class SharedWord:
    """A judge for which records are on one matter if both hold "shed"."""

    def same_matter(self, pairs):
        return [1 if all("shed" in head.record.content for head in pair) else -1 for pair in pairs]


class Tidied(Team):
    def __init__(self, memory):
        super().__init__(memory)
        self.annotator = ScriptedAnnotator()

    def on_day(self, day, account, text, channel=GENERAL, **details):
        message = self.say(account, text, channel, START + day * SECONDS_A_DAY, **details)
        self.write()
        return message

    def recorded(self, day, account, text, channel=GENERAL, **rule):
        return self.note(account, text, channel, START + day * SECONDS_A_DAY, **rule)

    def consolidate(self, judge=None):
        list(annotate_all(self.memory, self.annotator))
        return list(consolidate_all(self.memory, judge or SharedWord()))

    def back_up(self):
        back_up(self.memory, self.memory.db.folder.with_name("backup.db"))

    def restore(self):
        folder = self.memory.db.folder
        self.memory.close()
        restore(folder, folder.with_name("backup.db"), HashEmbedder())
        self.memory = Memory(folder, HashEmbedder())


@pytest.fixture
def team(tmp_path, caplog):
    team = Tidied(Memory(tmp_path / "data", HashEmbedder(), screen=KeywordScreen("pray")))
    yield team
    team.memory.close()
    assert not [one for one in caplog.get_records("call") if "passed over" in one.message]
