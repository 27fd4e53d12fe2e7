"""What a model has earned. It sits the exam once, and the result is kept beside the models."""

import hashlib
import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from memory.errors import SaysoError
from writer.exam import paper
from writer.exam.marking import MISSES_ALLOWED, Mark, parts, sit
from writer.models.files import ModelFile
from writer.runtime.prompt import ModelCrashedError
from writer.runtime.trust import NO_TRUST, Skill, Trust
from writer.runtime.worker import ModelWorker

logger = logging.getLogger(__name__)

SMALLEST_EXAMINED = 200_000_000  # Bytes. A smaller model is examined only on request.
ENDPOINT_KEPT_FOR = 7 * 86_400  # Its name can come to mean another model, and nothing says so.


@dataclass(frozen=True)
class Identity:
    key: str
    kept_for: float = float("inf")
    is_tiny: bool = False

    @classmethod
    def of_file(cls, file: ModelFile) -> Self:
        stats = [(path.name, path.stat()) for path in (file.path, file.adapter) if path]
        key = repr([(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats])
        return cls(key, is_tiny=stats[0][1].st_size < SMALLEST_EXAMINED)

    @classmethod
    def of_endpoint(cls, url: str, model: str) -> Self:
        return cls(repr((url, model)), ENDPOINT_KEPT_FOR)


class Result(BaseModel):
    model: str
    sat_at: float
    marks: dict[Skill, Mark]

    @property
    def trust(self) -> Trust:
        passed = frozenset(skill for skill, mark in self.marks.items() if mark.passed)
        # A small model can be tuned to pick labels, and twenty of them do not show that it beats the filter.
        return passed if Skill.WORDING in passed else passed - {Skill.LABELLING}


class Examiner:
    """`identify` loads nothing, and gives None for a model that is yet to be fetched."""

    def __init__(
        self,
        worker: ModelWorker,
        identify: Callable[[], Identity | None],
        folder: Path,
        granted: Trust | None,
    ) -> None:
        self._worker, self._identify, self._folder, self.granted = worker, identify, folder, granted
        self._sitting = threading.Lock()
        self._unsaved: dict[Identity, Result] = {}

    def known(self) -> Trust | None:
        """None if it has yet to sit the exam. Read anew each time, so that `models test` takes effect."""
        if self.granted is not None:
            return self.granted
        if (identity := self._identify()) is None:
            return None
        result = self._unsaved.get(identity)
        with suppress(OSError, ValidationError):
            result = result or Result.model_validate_json(self._path(identity).read_bytes())
        if result and time.time() - result.sat_at < identity.kept_for:
            return result.trust
        return NO_TRUST if identity.is_tiny else None

    def earned(self) -> Trust:
        """Loads the model, and waits for any exam."""
        name = self._worker.model_name()
        with self._sitting:
            if (trust := self.known()) is not None:
                return trust
            logger.info("Examining %s, to see what it can be trusted with. This can take minutes.", name)
            try:
                trust = self.examine().trust
            except ModelCrashedError:
                # It may still manage the guarded prompts, and is examined again at the next start.
                self._unsaved[self._loaded()] = Result(model=name, sat_at=time.time(), marks={})
                trust = NO_TRUST
            logger.info("%s is trusted with: %s.", name, ", ".join(sorted(trust)) or "nothing unguarded")
            return trust

    def so_far(self) -> Trust:
        """Never waits. Until the exam that this starts is over, the model is trusted with nothing."""
        if (trust := self.known()) is None and not self._sitting.locked():
            threading.Thread(target=self._earn_quietly, name="exam", daemon=True).start()
        return trust or NO_TRUST

    def examine(self) -> Result:
        """Whatever is known already. An outage raises, and is never taken for a failed exam."""
        marks = sit(self._worker.complete)
        identity, result = (
            self._loaded(),
            Result(model=self._worker.model_name(), sat_at=time.time(), marks=marks),
        )
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._path(identity).write_text(result.model_dump_json(), encoding="utf-8")
        except OSError as error:
            logger.warning("The exam's result cannot be kept in %s (%s).", self._folder, error.strerror)
            self._unsaved[identity] = result
        return result

    def _earn_quietly(self) -> None:
        try:
            self.earned()
        except SaysoError as error:
            logger.warning("The exam is left for later. %s", error)

    def _loaded(self) -> Identity:
        identity = self._identify()
        assert identity is not None
        return identity

    def _path(self, identity: Identity) -> Path:
        return self._folder / f"{hashlib.sha256((identity.key + _edition()).encode()).hexdigest()[:32]}.json"


@cache
def _edition() -> str:
    """Another paper, or other prompts, make another exam."""
    prompts = [(one.prompt.preamble, one.prompt.text) for part in parts().values() for one in part]
    return repr(
        (prompts, paper.NOTES, paper.ANSWERS, paper.REFUSALS, paper.ROWS, paper.SURVEYS, MISSES_ALLOWED)
    )
