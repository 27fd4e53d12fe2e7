"""Resident memory, from Linux's /proc. Chroma runs in a child process, so children count too."""

import os
import re
from contextlib import suppress
from pathlib import Path


def resident_bytes() -> int:
    """This process's, now."""
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def peak_bytes(pid: int) -> dict[int, int]:
    """The peak so far of a process and of each living child, by process id."""
    peaks = {}
    for file in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):  # It has just ended.
            status = dict(re.findall(r"^(Pid|PPid|VmHWM):\s*(\d+)", file.read_text(), re.MULTILINE))
            if "VmHWM" in status and str(pid) in (status["Pid"], status["PPid"]):
                peaks[int(status["Pid"])] = 1024 * int(status["VmHWM"])
    return peaks
