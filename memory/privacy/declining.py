"""What is said to a question about someone who has opted out."""

from collections.abc import Iterable

from memory.types import Person


def refusal_about(people: Iterable[Person]) -> str:
    """Empty if none of them has."""
    declined = next((one for one in people if one.opted_out), None)
    return f"{declined.name} has opted out, so I don't answer questions about them." if declined else ""
