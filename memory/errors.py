"""The one kind of error that users see."""


class SaysoError(Exception):
    """A failure that its message explains in one line: the cause, and what to do."""
