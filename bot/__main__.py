"""The process behind `sayso` and `python -m bot`."""

import atexit
import gc


def run() -> None:
    # Imports make many objects and no garbage, so searching them for it only delays the start and the end.
    gc.disable()
    from bot.cli import main

    main(once_imported=_collect_from_now_on)


def _collect_from_now_on() -> None:
    gc.freeze()
    gc.enable()
    atexit.register(gc.freeze)


if __name__ == "__main__":
    run()
