import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner, Result
from trees import write

import tflint_ckpt
from tflint_ckpt.cli import main

UNNAMED = "import tensorflow as tf\nw = tf.Variable(0.0)  # é\ntf.train.Saver()\n"
SAVES = """
    import tensorflow as tf
    w = tf.get_variable("w", [2, 3])
    tf.train.Saver().save(tf.Session(), "model")
"""
PROGRAM = [sys.executable, "-m", "tflint_ckpt"]


def invoke(*args: str, **env: str) -> Result:
    return CliRunner().invoke(main, args, env=env, catch_exceptions=False)


def test_an_empty_project_is_clean_and_says_that_nothing_was_verified() -> None:
    result = invoke()
    assert result.exit_code == 0
    assert "none was verified" in result.stdout


@pytest.mark.parametrize(
    ("args", "code"),
    [
        ([], 1),
        (["check", "."], 1),
        (["--fail-on", "error"], 0),
        (["--fail-on=never"], 0),
        (["--ignore", "CKP1"], 0),
        (["--select", "CKP002,CKP001"], 0),
        (["--select", "unnamed-variable"], 1),
        (["--exclude", "model.py", "model.py"], 0),
        (["other.py"], 0),
    ],
)
def test_exit_code(tmp_path: Path, args: list[str], code: int) -> None:
    write(tmp_path, {"model.py": UNNAMED, "other.py": ""})
    assert invoke(*args).exit_code == code


def test_the_option_beats_the_setting(tmp_path: Path) -> None:
    write(tmp_path, {"model.py": UNNAMED, "tflint-ckpt.toml": 'fail-on = "never"'})
    assert (invoke().exit_code, invoke("--fail-on=info").exit_code) == (0, 1)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["modle.py"], "'modle.py' does not exist; did you mean 'model.py'?"),
        (["--select", "unamed-variable"], "did you mean 'unnamed-variable'?"),
        (["--select", ""], "--select names no rule"),
        (["--ignore", "E501"], "no rule 'E501'"),
        (["--run", "absent.py"], "'absent.py' does not exist"),
        (["--format", "xml"], "xml"),
        (["rule", "CKP999"], "no rule 'CKP999'"),
        (["variables", "bad.py"], "bad.py:1 cannot be read as Python"),
    ],
)
def test_a_mistake_is_named(tmp_path: Path, args: list[str], message: str) -> None:
    write(tmp_path, {"model.py": "", "bad.py": "x = = 1"})
    result = invoke(*args)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_an_unreadable_file_does_not_stop_the_rest(tmp_path: Path) -> None:
    write(tmp_path, {"bad.py": "import tensorflow\nx = = 1", "model.py": UNNAMED})
    bad, model = invoke("--format=concise").stdout.splitlines()
    assert bad.startswith("bad.py:2:") and "CKP001 warning" in bad
    assert model.startswith("model.py:2:5: CKP101 warning: ")


def test_paths_start_at_the_current_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    write(tmp_path, {".git/HEAD": "", "src/model.py": UNNAMED, "docs/x": ""})
    monkeypatch.chdir(tmp_path / "docs")
    assert "--> ../src/model.py:2:5\n  2 | w = tf.Variable(0.0)" in invoke("..").stdout


def test_the_api_and_json_agree(tmp_path: Path) -> None:
    write(tmp_path, {"model.py": UNNAMED})
    [printed] = json.loads(invoke("--format", "json").stdout)["diagnostics"]
    [returned] = tflint_ckpt.check("model.py", select="CKP101").diagnostics
    assert (printed["path"], printed["message"]) == (returned.location.path, returned.message)


def test_variables(tmp_path: Path) -> None:
    write(tmp_path, {"train.py": SAVES})
    result = invoke("variables", "python train.py", "--format=json")
    [save] = json.loads(result.stdout)["inventories"]
    assert [(each["key"], each["shape"]) for each in save["variables"]] == [("w", [2, 3])]
    assert "w  [2,3]  float32" in invoke("variables", "train.py").stdout


def test_a_command_wins_over_a_path_except_after_check(tmp_path: Path) -> None:
    write(tmp_path, {"rule/model.py": UNNAMED})
    assert invoke("rule").stdout.startswith("CKP001  unreadable-source")
    assert invoke("check", "rule").exit_code == 1


def test_rule_page() -> None:
    page = invoke("rule", "ckp001").stdout
    assert page.startswith("# CKP001 unreadable-source\n")
    assert page == invoke("rule", "unreadable-source").stdout


@pytest.mark.parametrize(
    ("env", "coloured"),
    [({}, False), ({"FORCE_COLOR": "1"}, True), ({"FORCE_COLOR": "1", "NO_COLOR": "1"}, False)],
)
def test_colour(env: dict[str, str], coloured: bool) -> None:
    assert ("\x1b[" in invoke(**env).stdout) is coloured


def test_an_internal_error_asks_for_a_report(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("tflint_ckpt.commands.check.findings.analyse", lambda project: 1 / 0)
    result = invoke()
    assert result.exit_code == 2
    assert "ZeroDivisionError" in result.stderr and "Please report it" in result.stderr


def test_version_does_not_import_the_analysis() -> None:
    command = [sys.executable, "-X", "importtime", "-m", "tflint_ckpt", "--version"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout == f"tflint-ckpt {tflint_ckpt.__version__}\n"
    assert "libcst" not in done.stderr and "tflint_ckpt.analysis" not in done.stderr


def test_an_ascii_terminal_gets_escapes(tmp_path: Path) -> None:
    write(tmp_path, {"model.py": UNNAMED})
    env = {**os.environ, "PYTHONIOENCODING": "ascii"}
    done = subprocess.run(PROGRAM, capture_output=True, env=env, check=False)
    assert (done.returncode, done.stderr) == (1, b"")
    assert rb"# \xe9" in done.stdout


def test_a_closed_pipe_keeps_the_verdict() -> None:
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        done = subprocess.run(PROGRAM, stdout=pipe, stderr=subprocess.PIPE, check=False)
    assert (done.returncode, done.stderr) == (0, b"")
