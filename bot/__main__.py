"""The process behind `sayso` and `python -m bot`."""

import atexit
import gc
import os
import sys


def run() -> None:
    # Imports make many objects and no garbage, so searching them for it only delays the start and the end.
    gc.disable()
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # It would search every installed package.
    # Serving multiplies small matrices, and more threads only take time to start.
    if "train" not in sys.argv:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from bot.cli import main

    main(once_imported=_collect_from_now_on)


def _collect_from_now_on() -> None:
    gc.freeze()
    gc.enable()
    atexit.register(gc.freeze)


if __name__ == "__main__":
    run()
