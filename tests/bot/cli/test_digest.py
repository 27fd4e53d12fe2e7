import pytest

from tests.bot.cli.chat import CHAT
from tests.scripted_annotator import ScriptedAnnotator


@pytest.fixture(autouse=True)
def scripted(annotator, monkeypatch):
    script = ScriptedAnnotator().stand_in_for(annotator, monkeypatch)
    for message, side, reversal in zip(CHAT, ("cedar", "larch", "larch"), (0, 0, 0.3), strict=False):
        script.on(message["text"], side=side, matter="beds", reversal=reversal)


def test_old_history_is_digested_from_its_end_with_citations(sayso, written):
    digest = sayso("digest", "--in", "garden", "--json").json
    cited = {item["kind"]: item["from_ids"] for item in digest["items"]}
    assert cited == {"decision": ["m4"], "change_of_mind": ["m1", "m3"]}
    assert "Ines, before: prefers cedar" in digest["items"][1]["text"]
    assert digest["messages"].keys() == {"m1", "m3", "m4"}
    assert digest["messages"]["m4"]["text"] == CHAT[3]["text"]
    assert "Digest for every channel" in sayso("digest").out
    shown = sayso("digest", "--in", "#garden", "--since", "2 March 2026").out
    assert "Changed their mind" in shown and "[1] Kofi in #garden" in shown
    empty = sayso("digest", "--in", "garden", "--since", "2026-03-03", "--json")
    assert empty.json["items"] == [] and "I found no decision" in empty.err


def test_unwritten_messages_and_bad_input_are_named(sayso, imported):
    result = sayso("digest", "--in", "garden")
    assert "Ines, before: “I prefer cedar for the raised beds.”" in result.out
    assert "leaves out 4 messages" in result.out and "sayso write" in result.err
    assert "cannot read “soon”" in sayso("digest", "--in", "garden", "--since", "soon").error
    assert "no channel called shed" in sayso("digest", "--in", "shed").error
