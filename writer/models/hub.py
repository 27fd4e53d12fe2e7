"""Downloads from Hugging Face, which resume and show their progress."""

import json
import os
from contextlib import suppress
from pathlib import Path

import huggingface_hub  # It imports its client on first use.
from huggingface_hub import constants

from memory.errors import SaysoError

constants.HF_HUB_DISABLE_TELEMETRY = True

CHECKPOINT = "model.safetensors"
INDEX = f"{CHECKPOINT}.index.json"
TEMPLATE = "chat_template.jinja"
_SETTINGS = ("config.json", "tokenizer.json", "tokenizer_config.json")
CHECKPOINT_FILES = [*_SETTINGS, "*.jinja", "model*.safetensors", INDEX]
# Shipped adapters are added to these models' weights, and fit no other revision of them.
PINNED = {
    "sentence-transformers/all-MiniLM-L12-v2": "a50ef00143b4d5391434df20ae11632588ac25be",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "cross-encoder/nli-MiniLM2-L6-H768": "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
    "deepset/tinyroberta-squad2": "12b287c9df677e28b07f0a023850dba68c997dbf",
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "HuggingFaceTB/SmolLM2-360M-Instruct": "a10cc1512eabd3dde888204e902eca88bddb4951",
}


class MissingFileError(SaysoError):
    """The folder or the hub says that there is no such file."""


def cached_file(repository: str, name: str) -> Path | None:
    """By the cache's documented layout: the hub's own look-up takes a quarter of a second to import."""
    folder = Path(constants.HF_HUB_CACHE, "--".join(["models", *repository.split("/")]))
    try:
        revision = PINNED.get(repository) or (folder / "refs/main").read_text().strip()
        return path if (path := folder / "snapshots" / revision / name).is_file() else None
    except (OSError, ValueError):
        return None


def on_disk(repository: str, name: str) -> Path | None:
    """The file, in a local folder or among what was downloaded."""
    if folder := own_folder(repository):
        return folder / name if (folder / name).is_file() else None
    return cached_file(repository, name)


def own_folder(name: str) -> Path | None:
    path = os.path.expanduser(name)  # noqa: PTH111  Path's own raises on an unknown ~user.
    return Path(path) if os.path.isdir(path) else None  # noqa: PTH112  And takes "" for ".".


def fetch_file(repository: str, name: str) -> Path:
    """Return a file of a repository or local folder. One that is on disk costs no request."""
    if found := on_disk(repository, name):
        return found
    if own_folder(repository):
        raise MissingFileError(f"The folder {repository} has no {name}.")
    if not _is_repository(repository):
        raise SaysoError(f"{repository!r} is neither a folder nor a repository's name, like owner/model.")
    try:
        return Path(huggingface_hub.hf_hub_download(repository, name, revision=PINNED.get(repository)))
    except Exception as error:  # The client's errors share no base class.
        raise _download_error(f"{repository}/{name}", error) from error


def fetch_checkpoint(repository: str) -> Path:
    try:
        revision = PINNED.get(repository)
        return Path(
            huggingface_hub.snapshot_download(repository, revision=revision, allow_patterns=CHECKPOINT_FILES)
        )
    except Exception as error:
        failure = _download_error(repository, error)
        if not isinstance(failure, MissingFileError):
            raise failure from error
    # A mirror may serve a repository's files by name, and be unable to list them.
    folders = {fetch_file(repository, name).parent for name in _SETTINGS}
    with suppress(MissingFileError):  # Older checkpoints keep their template among the tokenizer's settings.
        folders.add(fetch_file(repository, TEMPLATE).parent)
    folders |= {fetch_file(repository, name).parent for name in _shards(repository)}
    if len(folders) > 1:
        raise SaysoError(f"{repository} changed while it was downloading. Try again.")
    return folders.pop()


def _shards(repository: str) -> list[str]:
    try:
        index = json.loads(fetch_file(repository, INDEX).read_bytes())
    except MissingFileError:
        return [CHECKPOINT]
    return sorted(set(index["weight_map"].values()))


def _is_repository(name: str) -> bool:
    from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

    try:
        validate_repo_id(name)
    except ValueError:
        return False
    return True


def _download_error(what: str, error: BaseException) -> SaysoError:
    cause: BaseException | None = error
    while cause is not None and getattr(cause, "response", None) is None:
        cause = cause.__cause__
    reason = f"HTTP {cause.response.status_code}" if cause else type(error).__name__  # type: ignore[attr-defined]
    kind = MissingFileError if reason == "HTTP 404" else SaysoError
    return kind(f"Could not download {what} ({reason}). Check the name, the network and the disk.")
