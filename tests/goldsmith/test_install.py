"""What scripts/install.py asks pip and uv for. Nothing is installed."""

from pathlib import Path

import pytest

from scripts import install
from scripts.install import Machine

LINUX = Machine("linux", "x86_64", (2, 36))


@pytest.fixture
def run(monkeypatch):
    """Gives the commands that name torch. Only those succeed that hold the word `works`."""

    def run(machine, works=""):
        commands = []

        def succeeds(*words, quiet=False):
            if "--requirement" in words:
                pins = Path(words[-1]).read_text()
                assert "\ndjango==" in pins
                assert "\ntorch==" not in pins
                assert "\nonnx" not in pins
            if not words[-1].startswith("torch=="):
                return True
            commands.append(" ".join(map(str, words)))
            return works in commands[-1]

        monkeypatch.setattr(install, "succeeds", succeeds)
        install.install_requirements(machine)
        return commands

    return run


@pytest.mark.parametrize(
    "machine",
    [
        Machine("darwin", "x86_64", (15, 1)),
        Machine("darwin", "arm64", (13, 6)),
        Machine("linux", "x86_64", (2, 17)),
        Machine("linux", "x86_64", ()),
    ],
    ids=["Intel Mac", "macOS 13", "old glibc", "musl"],
)
def test_a_system_with_no_build_of_torch_gets_all_else_and_is_told(run, capsys, machine):
    assert run(machine) == []
    assert "runs without torch, as there is no build" in capsys.readouterr().err


@pytest.mark.parametrize(
    "machine", [Machine("darwin", "arm64", (14, 0)), Machine("linux", "x86_64", (2, 36), True)]
)
def test_a_recent_mac_and_a_machine_with_a_gpu_get_the_usual_build(run, capsys, machine):
    (command,) = run(machine)
    assert "--no-deps" not in command
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(("works", "tries"), [("--no-index", 1), ("+cpu", 2), ("backend cpu", 3)])
def test_linux_with_no_gpu_takes_the_first_build_that_needs_no_cuda(run, capsys, works, tries):
    assert len(run(LINUX, works)) == tries
    assert capsys.readouterr().err == ""


def test_if_the_cpu_build_is_out_of_reach_cuda_is_still_not_fetched(run, capsys):
    commands = run(LINUX, works="nothing does")
    assert all("--no-index" in each or "cpu" in each for each in commands)
    assert "runs without torch, as it could not be installed" in capsys.readouterr().err


def test_onnx_runtime_comes_after_torch_and_can_be_done_without(monkeypatch, capsys):
    def succeeds(*words, quiet=False):
        return not any(str(word).startswith("onnxruntime==") for word in words)

    monkeypatch.setattr(install, "succeeds", succeeds)
    install.install_requirements(LINUX)
    assert capsys.readouterr().err == install.WITHOUT_ONNX + "\n"
