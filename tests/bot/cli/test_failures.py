"""A model that fails part-way loses nothing."""

from tests.bot.cli.chat import configure
from tests.scripted import ScriptedWriter
from tests.writer.runtime.server import endpoint_server


def test_the_fast_reply_stands_when_the_endpoint_refuses(sayso, imported):
    question = ("ask", "When is the spring plant sale?", "--json")
    with endpoint_server() as server:
        server.responses = [(401, {})]
        configure(f"[answers.endpoint]\nurl = '{server.url}'\nmodel = 'big'\ntrust = []")
        result = sayso(*question)
    assert result.json == sayso(*question, "--fast").json
    assert "The fast reply stands" in result.err
    assert "HTTP 401" in result.err


def test_segments_that_keep_failing_are_set_aside_until_retried(sayso, imported, small_model, monkeypatch):
    def crash(job):
        raise RuntimeError(job.items[0].message.text)

    writer = ScriptedWriter().on("I prefer cedar")
    monkeypatch.setattr("bot.models.ModelWriter", lambda *arguments: writer)
    with monkeypatch.context() as broken:
        broken.setattr(writer, "write", crash)
        failed = sayso("write")
    assert failed.status == 1
    assert "sayso write --retry" in failed.err.splitlines()[-1]
    assert "cedar" not in failed.err
    assert sayso("status", "--json").json["failed_segments"] == 2
    assert sayso("write", "--retry").status == 0
    status = sayso("status", "--json").json
    assert (status["failed_segments"], status["waiting"], status["records"]) == (0, 0, 1)
