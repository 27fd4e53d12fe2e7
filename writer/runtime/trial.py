"""Loading a local model and putting one prompt to it, in a child process, where it is free to crash."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from memory.storage.child import Child, ChildError
from writer.runtime.process import LOAD_SECONDS
from writer.runtime.prompt import LanguageModel, ModelError, Preamble, Prompt, run_to_end

if TYPE_CHECKING:
    from writer.runtime.local import LocalModel

TRIAL = Prompt(Preamble("Answer in one word."), "Ready?", max_tokens=2)


@dataclass(frozen=True)
class Offload:
    layers: int
    supported: bool


def try_in_child(name: str, load: Callable[[], LanguageModel], hang_seconds: float) -> Offload:
    """Raises `SaysoError` unless the model answers."""
    child = Child()
    try:
        child.build(_Trial, load, seconds=max(hang_seconds, LOAD_SECONDS))
        offload: Offload = child.call("run", seconds=hang_seconds)
    except ChildError as error:
        raise ModelError(
            f"{name} failed ({error}). Free some memory, choose a smaller model, "
            "or build llama-cpp-python on this machine as docs/models.md shows."
        ) from None
    finally:
        child.stop()
    return offload


class _Trial:
    def __init__(self, load: Callable[[], LanguageModel]) -> None:
        self._model = cast("LocalModel", load())

    def run(self) -> Offload:
        run_to_end(self._model.steps([TRIAL]))
        from writer.runtime.native import gpu_available  # Only the child loads llama.cpp.

        return Offload(self._model.context.gpu_layers, gpu_available())
