"""How much of an ideal model's work the pipeline keeps. It measures the pipeline, and no model.

An endpoint on loopback sits the exam, and then replays the labels of the validation chats.

    python -m benchmarks.ceiling [--chats 12] [--only records]
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from memory.chat.labelled import read_groups
from tests.replaying import Ideal, engine_on, survey_parts, survival, write
from writer.training.examples import CHATS, split

SHOWN = ("survive", "worded", "voiced", "silent", "whole", "citation_faults")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chats", type=int, help="Take this many, evenly spread. Default: all.")
    parser.add_argument("--only", choices=["records", "surveys"])
    parser.add_argument("--untrusted", action="store_true", help="As if it had failed the exam.")
    options = parser.parse_args()
    groups = [one for one in split(read_groups(CHATS))[1] if one.records or options.only != "records"]
    count = min(options.chats or len(groups), len(groups))
    right, total = Counter[str](), Counter[str]()
    for group in (groups[at * len(groups) // count] for at in range(count)):
        trust = [] if options.untrusted else None
        with (
            tempfile.TemporaryDirectory() as folder,
            engine_on(group, Ideal(group), Path(folder), trust) as engine,
        ):
            parts = [survival(write(engine), group)] if group.records and options.only != "surveys" else []
            if options.only != "records":
                parts += [survey_parts(engine, group, one) for one in group.questions if one.people]
        for name, (numerator, denominator) in (pair for one in parts for pair in one.items()):
            right[name] += numerator
            total[name] += denominator
    print(f"{count} chats")
    for name in filter(total.get, SHOWN):
        print(f"{name:<16}{right[name] / total[name]:.3f}  ({right[name]} of {total[name]})")


if __name__ == "__main__":
    main()
