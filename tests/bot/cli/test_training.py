import json
import subprocess
import sys


def train(*arguments):
    return subprocess.run([sys.executable, "-m", "bot", "train", *arguments], capture_output=True, text=True)


def test_check_counts_the_bundled_chats_by_side():
    assert [line.split(":")[0] for line in train("check").stdout.splitlines()] == ["Training", "Validation"]


def test_faulty_chats_are_refused_before_any_training(tmp_path):
    message = {
        "id": "m1",
        "channel": "c",
        "speaker": "Ada",
        "ts": "2026-03-02T09:00:00Z",
        "text": "hi",
        "reply_to": "m9",
    }
    (tmp_path / "messages.jsonl").write_text(json.dumps(message))
    done = train("sft", "--base", "smollm2-135m", "--out", "run", "--chats", str(tmp_path))
    assert done.returncode == 1 and "m1: it replies to no earlier message" in done.stderr
    assert len(done.stderr.splitlines()) == 1 and not (tmp_path / "run").exists()
