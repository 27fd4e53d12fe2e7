import re
import subprocess
import sys


def test_the_demo_answers_from_its_own_chat_and_leaves_no_data(small_model, tmp_path):
    command = [sys.executable, "-m", "bot", "demo", "--model", str(small_model.path), "--data", "team"]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=True)
    survey = done.stdout.split("@sayso ")[1]
    assert "Read 41 messages" in done.stdout
    assert all(f"• {name} " in survey for name in ("Marta", "Idris", "Pavel", "Hana"))
    assert "Theo." in survey and "(d22)" in survey
    assert not (tmp_path / "team").exists()


def test_the_first_cited_answer_comes_before_any_language_model(sayso):
    done = sayso("demo", "--model", "absent.gguf")
    assert "absent.gguf" in done.err.splitlines()[-1]
    assert re.search(r"^\[1\] \w+ in #", done.out.split("@sayso ")[1], re.MULTILINE)
