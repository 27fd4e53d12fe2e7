"""Endpoints for interaction responses, follow-ups and their edits."""

import time

from . import limits, payloads
from .errors import ApiError, found, require
from .interactions import AUTOCOMPLETE, COMMAND, COMPONENT, MODAL_SUBMIT
from .state import EPHEMERAL, LOADING, Message

RESPONSES = {4: "message", 5: "defer", 6: "defer_update", 7: "update", 8: "choices", 9: "modal"}
ALLOWED = {COMMAND: {4, 5, 9}, COMPONENT: {4, 5, 6, 7, 9}, AUTOCOMPLETE: {8}, MODAL_SUBMIT: {4, 5, 6, 7}}


def callback(world, call):
    interaction = found(world.interactions.get(call.params["token"]), 10062, "interaction")
    if interaction.response:
        raise ApiError(400, 40060, "Interaction has already been acknowledged.")
    if time.monotonic() > interaction.deadline:
        raise ApiError(404, 10062, "Unknown interaction")
    kind, data = call.body["type"], call.body.get("data") or {}
    allowed = kind in ALLOWED[interaction.type] and (interaction.source or kind not in (6, 7))
    require(allowed, f"response type {kind} does not suit this interaction")
    _respond(world, interaction, RESPONSES[kind], data, call.files)
    interaction.response = RESPONSES[kind]

    summary, resource = {"id": str(interaction.id), "type": interaction.type}, {"type": kind}
    if message := interaction.original:
        summary["response_message_id"] = str(message.id)
        summary["response_message_loading"] = message.loading
        summary["response_message_ephemeral"] = message.ephemeral
        if kind in (4, 7):
            resource["message"] = payloads.message(message, world)
    return {"interaction": summary, "resource": resource}


def _respond(world, interaction, response, data, files):
    match response:
        case "message":
            interaction.original = _send(world, interaction, data, files)
        case "defer":
            flags = (data.get("flags") or 0) & EPHEMERAL | LOADING
            fields = _fields(world, interaction, data)
            blank = Message(world.new_id(), interaction.channel, world.bot, flags=flags, **fields)
            interaction.original = _note(interaction, world.publish(blank))
        case "defer_update":
            interaction.original = interaction.source
        case "update":
            interaction.original = _note(interaction, world.accept_edit(interaction.source, data, files))
        case "choices":
            limits.check_choices(data["choices"])
            interaction.choices = data["choices"]
        case "modal":
            limits.check_modal(data)
            interaction.modal = data


def _fields(world, interaction, body):
    return {
        "type": 20 if interaction.type == COMMAND else 0,
        "webhook_id": world.bot.id,
        "viewer": interaction.user if (body.get("flags") or 0) & EPHEMERAL else None,
        "interaction_metadata": {
            "id": str(interaction.id),
            "type": interaction.type,
            "user": payloads.user(interaction.user),
            "authorizing_integration_owners": {},
        },
    }


def _note(interaction, message):
    if message not in interaction.messages:
        interaction.messages.append(message)
    return message


def _send(world, interaction, body, files):
    fields = _fields(world, interaction, body)
    return _note(interaction, world.accept_message(interaction.channel, body, files, **fields))


def _answered(world, call):
    interaction = world.interactions.get(call.params["token"])
    if not (interaction and interaction.response):
        raise ApiError(404, 10015, "Unknown Webhook")
    if interaction.expired:
        raise ApiError(401, 50027, "Invalid Webhook Token")
    return interaction


def _message(world, call):
    interaction = _answered(world, call)
    messages = {str(item.id): item for item in interaction.messages} | {"@original": interaction.original}
    message = messages.get(call.params["message"])
    return found(message if message and not message.deleted else None, 10008, "Message")


def follow_up(world, call):
    interaction = _answered(world, call)
    original = interaction.original
    if original and original.loading and not original.deleted:
        # The first follow-up fills the placeholder, so it is public if the deferral was.
        return payloads.message(world.accept_edit(original, call.body, call.files), world)
    return payloads.message(_send(world, interaction, call.body, call.files), world)


def edit(world, call):
    message = world.accept_edit(_message(world, call), call.body, call.files)
    return payloads.message(_note(_answered(world, call), message), world)


def fetch(world, call):
    return payloads.message(_message(world, call), world)


ROUTES = {
    "POST /interactions/{interaction}/{token}/callback": callback,
    "POST /webhooks/{app}/{token}": follow_up,
    "GET /webhooks/{app}/{token}/messages/{message}": fetch,
    "PATCH /webhooks/{app}/{token}/messages/{message}": edit,
    "DELETE /webhooks/{app}/{token}/messages/{message}": lambda world, call: world.delete(
        _message(world, call)
    ),
}
