"""SpeakerMem-R1's rewards, and the advantages that follow from them. Every function is pure."""

from collections.abc import Collection, Sequence
from statistics import fmean, pstdev

from memory.chat.labelled import Question

DISCOUNT = 0.95
FAITHFULNESS_WEIGHT = 0.3  # Ours. In the store, a quote hides the invention that it replaced.
QUESTIONS = 4
MOST_ADVANTAGE = 3.0


def validity(stored: int, refused: int) -> float:
    """The share of ADDs and UPDATEs that pass the checks. Writing nothing is valid.

    Three stored and one refused give 0.75.
    """
    return stored / (stored + refused) if stored + refused else 1.0


def penalty(refused: int, cut_off: int) -> float:
    """0.15 if the checks refused any action, and 0.10 if any reply reached its token limit."""
    return 0.15 * bool(refused) + 0.10 * bool(cut_off)


def faithfulness(stood: int, finished: int, begun: int) -> float:
    """Each wording earns 1 if it stands, -1 if the quote must replace it, and 0 if the model gave it up.

    Of four begun, three finished and two stood, which gives 0.25.
    """
    return (stood - (finished - stood)) / begun if begun else 0.0


def memory_match(speaker_levenshtein: float, chain_score: float) -> float:
    """How like the ideal store a store is, from the two figures of `memory.records.scoring`."""
    return 0.8 * speaker_levenshtein + 0.2 * chain_score


def evidence_recall(cited: Collection[str], evidence: Collection[str]) -> float:
    """The share of a question's evidence that an answer cites. It stands in for a judge.

    Citing m1 and m9, where the evidence is m1 and m2, gives 0.5. With no evidence, only silence is right.
    """
    return len(set(cited) & set(evidence)) / len(set(evidence)) if evidence else float(not cited)


def terminal_gain(with_records: Sequence[float], without: Sequence[float]) -> float | None:
    """How much better the same questions are answered than by System 1 alone. None without questions.

    Three of four right, against two of four, gives 0.25.
    """
    return fmean(with_records) - fmean(without) if with_records else None


def segment_reward(valid: float, match: float, gain: float | None, segments_left: int, lost: float) -> float:
    """The gain is discounted by the segments between this one and the questions.

    With validity 1, match 0.5 and gain 0.25, the last segment earns 0.2 + 0.225 + 0.0875.
    """
    if gain is None:
        return 0.25 * valid + 0.75 * match - lost
    return 0.20 * valid + 0.45 * match + 0.35 * DISCOUNT**segments_left * gain - lost


def advantages(rewards: Sequence[float], least_spread: float) -> list[float] | None:
    """Standardise the rollouts' rewards at one position. None where they differ too little to learn from.

    0.2 and 0.6 give -1 and 1.
    """
    mean, spread = fmean(rewards), pstdev(rewards)
    if not spread or spread < least_spread:
        return None
    return [max(-MOST_ADVANTAGE, min(MOST_ADVANTAGE, (reward - mean) / spread)) for reward in rewards]


def evenly_spaced(questions: Sequence[Question]) -> list[Question]:
    """The four that a history is judged on, from the first id to the last."""
    ordered = sorted(questions, key=lambda question: question.id)
    if len(ordered) <= QUESTIONS:
        return ordered
    return [ordered[round(at * (len(ordered) - 1) / (QUESTIONS - 1))] for at in range(QUESTIONS)]
