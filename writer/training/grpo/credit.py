"""From a step's rollouts to its positions: the places where their rewards are compared."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from memory.chat.labelled import IdealRecord
from memory.records.scoring import chain_score, speaker_levenshtein
from writer.training.grpo import rewards, salimory
from writer.training.grpo.rollouts import History, Rollout, Writing
from writer.training.grpo.sampling import Decision, Sampling

Figures = dict[str, float]


@dataclass(frozen=True)
class Position:
    """One segment or one question. Each list has an entry for each rollout."""

    decisions: list[list[Decision]]
    rewards: list[float]
    pairs: list[salimory.Pair]


@dataclass(frozen=True)
class Credit:
    positions: list[Position]
    rollout_rewards: list[float]  # Each one's mean over its segments.
    figures: Figures  # The mean of each reward.


def assign_credit(history: History, rollouts: Sequence[Rollout], *, stage_wise: bool) -> Credit:
    answers = [_answer_figures(history, rollout) for rollout in rollouts]
    segments = [
        [_segment_figures(history, rollout, at, answered, stage_wise) for at in range(len(rollout.segments))]
        for rollout, answered in zip(rollouts, answers, strict=True)
    ]
    positions = [
        Position(
            [_decisions(rollout.segments[at].samplings) for rollout in rollouts],
            [one["reward"] for one in figures],
            salimory.writer_pairs([one["memory"] for one in figures]) if stage_wise else [],
        )
        for at, figures in enumerate(zip(*segments, strict=True))
    ]
    stores = [rollout.segments[-1].store for rollout in rollouts]
    positions += [
        Position(
            [_decisions(rollout.worded[at].samplings) for rollout in rollouts],
            [salimory.answer_reward(one["response"], one["profile"]) for one in figures],
            salimory.answer_pairs([one["profile"] for one in figures], stores),
        )
        for at, figures in enumerate(zip(*answers, strict=True))
    ]
    means = [_means(figures) for figures in segments]
    return Credit(positions, [one["reward"] for one in means], _means(means))


def _segment_figures(
    history: History, rollout: Rollout, at: int, answered: Sequence[Figures], stage_wise: bool
) -> Figures:
    writing, left = rollout.segments[at], len(rollout.segments) - 1 - at
    ideal, refused = _ideal(history, writing), writing.tally.refused.total()
    gain = rewards.terminal_gain(rollout.correct, history.system1)
    begun = [one.reply for one in writing.samplings if one.reply.text or not one.reply.finished]
    found = {
        "validity": rewards.validity(writing.tally.added + writing.tally.updated, refused),
        "speaker_levenshtein": speaker_levenshtein(writing.store, ideal),
        "chain_score": chain_score(writing.store, ideal),
        "faithfulness": rewards.faithfulness(writing.worded, sum(one.finished for one in begun), len(begun)),
        "penalty": rewards.penalty(refused, sum(one.cut_off for one in writing.samplings)),
    }
    match = rewards.memory_match(found["speaker_levenshtein"], found["chain_score"])
    reward = rewards.segment_reward(found["validity"], match, gain, left, found["penalty"])
    reward += rewards.FAITHFULNESS_WEIGHT * found["faithfulness"]
    if gain is not None:
        found["gain"] = gain
    if stage_wise:
        found |= {"memory": salimory.memory_reward(writing.store, ideal), **_means(answered)}
        reward += salimory.writer_bonus(
            found["memory"], found.get("response", 0), found.get("profile", 0), left
        )
    return {"reward": reward, **found}


def _answer_figures(history: History, rollout: Rollout) -> list[Figures]:
    last = rollout.segments[-1]
    filtered = salimory.filter_accuracy(last.store, _ideal(history, last), last.seen)
    speakers = {message.id: message.speaker for message in history.group.messages}
    return [
        {
            "response": salimory.response_reward(
                answer.correct, answer.credited, {speakers[id_] for id_ in question.evidence}
            ),
            "profile": salimory.profile_reward(answer.cited, question.evidence, filtered),
        }
        for question, answer in zip(history.questions, rollout.worded, strict=False)
    ]


def _ideal(history: History, writing: Writing) -> list[IdealRecord]:
    return [record for record in history.group.records if record.from_ids[0] in writing.seen]


def _decisions(samplings: Sequence[Sampling]) -> list[Decision]:
    return [decision for sampling in samplings for decision in sampling.decisions]


def _means(rows: Sequence[Figures]) -> Figures:
    columns = defaultdict(list)
    for row in rows:
        for name, value in row.items():
            columns[name].append(value)
    return {name: fmean(values) for name, values in columns.items()}
