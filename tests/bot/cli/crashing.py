"""In a module of its own, so that the child process that runs it has little to import."""

import ctypes


def crash(*arguments):
    ctypes.string_at(0)
