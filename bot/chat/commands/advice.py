"""The command with which each person chooses whether advice takes them into account."""

from bot.chat.commands.call import Call, own_accounts
from bot.chat.commands.spec import Command, Parameter, Takes
from bot.chat.view import View
from memory.errors import SaysoError

ON = "Advice may use what you have said of yourself, where a question calls for it."
OFF = "Advice does not use what you have said of yourself. Other questions can still quote your messages."


def is_on(choice: str) -> bool:
    choice = choice.strip().lower()
    if choice not in ("on", "off"):
        raise SaysoError("Advice can be on or off. Give one of those two words.")
    return choice == "on"


def advice(call: Call) -> View:
    choice = call.arguments.get("choice", "").strip()
    if choice:
        call.memory.roster.set_advice(own_accounts(call.memory, call.account), is_on(choice))
        if is_on(choice) and not call.me.advice:
            return View.of("Another of your accounts has advice off. Please turn it on from that one too.")
    return View.of(ON if call.me.advice else OFF)


COMMANDS = (
    Command(
        "advice",
        "Choose whether advice may use what you said of yourself",
        advice,
        (Parameter("choice", Takes.TEXT, "on or off", required=False),),
    ),
)
