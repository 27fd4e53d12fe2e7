"""Whether a model's wording says what its messages say, in records and replies alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from memory.errors import SaysoError
from memory.language.passages import nearest_passage
from memory.language.text import language_of, one_line
from writer.encoders.entailment import WEIGHTS, Entailment

# Both were chosen on the validation teams. At the first, few unfaithful wordings pass. At the second, hardly
# any ideal record is denied, and no question is answered wrongly.
SURE, CERTAIN = 0.7, 0.9
SURE_IF_PLAIN = 0.5  # A bare "agreed" scores low, and is seldom ironic.


@dataclass(frozen=True)
class Claim:
    sources: Sequence[tuple[str, str]]  # (speaker, words), oldest first.
    wording: str  # A sentence, or a question that takes yes or no.
    language: str = "en"  # That the wording was asked for in.
    denied: bool = False  # The claim is that the sources say otherwise.
    plain: bool = False  # It words a short reply whose sense the annotator is sure of.

    @property
    def is_foreign(self) -> bool:
        text = " ".join([*(said for _, said in self.sources), self.wording])
        return self.language != "en" or language_of(text) != "en"

    def to_pair(self) -> tuple[str, str]:
        """The premise and the hypothesis, for serving and training."""
        lines = [one_line(f"{who}: {nearest_passage(said, self.wording)}") for who, said in self.sources]
        wording = self.wording if self.wording.endswith((".", "?", "!")) else f"{self.wording}."
        return "\n".join(lines), wording[0].upper() + wording[1:]


@cache
def shared_entailment() -> Entailment:
    """The Writer and the replies use one copy."""
    return Entailment(WEIGHTS)


def borne_out(claim: Claim, *, trusted: bool = False) -> bool:
    """Whether the claim surely follows from its sources, or, from a `trusted` model, is not surely false.

    So only a trusted model's claim stands where the encoder is missing, or does not know the language.
    """
    if claim.is_foreign:
        return trusted
    try:
        [verdicts] = shared_entailment().judge([claim.to_pair()])
    except SaysoError:  # It has logged why it cannot load.
        return trusted
    follows, is_false = verdicts[::-1] if claim.denied else verdicts
    if trusted:
        return bool(is_false < CERTAIN)
    sure = SURE_IF_PLAIN if claim.plain else SURE
    return bool(follows >= (CERTAIN if claim.wording.endswith("?") else sure))


def record_sentence(content: str, source: str, owner: str) -> str:
    """What a record asserts. The group's has no owner, and hearsay asserts only that its source said so."""
    if not owner:
        return content
    sentence = owner + content if content.startswith(("'s", "’s")) else f"{owner} {content}"
    return sentence if owner == source else f"{source} says that {sentence}"
