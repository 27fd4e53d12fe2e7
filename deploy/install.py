"""Installs Sayso into the environment whose Python runs this. `make setup` does so for .venv.

llama.cpp is compiled for this machine's GPU or CPU, while the other packages and the small models download.
With --copy, the environment gets its own copy of Sayso, for a service whose user fetches the models.
"""

import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CONSTRAINTS, RECIPE = ROOT / "constraints.txt", ROOT / "deploy/llama.cmake"
LLAMA = "llama-cpp-python"
INSTALLED = Path(sys.prefix, "llama-build")  # Which build the environment has.
USUAL_NVCC = "/usr/local/cuda/bin"  # NVIDIA's packages leave it off PATH.
TICK_SECONDS = 30
TITLES = {"cpu": "the CPU", "cuda": "CUDA", "metal": "Metal"}


@dataclass(frozen=True)
class Backend:
    name: str
    reason: str
    flags: tuple[str, ...] = ()


def choose_backend(wanted: str = "") -> Backend:
    if wanted not in ("", *TITLES):
        sys.exit(f"BACKEND is {wanted!r}. Use cpu, cuda or metal, or leave it out.")
    if wanted == "cpu":
        return Backend("cpu", "as asked")
    found = _find_gpu()
    if wanted in ("", found.name):
        return found
    if wanted == "cuda" and (nvcc := _nvcc()):  # The GPU may be another machine's.
        return _cuda(nvcc, "as asked")
    sys.exit(
        f"Cannot build for {TITLES[wanted]}: it needs {'nvcc' if wanted == 'cuda' else 'Apple silicon'}."
    )


def _find_gpu() -> Backend:
    if _output("uname", "-sm").split() == ["Darwin", "arm64"]:
        return Backend("metal", "this is Apple silicon")
    gpus, nvcc = re.findall(r"^GPU \d+: (.+?)(?: \(UUID.*)?$", _output("nvidia-smi", "-L"), re.M), _nvcc()
    if gpus and nvcc:
        return _cuda(nvcc, f"found {gpus[0]}")
    if gpus:
        return Backend("cpu", f"found {gpus[0]}, but no nvcc. Install the CUDA toolkit, and run this again")
    return Backend("cpu", "found nvcc, but no NVIDIA GPU" if nvcc else "found no GPU")


def _cuda(nvcc: str, reason: str) -> Backend:
    return Backend("cuda", reason, ("GGML_CUDA=ON", f"CMAKE_CUDA_COMPILER={nvcc}"))


def _nvcc() -> str | None:
    nvcc = shutil.which("nvcc") or shutil.which("nvcc", path=USUAL_NVCC)
    return nvcc if nvcc and _output(nvcc, "--version") else None


def _output(*command: str) -> str:
    """Empty if the tool is missing or fails, as nvidia-smi does without its driver."""
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=30).stdout
    return ""


def pip(*arguments: str | Path, **variables: str) -> None:
    command = [sys.executable, "-m", "pip", *arguments, "--quiet", "--constraint", CONSTRAINTS]
    subprocess.run(command, env=os.environ | variables, check=True)


def _llama_version() -> str:
    return str(re.findall(rf"^{LLAMA}==(\S+)", CONSTRAINTS.read_text(), re.M)[0])


def build_name(backend: Backend) -> str:
    """pip's own cache ignores CMake's options, and would hand a GPU user the wheel for the CPU."""
    processor = ""  # The code is native, and machines can share a home folder.
    with suppress(OSError):
        processor = "".join(re.findall(r"^(?:flags|Features).*", Path("/proc/cpuinfo").read_text(), re.M)[:1])
    options = (backend.flags, os.environ.get("CMAKE_ARGS", ""), RECIPE.read_text())
    digest = hashlib.sha256(repr((options, platform.machine(), processor)).encode()).hexdigest()
    return f"{_llama_version()}-{backend.name}-{digest[:12]}"


def is_installed(backend: Backend) -> bool:
    with suppress(metadata.PackageNotFoundError):
        if metadata.version(LLAMA) == _llama_version():
            if INSTALLED.exists():
                return INSTALLED.read_text() == build_name(backend)
            # One that was installed by hand may be for another kind of GPU, and stays unless one is chosen.
            return backend.name == "cpu" and not (os.environ.get("BACKEND") or os.environ.get("CMAKE_ARGS"))
    return False


def build_wheel(backend: Backend) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = cache / "sayso/wheels" / build_name(backend)
    if not any(folder.glob("*.whl")):
        folder.mkdir(parents=True, exist_ok=True)
        defines = ";".join([f"CMAKE_PROJECT_INCLUDE={RECIPE}", *backend.flags])
        with tempfile.TemporaryDirectory(dir=folder) as draft:
            options = ("--no-deps", "--no-cache-dir", "--no-binary", LLAMA, "--wheel-dir", draft)
            pip("wheel", LLAMA, *options, SKBUILD_CMAKE_DEFINE=defines)
            for wheel in Path(draft).glob("*.whl"):
                wheel.replace(folder / wheel.name)
    return next(folder.glob("*.whl"))


def build_or_fall_back(backend: Backend) -> Path:
    try:
        return build_wheel(backend)
    except subprocess.CalledProcessError:
        if backend.name != "cuda" or os.environ.get("BACKEND"):
            raise
    say(
        "The CUDA build failed, as shown above. Compiling for the CPU. `make setup BACKEND=cuda` tries again."
    )
    return build_wheel(Backend("cpu", ""))


def install_the_rest() -> None:
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    pip("install", *(one for one in needed if not one.startswith(LLAMA)))
    if "--copy" in sys.argv:
        return pip("install", "--no-deps", ROOT)
    pip("install", "--no-deps", "--editable", ROOT)
    say("Fetching the small models.")
    if subprocess.run([sys.executable, "-m", "bot", "models", "pull", "--fast"]).returncode:
        say("They will be fetched when they are first needed.")
    return None


def say(text: str) -> None:
    print(text, flush=True)


def main() -> None:
    backend = choose_backend(os.environ.get("BACKEND", ""))
    choice = f"for {TITLES[backend.name]}: {backend.reason}."
    if is_installed(backend):
        say(f"llama.cpp is installed already, {choice}" if INSTALLED.exists() else "Keeping your llama.cpp.")
        return install_the_rest()
    say(f"Building llama.cpp {choice}")
    with ThreadPoolExecutor(1) as beside:
        building = beside.submit(build_or_fall_back, backend)
        install_the_rest()
        while not wait([building], TICK_SECONDS).done:
            say("Still compiling.")
    wheel = building.result()
    pip("install", "--force-reinstall", "--no-deps", wheel)
    pip("install", wheel)  # For what it depends on.
    INSTALLED.write_text(wheel.parent.name)
    return say(f"Sayso is installed, for {TITLES[wheel.parent.name.split('-')[1]]}.")


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError:
        sys.exit("Set-up failed, as shown above. Compiling needs a C++ compiler; the rest needs the network.")
