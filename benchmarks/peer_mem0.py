"""Mem0's side of peer.py. It runs in Mem0's environment, and answers one line of JSON with another."""

import json
import os
import sys
from importlib import metadata, util
from typing import Any

UNKNOWN = "Unknown"


def keep_on_loopback(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        raise OSError("The benchmark reaches only its own server.")


def open_memory(folder: str, url: str, model: str, embedder: str, max_tokens: int) -> Any:
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=folder, HF_HUB_OFFLINE="1")  # Read on import.
    from mem0 import Memory

    llm = {"model": model, "openai_base_url": url, "api_key": "none", "max_tokens": max_tokens}
    store = {"path": f"{folder}/qdrant", "on_disk": True, "embedding_model_dims": 384}
    memory = Memory.from_config(
        {
            "llm": {"provider": "openai", "config": llm},
            "embedder": {"provider": "huggingface", "config": {"model": embedder}},
            "vector_store": {"provider": "qdrant", "config": store},
            "history_db_path": f"{folder}/history.db",
        }
    )
    # Its client would give up after ten minutes, which a CPU can need for the extraction prompt.
    memory.llm.client = memory.llm.client.with_options(timeout=None, max_retries=0)
    return memory


def describe(memory: Any) -> dict[str, Any]:
    optional = {"spacy": "entities", "fastembed": "keyword search"}
    without = [feature for package, feature in optional.items() if not util.find_spec(package)]
    return {"version": metadata.version("mem0ai"), "without": without}


def add(memory: Any, chat: str, day: str, said: list[list[str]]) -> dict[str, Any]:
    """Group chat is named messages under one run. Mem0's prompt drops `name`, so the text has it too."""
    messages = [{"role": "user", "name": name, "content": f"{name}: {text}"} for name, text in said]
    # Only its hosted version takes a timestamp. Left alone, it would read "tomorrow" as the day after today.
    dated = f"The new messages were written on {day}. Take that as the Observation Date."
    try:
        added = memory.add(messages, run_id=chat, metadata={"said_on": day}, prompt=dated)
    except (AttributeError, TypeError):  # The model's JSON had another shape, and Mem0 does not check.
        return {"memories": 0}
    return {"memories": len(added["results"])}


def answer(memory: Any, chat: str, question: str) -> dict[str, Any]:
    from mem0.configs.prompts import MEMORY_ANSWER_PROMPT

    found = memory.search(question, filters={"run_id": chat})["results"]
    lines = sorted(f"- {one['metadata']['said_on']}: {one['memory']}" for one in found)
    # Sayso may decline, and is not then counted wrong. Mem0's own prompt forbids it.
    form = f"Give the answer on the first line. If the memories do not hold it, write {UNKNOWN}."
    task = "\n".join(["Memories:", *lines, "", f"Question: {question}", form])
    turns = [{"role": "system", "content": MEMORY_ANSWER_PROMPT}, {"role": "user", "content": task}]
    text = (memory.llm.generate_response(turns) or "").strip()
    lead = "" if text.lower().startswith(UNKNOWN.lower()) else text.partition("\n")[0]
    return {"answer": text, "lead": lead, "memories": lines}


def main() -> None:
    sys.addaudithook(keep_on_loopback)
    replies, sys.stdout = sys.stdout, sys.stderr
    memory = open_memory(**json.loads(sys.argv[1]))
    for line in sys.stdin:
        name, arguments = json.loads(line)
        reply = {"describe": describe, "add": add, "answer": answer}[name](memory, **arguments)
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
