import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from starts import CHECKPOINTS, PROJECT, start
from trees import write

import tflint_ckpt

PROGRAM = [sys.executable, "-X", "importtime", "-m", "tflint_ckpt"]


@pytest.fixture(autouse=True)
def sources(project: Path) -> None:
    write(project, PROJECT)


def test_notes_and_the_exit_code_are_repeated() -> None:
    shutil.copytree(CHECKPOINTS / "tf1" / "bundle", "weights")
    first, second = (start("--checkpoint=weights/model.ckpt") for _ in range(2))
    assert first == second and second.was_cached
    assert first.code == 1 and "note: using weights/model.ckpt-7" in first.err


def test_colour_follows_the_environment(monkeypatch: pytest.MonkeyPatch) -> None:
    start()
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "\x1b[" in start().out


def test_completion_is_not_taken_for_a_check(monkeypatch: pytest.MonkeyPatch) -> None:
    subprocess.run(PROGRAM, capture_output=True)
    monkeypatch.setenv("_TFLINT_CKPT_COMPLETE", "zsh_source")
    assert "compdef" in subprocess.run(PROGRAM, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    "arguments",
    [
        ["lock"],
        ["--fix"],
        ["--diff"],
        ["--output-file=../results.txt"],
        ["--baseline=accepted.json", "--update-baseline"],
        ["--python", sys.executable, "--exclude=*.py"],
        ["--trace", "--python", sys.executable, "--exclude=*.py"],
    ],
)
def test_what_writes_or_executes_always_runs(arguments: list[str]) -> None:
    assert not any(start(*arguments).was_cached for _ in range(3))


@pytest.mark.parametrize(
    "command", [["check"], ["lock"], ["variables", "train.py"], ["diff", "train.py", "infer.py"]]
)
def test_no_cache_writes_nothing(command: list[str], cache: Path) -> None:
    assert start(*command, "--no-cache").code != 2
    tflint_ckpt.check(no_cache=True)
    assert not cache.exists()


@pytest.mark.parametrize(
    ("here", "arguments"), [(".", []), ("src", []), ("../beside", ["../project"])]
)
def test_a_cache_inside_the_project_is_not_used(
    project: Path, here: str, arguments: list[str], monkeypatch: pytest.MonkeyPatch
) -> None:
    write(project, {".git/HEAD": "", f"{here}/empty": ""})
    monkeypatch.setenv("TFLINT_CKPT_CACHE_DIR", str(project / ".cache"))
    monkeypatch.chdir(here)
    assert not any(start(*arguments).was_cached for _ in range(2))
    assert not (project / ".cache").exists()


def test_a_damaged_cache_is_mended(cache: Path) -> None:
    truth = start()
    for damage in (lambda data: b"", lambda data: data[:-9], lambda data: data[:-9] + bytes(9)):
        for entry in cache.glob("*.entry"):
            entry.write_bytes(damage(entry.read_bytes()))
        outcome = start()
        assert outcome == truth and not outcome.was_cached
    assert start().was_cached


def test_a_cache_that_cannot_be_written_is_harmless(cache: Path) -> None:
    cache.write_text("a file, where a folder should be")
    assert start() == start("--no-cache")


def test_concurrent_runs_agree_and_leave_a_sound_cache(cache: Path) -> None:
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    runs = [subprocess.Popen(PROGRAM, text=True, **pipes) for _ in range(3)]
    assert {run.communicate()[0] for run in runs} == {start("--no-cache").out}
    entries = ["model.py", "train.py", "infer.py", "runs", "output"]
    assert len(list(cache.glob("*.entry"))) == len(entries)


def test_only_what_is_needed_is_imported_until_our_own_source_changes(tmp_path: Path) -> None:
    copy = shutil.copytree(Path(tflint_ckpt.__file__).parent, tmp_path / "lib" / "tflint_ckpt")

    def imports() -> set[str]:
        env = {**os.environ, "PYTHONPATH": str(copy.parent)}
        lines = subprocess.run(PROGRAM, capture_output=True, text=True, env=env).stderr
        return {line.rpartition(" ")[2] for line in lines.splitlines()}

    assert "libcst" in imports()
    assert not imports() & {"click", "dataclasses", "libcst"}
    Path("config.json").write_text('{"units": 3}')
    assert imports() & {"click", "libcst"} == {"click"}
    with open(copy / "rules" / "rule.py", "a") as source:
        source.write("\n")
    assert "libcst" in imports()
