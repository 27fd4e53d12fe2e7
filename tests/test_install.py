"""`make setup`'s choices, with stand-ins for the machine's tools and for pip, and life without the extras."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from deploy import install

GPU = "echo 'GPU 0: NVIDIA L4 (UUID: GPU-0)'"
NVCC = "echo 'Cuda compilation tools, release 12.8'"
NO_DRIVER = "echo 'NVIDIA-SMI has failed'; exit 9"


@pytest.fixture
def machine(tmp_path, monkeypatch):
    (tools := tmp_path / "tools").mkdir()
    monkeypatch.setenv("PATH", str(tools))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(install, "USUAL_NVCC", str(tmp_path / "cuda"))
    monkeypatch.setattr(install, "INSTALLED", tmp_path / "llama-build")
    for name in ("BACKEND", "CMAKE_ARGS"):
        monkeypatch.delenv(name, raising=False)

    def has(system="Linux x86_64", smi=None, nvcc=None):
        for name, script in {"uname": f"echo {system}", "nvidia-smi": smi, "nvcc": nvcc}.items():
            if script:
                (tools / name).write_text(f"#!/bin/sh\n{script}\n")
                (tools / name).chmod(0o700)

    return has


@pytest.fixture
def compiled(machine, monkeypatch):
    """What CMake was given, for each build. One with a `broken` nvcc fails."""
    builds = []

    def pip(command, *arguments, SKBUILD_CMAKE_DEFINE=""):
        if command == "wheel":
            builds.append(SKBUILD_CMAKE_DEFINE)
            nvcc = SKBUILD_CMAKE_DEFINE.partition("CUDA_COMPILER=")[2]
            if nvcc and "broken" in Path(nvcc).read_text():
                raise subprocess.CalledProcessError(1, "pip")
            Path(arguments[-1], "llama.whl").touch()

    monkeypatch.setattr(install, "pip", pip)
    monkeypatch.setattr(install, "install_the_rest", lambda: None)
    install.INSTALLED.write_text("an earlier build")
    return builds


@pytest.mark.parametrize(
    ("tools", "name", "reason"),
    [
        ({}, "cpu", "found no GPU"),
        ({"nvcc": NVCC}, "cpu", "no NVIDIA GPU"),
        ({"nvcc": NVCC, "smi": NO_DRIVER}, "cpu", "no NVIDIA GPU"),
        ({"nvcc": NVCC, "smi": "echo 'No devices found.'"}, "cpu", "no NVIDIA GPU"),
        ({"smi": GPU}, "cpu", "found NVIDIA L4, but no nvcc"),
        ({"smi": GPU, "nvcc": "exit 1"}, "cpu", "no nvcc"),
        ({"smi": GPU, "nvcc": NVCC}, "cuda", "found NVIDIA L4"),
        ({"system": "Darwin arm64"}, "metal", "Apple silicon"),
        ({"system": "Darwin x86_64"}, "cpu", "found no GPU"),
        ({"system": "Linux aarch64"}, "cpu", "found no GPU"),
    ],
)
def test_it_builds_for_a_gpu_that_can_be_used(machine, tools, name, reason):
    machine(**tools)
    chosen = install.choose_backend()
    assert chosen.name == name and reason in chosen.reason
    assert ("GGML_CUDA=ON" in chosen.flags) == (name == "cuda")


def test_nvcc_is_found_where_nvidia_puts_it(machine, tmp_path):
    machine(smi=GPU, nvcc=NVCC)
    (tmp_path / "cuda").mkdir()
    nvcc = (tmp_path / "tools/nvcc").rename(tmp_path / "cuda/nvcc")
    assert f"CMAKE_CUDA_COMPILER={nvcc}" in install.choose_backend().flags


@pytest.mark.parametrize(("wanted", "cause"), [("gpu", "Use cpu"), ("cuda", "nvcc"), ("metal", "Apple")])
def test_a_backend_that_cannot_be_built_is_refused(machine, wanted, cause):
    machine()
    with pytest.raises(SystemExit, match=cause):
        install.choose_backend(wanted)


def test_each_backend_is_compiled_once_and_a_new_gpu_is_taken_up(machine, compiled, capsys, monkeypatch):
    machine()
    install.main()
    install.main()
    machine(smi=GPU, nvcc=NVCC)
    install.main()
    monkeypatch.setenv("BACKEND", "cpu")
    install.main()
    assert ["GGML_CUDA=ON" in one for one in compiled] == [False, True]
    assert all(str(install.RECIPE) in one for one in compiled)
    assert [line for line in capsys.readouterr().out.splitlines() if "installed" in line] == [
        "Sayso is installed, for the CPU.",
        "llama.cpp is installed already, for the CPU: found no GPU.",
        "Sayso is installed, for CUDA.",
        "Sayso is installed, for the CPU.",
    ]


def test_a_failed_cuda_build_falls_back_unless_it_was_asked_for(machine, compiled, capsys, monkeypatch):
    machine(smi=GPU, nvcc=f"{NVCC} # broken")
    install.main()
    said = capsys.readouterr().out
    assert "The CUDA build failed" in said and said.endswith("for the CPU.\n")
    monkeypatch.setenv("BACKEND", "cuda")
    with pytest.raises(subprocess.CalledProcessError):
        install.main()


def test_a_build_made_by_hand_is_left_alone(machine, compiled):
    machine()
    install.INSTALLED.unlink()
    install.main()
    assert not compiled


def test_without_the_extras_every_command_loads_and_eval_says_what_to_install():
    script = """
import sys
sys.modules.update(dict.fromkeys(["bm25s", "matplotlib", "mcp", "scipy", "sklearn", "torch", "transformers"]))
from bot.cli import main, to_app
to_app()
main()
"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", script, "eval", "."]
    [line] = subprocess.run(command, capture_output=True, text=True, env=environment).stderr.splitlines()
    assert line.startswith("Error: Evaluation needs") and line.endswith("pip install '.[eval]'")
