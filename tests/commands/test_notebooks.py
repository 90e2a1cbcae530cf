"""Notebooks are checked as scripts are, and reported by cell and line."""

import json
from pathlib import Path

from click.testing import CliRunner
from trees import write

import tflint_ckpt
from tflint_ckpt.cli import main

IMPORT = "%matplotlib inline\nimport tensorflow as tf"
SAVE = "tf.get_variable('w', [7 / 2])\ntf.train.Saver().save(tf.Session(), 'model')"
RESTORE = "tf.get_variable('w', [4])\ntf.train.Saver().restore(tf.Session(), 'model')"


def notebook(*cells: str) -> str:
    code = [{"cell_type": "code", "source": cell, "outputs": []} for cell in cells]
    title = {"cell_type": "markdown", "source": "# Title"}
    return json.dumps({"cells": [title, *code], "metadata": {"kernelspec": {"name": "python2"}}})


PAIR = {"nb/train.ipynb": notebook(IMPORT, SAVE), "nb/use.ipynb": notebook(IMPORT, RESTORE)}


def output(*args: str) -> str:
    return CliRunner().invoke(main, args, catch_exceptions=False).stdout


def test_a_discovered_failure_is_a_guess(tmp_path: Path) -> None:
    write(tmp_path, PAIR)
    assert output("--format=concise").startswith("nb/use.ipynb:cell 3:2:1: CKP202 warning")
    assert "  2 | tf.train.Saver().restore(tf.Session(), 'model')\n" in output()


def test_a_named_failure_is_an_error(tmp_path: Path) -> None:
    write(tmp_path, PAIR)
    report = json.loads(output("--run=nb/train.ipynb", "--run=nb/use.ipynb", "--format=json"))
    (found,) = report["diagnostics"]
    assert [found[key] for key in ("severity", "cell", "line", "end_line")] == ["error", 3, 2, 2]
    assert {place["cell"] for place in (*found["related"], *report["restores"])} == {3}


def test_an_unparsable_cell_leaves_a_gap(tmp_path: Path) -> None:
    write(tmp_path, {"a.ipynb": notebook(IMPORT, "\nx = = 1", SAVE)})
    assert "gap: a.ipynb:cell 3:2: this cell is not read" in output("variables", "a.ipynb")


def test_a_comment_suppresses_only_in_its_cell(tmp_path: Path) -> None:
    cells = ("tf.Variable(0.0)  # noqa: CKP101", "tf.Variable(1.0)\ntf.train.Saver()")
    write(tmp_path, {"a.ipynb": notebook(IMPORT, *cells)})
    assert [(d.code, d.location.cell) for d in tflint_ckpt.check().diagnostics] == [("CKP101", 4)]


def test_damaged_json_is_reported_but_not_in_a_backup(tmp_path: Path) -> None:
    damaged, backup = notebook("import tensorflow")[:-9], ".ipynb_checkpoints/a.ipynb"
    write(tmp_path, {"a.ipynb": damaged, backup: damaged})
    (line,) = output("--format=concise", ".", backup).splitlines()
    assert line.startswith("a.ipynb:1:") and "CKP001" in line and "not valid JSON" in line


def test_a_shell_escape_documents_a_command(tmp_path: Path) -> None:
    size = "tf.flags.DEFINE_integer('n', 2, '')\ntf.get_variable('v', [tf.flags.FLAGS.n])"
    script = f"import tensorflow as tf\n{size}\n{RESTORE}"
    write(tmp_path, {"a.ipynb": notebook("%cd src", "!python use.py --n=1"), "src/use.py": script})
    assert [restore.run for restore in tflint_ckpt.check().restores] == ["use.py --n=1"]
