import json
from dataclasses import replace

import pytest

from memory.chat.labelled import Group, read_groups
from memory.chat.plain import PlainMessage
from memory.errors import SaysoError
from writer.runtime.prompt import Reply
from writer.training.checker import problems
from writer.training.examples import CHATS, split
from writer.training.labelling import label


@pytest.fixture(scope="module")
def groups():
    return read_groups(CHATS)


def test_the_bundled_chats_are_sound_and_split_by_team(groups):
    training, validation = split(groups)
    assert [problem for group in groups for problem in problems(group)] == []
    assert len(training) >= 20 and sum(len(group.messages) for group in training) >= 3000
    assert validation and not {group.name for group in training} & {group.name for group in validation}


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"source": "Nobody"}, "did not write"),
        ({"owner": "Nobody"}, "owner must be"),
        ({"from_ids": ["missing"]}, "messages of the chat"),
        ({"supersedes": "missing"}, "earlier record"),
        ({"layer": "profile", "kind": "norm"}, "its layer must be"),
    ],
)
def test_the_checker_names_each_fault(groups, change, problem):
    broken = replace(groups[0], records=[groups[0].records[0].model_copy(update=change)])
    assert problem in "".join(problems(broken))


def proposal(id_, content, owner="Ada"):
    return Reply(
        text=json.dumps(
            [{"from_ids": [id_], "owner": owner, "kind": "stance", "topic": "van", "content": content}]
        )
    )


def test_the_teacher_is_told_its_faults_and_an_interrupted_run_resumes(tmp_path):
    chat = Group(
        "team", [PlainMessage(f"m{n}", "general", "Ada", n, f"message {n}") for n in range(30)], [], []
    )
    replies, prompts = (
        [proposal("m1", "wants a van", "Zed"), proposal("m1", "wants a van"), *[Reply(text="sorry")] * 3],
        [],
    )

    def teacher(asked):
        prompts.append(asked[0].text)
        return [replies.pop(0)]

    with pytest.raises(SaysoError, match="m25 to m29"):
        label(chat, tmp_path / "team", teacher)
    assert "its owner must be" in prompts[1]

    replies.append(proposal("m27", "no longer wants a van"))
    assert label(chat, tmp_path / "team", teacher) == 2
    [labelled] = read_groups(tmp_path / "team")
    assert [record.supersedes for record in labelled.records] == [None, "r1"]
    assert labelled.messages == chat.messages and not list(problems(labelled))
