"""`remap` as far as it goes without TensorFlow, and the findings that print its command."""

import json
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner, Result
from trees import write

from tflint_ckpt.cli import main
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.repair.remap.output import drafting

FIXTURES = Path(__file__).parents[1] / "checkpoints" / "fixtures"
MODEL = """
    import argparse
    import tensorflow as tf
    parser = argparse.ArgumentParser()
    parser.add_argument("--note")
    tf.get_variable("%s/kernel", [len(parser.parse_args().note or "abc"), 2])
    tf.get_variable("a/bias", [2], tf.float64)
    tf.train.Saver().%s(tf.Session(), "old/model.ckpt-7")
"""
posix = pytest.mark.skipif(sys.platform == "win32", reason="it takes a shell script")


@pytest.fixture(autouse=True)
def project(empty_folder: None) -> None:
    shutil.copytree(FIXTURES / "tf1" / "bundle", "old")
    write(Path(), {"infer.py": MODEL % ("net/z", "restore")})


def run(*words: object) -> Result:
    return CliRunner().invoke(main, list(map(str, words)))


def files() -> set[Path]:
    return set(Path().rglob("*"))


def fake_python(script: str) -> str:
    path = write(Path(), {"python": f"#!/bin/sh\n{script}\n"}) / "python"
    path.chmod(0o755)
    return "--python=./python"


def advice(*words: str) -> list[str]:
    findings = json.loads(run(*words, "--format=json").stdout)["diagnostics"]
    assert any(finding["severity"] == "error" for finding in findings)
    return re.findall("`([^`]*tflint-ckpt remap [^`]*)`", " ".join(f["help"] for f in findings))


def test_a_dry_run_prints_the_plan() -> None:
    before = files()
    result = run("remap", "old", "infer.py", "--output=new/", "--dry-run")
    assert result.stdout.splitlines()[3:] == [
        "  z/kernel -> net/z/kernel  [3,2]",
        "",
        "2 variables asked for: 1 changed.",
        "Not asked for, and copied as they are: global_step and table.",
        f"Would write {Path('new/model.ckpt-7')}.",
    ]
    assert (result.exit_code, files()) == (0, before)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["old", "infer.py", "--output=old"], "exists; remap never overwrites"),
        (["old", "infer.py", "--output=infer.py"], "exists; remap never overwrites"),
        (["old", "infer.py", "--output=infer.py/model"], "cannot write"),
        (["old", "infer.py", "--output=gs://bucket/model"], "must be a local path"),
        (["old", "infer.py", "--python=absent"], "neither a program nor an environment"),
        (["old", "infer.py", "--map=absent.json"], "cannot read the key map"),
        (["old", "old/model.ckpt-7"], "nothing to remap"),
        (["infer.py", "infer.py"], "SAVED must be a checkpoint"),
        (["old/model.ckpt-7.meta", "infer.py"], "holds no values"),
        ([FIXTURES / "tf2/objects", "infer.py"], "only the name-based"),
        ([FIXTURES / "tf2/model.h5", "infer.py"], "only the name-based"),
        (["old", FIXTURES / "tf2/objects"], "only the name-based"),
        (["old", FIXTURES / "tf1/trained"], "  norm/beta/Adam: no saved value"),
    ],
)
def test_refusals(words: list[object], message: str) -> None:
    before = files()
    output = [] if str(words[-1]).startswith("--output") else ["--output=new/"]
    result = run("remap", *output, *words)
    assert message in result.stderr
    assert (result.exit_code, files()) == (2, before)


@posix
@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("echo \"ImportError: No module named 'tensorflow'\"; exit 1", "name another with --py"),
        ("kill -9 $$", "killed by signal 9"),
        ('touch "$(dirname "$2")/draft.index"', "draft.index"),
    ],
)
def test_a_failed_write_leaves_nothing(script: str, message: str) -> None:
    python, before = fake_python(script), files()
    result = run("remap", "old", "infer.py", "--output=new/deep/model", python)
    assert message in result.stderr
    assert (result.exit_code, files()) == (2, before)


@posix
def test_a_terminated_write_leaves_nothing() -> None:
    python, before = fake_python('touch "$(dirname "$2")/0.index"; sleep 60'), files()
    words = [sys.executable, "-m", "tflint_ckpt", "remap", "old", "infer.py", "--output=new/"]
    with subprocess.Popen([*words, python]) as child:
        while child.poll() is None and not any(Path("new").glob("*/0.index")):
            time.sleep(0.05)
        child.send_signal(signal.SIGTERM)
    assert (child.returncode, files()) == (130, before)


def test_an_existing_state_file_is_left_alone() -> None:
    state, before = Path("old/checkpoint").read_bytes(), files()
    with drafting(Path("old/other")) as draft:
        write(draft, {"draft.index": "", "draft.data-00000-of-00001": ""})
    assert {path.name for path in files() - before} == {"other.index", "other.data-00000-of-00001"}
    assert Path("old/checkpoint").read_bytes() == state


def test_an_output_that_appears_meanwhile_is_kept() -> None:
    with pytest.raises(UsageError, match="never overwrites"), drafting(Path("new/model")) as draft:
        write(draft, {"draft.index": "", "draft.data-00000-of-00001": ""})
        write(Path("new"), {"model.index": "theirs"})
    assert [path.read_text() for path in Path("new").iterdir()] == ["theirs"]


@pytest.mark.parametrize(
    "words",
    [("check", "--run=infer.py --note 'a b'"), ("diff", "old", "infer.py --note 'a b'")],
)
def test_findings_print_a_command_that_runs(words: tuple[str, ...]) -> None:
    (command,) = advice(*words)
    assert shlex.split(command)[2:4] == ["old/model.ckpt-7", "infer.py --note 'a b'"]
    assert run(*shlex.split(command)[1:], "--dry-run").exit_code == 0


def test_a_broken_lock_prints_a_command_that_runs() -> None:
    Path("infer.py").unlink()
    write(Path(), {"train.py": MODEL % ("z", "save")})
    run("lock")
    write(Path(), {"train.py": MODEL % ("net/z", "save")})
    (command,) = advice("check")
    assert run(*shlex.split(command)[1:], "--dry-run").exit_code == 0


def test_the_command_starts_in_the_folder_of_its_run() -> None:
    write(Path(), {"tflint-ckpt.toml": "", "docs/index.md": ""})
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir("docs")
        (command,) = advice("check", "..", "--tensorflow-version=1.15")
    assert command == (
        "cd .. && tflint-ckpt remap old/model.ckpt-7 infer.py --tensorflow-version=1.15 "
        "--output remapped/"
    )


def test_a_new_layer_gets_old_weights_only_under_the_printed_map() -> None:
    write(Path(), {"infer.py": MODEL % ("spam", "restore")})
    assert advice("check") == advice("diff", "old", "infer.py") == []
    before, words = files(), ("remap", "old", "infer.py", "--output=new/")
    result = run(*words)
    assert "spam/kernel: only its shape suggests the saved z/kernel" in result.stderr
    assert (result.exit_code, files()) == (2, before)
    Path("map.json").write_text(result.stdout)
    assert "z/kernel -> spam/kernel" in run(*words, "--map=map.json", "--dry-run").stdout


def test_no_command_is_printed_when_a_variable_has_no_source() -> None:
    wrong = (MODEL % ("net/z", "restore")).replace("[2], tf.float64", "[5], tf.float64")
    write(Path(), {"infer.py": wrong})
    assert advice("check") == []
