from memory.discussions.outline import to_discussions
from tests.keyword_annotator import KeywordAnnotator
from tests.memory.team import ANA, BOB


def test_the_messages_of_deleted_accounts_are_on_no_side(team):
    for account, wood in ((ANA, "oak"), (BOB, "ash"), ("discord:gone-1", "oak"), ("discord:gone-2", "oak")):
        if "gone" in account:
            team.join(account, "Deleted User", left=True, bot=True, anonymous=True)
        team.say(account, f"For the bench I prefer {wood}")
    memory, annotator = team.memory, KeywordAnnotator()
    annotator.read(memory)
    labels = memory.annotations.of(memory.messages.numbered(team.everything, range(1, 5)))
    [discussion] = to_discussions(labels.values(), annotator)
    assert {side.name: len(side.views) for side in discussion.sides} == {"oak": 1, "ash": 1}
    assert len(discussion.positions) == 4
