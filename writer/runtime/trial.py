"""Putting one prompt to a model, to see that it works."""

from writer.runtime.prompt import LanguageModel, ModelError, Preamble, Prompt, run_to_end

TRIAL = Prompt(Preamble("Answer in one word."), "Ready?", max_tokens=2)


def try_out(model: LanguageModel) -> None:
    if not run_to_end(model.steps([TRIAL]))[0].text:
        raise ModelError(
            f"{model.name} gives no text. It may spend all its tokens on reasoning: "
            "turn that off on its server, or choose another model."
        )
