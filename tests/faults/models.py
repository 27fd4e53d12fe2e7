"""A model that does what its prompt says, to run in a real child process."""

import ctypes
import logging
import os
import sys
import threading
from functools import partial
from pathlib import Path

from writer.runtime.prompt import ModelError, NoRoomError, Preamble, Prompt, Reply


class Obedient:
    name = "obedient"

    def steps(self, prompts):
        for prompt in prompts:
            match prompt.text.split(maxsplit=1):
                case ["segfault"]:
                    ctypes.string_at(0)
                case ["hang", *marker]:
                    for path in marker:
                        Path(path).touch()
                    threading.Event().wait()
                case ["raise", text]:
                    raise RuntimeError(text)
                case ["log", text]:
                    logging.getLogger("writer.obedient").info("Said %s.", text)
            yield
        facts = {"pid": str(os.getpid()), "modules": " ".join(sys.modules)}
        return [Reply(text=facts.get(prompt.text, prompt.text)) for prompt in prompts]

    def close(self):
        pass


def plan(*loads):
    return partial(list, loads)


def no_room():
    raise NoRoomError("The GPU has no room.")


def missing():
    raise ModelError("no such file")


def prompts(*texts):
    return [Prompt(Preamble(""), text) for text in texts]
