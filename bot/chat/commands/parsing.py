"""Reading a command that was typed as one line, and packing one into a button."""

import difflib
import json
import re
import secrets
from collections.abc import Mapping, Sequence

from bot.chat.commands.call import Invocation
from bot.chat.commands.spec import Command, Takes
from bot.chat.short_term import ShortTerm
from memory.errors import SaysoError

LONGEST_ACTION = 90  # Discord gives a button 100 characters.
LIKE_A_COMMAND = 0.75  # "who" is not so like "why".
EXPIRED = "That button has expired. Please run the command again."
_ARGUMENT = re.compile(r'\s*(?:["“]([^"”]*)["”]|(\S+))')


def parse(line: str, commands: Mapping[str, Command]) -> Invocation:
    parts = line.split() or ["help"]
    command = commands.get(" ".join(parts[:2]).lower()) or commands.get(parts[0].lower())
    if _is_a_question(parts, command, commands):
        return Invocation("ask", {"question": line.strip()})
    if command is None:
        close = [name for name in commands if name.startswith(f"{parts[0].lower()} ")]
        close = close or difflib.get_close_matches(parts[0].lower(), commands, 1)
        hint = f"Did you mean {' or '.join(close)}?" if close else "To ask a question, use /sayso ask."
        raise SaysoError(f"I have no such command. {hint} /sayso help lists them all.")
    named = len(command.name.split())
    rest, arguments = "".join(line.split(maxsplit=named)[named:]).strip(), {}
    for parameter in command.parameters:
        if parameter.takes is Takes.TEXT:
            arguments[parameter.name], rest = rest.strip(), ""
        elif parameter is command.parameters[-1]:
            arguments[parameter.name], rest = rest.strip().strip('"“”'), ""
        elif match := _ARGUMENT.match(rest):
            arguments[parameter.name], rest = match[1] or match[2] or "", rest[match.end() :]
    if rest:
        raise SaysoError(f"That is more than the command takes. Use: {command.usage}")
    return Invocation(command.name, arguments)


def _is_a_question(parts: Sequence[str], command: Command | None, commands: Mapping[str, Command]) -> bool:
    """It is neither a command nor a slip for one. "why did we move?" names no record."""
    if command:
        takes_nothing = not command.parameters and len(parts) > 2 and parts[-1].endswith("?")
        return takes_nothing or (command.name in ("why", "history") and len(parts) > 2)
    first = {name.split()[0] for name in commands}
    is_a_slip = difflib.get_close_matches(parts[0].lower(), first, 1, LIKE_A_COMMAND)
    return parts[-1].endswith("?") or (len(parts) > 1 and not is_a_slip)


def to_packed(invocation: Invocation) -> str:
    fields = [invocation.command, dict(invocation.arguments), invocation.page, int(invocation.confirmed)]
    return json.dumps(fields, separators=(",", ":"))


class Actions:
    """Short actions ride in their button and outlive a restart. Long ones never reach the disk."""

    def __init__(self) -> None:
        self.long = ShortTerm[str]()

    def pack(self, account: str, invocation: Invocation) -> str:
        packed = to_packed(invocation)
        if len(packed) <= LONGEST_ACTION:
            return packed
        token = secrets.token_hex(12)
        self.long.put(token, account, packed)
        return token

    def unpack(self, action: str) -> Invocation:
        try:
            command, arguments, page, confirmed = json.loads(self.long.get(action) or action)
            return Invocation(str(command), dict(arguments), int(page), bool(confirmed))
        except (ValueError, TypeError):
            raise SaysoError(EXPIRED) from None
