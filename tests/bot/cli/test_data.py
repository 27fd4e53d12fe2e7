from pathlib import Path

from bot.config_file import load_settings
from bot.engine import Engine
from memory.store import Memory
from memory.types import GROUP
from tests.bot.cli.chat import CHAT, SECRET, configure, save
from tests.memory.team import ANA, BOB, CAI, Team
from writer.encoders.embedder import OnnxEmbedder


def test_the_real_model_writes_attributed_records_and_words_an_answer(sayso, small_model):
    sayso("import", save(CHAT[:4]))
    assert sayso("write").out.startswith("Read 4 messages")
    records = sayso("records", "--history", "--json").json
    speakers = {row["id"]: row["speaker"] for row in CHAT}
    assert records
    assert all(one["source"] == speakers[one["from_ids"][0]] for one in records)
    assert {one["model"] for one in records} == {small_model.name}
    assert sayso("status", "--json").json["waiting"] == 0
    assert sayso("write").out.startswith("Read 0 messages")
    worded = sayso("ask", "When is the spring plant sale?", "--json", "--explain")
    assert "m4" in worded.json["from_ids"]
    assert "Wording:" in worded.err
    assert "fast reply stands" not in worded.err


def test_records_shows_heads_and_history_shows_the_chain(sayso, written):
    [head] = sayso("records", "Ines", "--json").json
    old, new = sayso("records", "Ines", "--history", "--json").json
    assert head == new
    assert (new["supersedes"], new["chain"], old["supersedes"]) == (old["id"], old["chain"], None)
    expected = {"owner": "Ines", "source": "Ines", "scope": "PERSON", "layer": "core", "kind": "stance"}
    assert head.items() >= (expected | {"from_ids": ["m3"], "ts": CHAT[2]["ts"], "channel": "garden"}).items()
    [decision] = sayso("records", "GROUP", "--json").json
    assert (decision["owner"], decision["source"], decision["scope"]) == ("GROUP", "Kofi", "GROUP")
    assert "larch" in sayso("records").out
    assert "nobody called Una" in sayso("records", "Una").error


def test_forget_asks_first(sayso, imported):
    assert "--yes" in sayso("forget", "Kofi").error
    assert sayso("forget", "Kofi", typed="n\n").status == 1
    assert sayso("status", "--json").json["messages"] == 6
    assert "Erased 2 messages" in sayso("forget", "Kofi", typed="y\n").out


def test_what_is_forgotten_leaves_the_disk_and_no_import_brings_it_back(sayso, written):
    def on_disk():
        return any(
            SECRET.encode() in one.read_bytes() for one in load_settings().data.rglob("*") if one.is_file()
        )

    assert on_disk()
    assert sayso("forget", "Kofi", "--yes").out == "Erased 2 messages and 1 records of Kofi.\n"
    assert not on_disk()
    assert "Skipped 2: erased earlier." in sayso("import", "chat.jsonl").out
    assert sayso("records", "GROUP", "--json").json == []
    assert "forget #" in sayso("roster", "log").out


def test_roster_changes_follow_through_to_records(sayso, written):
    def roster(*arguments):
        result = sayso("roster", *arguments)
        assert result.status == 0, result.err
        return result.out

    roster("rename", "Ines", "Inès Vidal")
    roster("alias", "Inès Vidal", "Nessa")
    assert sayso("records", "nessa", "--json").json[0]["owner"] == "Inès Vidal"
    for other in ("Kofi", "import:Kofi"):
        assert "--yes" in sayso("roster", "link", "Bram", other).error
    roster("link", "Bram", "import:Kofi", "--yes")
    assert sayso("status", "--json").json["people"] == 2
    roster("unlink", "import:Kofi")
    assert sayso("status", "--json").json["people"] == 3
    roster("add", "Una")
    assert "--yes" in sayso("roster", "merge", "Bram", "Una").error
    assert "Merged Una into Bram" in roster("merge", "Bram", "Una", "--yes")
    roster("leave", "Kofi")
    assert "has left" in roster("list")
    roster("return", "Kofi")
    roster("role", "Kofi", "treasurer")
    assert "has left" not in (listed := roster("list")) and "treasurer" in listed
    assert "at most 80" in sayso("roster", "role", "Kofi", "x" * 81).error
    roster("role", "Kofi", "none")
    assert "treasurer" not in roster("list")
    roster("add", "Spare")
    assert "Kofi now has" in roster("link", "Kofi", "Spare")
    assert "roster merge" in roster("log")


def test_two_people_of_one_name_get_a_question_back(sayso, imported):
    sayso("roster", "rename", "Kofi", "Bram")
    assert "Which Bram" in sayso("forget", "Bram", "--yes").error
    assert sayso("records", "#2", "--json").json == []


def test_reindex_keeps_answers_and_a_bad_embedder_loses_nothing(sayso, written):
    def evidence():
        return sayso("ask", "Which timber do people want?", "--fast", "--json").json["evidence"]

    before = evidence()
    assert before
    assert sayso("reindex").out == "Indexed 6 messages.\n"
    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
        Path("broken", name).parent.mkdir(exist_ok=True)
        Path("broken", name).write_text("not a model")
    configure('embedder = "broken"')
    assert "sayso reindex" in sayso("ask", "Which timber?", "--fast").error
    assert "damaged" in sayso("reindex").error
    configure()
    assert evidence() == before


def test_commands_work_while_another_holds_the_data_folder(sayso, imported):
    with Engine(load_settings()) as running:
        running.memory.indexing.update_index()
        assert "m4" in sayso("ask", "When is the plant sale?", "--fast", "--json").json["evidence"]
        assert "running Sayso is rebuilding" in sayso("reindex").out


def test_a_flag_beats_the_environment_which_beats_the_file(sayso, imported, monkeypatch):
    home = load_settings().data
    assert "Messages         6" in sayso("status").out
    monkeypatch.setenv("SAYSO_DATA", "elsewhere")
    monkeypatch.setenv("SAYSO_MODEL", "mine.gguf")
    assert "no data in elsewhere" in sayso("status").error
    status = sayso("status", "--data", home, "--json").json
    assert (status["messages"], status["model"]) == (6, "mine.gguf")
    assert sayso(f"--data={home}", "status", "--json").json["messages"] == 6


def test_models_list_shows_licences_and_what_is_on_disk(sayso):
    configure('folder = "models"')
    Path("models").mkdir()
    Path("models/smollm2-135m-q8_0.gguf").touch()
    rows = {
        line.split()[0]: line.split() for line in sayso("models", "list").out.splitlines() if line.strip()
    }
    assert rows["smollm2-135m"][-2:] == ["Apache-2.0", "yes"]
    assert rows["smollm2-360m"][-1] == "no"
    assert "Research" in rows["qwen2.5-3b"]


def test_models_pull_names_the_file(sayso, small_model):
    assert str(small_model.path) in sayso("models", "pull").out
    assert "neither a file nor a preset" in sayso("models", "pull", "smollm").error


def test_changing_an_alias_changes_what_is_about_someone(sayso):
    with Memory(load_settings().data, OnnxEmbedder()) as memory:
        team = Team(memory)
        memory.roster.alias(team.person(BOB), "Zephyr")
        team.note(ANA, "Zephyr handles the backups", owner="Bob")
        team.note(ANA, "Quillon owns billing", owner=GROUP)
        memory.erasure.opt_out(team.person(CAI), CAI)
    assert len(sayso("records", "--json").json) == 2
    assert "no longer stands for Bob" in sayso("roster", "unalias", "Bob", "Zephyr").out
    assert "Zephyr" not in sayso("roster", "list").out
    assert [one["content"] for one in sayso("records", "--json").json] == ["Quillon owns billing"]
    assert sayso("status", "--json").json["waiting"] == 1
    assert sayso("roster", "alias", "Cai", "Quillon").status == 0
    assert sayso("records", "--json").json == []


def test_models_pull_fetches_no_model_where_endpoints_do_all(sayso):
    endpoint = "url = 'http://127.0.0.1:9/v1'\nmodel = 'any'"
    configure(f"[writer.endpoint]\n{endpoint}\n[answers.endpoint]\n{endpoint}", order=["absent.gguf"])
    assert sayso("models", "pull").out == "The small models are ready.\n"
