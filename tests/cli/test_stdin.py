"""`--stdin-filename`"""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from server_client import BROKEN_MODEL, MODEL, PROJECT
from trees import write

from tflint_ckpt.cli import main

UNNAMED = (
    b"# coding: latin-1\r\nimport tensorflow.compat.v1 as tf  # \xe9\r\n"
    b"tf.Variable(0)\r\ntf.train.Saver()"
)
FIXED = UNNAMED.replace(b"(0)", b'(0, name="Variable")')


def run(name, source, *options):
    return CliRunner().invoke(main, ["--stdin-filename", name, *options], input=source)


def test_the_input_replaces_the_file_in_its_project(tmp_path):
    write(tmp_path, {**PROJECT, "other.py": UNNAMED})
    broken = run("model.py", BROKEN_MODEL, "--format", "concise", "-")
    assert broken.exit_code == 1
    assert [line[:20] for line in broken.stdout.splitlines()] == ["infer.py:5:5: CKP202"]
    assert run("model.py", MODEL).exit_code == 0


@pytest.mark.parametrize("exists", [True, False])
def test_a_fix_goes_to_standard_output_alone(tmp_path, exists):
    write(tmp_path, {"other.py": UNNAMED} | ({"src/a.py": b"old"} if exists else {}))
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.py")}
    result = run("src/a.py", UNNAMED, "--fix")
    assert (result.exit_code, result.stdout_bytes) == (0, FIXED)
    assert "No findings." in result.stderr
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.py")} == before


@pytest.mark.parametrize("source", [b"", b"import tensorflow\nx = (", FIXED])
def test_source_without_a_fix_passes_through(source):
    assert run("a.py", source, "--fix").stdout_bytes == source


def test_an_excluded_file_passes_through():
    result = run("a.py", UNNAMED, "--fix", "--exclude", "a.py")
    assert (result.exit_code, result.stdout_bytes) == (0, UNNAMED)


def test_a_patch_is_against_the_input():
    assert '+tf.Variable(0, name="Variable")' in run("a.py", UNNAMED, "--diff").stdout
    assert not Path("a.py").exists()


def test_a_notebook():
    cell = {"cell_type": "code", "source": UNNAMED.decode("latin-1")}
    result = run("a.ipynb", json.dumps({"cells": [cell], "metadata": {}}), "--format", "concise")
    assert result.stdout.startswith("a.ipynb:cell 1:3:1: CKP101")


@pytest.mark.parametrize(
    ("name", "option", "word"),
    [
        ("a.py", "--unsafe-fixes", "--unsafe-fixes"),
        ("a.py", "--trace", "--trace"),
        ("a.py", "--update-baseline", "--update-baseline"),
        ("a.py", ".", "PATH"),
        ("", "--fix", ".py"),
    ],
)
def test_refusals(name, option, word):
    result = run(name, UNNAMED, option)
    assert (result.exit_code, result.stdout) == (2, "")
    assert word in result.stderr


def test_a_check_does_not_import_the_server():
    command = [sys.executable, "-X", "importtime", "-m", "tflint_ckpt", "--stdin-filename", "a.py"]
    imports = subprocess.run(command, input=UNNAMED, capture_output=True).stderr
    assert b"libcst" in imports
    assert b"pygls" not in imports
