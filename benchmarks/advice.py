"""Constraint coverage and intrusions of the fast reply, with and without the profile.

    python benchmarks/advice.py data/advice/cases/held_out

Each team's folder holds `messages.jsonl` and `cases.jsonl`. A case has `id`, `question`, `asker`, `channel`,
`constraints` (for each, the ids of which any one covers it), `intrusions` (ids that are not called for), and
`private_words`, which the reply must not hold. No Writer runs, and each question is asked an hour after its
chat's last message.

The `development` cases flatter, since many of their messages are training examples too. Tune on those, and
leave the replies to `held_out` unread.
"""

import argparse
import json
import re
import statistics
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC
from pathlib import Path
from typing import Any

import numpy as np

from bot.cli.options import find_channel, find_person
from bot.importers.plain import import_file
from bot.reports import answer_json
from memory.query.anchor import Asking
from memory.query.ask import ask
from memory.query.separate import Ranking
from memory.store import Memory
from writer.annotator.annotator import TrainedAnnotator
from writer.annotator.screen import TrainedScreen
from writer.encoders.advice_judge import AdviceJudge
from writer.encoders.embedder import OnnxEmbedder
from writer.encoders.reader import CrossEncoder
from writer.ranking.ranker import TrainedRanker

RESAMPLES = 5000
JUDGE = AdviceJudge()
Parts = dict[str, tuple[int, int]]


def score(case: dict[str, Any], reply: dict[str, Any]) -> Parts:
    """Each figure's numerator and denominator."""
    cited, constraints = set(reply["from_ids"]), case["constraints"]
    intruding = cited.intersection(case.get("intrusions", ()))
    told = any(
        re.search(rf"\b{re.escape(word)}", reply["answer"], re.I) for word in case.get("private_words", ())
    )
    return {
        "Constraints covered": (sum(not cited.isdisjoint(one) for one in constraints), len(constraints)),
        "Cited messages that intrude": (len(intruding), len(cited)),
        "Replies with an intrusion or a private word": (int(bool(intruding) or told), 1),
        "Replies with a private word": (int(told), 1),
        "Cited messages that are no listed constraint": (len(cited.difference(*constraints)), len(cited)),
        "Replies from a profile": (int(reply["advice"]), 1),
    }


def replies(folder: Path, embedder: OnnxEmbedder, ranking: Ranking, modes: list[bool]) -> Iterator[Any]:
    screen = TrainedScreen(ranking.ranker.annotator)
    with tempfile.TemporaryDirectory() as data, Memory(Path(data), embedder, screen=screen) as memory:
        import_file(memory, folder / "messages.jsonl")
        now = memory.messages.latest_time(memory.operator_audience()) + 3600
        for case in map(json.loads, (folder / "cases.jsonl").read_text(encoding="utf-8").splitlines()):
            asker = find_person(memory, case["asker"])
            if case.get("channel"):
                audience = memory.channel_audience(find_channel(memory, case["channel"]).id)
            else:
                audience = memory.private_audience(asker.accounts)
            for advice in modes:
                started = time.perf_counter()
                answer = ask(
                    memory,
                    audience,
                    case["question"],
                    ranking,
                    Asking(asker, now=now),
                    advice=JUDGE if advice else None,
                )
                yield advice, case, answer_json(answer, UTC), time.perf_counter() - started


def figure(parts: list[tuple[int, int]]) -> str:
    """The interval resamples whole cases."""
    table = np.array(parts)
    sums = np.random.default_rng(0).multinomial(len(table), [1 / len(table)] * len(table), RESAMPLES) @ table
    low, high = np.percentile(sums[:, 0] / np.maximum(sums[:, 1], 1), [2.5, 97.5])
    total, n = table.sum(axis=0)
    return f"{total / max(n, 1):.3f} ({low:.3f} to {high:.3f}), {total} of {n}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", type=Path, help="a folder of teams")
    parser.add_argument("--profile-only", action="store_true", help="leave out the ordinary answer")
    parser.add_argument("--show", action="store_true", help="print each reply that has a fault")
    options = parser.parse_args()
    folders = sorted(path.parent for path in options.cases.rglob("cases.jsonl"))
    if not folders:
        parser.error(f"There is no cases.jsonl in {options.cases}.")
    modes = [True] if options.profile_only else [True, False]
    embedder, ranking = OnnxEmbedder(), Ranking(TrainedRanker(TrainedAnnotator(), CrossEncoder()))
    scores, seconds = {mode: [] for mode in modes}, {mode: [] for mode in modes}
    for folder in folders:
        for advice, case, reply, took in replies(folder, embedder, ranking, modes):
            scores[advice].append(parts := score(case, reply))
            seconds[advice].append(took)
            missed = [one for one in case["constraints"] if set(one).isdisjoint(reply["from_ids"])]
            extra = set(reply["from_ids"]).difference(*case["constraints"])
            if options.show and advice and (missed or extra or parts["Replies with a private word"][0]):
                print(
                    f"{folder.name} {case['id']}: {case['question']}\nMissed {missed}, extra {sorted(extra)}"
                )
                print(reply["answer"], end="\n\n")
    print("| Figure (95% interval) |", " | ".join(["With the profile", "Without"][: len(modes)]), "|")
    print("|---" * (len(modes) + 1) + "|")
    for name in scores[True][0]:
        print(f"| {name} |", " | ".join(figure([one[name] for one in scores[mode]]) for mode in modes), "|")
    print("| Median time |", " | ".join(f"{statistics.median(seconds[mode]):.2f} s" for mode in modes), "|")


if __name__ == "__main__":
    main()
