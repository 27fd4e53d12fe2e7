"""A local model's opinion of which discussion a survey means.

Asked to choose, a small model does no better than the reader. How likely it finds the topic after each
opening message does better.
"""

from collections.abc import Sequence

from memory.language.speech import instructs_a_model, own_words
from memory.language.text import shorten
from memory.types import Message
from writer.runtime.prompt import Complete, Preamble, Prompt

LONGEST_OPENER = 170
TOPIC_TOKENS = 24
TOPIC = Preamble(
    "A colleague started a debate in the team chat with this message. Name its topic in other words."
)


def topic_likelihoods(complete: Complete, topic: str, openers: Sequence[Message]) -> list[float]:
    """The log-probability of the topic after each message. Equal, if one of them may not be shown."""
    if any(instructs_a_model(one.text) for one in openers):
        return [0.0] * len(openers)
    prompts = [
        Prompt(
            TOPIC,
            f'"{shorten(own_words(one.text), LONGEST_OPENER)}"',
            {"The topic is": 0.0},
            grammar=None,
            max_tokens=TOPIC_TOKENS,
            dictated=f" {topic}",
        )
        for one in openers
    ]
    return [-reply.surprise for reply in complete(prompts)]
