from tests.bot.cli.chat import configure
from tests.replaying import exam_key, lie, replying


def endpoints(**servers):
    sections = (f"[{role}.endpoint]\nurl = '{one.url}'\nmodel = '{role}'\n" for role, one in servers.items())
    configure("folder = 'models'\n" + "".join(sections))


def test_each_model_in_use_is_examined_and_one_can_be_named(sayso):
    with replying(exam_key) as good, replying(lie) as bad:
        endpoints(writer=good, answers=bad)
        both, named = sayso("models", "test", "--json").json, sayso("models", "test", "answers").out
    assert [(one["model"], one["trust"]) for one in both] == [
        ("writer", ["labelling", "overruling", "reading", "wording"]),
        ("answers", []),
    ]
    assert both[0]["marks"]["labelling"] == {"right": 20, "asked": 20, "passed": True}
    assert "Surveys are read without it" in named and "writer" not in named
    assert "neither a file nor a preset" in sayso("models", "test", "qwen9").error


def test_the_first_write_examines_its_model(sayso, imported):
    with replying(lambda *prompt: exam_key(*prompt) or "skip") as server:
        endpoints(writer=server)
        assert "trusted with: labelling" in sayso("write").err
        assert len(server.requests) > 30
