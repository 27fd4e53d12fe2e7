import json
from dataclasses import replace

import pytest

from memory.chat.labelled import Group, IdealTask, Matter, MessageLabel, Question, read_groups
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


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"owner": "Nobody"}, "its owner must be"),
        ({"from_ids": ["m9"]}, "its from_ids must be"),
        ({"events": {"m2": "done"}}, "its events must give"),
    ],
)
def test_the_checker_names_each_fault_of_a_task(change, problem):
    sound = {"owner": "Ada", "text": "Hire a van", "status": "open", "from_ids": ["m1"]}
    chat = labelled_chat({"id": "m2"})
    [found] = problems(replace(chat, tasks=[IdealTask(**sound), IdealTask(**sound | change)]))
    assert found.startswith(f"task 2: {problem}")


def labelled_chat(*labels):
    """Its messages share one time, so their order in the file says which is earlier."""
    messages = [PlainMessage(id_, "general", "Ada", 0, "a van?") for id_ in ("m1", "m2", "m3")]
    first, last = {"id": "m1", "matter": "van", "option": "abstain"}, {"id": "m3", "parent": "m1"}
    lines = [MessageLabel(act="view", **one) for one in (first, *labels, last)]
    return Group("team", messages, [], [], lines, [Matter(id="van", title="A van", options=["buy"])])


@pytest.mark.parametrize(
    ("labels", "problem"),
    [
        ([], "m2: it needs one label, and has 0"),
        ([{"id": "m2"}] * 2, "m2: it needs one label, and has 2"),
        ([{"id": "m2"}, {"id": "m9"}], "m9: it is labelled, but is not a message"),
        ([{"id": "m2", "matter": "bus"}], "m2: its matter is not"),
        ([{"id": "m2", "matter": "van", "option": "hire"}], "m2: its option is not"),
        ([{"id": "m2", "option": "buy"}], "m2: its option is not"),
        *(([{"id": "m2", "parent": parent}], "m2: its parent is not") for parent in ("m2", "m3", "m9")),
    ],
)
def test_the_checker_names_each_fault_in_labels(labels, problem):
    [found] = problems(labelled_chat(*labels))
    assert found.startswith(problem)


def test_matters_are_named_once_and_surveys_name_one_of_them():
    chat = labelled_chat({"id": "m2", "matter": "van", "option": "buy", "parent": "m1"})
    assert not list(problems(chat))
    broken = replace(chat, matters=chat.matters * 2, questions=[Question(id="q", question="?", matter="bus")])
    assert list(problems(broken)) == ["van: the id is used twice", "q: its matter is not in matters.jsonl"]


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


def test_every_spelling_of_a_name_is_read_as_its_first(tmp_path):
    said = {"channel": "Leads", "speaker": "Inés", "ts": "2026-03-02T09:05:00Z", "text": "Cedar"}
    files = {
        "messages": [
            said | {"id": 1},
            said | {"id": 2, "channel": "leads", "speaker": "INÉS", "reply_to": 1},
        ],
        "questions": [
            {"id": 1, "question": "Who?", "people": {"Ine\u0301s": [2]}, "stances": {"inés": "For"}}
        ],
        "tasks": [{"owner": "Ine\u0301s", "text": "Order it", "status": "open", "from_ids": [2]}],
    }
    for name, lines in files.items():
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, lines)))
    [group] = read_groups(tmp_path)
    assert list(problems(group)) == []
    assert (group.questions[0].people, group.questions[0].stances) == ({"Inés": ["2"]}, {"Inés": "For"})


@pytest.mark.parametrize(("text", "cause"), [("", "holds no messages"), ("[\n{}]", "one whole JSON object")])
def test_a_file_that_is_no_chat_is_refused(tmp_path, text, cause):
    (tmp_path / "messages.jsonl").write_text(text)
    with pytest.raises(SaysoError, match=cause):
        read_groups(tmp_path)
