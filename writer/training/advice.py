"""Training the networks behind advice: `python -m writer.training.advice` replaces the shipped weights."""

import json
import random
import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.neural_network import MLPClassifier

from memory.advice.classifier import ADVICE, ANYONE, LABELS, WEIGHTS, phrases, word_features
from memory.advice.facets import Facet
from memory.speech import own_words
from memory.text import commonness, content_words
from memory.types import Embedder, Vectors
from writer.embedder import OnnxEmbedder

HERE = Path(__file__).parent
HIDDEN = 96
EPOCHS = 30
CHAT_PER_EPOCH = 2000
BURIED = 1200
COMMON_IN_CHAT = 12  # Texts. A phrase that the examples lack needs this many.
JOBS = 5
TERMS = 12
MEANING_SCALE = 6.0  # A unit vector's parts are small beside the words' features.
# So that no example is learnt by one word or by its vector alone, and another embedder still has the words.
WORD_DROPOUT, MEANING_DROPOUT, NO_WORDS, NO_MEANING = 0.3, 0.15, 0.25, 0.15
_CHOICE = re.compile(r"\{([^}]*)\}")
_JOB = re.compile(r"will (.{8,50}?)(?: (?:by|on|before|today|tomorrow|this|next)\b|$)")
# The chats do not say which of their questions about a person ask for advice, so these are passed over.
_MAY_BE_ADVICE = re.compile(
    r"^(?:can|could|would|is|does|any\w*)\b|\b(?:should|shouldn't|best way|can|can't|suits?)\b", re.IGNORECASE
)
Example = tuple[str, frozenset[str]]


def read_examples(name: str) -> list[Example]:
    examples: list[Example] = []
    labels: frozenset[str] = frozenset()
    for line in (HERE / "advice_examples" / name).read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            labels = frozenset(line.strip("[]").split()) - {"none"}
        elif line and not line.startswith("#"):
            examples += [(text, labels) for text in _variants(line)]
    return examples


def _variants(line: str) -> list[str]:
    """Enough of them for every choice to be made once."""
    parts = [part.split("/") if index % 2 else [part] for index, part in enumerate(_CHOICE.split(line))]
    for choices in parts:
        random.Random(line + choices[0]).shuffle(choices)
    texts = ("".join(one[turn % len(one)] for one in parts) for turn in range(max(map(len, parts))))
    return [re.sub(r" (?=[,?])", "", text).strip() for text in texts]


def _lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def work_talk() -> list[str]:
    """Messages of the bundled chats that say nothing lasting of any person."""
    found = []
    for folder in sorted((HERE / "chats").iterdir()):
        records = _lines(folder / "records.jsonl")
        personal = {one["from_ids"][0] for one in records if one["kind"] in ("fact", "preference")}
        found += [
            own_words(one["text"]) for one in _lines(folder / "messages.jsonl") if one["id"] not in personal
        ]
    return list(filter(None, found))


def recall_questions() -> list[str]:
    found = []
    for path in sorted(HERE.glob("*chats/*/questions.jsonl")):
        speakers = {one["speaker"] for one in _lines(path.with_name("messages.jsonl"))}
        names = sorted(speakers | {name.split()[0] for name in speakers}, key=lambda name: (-len(name), name))
        pattern = re.compile(rf"\b(?:{'|'.join(map(re.escape, names))})\b", re.IGNORECASE)
        found += [
            pattern.sub(ANYONE, one["question"])
            for one in _lines(path)
            if one["category"] != "person" or not _MAY_BE_ADVICE.search(one["question"])
        ]
    return found


def buried(examples: list[Example], talk: list[str]) -> list[Example]:
    """People mostly state a need in passing, beside something else."""
    chance = random.Random(0)
    short = [text for text in talk if len(text) < 60] + [text for text, labels in examples if not labels]
    return [
        (chance.choice((". ", ", ")).join(chance.sample([text, chance.choice(short).rstrip(".")], 2)), labels)
        for text, labels in chance.sample(examples, BURIED)
    ]


def with_jobs(examples: list[Example]) -> list[Example]:
    """Fill "<job>" with what people in the chats promised to do, so that no job's own words decide."""
    records = [one for path in sorted(HERE.glob("chats/*/records.jsonl")) for one in _lines(path)]
    jobs = [match[1] for one in records if (match := _JOB.match(one["content"]))]
    chance = random.Random(0)
    return [
        (text.replace("<job>", job), labels)
        for text, labels in examples
        for job in chance.sample(jobs, JOBS if "<job>" in text else 1)
    ]


def framed(examples: list[Example]) -> list[Example]:
    """Each question bare, and again as people lead into one or add to it."""
    chance = random.Random(0)
    openers = [text for text, labels in examples if "opener" in labels]
    closers = [(text, labels - {"closer"}) for text, labels in examples if "closer" in labels]
    bare = [(text, labels) for text, labels in examples if not labels & {"opener", "closer"}]
    found = [(f"{chance.choice(openers)} {text}", labels) for text, labels in bare if chance.random() < 0.4]
    for text, labels in bare:
        if ADVICE in labels:
            closer, more = chance.choice(closers)
            found.append((f"{text.rstrip('?.')}, {closer}", labels | more))
    return bare + found


def fit(name: str, examples: list[Example], chat: list[str], embedder: Embedder) -> dict[str, Any]:
    """Every epoch has all the examples, and a sample of the chat, which has no label."""
    texts = [text for text, _ in examples] + chat
    taught = Counter(one for text, _ in examples for one in phrases(text))
    seen = Counter(one for text in texts for one in phrases(text))
    known = sorted(one for one, count in seen.items() if count >= (3 if one in taught else COMMON_IN_CHAT))
    vectors = MEANING_SCALE * embedder.embed(texts)
    features = word_features(texts, {one: at for at, one in enumerate(known)})
    targets = np.zeros((len(texts), len(LABELS[name])), dtype=np.int8)
    targets[: len(examples)] = [[label in labels for label in LABELS[name]] for _, labels in examples]
    chance = np.random.default_rng(0)
    network = MLPClassifier((HIDDEN,), alpha=0.02, batch_size=128, learning_rate_init=3e-3, random_state=0)
    late = []
    for epoch in range(EPOCHS):
        sample = len(examples) + chance.permutation(len(chat))[:CHAT_PER_EPOCH]
        rows = np.concatenate([np.arange(len(examples)), sample])
        meaning, words = (
            _dropped(vectors[rows], MEANING_DROPOUT, chance),
            _dropped(features[rows], WORD_DROPOUT, chance),
        )
        lot = chance.random(len(rows))
        meaning[lot < NO_MEANING], words[lot > 1 - NO_WORDS] = 0, 0
        network.partial_fit(np.hstack([meaning, words]), targets[rows], classes=range(targets.shape[1]))
        if epoch >= EPOCHS // 2:
            late.append([one.copy() for one in (*network.coefs_, *network.intercepts_)])
    first, out, hidden_bias, bias = (np.mean(one, axis=0) for one in zip(*late, strict=True))
    meaning, words = np.split(first, [vectors.shape[1]])
    parts = {
        "meaning": MEANING_SCALE * meaning,
        "words": words,
        "hidden_bias": hidden_bias,
        "out": out,
        "bias": bias,
    }
    halved = {f"{name}.{part}": values.astype(np.float16) for part, values in parts.items()}
    return {**halved, f"{name}.phrases": np.array(known)}


def _dropped(table: Vectors, share: float, chance: np.random.Generator) -> Vectors:
    cells = np.nonzero(table)
    table[cells] *= (chance.random(len(cells[0])) >= share) / (1 - share)
    return table


def searches(examples: list[Example], talk: list[str], embedder: Embedder) -> dict[str, Any]:
    """For each facet, its mean vector, and the uncommon words that most set it apart."""
    centre = embedder.embed([text for text, _ in examples]).mean(axis=0)
    everywhere = Counter(word for text in (*talk, *dict(examples)) for word in content_words(text))
    found: dict[str, Any] = {}
    for facet in Facet:
        texts = [text for text, labels in examples if facet in labels]
        probe = embedder.embed(texts).mean(axis=0) - centre
        counts = Counter(word for text in texts for word in content_words(text) if commonness(word) < 4.6)
        terms = sorted(counts, key=lambda word: -counts[word] / (everywhere[word] + 4))[:TERMS]
        found |= {f"probe.{facet}": probe / np.linalg.norm(probe), f"terms.{facet}": np.array(terms)}
    return found


def train(embedder: Embedder) -> dict[str, Any]:
    statements, talk = read_examples("statements.txt") + read_examples("development.txt"), work_talk()
    return {
        "embedder": embedder.name,
        **fit("statements", statements + buried(statements, talk), talk, embedder),
        **fit("requests", framed(with_jobs(read_examples("requests.txt"))), recall_questions(), embedder),
        **searches(statements, talk, embedder),
    }


if __name__ == "__main__":
    np.savez_compressed(WEIGHTS, **train(OnnxEmbedder()))
