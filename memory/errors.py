"""The errors that users see."""


class SaysoError(Exception):
    """A failure that its message explains in one line: the cause, and what to do."""


class WriterCrashedError(SaysoError):
    """The Writer died or hung while it worked on a segment, which may be the segment's fault."""
