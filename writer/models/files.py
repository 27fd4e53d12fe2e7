"""Find a model's GGUF file, fetching and converting it on first use."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from memory.errors import SaysoError
from writer.models import hub
from writer.models.presets import APACHE, PRESETS, Preset

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ModelFile:
    name: str
    path: Path
    adapter: Path | None = None  # Applied to the Writer's notes alone.


def on_disk(name: str, folder: Path) -> ModelFile | None:
    preset = PRESETS.get(name)
    if preset is None:
        return _at_path(name)
    if preset.base:
        base = on_disk(preset.base, folder)
        return base and _tuned(name, base)
    if preset.files:
        parts = [hub.cached_file(preset.repository, file) for file in preset.files]
        return ModelFile(name, parts[0]) if parts[0] and all(parts) else None
    path = _converted_path(preset, folder)
    return ModelFile(name, path) if path.is_file() else None


def pull(name: str, folder: Path) -> ModelFile:
    """Return a preset or a GGUF path, downloading a preset that is not on disk."""
    if found := on_disk(name, folder):
        return found
    preset = PRESETS.get(name)
    if preset is None:
        return own_file(name)
    if preset.base:
        return _tuned(name, pull(preset.base, folder))
    logger.info("Fetching %s (%s GB once ready).", name, preset.gigabytes)
    if preset.licence != APACHE:
        logger.warning("%s is under the %s. `sayso models list` has alternatives.", name, preset.licence)
    if preset.files:
        parts = [hub.fetch_file(preset.repository, file) for file in preset.files]
        return ModelFile(name, parts[0])
    from writer.models.convert import convert  # Loads llama.cpp, which listing models need not.

    target = _converted_path(preset, folder)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        if not target.is_file():
            checkpoint = hub.fetch_checkpoint(preset.repository)
            logger.info(
                "Converting %s to %s. This happens once, and can take minutes.", name, preset.quantisation
            )
            convert(checkpoint, target, preset.quantisation)
    return ModelFile(name, target)


def first_available(names: Sequence[str], folder: Path) -> ModelFile:
    """Return the first model that is on disk or can be fetched, announcing each one passed over."""
    for name in names[:-1]:
        try:
            return pull(name, folder)
        except SaysoError as error:
            logger.warning("Passing over %s. %s", name, error)
    return pull(names[-1], folder)


def own_file(name: str) -> ModelFile:
    """Return the GGUF file that a name which is no preset must stand for."""
    if found := _at_path(name):
        return found
    raise SaysoError(f"The model {name!r} is neither a file nor a preset. See `sayso models list`.")


def _at_path(name: str) -> ModelFile | None:
    path = Path(os.path.expanduser(name))  # noqa: PTH111  Path's own raises on an unknown ~user.
    return ModelFile(path.name, path) if path.is_file() else None


def _tuned(name: str, base: ModelFile) -> ModelFile:
    return ModelFile(name, base.path, Path(__file__).with_name("adapters") / f"{name}.gguf")


def _converted_path(preset: Preset, folder: Path) -> Path:
    return folder / f"{preset.name}-{preset.quantisation.lower()}.gguf"
