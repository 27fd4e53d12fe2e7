"""Which records are worth an untrusted model's time. It copies what is clear, and garbles what is long."""

from memory.language.speech import negates
from memory.language.text import words
from memory.writing.job import Item, Job, Passage
from writer.encoders.labels import Label
from writer.encoders.saliency import Saliency
from writer.notes.clarity import clearest, least_clarity
from writer.notes.quoting import borrows_a_view

MOST_WORDS = 16
SURELY_CLEAR = 0.65
SURELY_AGREES = 0.6


def to_word_from(job: Job, item: Item, reading: Saliency, label: Label) -> tuple[Passage, ...] | None:
    """The message that a short, plain reply takes up, as "+1" or "I'll do it" does. None for any other."""
    labels, said = item.known_labels, item.passage.said
    if labels is None or label not in (Label.STANCE, Label.COMMITMENT) or len(words(said)) > MOST_WORDS:
        return None
    # An objection that denies nothing is ironic or oblique, and a small model takes it literally.
    agreement = -labels.agreement if negates(said) else labels.agreement
    if label is Label.STANCE and agreement < SURELY_AGREES:
        return None
    quote, chance = clearest(job, item, labels, reading)
    if quote is None or len(quote.context) != 1 or chance < max(SURELY_CLEAR, least_clarity(job, item)):
        return None
    return None if borrows_a_view(said, (one.name for one in item.named)) else quote.passages
