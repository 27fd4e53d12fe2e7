"""Writing a file of weights."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np


def save_weights(path: Path, arrays: Mapping[str, Any]) -> None:
    """Under this very name: given a path, NumPy would add `.npz` to it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        np.savez_compressed(file, **arrays)
