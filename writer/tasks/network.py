"""The tracker's network. Each input has a row for each message, or for each candidate of one."""

from memory.tasks.task import Role
from writer.annotator.graph import Array, Network
from writer.tasks.features import BUCKETS

WIDTH, WORD_WIDTH, PAIR_WIDTH = 48, 12, 32
ROLES = (None, *Role)
OPENINGS = (None, Role.ASSIGNS, Role.PROMISES)  # What a message can do without a task to follow.
FOLLOWINGS = tuple(role for role in Role if role not in (Role.ASKS, Role.PROMISES))


def bag(network: Network, layer: str, terms: Array) -> Array:
    present = (terms > 0)[..., None] * 1.0
    vectors = network.weights[f"{network.name}.{layer}.{BUCKETS}x{WORD_WIDTH}"][terms]
    return 3 * (vectors * present).sum(1) / (present.sum(1) + 1) ** 0.5


def roles_by_words(network: Network, terms: Array) -> Array:
    """It can read one sentence of a message, which the annotator has not."""
    return network.linear("worded", bag(network, "words", terms), len(ROLES))


def read(network: Network, form: Array, topic: Array, terms: Array, parent_terms: Array) -> Array:
    inputs = network.linear("form", form, WIDTH) + network.linear("topic", 3 * topic, WIDTH)
    for name, theirs in (("own", terms), ("parent", parent_terms)):
        inputs = inputs + network.linear(name, bag(network, "words", theirs), WIDTH)
    return inputs.clip(min=0)


def roles(network: Network, states: Array) -> Array:
    return network.linear("roles", states, len(ROLES))


def openings(network: Network, states: Array) -> Array:
    return network.linear("openings", states, len(OPENINGS))


def followings(network: Network, states: Array, table: Array) -> Array:
    """For each task, a logit for each thing that the message may do to it. They compete with `openings`."""
    by_pair = _paired(network, "task", states, table, len(FOLLOWINGS) + 1)
    return by_pair[:, 1:] + by_pair[:, :1] + network.linear("followings", states, len(FOLLOWINGS)) - 4


def requests(network: Network, states: Array, table: Array, terms: Array) -> Array:
    """Having none has a logit of 0, here and for owners."""
    worded = network.linear("asking", bag(network, "words", terms), 1)
    return (_paired(network, "request", states, table, 1) + worded)[:, 0] - 2


def owners(network: Network, states: Array, table: Array, terms: Array) -> Array:
    worded = network.linear("giving", bag(network, "words", terms), 1)
    return (_paired(network, "owner", states, table, 1) + worded)[:, 0]


def _paired(network: Network, name: str, states: Array, table: Array, width: int) -> Array:
    hidden = network.linear(f"{name}.table", table, PAIR_WIDTH) + network.linear(
        f"{name}.own", states, PAIR_WIDTH
    )
    return network.linear(f"{name}.out", hidden.clip(min=0), width) + network.linear(
        f"{name}.plain", table, width
    )
