"""Commands with which people control what is held about them."""

from bot.chat.commands.call import Call
from bot.chat.commands.spec import RECORD, Command, Parameter, Takes
from bot.chat.view import View
from memory.errors import SaysoError
from memory.records import corrections
from memory.records.chains import Chain


def correct(call: Call) -> View:
    chain = _editable_chain(call)
    corrections.correct(call.memory, chain, call.account, call.text("text"))
    _log_if_group(call, "correct", chain)
    if chain[-1].hearsay:
        return View.of(
            f"Corrected. Your words now stand beside what {chain[-1].source_name} said, and come first."
        )
    return View.of("Corrected. The record now gives your words, with your name and today's date.")


def remove(call: Call) -> View:
    chain = _editable_chain(call)
    corrections.remove(call.memory, chain)
    _log_if_group(call, "remove", chain)
    return View.of("Removed, with its history. Its messages will not be offered as evidence for it again.")


def warn_of_removal(call: Call) -> str:
    return f"Remove “{_editable_chain(call)[-1].content}” and its whole history? This cannot be undone."


def opt_out(call: Call) -> View:
    call.memory.erasure.opt_out(call.me, call.account)
    call.forget_accounts(call.me.accounts)
    return View.of(
        "You have opted out. What I held by or about you is erased, and I will store nothing more."
    )


def warn_of_opting_out(call: Call) -> str:
    return "Erase all that I hold by or about you, and store nothing more? The erasure cannot be undone."


def opt_in(call: Call) -> View:
    call.memory.erasure.opt_in(call.account)
    return View.of("You have opted in. I will store your messages from now on; what was erased stays erased.")


def _editable_chain(call: Call) -> Chain:
    chain = call.chain()
    if chain[-1].owner is None and not call.admin:
        raise SaysoError("Only an admin can change a record about the team.")
    if chain[-1].owner == call.me.id and chain[-1].id not in call.own_records:
        raise SaysoError("That record is about another of your accounts. Please change it from that one.")
    if chain[-1].owner not in (None, call.me.id):
        raise SaysoError(f"Only {chain[-1].owner_name} can change a record about them.")
    return chain


def _log_if_group(call: Call, action: str, chain: Chain) -> None:
    if chain[-1].owner is None:
        call.memory.journal.log_admin_action(call.account, f"{action} {chain[-1].id}")


COMMANDS = (
    Command(
        "correct",
        "Correct a record about you (admins: or about the team)",
        correct,
        (RECORD, Parameter("text", Takes.TEXT, "What is right")),
    ),
    Command(
        "remove",
        "Remove a record about you (admins: or about the team)",
        remove,
        (RECORD,),
        warning=warn_of_removal,
    ),
    Command(
        "optout", "Erase what I hold about you, and stop storing more", opt_out, warning=warn_of_opting_out
    ),
    Command("optin", "Let me store your messages from now on", opt_in),
)
