"""The picker's LoRA adapter, on a model that already finds answers in prose."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
import transformers
from torch.nn import functional

from writer.encoders.embedder import load_tokenizer
from writer.encoders.picker import ENCODER, END, MOST_TOKENS, STALE, START, Page
from writer.models.hub import fetch_checkpoint
from writer.ranking.page import to_lines, to_page
from writer.training.adapters import descend, to_steps, trained_arrays, with_adapter
from writer.training.cases import Case
from writer.training.hardware import device, mixed_precision

PART, PARTS = 2, 4
LEARNING_RATE = 7e-4
LINES = (6, 7, 8, 8, 9, 10)
UNTUNED_LAYERS = 1  # Nothing is learned there that is worth the time.
SPAN_WEIGHT, STALE_WEIGHT = 0.3, 1.5


@dataclass(frozen=True)
class Lesson:
    question: str
    lines: list[str]
    right: list[int]  # Lines. If the labels give the answer's words, only those that hold them.
    stale: list[int]
    has: Sequence[str]

    @property
    def size(self) -> int:
        return len(self.question) + sum(map(len, self.lines))


def to_lesson_of(case: Case, likeliest: Sequence[int], chance: random.Random) -> Lesson:
    """One right answer is always on the page."""
    gathered, question, best = case.matched.gathered, case.question, best_answers(case)
    wanted = dict.fromkeys([*chance.sample(best, min(len(best), 1)), *likeliest])
    rows = to_page(gathered, wanted, chance.choice(LINES))
    return Lesson(
        question.question,
        to_lines(gathered, rows),
        [at for at, row in enumerate(rows) if row in best],
        [at for at, row in enumerate(rows) if gathered.messages[row].id in question.stale],
        question.has or (),
    )


def best_answers(case: Case) -> list[int]:
    """The rows that answer it when quoted alone, or else all of its evidence."""
    messages, has = case.matched.gathered.messages, case.question.has or ()
    evidence = [row for row, one in enumerate(messages) if one.id in case.current]
    said = {row: f"{messages[row].speaker}: {messages[row].text}" for row in evidence}
    return [row for row in evidence if all(re.search(one, said[row], re.I) for one in has)] or evidence


class _Network(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        # On a CPU, fused attention in bfloat16 makes a step a third longer.
        published = transformers.AutoModelForQuestionAnswering.from_pretrained(
            fetch_checkpoint(ENCODER), attn_implementation="eager"
        )
        self.encoder = with_adapter(published.roberta)
        self.encoder.encoder.layer[:UNTUNED_LAYERS].requires_grad_(False)
        self.head = torch.nn.Linear(published.config.hidden_size, 3)
        with torch.no_grad():
            self.head.weight.zero_()[:STALE] = published.qa_outputs.weight / 2  # It is far too sure for chat.
            self.head.bias.zero_()[STALE] = -3
        self.tokenizer = load_tokenizer(ENCODER, MOST_TOKENS)

    def loss(self, lessons: Sequence[Lesson]) -> Any:
        pages = [Page.of(self.tokenizer, one.question, one.lines) for one in lessons]
        ids = [torch.tensor(one.encoding.ids, device=device()) for one in pages]
        padding = self.encoder.config.pad_token_id
        padded = torch.nn.utils.rnn.pad_sequence(ids, batch_first=True, padding_value=padding)
        with mixed_precision():
            states = self.encoder(padded, padded != padding).last_hidden_state
        return sum(map(_loss, lessons, pages, self.head(states.float()))) / len(lessons)


def train_adapter(lessons: Sequence[Lesson], epochs: int, seed: int) -> dict[str, Any]:
    torch.manual_seed(seed)
    chance, steps = random.Random(seed), []
    for _ in range(epochs):
        steps += to_steps(lessons, lambda one: one.size + chance.uniform(0, 40), PART, PARTS, chance)
    network = _Network().to(device()).train()
    optimiser = torch.optim.AdamW([one for one in network.parameters() if one.requires_grad], LEARNING_RATE)
    descend("Picker", network, optimiser, steps, network.loss)
    return trained_arrays(network)


def _loss(lesson: Lesson, page: Page, logits: torch.Tensor) -> Any:
    read = [line for line, tokens in enumerate(page.tokens) if tokens]
    ends = logits[:, :STALE] - logits[0, :STALE]
    scores = torch.stack([ends[0].sum(), *(ends[page.tokens[line]].logsumexp(0).sum() for line in read)])
    right = [at for at, line in enumerate(read, 1) if line in lesson.right] or [0]
    loss = scores.logsumexp(0) - scores[right].logsumexp(0)
    stale = torch.tensor([float(line in lesson.stale) for line in read], device=device())
    marks = [page.tokens[line][0] for line in read]
    loss = loss + STALE_WEIGHT * functional.binary_cross_entropy_with_logits(logits[marks, STALE], stale)
    for tokens, words in _answering_words(lesson, page):
        within = ends[tokens].log_softmax(0)
        loss = loss - SPAN_WEIGHT * (within[words, START].logsumexp(0) + within[words, END].logsumexp(0)) / 2
    return loss


def _answering_words(lesson: Lesson, page: Page) -> Iterator[tuple[list[int], list[int]]]:
    """The first right line's tokens, and which of them the labels give as the answer."""
    for line in lesson.right[: bool(lesson.has)]:
        if found := re.search(lesson.has[0], lesson.lines[line], re.IGNORECASE):
            start, end = (page.starts[line] + one for one in found.span())
            offsets = [page.encoding.offsets[at] for at in page.tokens[line]]
            if words := [at for at, (first, last) in enumerate(offsets) if first < end and last > start]:
                yield page.tokens[line], words
