"""The ASK round: a model says whether the evidence is enough, and if not, what to search for."""

from memory.language.speech import instructs_a_model, own_words
from memory.language.text import shorten
from memory.query.answer import Answer
from writer.runtime.prompt import Complete, Preamble, Prompt
from writer.wording.evidence import UNTRUSTED

SHOWN = 6
ENOUGH, SEARCH = "enough", "search:"
ASK = Preamble(
    f"If the messages answer the question, write {ENOUGH}. If not, write {SEARCH} and a few words that a "
    f"message with the answer would hold. {UNTRUSTED}",
    (
        ("Kai: the fair moves to 9 May\nQuestion: when is the fair?", ENOUGH),
        ("Bea: we bought a van\nQuestion: what did the van cost?", f"{SEARCH} price paid invoice van"),
    ),
)


def keywords_wanted(answer: Answer, complete: Complete) -> str:
    """Empty if the evidence will do. The keywords only steer a search, and are never shown."""
    best = [message for message in answer.evidence[:SHOWN] if not instructs_a_model(message.text)]
    lines = [f"{message.speaker}: {shorten(own_words(message.text), 160)}" for message in best]
    text = "\n".join([*lines, f"Question: {answer.anchor.question}"])
    prompt = Prompt(ASK, text, {ENOUGH: 0.0, SEARCH: 0.0}, frozenset({ENOUGH}), max_tokens=12)
    return complete([prompt])[0].text
