"""A GGUF model in llama.cpp, answering several prompts at once.

Prompts share what they have in common: a preamble is evaluated once and kept, and within a wave each
prompt starts from the longest prefix that another has already evaluated.
"""

import logging
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass

from writer.models.files import ModelFile
from writer.runtime import gpu
from writer.runtime.decoding import Decoding
from writer.runtime.native import Context, Logits
from writer.runtime.prompt import NoRoomError, Preamble, Prompt, Reply, Steps
from writer.runtime.template import ChatTemplate, shared_length

logger = logging.getLogger(__name__)

PREAMBLE_TOKENS = 3072  # Of all that are served, since each is kept.
WAVE_TOKENS = 2048
LONGEST_PROMPT = 4096
CONTEXT_TOKENS = PREAMBLE_TOKENS + WAVE_TOKENS + LONGEST_PROMPT  # A question can cut into the Writer's wave.
STEP_TOKENS = 96  # The most work between two chances for a question to cut in.
PARALLEL = 16
SEQUENCES = 2 * PARALLEL + 24  # Two waves, and every preamble.


@dataclass
class _Evaluated:
    sequence: int
    tokens: list[int]
    done: int = 0


class LocalModel:
    def __init__(
        self, file: ModelFile, *, gpu_layers: int = 0, threads: int = 0, spare: bool = False
    ) -> None:
        """With `spare`, it must leave some of the GPU's memory free."""
        self.name = file.name
        free = gpu.free_bytes() if gpu_layers else []
        self.context = Context(
            file.path, tokens=CONTEXT_TOKENS, sequences=SEQUENCES, gpu_layers=gpu_layers, threads=threads
        )
        if file.adapter:
            self.context.load_adapter(file.adapter)
        if gpu_layers and not (self.context.works_at_full_load() and (not spare or gpu.leaves_room(free))):
            self.context.close()
            raise NoRoomError(f"The GPU has no room for {gpu_layers} layers of {self.name}.")
        self.template = ChatTemplate(self.context, file.name)
        self._free = list(range(SEQUENCES))
        self._preambles: dict[Preamble, _Evaluated] = {}
        where = f"{gpu_layers} layers on the GPU" if gpu_layers else "on the CPU"
        logger.info("Loaded %s, %s.", self.name, where)

    def steps(self, prompts: Sequence[Prompt]) -> Steps:
        replies = [Reply(finished=False)] * len(prompts)
        for wave in self._waves(prompts):
            answered = yield from self._answer([(prompts[index], tokens) for index, tokens in wave.items()])
            for index, reply in zip(wave, answered, strict=True):
                replies[index] = reply
        return replies

    def close(self) -> None:
        self.context.close()

    def _waves(self, prompts: Sequence[Prompt]) -> Iterator[dict[int, list[int]]]:
        wave: dict[int, list[int]] = {}
        size = 0
        for index, prompt in enumerate(prompts):
            tokens = self.template.tokens(prompt.preamble, prompt.text)
            needed = len(tokens) - len(self._preamble(prompt.preamble).tokens) + prompt.max_tokens
            if needed > LONGEST_PROMPT:
                continue
            full = len(wave) == PARALLEL or size + needed > WAVE_TOKENS
            if wave and (full or prompt.preamble != prompts[min(wave)].preamble):
                yield wave
                wave, size = {}, 0
            wave[index] = tokens
            size += needed
        if wave:
            yield wave

    def _preamble(self, preamble: Preamble) -> _Evaluated:
        if preamble not in self._preambles:
            self._preambles[preamble] = _Evaluated(self._free.pop(), self.template.preamble_tokens(preamble))
        return self._preambles[preamble]

    def _answer(self, wave: list[tuple[Prompt, list[int]]]) -> Steps:
        decodings: list[Decoding] = []
        evaluated: list[_Evaluated] = []
        tuned = wave[0][0].preamble.tuned
        try:
            for prompt, tokens in wave:
                preamble = self._preamble(prompt.preamble)
                yield from self._fill(preamble, tuned)
                decoding = Decoding(self.context, self.template, prompt, self._free[-1])
                self._free.pop()  # Only now, or a grammar that does not parse would lose the sequence.
                decodings.append(decoding)
                donors = [preamble, *evaluated] if self.context.copies_prefixes else [preamble]
                donor = max(donors, key=lambda other: shared_length(other.tokens, tokens))
                shared = min(shared_length(donor.tokens, tokens), len(tokens) - 1)
                self.context.copy(donor.sequence, decoding.sequence, shared)
                evaluated.append(_Evaluated(decoding.sequence, tokens, shared))
                logits = yield from self._fill(evaluated[-1], tuned)
                decoding.position = len(tokens)
                decoding.advance(logits[0])
            while active := [decoding for decoding in decodings if decoding.reply is None]:
                self.context.use_adapter(tuned)
                runs = [(decoding.sequence, decoding.position, decoding.pending) for decoding in active]
                for decoding, next_logits in zip(active, self.context.evaluate(runs), strict=True):
                    decoding.advance(next_logits)
                yield
            return [decoding.reply for decoding in decodings if decoding.reply]
        finally:
            for decoding in decodings:
                decoding.close()
                self.context.clear(decoding.sequence)
                self._free.append(decoding.sequence)

    def _fill(self, run: _Evaluated, tuned: bool) -> Generator[None, None, list[Logits]]:
        logits: list[Logits] = []
        while chunk := run.tokens[run.done : run.done + STEP_TOKENS]:
            self.context.use_adapter(tuned)
            logits = self.context.evaluate([(run.sequence, run.done, chunk)])
            run.done += len(chunk)
            yield
        return logits
