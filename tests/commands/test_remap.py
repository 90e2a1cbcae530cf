"""`remap`, and the findings that print its command."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner, Result
from trees import write

from tflint_ckpt.checkpoints import open_checkpoint
from tflint_ckpt.checkpoints.values import open_values
from tflint_ckpt.cli import main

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
posix = pytest.mark.skipif(sys.platform == "win32", reason="it takes POSIX signals")


@pytest.fixture(autouse=True)
def project(empty_folder: None) -> None:
    shutil.copytree(FIXTURES / "tf1" / "bundle", "old")
    write(Path(), {"infer.py": MODEL % ("net/z", "restore")})


def run(*words: object) -> Result:
    return CliRunner().invoke(main, list(map(str, words)))


def files() -> set[Path]:
    return set(Path().rglob("*"))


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
        ([FIXTURES / "tf2/objects", "infer.py"], "not every variable has a source"),
        ([FIXTURES / "tf2/model.h5", "infer.py"], "net/z/kernel: only its shape suggests"),
        (["old", FIXTURES / "tf2/objects"], "not every variable has a source"),
        (["old", FIXTURES / "tf1/trained"], "  norm/beta/Adam: no saved value"),
    ],
)
def test_refusals(words: list[object], message: str) -> None:
    before = files()
    output = [] if str(words[-1]).startswith("--output") else ["--output=new/"]
    result = run("remap", *output, *words)
    assert message in result.stderr
    assert (result.exit_code, files()) == (2, before)


def test_a_copy_is_written_without_tensorflow() -> None:
    assert run("remap", "old", "infer.py", "--output=new/").exit_code == 0
    with open_values(open_checkpoint("old")) as old, open_values(open_checkpoint("new")) as new:
        assert new("net/z/kernel").tolist() == old("z/kernel").tolist()
        assert new("table").tolist() == old("table").tolist()


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT"])
def test_an_interrupted_write_leaves_nothing(name: str) -> None:
    # The signal comes once the data is in place, and the index is not.
    program = f"""if True:
        import os, runpy, signal
        def link(old, new, link=os.link, **options):
            link(old, new, **options)
            if ".data-" in str(new):
                signal.raise_signal(signal.{name})
        os.link = link
        signal.signal(signal.SIGINT, signal.default_int_handler)
        runpy.run_module("tflint_ckpt", run_name="__main__")
    """
    words, before = ["remap", "old", "infer.py", "--output=new/deep/"], files()
    done = subprocess.run([sys.executable, "-c", program, *words])
    assert (done.returncode, files()) == (130, before)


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
