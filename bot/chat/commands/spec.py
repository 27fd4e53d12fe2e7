"""What a command is, and what it takes."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from bot.chat.commands.call import Call
from bot.chat.view import View


class Takes(Enum):
    PERSON = auto()  # An account picked or mentioned, as `<slack:U1>`, or a name.
    NAME = auto()  # As PERSON, but may be someone from another platform or an import, so no picker will do.
    RECORD = auto()
    TEXT = auto()  # The rest of the line.


@dataclass(frozen=True)
class Parameter:
    name: str
    takes: Takes
    description: str
    required: bool = True


@dataclass(frozen=True)
class Command:
    name: str
    summary: str
    run: Callable[[Call], View] | None  # None where the dispatcher answers itself.
    parameters: tuple[Parameter, ...] = ()
    admin: bool = False
    # For a destructive command: checks it, and says what it is about to do, or None if that is harmless.
    warning: Callable[[Call], str | None] | None = None

    @property
    def people(self) -> list[str]:
        """The parameters that name a person."""
        return [one.name for one in self.parameters if one.takes in (Takes.PERSON, Takes.NAME)]

    @property
    def usage(self) -> str:
        shown = (one.name.upper() if one.required else f"[{one.name.upper()}]" for one in self.parameters)
        return " ".join(["/sayso", self.name, *shown])


PERSON = Parameter("person", Takes.PERSON, "Who")
RECORD = Parameter("record", Takes.RECORD, "The record's id")
TOPIC = Parameter("topic", Takes.TEXT, "Only what bears on this", required=False)
