"""Knowing whether Chroma's files are as it left them. Damaged ones can give wrong results and no error."""

import json
import shutil
import zlib
from pathlib import Path

from memory.storage.folder import checksum_of


class IndexFiles:
    """Sizes and times are noted after every change, and checksums, which take seconds, on closing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._state = folder / "state.json"
        self._noted: dict[str, list[int]] = {}
        self._checksums: dict[tuple[str, int, int], int] = {}

    def verify(self, identity: str) -> dict[str, int] | None:
        """The last id in each collection, or None if the files cannot be trusted."""
        try:
            state = json.loads(self._state.read_text())
            if state["identity"] != identity:
                return None
            self._checksums = {}
            found = self._checksum_all() if state["sealed"] else self._stat_all()
            if found != state["files"] or zlib.crc32(repr(state["indexed"]).encode()) != state["check"]:
                return None
            return dict(state["indexed"])
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def untouched(self) -> bool:
        """Whether nothing has changed since the last `note`."""
        try:
            return self._state.exists() and self._stat_all() == self._noted
        except OSError:
            return False

    def begin_change(self) -> None:
        self._state.unlink(missing_ok=True)  # An index that is killed mid-write is never opened again.

    def note(self, identity: str, indexed: dict[str, int], *, sealed: bool = False) -> None:
        self._noted = self._stat_all()
        state = {
            "identity": identity,
            "indexed": indexed,
            "check": zlib.crc32(repr(indexed).encode()),
            "sealed": sealed,
            "files": self._checksum_all() if sealed else self._noted,
        }
        self._state.touch(mode=0o600)
        self._state.write_text(json.dumps(state))

    def remove(self) -> None:
        if self.folder.is_file():
            self.folder.unlink()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _stat_all(self) -> dict[str, list[int]]:
        files = (file for file in self.folder.rglob("*") if file != self._state and file.is_file())
        return {
            str(file.relative_to(self.folder)): [file.stat().st_size, file.stat().st_mtime_ns]
            for file in files
        }

    def _checksum_all(self) -> dict[str, int]:
        checksums = {}
        for name, (size, changed) in self._stat_all().items():
            if (name, size, changed) not in self._checksums:
                self._checksums[name, size, changed] = checksum_of(self.folder / name)
            checksums[name] = self._checksums[name, size, changed]
        return checksums
