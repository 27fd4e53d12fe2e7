"""Moving the policy: the clipped objective, the pull towards the reference, and the KL guard."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch

from writer.training.grpo.credit import Position
from writer.training.grpo.policy import Policy
from writer.training.grpo.rewards import advantages
from writer.training.grpo.salimory import pair_advantages

logger = logging.getLogger(__name__)

CLIP = 0.2
KL_WEIGHT = 0.1
Standardise = Callable[[Sequence[float], float], list[float] | None]


@dataclass(frozen=True)
class Update:
    positions: int  # Those that had something to teach.
    passes: int  # Those that moved the weights.
    kl: float | None  # From the reference, as last measured.


def token_losses(
    now: torch.Tensor, sampled: torch.Tensor, reference: torch.Tensor, advantage: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """Each token's loss and its estimate of KL, from its log-probability under the three policies."""
    ratio, gap = (now - sampled).exp(), reference - now
    kl = gap.exp() - gap - 1
    return KL_WEIGHT * kl - torch.minimum(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage), kl


def update(
    policy: Policy,
    optimiser: torch.optim.Optimizer,
    positions: Sequence[Position],
    standardise: Standardise = advantages,
) -> Update:
    settings = policy.settings
    taught = [
        (position, found or [0.0] * len(position.rewards))
        for position in positions
        if ((found := standardise(position.rewards, settings.least_spread)) or position.pairs)
        and any(position.decisions)
    ]
    completions = [decisions for position, _ in taught for decisions in position.decisions]
    decisions = [decision for completion in completions for decision in completion]
    if not decisions:
        return Update(0, 0, None)
    lengths = torch.tensor([len(completion) for completion in completions])
    sampled = torch.tensor([decision.log_probability for decision in decisions])
    reference = policy.reference_log_probabilities(decisions)
    drifts = (float(part.sum()) / max(len(part), 1) for part in (sampled - reference).split(lengths.tolist()))
    totals: list[float] = []
    for position, found in taught:
        pushes = pair_advantages(position.pairs, [next(drifts) for _ in found])
        totals += [own + push for own, push in zip(found, pushes, strict=True)]
    # Averaged over a completion's tokens, and then over the completions.
    shares = (1 / (lengths * lengths.count_nonzero())).repeat_interleave(lengths)
    columns = torch.stack([sampled, reference, torch.tensor(totals).repeat_interleave(lengths), shares])
    passes, kl = 0, 0.0
    while passes < settings.passes and kl <= settings.most_kl:
        optimiser.zero_grad()
        kl = 0.0
        for batch, now in policy.log_probabilities(decisions):
            *given, share = columns[:, batch].to(now.device)
            losses, kls = token_losses(now, *given)
            (losses @ share).backward()
            kl += float(kls.detach() @ share)
        if not math.isfinite(kl + float(torch.nn.utils.clip_grad_norm_(policy.trained, 1.0))):
            logger.warning("The KL or a gradient is not finite, so the step ends here.")
            return Update(len(taught), passes, None)
        if passes and kl > settings.most_kl:  # Without a first pass, a policy that had strayed would stick.
            break
        optimiser.step()
        policy.moved()
        passes += 1
    return Update(len(taught), passes, kl)
