"""What an evaluation keeps between runs, and the keys that say when it no longer holds."""

import hashlib
import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from enum import IntEnum, auto
from fnmatch import fnmatch
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

from bot.config import Endpoint, Settings
from bot.evaluation.plan import Stage
from memory.chat.labelled import Group
from writer.models.files import first_available
from writer.models.presets import PRESETS

ROOT = Path(__file__).parents[2]
CODE = (
    *("memory/**/*", "writer/**/*", "bot/service/consolidating.py"),
    *("bot/asking.py", "bot/engine.py", "bot/reports.py", "bot/evaluation/answering.py"),
)
BASELINE_CODE = ("bot/evaluation/baselines.py", "writer/runtime/*.py")
NEVER_RUN = "*.pyc writer/training/* memory/backup/*"


class Step(IntEnum):
    """A step's result depends on its own files, and on those of the steps before it."""

    IMPORTING = auto()
    ANNOTATING = auto()
    WRITING = auto()
    CONSOLIDATING = auto()
    ANSWERING = auto()


LAST_STEPS = {Stage.IMPORTED: Step.IMPORTING, Stage.ANNOTATED: Step.ANNOTATING, Stage.WRITTEN: Step.WRITING}
# The first step that a file bears on, by its first match here. Any other file bears on them all.
FIRST_STEPS = (
    (Step.ANNOTATING, "memory/advice/cues.py memory/writing/assignments.py"),
    (Step.CONSOLIDATING, "*/consolidat* writer/notes/duplicates.py"),
    (Step.ANSWERING, "bot/* memory/query/* memory/reports/* memory/digest/* */advice* */reader.*"),
    (Step.ANSWERING, "writer/ranking/* writer/wording/* */questions.* */scorers.npz */matters.npz"),
    (Step.ANSWERING, "*/picker.*"),
    (Step.WRITING, "memory/writing/* memory/records/* writer/notes/* writer/exam/* writer/runtime/*"),
    (Step.WRITING, "writer/models/adapters/* writer/models/presets.py */saliency.* */entailment.* *.json"),
    (Step.ANNOTATING, "memory/discussions/* */tasks/* writer/annotator/* writer/encoders/weights/*"),
)


def key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:20]


def _contents_key(files: Iterable[Path]) -> str:
    return key_of(*(hashlib.sha256(file.read_bytes()).hexdigest() for file in files))


def _files(patterns: Sequence[str]) -> list[Path]:
    found = sorted(file for pattern in patterns for file in ROOT.glob(pattern) if file.is_file())
    return [file for file in found if not _matches(file, NEVER_RUN)]


def _matches(file: Path, patterns: str) -> bool:
    name = file.relative_to(ROOT).as_posix()
    return any(fnmatch(name, pattern) for pattern in patterns.split())


def _code_keys() -> dict[Step, str]:
    files: dict[Step, list[Path]] = {step: [] for step in Step}
    for file in _files(CODE):
        first = next((step for step, patterns in FIRST_STEPS if _matches(file, patterns)), Step.IMPORTING)
        files[first].append(file)
    return dict(zip(Step, accumulate(map(_contents_key, files.values()), key_of), strict=True))


class Cache:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self._folder, self._settings = folder.expanduser().resolve(), settings
        # Read at once, so that an edit during a long run cannot relabel what the loaded code made.
        self._code, self.baseline_code = _code_keys(), _contents_key(_files(BASELINE_CODE))
        answers, chosen = settings.answers, settings.writer.filter
        options = answers.second_hop, answers.ask_round, answers.advice
        self.answer_code = key_of(self._code[Step.ANSWERING], *options)
        self._filter = _contents_key([chosen]) if isinstance(chosen, Path) else chosen

    @property
    def writer_model(self) -> tuple[str, str]:
        """The model's name, and what tells it from another of that name. Nothing is loaded."""
        return self._model(self._settings.writer.endpoint)

    @property
    def answer_model(self) -> tuple[str, str]:
        return self._model(self._settings.answers.endpoint)

    def store_folder(self, group: Group, stage: Stage) -> Path:
        writer = (self.writer_model, self._filter) if stage is Stage.WRITTEN else ()
        chat = list(map(astuple, group.messages))
        key = key_of(chat, self._settings.models.embedder, self._code[LAST_STEPS[stage]], *writer)
        return self._folder / "stores" / key

    def final_folder(self, group: Group, stage: Stage) -> Path:
        """The store that is scored. Consolidation works on a copy, so that the Writer's serves either way."""
        folder = self.store_folder(group, stage)
        if stage is Stage.WRITTEN and self._settings.writer.consolidate:
            return folder.with_name(key_of(folder.name, self._code[Step.CONSOLIDATING]))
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
