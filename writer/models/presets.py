"""The models that Sayso knows by name."""

from dataclasses import dataclass

APACHE = "Apache-2.0"


@dataclass(frozen=True)
class Preset:
    name: str
    repository: str
    gigabytes: float
    licence: str = APACHE
    files: tuple[str, ...] = ()  # Ready GGUF files. Without any, the checkpoint is converted.
    quantisation: str = "Q4_K_M"
    base: str | None = None  # Another preset, which this one's bundled adapter tunes.


PRESETS = {
    preset.name: preset
    for preset in (
        Preset(
            "qwen2.5-3b",
            "Qwen/Qwen2.5-3B-Instruct-GGUF",
            2.1,
            "Qwen Research License (no commercial use)",
            ("qwen2.5-3b-instruct-q4_k_m.gguf",),
        ),
        Preset("smollm3-3b", "HuggingFaceTB/SmolLM3-3B", 1.9),
        Preset(
            "qwen2.5-1.5b",
            "Qwen/Qwen2.5-1.5B-Instruct-GGUF",
            1.1,
            files=("qwen2.5-1.5b-instruct-q4_k_m.gguf",),
        ),
        Preset(
            "qwen2.5-7b",
            "Qwen/Qwen2.5-7B-Instruct-GGUF",
            4.7,
            files=tuple(f"qwen2.5-7b-instruct-q4_k_m-0000{part}-of-00002.gguf" for part in (1, 2)),
        ),
        Preset("qwen3-4b", "Qwen/Qwen3-4B-GGUF", 2.5, files=("Qwen3-4B-Q4_K_M.gguf",)),
        Preset("smollm2-1.7b", "HuggingFaceTB/SmolLM2-1.7B-Instruct", 1.1),
        # The rows of these are too short for 4-bit blocks.
        Preset("smollm2-360m", "HuggingFaceTB/SmolLM2-360M-Instruct", 0.4, quantisation="Q8_0"),
        Preset("fast-cpu", "HuggingFaceTB/SmolLM2-360M-Instruct", 0.4, base="smollm2-360m"),
        Preset("smollm2-135m", "HuggingFaceTB/SmolLM2-135M-Instruct", 0.15, quantisation="Q8_0"),
    )
}
DEFAULT_MODELS = ("qwen2.5-3b", "smollm2-1.7b")
