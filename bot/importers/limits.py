"""Bounds on what an import reads, far above real use. Those on unpacking are in `textfiles.py`."""

from typing import Annotated

from pydantic import Field

LONGEST_TEXT = 200_000
LONGEST_FIELD = 300
LONGEST_ENTRY = 8_000_000  # One line, row or JSON object, with all that is ignored in it.
DEEPEST = 100

TOO_LONG = f"it is longer than {LONGEST_ENTRY:,} characters"
TOO_DEEP = f"it is too deeply nested (over {DEEPEST} levels)"

Name = Annotated[str, Field(max_length=LONGEST_FIELD)]
Text = Annotated[str, Field(max_length=LONGEST_TEXT)]
