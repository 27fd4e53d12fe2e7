"""Commands for admins. None reports a count, which would cover channels that the admin cannot read."""

from dataclasses import replace

from bot.chat.commands.call import Call
from bot.chat.commands.spec import PERSON, Command, Parameter, Takes
from bot.chat.people import accounts_meant
from bot.chat.view import View
from memory.errors import SaysoError
from memory.query.answer import Line
from memory.types import Person

WHO = Parameter("person", Takes.NAME, "A name, a mention or a #number from the roster")
OTHER = Parameter("other", Takes.NAME, "The other person or account")
ACCOUNT = Parameter("account", Takes.NAME, "A mention, or an account from the roster")
NAME = Parameter("name", Takes.TEXT, "The name")
ROLE = Parameter("text", Takes.TEXT, "What they do in the team, or none")


def roster_list(call: Call) -> View:
    people = sorted(
        call.acquaintances.among(call.memory.roster.everyone()), key=lambda person: person.name.casefold()
    )
    return View(
        tuple(Line.of(_details(one), one.name) for one in people) or (Line.of("Nobody yet."),), "Roster"
    )


def _details(person: Person) -> str:
    aliases = f"also {', '.join(person.aliases)}" if person.aliases else ""
    marks = ("has left" if person.left else "", "opted out" if person.opted_out else "")
    return " · ".join(filter(None, (f"#{person.id}", person.role, aliases, *person.accounts, *marks)))


def roster_add(call: Call) -> View:
    person = call.memory.roster.add(call.text("name"))
    return View.of(f"Added {person.name} as #{person.id}.")


def roster_rename(call: Call) -> View:
    person = call.person()
    call.memory.roster.rename(person, call.text("name"))
    call.memory.renaming.added(person, call.text("name"))
    return View.of(f"{person.name} is now {call.text('name')}. The old name still finds them.")


def roster_alias(call: Call) -> View:
    person = call.person()
    call.memory.roster.alias(person, call.text("name"))
    call.memory.renaming.added(person, call.text("name"))
    return View.of(f"{person.name} is also known as {call.text('name')}.")


def roster_unalias(call: Call) -> View:
    person = call.person()
    call.memory.roster.unalias(person, call.text("name"))
    call.memory.renaming.removed(person, call.text("name"))
    return View.of(f"{call.text('name')} no longer stands for {person.name}.")


def roster_role(call: Call) -> View:
    person, role = call.person(), call.text("text").strip()
    if role.casefold() == "none":
        call.memory.roster.set_role(person, "")
        return View.of(f"{person.name} now has no role.")
    call.memory.roster.set_role(person, role)
    return View.of(f"{person.name}'s role is now {role}.")


def roster_link(call: Call) -> View:
    person, other = _two_people(call)
    accounts = accounts_meant(other, call.arguments["other"])
    call.memory.roster.link(person, accounts)
    return View.of(
        f"{person.name} now has {', '.join(accounts)} too. Each account still reads only its own channels."
    )


def warn_of_linking(call: Call) -> str | None:
    person, other = _two_people(call)
    accounts = accounts_meant(other, call.arguments["other"])
    if not all(map(call.memory.roster.has_memory, (person.accounts, accounts))):
        return None
    return (
        f"Give {other.name}'s {', '.join(accounts)} to {person.name} (#{person.id})? Both have messages or "
        f"records. All will be shown as {person.name}'s, and an opt-out by either will erase both."
    )


def roster_merge(call: Call) -> View:
    person, other = _two_people(call)
    call.memory.roster.link(person, other.accounts)
    return View.of(f"Merged {other.name} into {person.name}.")


def warn_of_merging(call: Call) -> str:
    person, other = _two_people(call)
    return (
        f"Merge {other.name} (#{other.id}) into {person.name} (#{person.id})? "
        f"All that either said will be shown as {person.name}'s."
    )


def _two_people(call: Call) -> tuple[Person, Person]:
    person, other = call.person(), call.person("other")
    if person.id == other.id:
        raise SaysoError(f"Both are already {person.name}.")
    return person, other


def roster_unlink(call: Call) -> View:
    account = call.account_of("account")
    person = call.memory.roster.unlink(account)
    return View.of(f"{account} is now a person of its own: {person.name}, #{person.id}.")


def roster_leave(call: Call) -> View:
    person = call.person()
    call.memory.roster.mark_left(person)
    return View.of(f"{person.name} is marked as having left. What they said is kept, and marked as such.")


def roster_return(call: Call) -> View:
    person, roster = call.person(), call.memory.roster
    roster.mark_left(person, False)
    if roster.get([person.id])[0].left:
        return View.of(f"The platform says that {person.name} has left. They return once it has them back.")
    return View.of(f"{person.name} is not marked as having left any more.")


def admin_add(call: Call) -> View:
    call.memory.roster.set_admin(call.account_of(), True)
    return View.of(f"{call.person().name} is now a Sayso admin. That does not widen what they can read.")


def admin_remove(call: Call) -> View:
    account, name = call.account_of(), call.person().name
    if not call.memory.roster.is_admin(account):
        raise SaysoError(
            f"{name} was not made an admin here. Admins from the platform or the config are changed there."
        )
    call.memory.roster.set_admin(account, False)
    return View.of(f"{name} is no longer a Sayso admin, unless the platform or the config makes them one.")


def channel_on(call: Call) -> View:
    here = call.this_channel()
    call.memory.channels.switch(here.id, True)
    for channel in call.memory.channels.all().values():
        if here.id in (channel.id, channel.parent):
            call.catch_up(channel.id)
    if not call.listens(here.id):
        return View.of(
            f"I will listen in #{here.name} once I have said there what I store. "
            "For that I need Send Messages and Embed Links."
        )
    return View.of(f"I am listening in #{here.name}, and reading its history.")


def channel_off(call: Call) -> View:
    here = call.this_channel()
    call.memory.channels.switch(here.id, False)
    return View.of(
        f"I have stopped listening in #{here.name}. /sayso channel purge erases what I already hold."
    )


def channel_purge(call: Call) -> View:
    here = call.this_channel()
    call.memory.erasure.channel(here.id)
    return View.of(f"All that I held from #{here.name} is erased.")


def warn_of_purging(call: Call) -> str:
    # Named, because a command in a public thread applies to the whole of its channel.
    name = call.this_channel().name
    return f"Erase every message and record that I hold from #{name} and its threads? This cannot be undone."


def forget(call: Call) -> View:
    person = call.person_even_if_hidden()
    call.memory.erasure.person(person)
    call.forget_accounts(person.accounts)
    return View.of(f"What {person.name} wrote, and every record about them, is erased.")


def warn_of_forgetting(call: Call) -> str:
    name = call.person_even_if_hidden().name
    return f"Erase what {name} wrote, and every record about them? This cannot be undone."


COMMANDS = tuple(
    replace(command, admin=True)
    for command in (
        Command("roster list", "List everyone, with their names and accounts", roster_list),
        Command("roster add", "Add someone who has no account", roster_add, (NAME,)),
        Command("roster rename", "Change the name that I show for someone", roster_rename, (WHO, NAME)),
        Command("roster alias", "Add another name for someone", roster_alias, (WHO, NAME)),
        Command("roster unalias", "Stop a name from standing for someone", roster_unalias, (WHO, NAME)),
        Command("roster role", "Say what someone does in the team", roster_role, (WHO, ROLE)),
        Command(
            "roster link",
            "Give someone another account, from either platform",
            roster_link,
            (WHO, OTHER),
            warning=warn_of_linking,
        ),
        Command("roster unlink", "Make an account a person of its own again", roster_unlink, (ACCOUNT,)),
        Command(
            "roster merge",
            "Join two entries for the same person",
            roster_merge,
            (WHO, OTHER),
            warning=warn_of_merging,
        ),
        Command("roster leave", "Mark someone as having left", roster_leave, (WHO,)),
        Command("roster return", "Undo roster leave", roster_return, (WHO,)),
        Command("admin add", "Make someone a Sayso admin", admin_add, (PERSON,)),
        Command("admin remove", "Take that right away again", admin_remove, (PERSON,)),
        Command("channel on", "Listen in this channel", channel_on),
        Command("channel off", "Stop listening in this channel", channel_off),
        Command(
            "channel purge", "Erase all that I hold from this channel", channel_purge, warning=warn_of_purging
        ),
        Command(
            "forget",
            "Erase all that I hold by or about someone",
            forget,
            (PERSON,),
            warning=warn_of_forgetting,
        ),
    )
)
