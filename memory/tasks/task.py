"""A task, and the parts that messages play in it."""

from enum import StrEnum


class Status(StrEnum):
    OPEN = "open"
    DONE = "done"
    DROPPED = "dropped"


class Role(StrEnum):
    ASKS = "asks"  # A request, which is a task only once someone accepts it.
    ASSIGNS = "assigns"
    PROMISES = "promises"
    ACCEPTS = "accepts"
    HANDS_OVER = "hands_over"
    REDATES = "redates"
    PROGRESS = "progress"
    DONE = "done"
    DROPS = "drops"
    REOPENS = "reopens"
