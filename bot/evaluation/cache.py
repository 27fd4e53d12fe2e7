"""What an evaluation keeps between runs, and the keys that say when it no longer holds."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import astuple
from functools import cached_property
from pathlib import Path
from typing import Any

from bot.config import Endpoint, Settings
from bot.evaluation.plan import Stage
from memory.chat.labelled import Group
from writer.encoders.saliency import WEIGHTS
from writer.models.files import first_available
from writer.models.presets import PRESETS

ROOT = Path(__file__).parents[2]
ANNOTATOR_CODE = (
    *("writer/annotator/*.py", "writer/encoders/weights/annotator.npz"),
    *("writer/encoders/adapted.py", "writer/encoders/bert.py", "memory/discussions/*.py"),
    *("memory/language/text.py", "memory/language/speech.py", "memory/chat/mentions.py"),
    *("memory/language/name*.py", "memory/chat/names.py"),
    *("writer/tasks/*.py", "writer/encoders/weights/tracker.npz", "memory/tasks/*.py"),
)
WRITER_CODE = (
    "writer/notes/*.py",
    "writer/exam/*.py",
    "writer/encoders/saliency.py",
    "writer/encoders/weights/*.json",
)
ANSWER_CODE = (
    *(f"memory/{folder}/*.py" for folder in ("query", "advice", "language", "discussions")),
    *("memory/records/grounding.py", "memory/chat/mentions.py", "memory/chat/names.py", "bot/reports.py"),
    *(
        "writer/wording/*.py",
        "writer/exam/*.py",
        "writer/annotator/*.py",
        "writer/ranking/*.py",
        "writer/encoders/*.py",
        "writer/encoders/weights/*",
    ),
    *("writer/notes/vocabulary.py", "writer/notes/quoting.py"),
)
CONSOLIDATION_CODE = ("memory/consolidation/*.py", "writer/notes/duplicates.py")
BASELINE_CODE = ("bot/evaluation/baselines.py",)


def key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:20]


def _contents_key(files: Sequence[Path]) -> str:
    return key_of(*(hashlib.sha256(file.read_bytes()).hexdigest() for file in files))


def _code_key(patterns: Sequence[str]) -> str:
    return _contents_key([file for pattern in patterns for file in sorted(ROOT.glob(pattern))])


class Cache:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self._folder, self._settings = folder.expanduser().resolve(), settings
        # Read at once, so that an edit during a long run cannot relabel what the loaded code made.
        self._writer_code, answer_code, self.baseline_code = map(
            _code_key, (WRITER_CODE, ANSWER_CODE, BASELINE_CODE)
        )
        self._annotator_code, self._consolidation_code = map(_code_key, (ANNOTATOR_CODE, CONSOLIDATION_CODE))
        answers = settings.answers
        self.answer_code = key_of(answer_code, answers.second_hop, answers.ask_round, answers.advice)
        chosen = settings.writer.filter
        self._filter = _contents_key([chosen if isinstance(chosen, Path) else WEIGHTS] if chosen else [])

    @property
    def writer_model(self) -> tuple[str, str]:
        """The model's name, and what tells it from another of that name. Nothing is loaded."""
        return self._model(self._settings.writer.endpoint)

    @property
    def answer_model(self) -> tuple[str, str]:
        return self._model(self._settings.answers.endpoint)

    def store_folder(self, group: Group, stage: Stage) -> Path:
        annotator = () if stage is Stage.IMPORTED else (self._annotator_code,)
        writer = (self.writer_model, self._filter, self._writer_code) if stage is Stage.WRITTEN else ()
        key = key_of(list(map(astuple, group.messages)), self._settings.models.embedder, *annotator, *writer)
        return self._folder / "stores" / key

    def final_folder(self, group: Group, stage: Stage) -> Path:
        """The store that is scored. Consolidation works on a copy, so that the Writer's serves either way."""
        folder = self.store_folder(group, stage)
        if stage is Stage.WRITTEN and self._settings.writer.consolidate:
            return folder.with_name(key_of(folder.name, self._consolidation_code))
        return folder

    def get(self, key: str) -> Any:
        try:
            return json.loads(self._file(key).read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def put(self, key: str, value: Any) -> None:
        file = self._file(key)
        file.parent.mkdir(parents=True, exist_ok=True)
        draft = file.with_suffix(f".{os.getpid()}")
        draft.write_text(json.dumps(value))
        draft.replace(file)

    def _file(self, key: str) -> Path:
        return self._folder / "replies" / f"{key}.json"

    def _model(self, endpoint: Endpoint | None) -> tuple[str, str]:
        name, mark = (endpoint.model, "endpoint") if endpoint else self._local_model
        granted = (endpoint or self._settings.models).trust
        return name, mark if granted is None else f"{mark}, trusted with {' '.join(sorted(granted))}"

    @cached_property
    def _local_model(self) -> tuple[str, str]:
        file = first_available(self._settings.models.order, self._settings.models.folder)
        stat = file.path.stat()
        return file.name, "preset" if file.name in PRESETS else f"{stat.st_size} {stat.st_mtime_ns}"
