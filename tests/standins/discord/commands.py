"""Turning a typed command into interaction data, refusing what Discord's own client would."""

from . import payloads, permissions
from .state import Channel, Role, User

SUBCOMMAND, GROUP = 1, 2
KINDS = {3: str, 4: int, 5: bool, 6: User, 7: Channel, 8: Role, 9: User | Role, 10: int | float}


def command_data(world, user, channel, line, values, focused=None):
    name, *path = line.removeprefix("/").split()
    command = _find(world, user, channel, name)
    data = {key: command[key] for key in ("id", "name", "type", "guild_id") if key in command}
    spec, node = command, data
    for word in path:
        spec = _branches(spec).get(word)
        assert spec, f"/{line} was not synced: no {word!r}"
        node["options"] = [{"name": word, "type": spec["type"]}]
        node = node["options"][0]
    assert not _branches(spec), f"/{line} needs one of {list(_branches(spec))}"

    options = {option["name"]: option for option in spec.get("options", [])}
    assert values.keys() <= options.keys(), f"/{line} takes {list(options)}, not {list(values)}"
    if focused:
        assert options[focused].get("autocomplete"), f"{focused} has no autocomplete"
    else:
        missing = [key for key, option in options.items() if option.get("required") and key not in values]
        assert not missing, f"/{line} needs {missing}"

    node["options"], resolved = [], {}
    for key, value in values.items():
        if key != focused:
            _check(options[key], value)
        if isinstance(value, User | Channel | Role):
            if not focused:  # Autocomplete gets bare ids.
                _resolve(world, user, channel, value, resolved)
            value = str(value.id)
        option = {"name": key, "type": options[key]["type"], "value": value}
        node["options"].append(option | {"focused": True} if key == focused else option)
    return data | {"resolved": resolved} if resolved else data


def menu_data(world, user, message, name):
    command, id_ = _find(world, user, message.channel, name, kind=3), str(message.id)
    data = {key: command[key] for key in ("id", "name", "type")}
    return data | {"target_id": id_, "resolved": {"messages": {id_: payloads.message(message, world)}}}


def _branches(spec):
    return {item["name"]: item for item in spec.get("options", []) if item["type"] in (SUBCOMMAND, GROUP)}


def _find(world, user, channel, name, kind=1):
    guild = channel.guild
    synced = [*world.commands.get(guild and guild.id, []), *world.commands.get(None, [])]
    command = next((item for item in synced if item["name"] == name and item["type"] == kind), None)
    assert command, f"/{name} was not synced for {channel.name}"
    contexts = command.get("contexts") or ([0] if command.get("dm_permission") is False else [0, 1])
    assert (0 if guild else 1) in contexts, f"/{name} is not offered in {channel.name}"
    if guild:
        held, needed = permissions.in_channel(user, channel), command.get("default_member_permissions")
        wanted = 0 if needed is None else int(needed) or permissions.ADMINISTRATOR
        wanted |= permissions.bits("use_application_commands")
        assert held & wanted == wanted, f"/{name} is not offered to {user.name}"
    return command


def _check(option, value):
    problem = f"{value!r} does not suit the option {option['name']}"
    assert isinstance(value, KINDS[option["type"]]), problem
    if option.get("choices"):
        assert value in [choice["value"] for choice in option["choices"]], problem
    if isinstance(value, str):
        assert option.get("min_length", 1) <= len(value) <= option.get("max_length", 6000), problem
    elif isinstance(value, int | float):
        assert option.get("min_value", value) <= value <= option.get("max_value", value), problem
    elif isinstance(value, Channel):
        assert value.type in (option.get("channel_types") or [value.type]), problem


def _resolve(world, user, channel, value, resolved):
    def add(kind, data):
        resolved.setdefault(kind, {})[str(value.id)] = data

    if isinstance(value, Role):
        add("roles", payloads.role(value))
    elif isinstance(value, Channel):
        held = permissions.in_channel(user, value)
        add("channels", payloads.channel(value, world.bot) | {"permissions": str(held)})
    else:
        add("users", payloads.user(value))
        if member := channel.guild and channel.guild.members.get(value.id):
            held = permissions.in_channel(value, channel)
            add("members", payloads.member(member, with_user=False) | {"permissions": str(held)})
