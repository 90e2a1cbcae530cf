"""A fault of ours is reported, and the rest of the project is still checked."""

import json
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from trees import write

import tflint_ckpt
from tflint_ckpt.__main__ import start
from tflint_ckpt.analysis import workers
from tflint_ckpt.analysis.judging import judge
from tflint_ckpt.analysis.lock import checking
from tflint_ckpt.cli import main
from tflint_ckpt.discovery import documented, sources
from tflint_ckpt.interpreter.evaluation.imports import Importer
from tflint_ckpt.rules import unreadable_source

PROGRAM = """
    import tensorflow.compat.v1 as tf
    tf.get_variable("w", [{size}])
    tf.train.Saver().{verb}(tf.Session(), "{folder}/out/model")
"""
FAULTS = {
    "parse": (sources, "parse", lambda path, *_: path == "good/save.py", "good/save.py"),
    "run": (Importer, "run", lambda _, module: module.path == "good/save.py", "good/save.py"),
    "verdict": (
        judge,
        "_judge",
        lambda _, restore, *__: restore.location.path == "good/restore.py",
        "good/restore.py",
    ),
}


@pytest.fixture(autouse=True)
def two_programs(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    sizes = {("good", "save"): 1, ("good", "restore"): 1, ("bad", "save"): 2, ("bad", "restore"): 3}
    for (folder, verb), size in sizes.items():
        source = PROGRAM.format(size=size, verb=verb, folder=folder)
        write(tmp_path, {f"{folder}/{verb}.py": source})
    monkeypatch.chdir(tmp_path)


def fail(monkeypatch: pytest.MonkeyPatch, owner, name, applies=lambda *_: True) -> None:
    original = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args: 1 / 0 if applies(*args) else original(*args))


def statuses_despite(subject: str) -> dict[str, str]:
    result = CliRunner().invoke(main, ["--format=json", "--no-cache"])
    assert result.exit_code == 2
    (note,) = result.stderr.splitlines()
    assert "internal error" in note and subject in note and "Please report it" in note
    document = json.loads(result.stdout)
    assert "CKP202" in [diagnostic["code"] for diagnostic in document["diagnostics"]]
    return {restore["run"]: restore["status"] for restore in document["restores"]}


@pytest.mark.parametrize("stage", FAULTS)
def test_what_it_touches_is_not_verified(monkeypatch: pytest.MonkeyPatch, stage: str) -> None:
    *fault, subject = FAULTS[stage]
    fail(monkeypatch, *fault)
    assert sorted(statuses_despite(subject).values()) == ["failed", "unverified"]


def test_in_a_rule(monkeypatch: pytest.MonkeyPatch) -> None:
    fail(monkeypatch, unreadable_source, "check")
    assert sorted(statuses_despite("CKP001").values()) == ["failed", "verified"]


def test_in_a_document(monkeypatch: pytest.MonkeyPatch) -> None:
    Path("README.md").write_text("`python good/save.py`")
    fail(monkeypatch, documented, "_commands_in")
    statuses_despite("README.md")


def test_in_a_worker(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(workers, "WORTH_FORKING", 0)
    fail(monkeypatch, *FAULTS["run"][:3])
    assert sorted(statuses_despite("good/save.py").values()) == ["failed", "unverified"]


def test_in_the_lock(monkeypatch: pytest.MonkeyPatch) -> None:
    assert CliRunner().invoke(main, ["lock"]).exit_code == 0
    fail(monkeypatch, checking, "closest")
    statuses_despite("tflint-ckpt.lock")


@pytest.mark.parametrize("arguments", [["lock"], ["--baseline=b.json", "--update-baseline"]])
def test_nothing_is_written(monkeypatch: pytest.MonkeyPatch, arguments: list[str]) -> None:
    fail(monkeypatch, *FAULTS["run"][:3])
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 2 and "while checking good/save.py" in result.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["bad", "good"]


@pytest.mark.parametrize("stage", FAULTS)
def test_it_is_not_cached(monkeypatch: pytest.MonkeyPatch, capsys, stage: str) -> None:
    monkeypatch.setattr(sys, "argv", ["tflint-ckpt"])
    monkeypatch.setattr("gc.freeze", lambda: None)
    with monkeypatch.context() as broken:
        fail(broken, *FAULTS[stage][:3])
        assert start() == start() == 2
    capsys.readouterr()
    assert start() == 1
    assert "1 verified" in capsys.readouterr().out


def test_the_python_api_raises_it(monkeypatch: pytest.MonkeyPatch) -> None:
    fail(monkeypatch, *FAULTS["run"][:3])
    with pytest.raises(ZeroDivisionError):
        tflint_ckpt.check(no_cache=True)
