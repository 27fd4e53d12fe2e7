"""Jobs and results as JSON. A result comes from another machine, so nothing in it is taken on trust."""

from dataclasses import replace
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from memory.language.text import one_line, storable
from memory.types import CORRECTION, REMEMBERED
from memory.writing.job import MOST_PASSAGES, Action, Job, Name, Verdict, Written

LARGEST_RESULT = 2_000_000  # Bytes. A real one has a few thousand.
MOST_ACTIONS = 25 * MOST_PASSAGES
LONGEST_MODEL_NAME = 255
_JOB = TypeAdapter(Job)


class Result(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    model: Annotated[str, Field(max_length=LONGEST_MODEL_NAME)] = ""
    actions: Annotated[tuple[Action, ...], Field(max_length=MOST_ACTIONS)]
    names: Annotated[tuple[Name, ...], Field(max_length=MOST_ACTIONS)] = ()
    verdicts: Annotated[tuple[Verdict, ...], Field(max_length=MOST_ACTIONS)] = ()
    unanswered: Annotated[int, Field(ge=0, le=MOST_ACTIONS)] = 0
    # The type of the error that the job caused. It is logged, so it has no room for a message.
    failure: Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]{0,59}$")] | None = None
    handed_back: bool = False  # The worker stopped or has no model, which is not the job's fault.

    @classmethod
    def of(cls, written: Written) -> Self:
        actions = tuple(replace(action, content=storable(action.content)) for action in written.actions)
        names = tuple(replace(name, text=storable(name.text)) for name in written.names)
        return cls(
            model=written.model,
            actions=actions,
            names=names,
            verdicts=tuple(written.verdicts),
            unanswered=written.unanswered,
        )

    @classmethod
    def failed(cls, cause: str) -> Self:
        return cls(actions=(), failure=cause)

    @property
    def written(self) -> Written:
        return Written(
            one_line(storable(self.model)), self.actions, self.names, self.verdicts, self.unanswered
        )


HANDED_BACK = Result(actions=(), handed_back=True)
MALFORMED = Result.failed("MalformedResult")


def to_json(job: Job) -> bytes:
    return _JOB.dump_json(job, warnings=False)  # A warning would quote the value.


def to_job(text: bytes) -> Job:
    return _JOB.validate_json(text)


def to_result(text: bytes) -> Result:
    try:
        result = Result.model_validate_json(text)
    except ValidationError:
        return MALFORMED
    # Under those names, its records would pass for what a person wrote.
    return MALFORMED if result.written.model in (CORRECTION, REMEMBERED) else result
