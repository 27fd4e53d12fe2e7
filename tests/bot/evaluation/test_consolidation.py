from tests.bot.evaluation.conftest import CHAT, make_group
from tests.scripted_annotator import ScriptedAnnotator


def test_one_written_store_serves_with_and_without_consolidation(
    run, group, config, writer, annotator, monkeypatch
):
    ScriptedAnnotator().stand_in_for(annotator, monkeypatch)
    make_group(group, [*CHAT, ("m6", "Cy", "we always lock the gate"), ("m7", "Dee", "always lock the gate")])
    endpoints = config.read_text()

    def records(consolidate):
        config.write_text(f"[writer]\nconsolidate = {consolidate}\n{endpoints}")
        return run(group, "--no-questions", "--json")["groups"][0]["records"]

    assert [records("true"), records("false")] == [4, 3]
    assert len(writer.jobs) == len(CHAT) + 2
