"""The policy as a `Complete`, which the serving code calls and which records what it sampled."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from writer.runtime.prompt import Prompt, Reply
from writer.training.grpo.policy import Policy
from writer.training.grpo.sampling import Sampling


class Draws:
    """Serves one step's rollouts. Replies to the `expected` prompts are sampled for all of them at once."""

    def __init__(self, policy: Policy, expected: Sequence[Prompt], chance: np.random.Generator) -> None:
        self._policy, self._chance = policy, chance
        self._spare: dict[Hashable, list[Sampling]] = defaultdict(list)
        self._used: list[Sampling] = []
        self._stock(expected, policy.settings.rollouts)

    def __call__(self, prompts: Sequence[Prompt]) -> list[Reply]:
        found = {at: spare.pop() for at, one in enumerate(prompts) if (spare := self._spare[_key(one)])}
        if missing := [at for at in range(len(prompts)) if at not in found]:
            # Where no text follows, the other rollouts' replies cost nothing more.
            free = all(set(prompts[at].openings or [""]) <= prompts[at].final_openings for at in missing)
            self._stock([prompts[at] for at in missing], self._policy.settings.rollouts if free else 1)
            found |= {at: self._spare[_key(prompts[at])].pop() for at in missing}
        self._used += found.values()
        return [found[at].reply for at in range(len(prompts))]

    def take(self) -> list[Sampling]:
        """What was handed out since the last call."""
        used, self._used = self._used, []
        return used

    def _stock(self, prompts: Sequence[Prompt], copies: int) -> None:
        for prompt, samplings in zip(
            prompts, self._policy.sample(prompts, copies, self._chance), strict=True
        ):
            self._spare[_key(prompt)] += samplings


def _key(prompt: Prompt) -> Hashable:
    return prompt.preamble, prompt.text, tuple(prompt.openings.items()), prompt.final_openings, prompt.grammar
