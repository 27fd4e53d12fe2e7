"""The two figures that take a model: which option an answer picks, and whether a judge calls it right."""

import re
from string import ascii_uppercase

from memory.chat.labelled import Question
from memory.errors import SaysoError
from memory.language.text import shorten
from writer.runtime.prompt import Preamble, Prompt, Reply

LONGEST_ANSWER = 4000
VERDICT_TOKENS = 300
CHOOSE = Preamble(
    "Say which option the answer agrees with. Reply with the option's letter alone.",
    (
        (
            "Question: who has the key?\nAnswer: Kai gave it to Bea.\nA. Kai\nB. Noor\nC. Bea\nWhich option?",
            "C",
        ),
        ("Question: when is the fair?\nAnswer: It moved to May.\nA. April\nB. May\nWhich option?", "B"),
    ),
)
JUDGE = Preamble(
    "You grade an answer against a reference answer. Equivalent wording is right. Words given to the wrong "
    "person are wrong. If the reference says that it is not known, only declining to answer is right. "
    "Reason briefly, then end with `Verdict: right` or `Verdict: wrong`."
)
_VERDICT = re.compile(r"\bverdict\W+(right|wrong)\W*\Z", re.IGNORECASE)


def lettered_options(question: Question) -> dict[str, str]:
    options = question.options or []
    return dict(
        zip(ascii_uppercase, options.values() if isinstance(options, dict) else options, strict=False)
    )


def correct_letter(question: Question) -> str:
    """`correct_option` is an option's key, its text, its letter, or its index from 0."""
    lettered = lettered_options(question)
    keys = question.options if isinstance(question.options, dict) else ()
    for names in (keys, lettered.values(), lettered, map(str, range(len(lettered)))):
        for letter, name in zip(lettered, names, strict=False):
            if name == str(question.correct_option):
                return letter
    raise SaysoError(f"Question {question.id}: its correct_option is not one of its options.")


def choice_prompt(question: Question, answer: str) -> Prompt:
    """No system sees the options. One constrained call maps each system's answer to one."""
    options = lettered_options(question)
    lines = [
        f"Question: {question.question}",
        f"Answer: {shorten(answer, LONGEST_ANSWER)}",
        *(f"{letter}. {text}" for letter, text in options.items()),
        "Which option?",
    ]
    return Prompt(CHOOSE, "\n".join(lines), dict.fromkeys(options, 0.0), frozenset(options), max_tokens=4)


def judge_prompt(question: Question, answer: str) -> Prompt:
    text = f"Question: {question.question}\nReference: {question.answer}\nAnswer: {answer}"
    return Prompt(JUDGE, text, grammar=None, max_tokens=VERDICT_TOKENS)


def ruled_right(reply: Reply) -> bool:
    """An unparsable verdict counts as wrong."""
    verdict = _VERDICT.search(reply.text)
    return verdict is not None and verdict[1].lower() == "right"
