"""Downloads from Hugging Face, which resume and show their progress."""

from pathlib import Path

from huggingface_hub import constants, hf_hub_download, snapshot_download, try_to_load_from_cache

from memory.errors import SaysoError

constants.HF_HUB_DISABLE_TELEMETRY = True

CHECKPOINT_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "*.jinja", "model*.safetensors"]


def cached_file(repository: str, name: str) -> Path | None:
    found = try_to_load_from_cache(repository, name)
    return Path(found) if isinstance(found, str) else None


def fetch_file(repository: str, name: str) -> Path:
    """Return a file of a repository or local folder. One that is on disk costs no request."""
    if Path(repository, name).is_file():
        return Path(repository, name)
    try:
        return cached_file(repository, name) or Path(hf_hub_download(repository, name))
    except Exception as error:  # The client's errors share no base class.
        raise _download_error(f"{repository}/{name}", error) from error


def fetch_checkpoint(repository: str) -> Path:
    try:
        return Path(snapshot_download(repository, allow_patterns=CHECKPOINT_FILES))
    except Exception as error:
        raise _download_error(repository, error) from error


def _download_error(what: str, error: BaseException) -> SaysoError:
    cause: BaseException | None = error
    while cause is not None and getattr(cause, "response", None) is None:
        cause = cause.__cause__
    reason = f"HTTP {cause.response.status_code}" if cause else type(error).__name__  # type: ignore[attr-defined]
    return SaysoError(f"Could not download {what} ({reason}). Check the name, the network and the disk.")
