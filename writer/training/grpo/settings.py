"""What a run is told. The defaults are SpeakerMem-R1's, except where a comment says otherwise."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    rollouts: int = 8
    passes: int = 2
    learning_rate: float = 1e-5  # The paper's 1e-6 is for every weight. At 5e-5, one update trips the guard.
    messages: int | None = None  # Cuts each history short.
    salimory: bool = False
    seed: int = 0
    temperature: float = 0.8
    top_p: float = 0.95
    # The paper has 0.02. Code fixes so much of a record here that rollouts seldom differ by that much.
    least_spread: float = 0.005
    most_kl: float = 0.02
