"""Accepted findings stay hidden under innocent edits, and new ones show."""

import json
import re
import shutil
from pathlib import Path
from textwrap import dedent

import pytest
from click.testing import CliRunner
from trees import write

from tflint_ckpt.cli import main

OLD = """
    import tensorflow as tf
    first = tf.Variable(tf.zeros([3]))
    second = tf.Variable(tf.zeros([3]))
"""
BASELINE = ("--baseline", "accepted.json")
STORED = Path(__file__).with_name("fixtures") / "version1" / "baseline.json"
VERSION_2 = STORED.parents[1] / "version2" / "baseline.json"
PROJECT = {
    ".git/HEAD": "",
    "src/model.py": """
        import os
        import tensorflow as tf
        def build(is_training):
            scale = tf.Variable(1., dtype=u'float32')
            pair = [0, tf.Variable(tf.ones([2]) * .5)]
            tf.get_variable('sized', [int(os.environ.get('UNITS', 3))])
            size = 2 if is_training else 3
            tf.get_variable('first', [size])
            if is_training:
                tf.get_variable('noise', [])
        UNUSED = 1  # noqa: CKP102
    """,
    "src/train.py": """
        import tensorflow as tf
        from model import build
        build(True)
        tf.train.Saver().save(tf.Session(), 'out/model')
    """,
    "src/infer.py": """
        import tensorflow as tf
        from model import build
        build(True)
        tf.get_variable('extra', [])
        tf.train.Saver().restore(tf.Session(), 'out/model')
    """,
    "src/draft.py": "import tensorflow as tf\ntf.train.Saver(\n",
}


def run(*args):
    return CliRunner().invoke(main, args)


def shown(*args):
    result = run(*args, "--format=json")
    return [each["code"] for each in json.loads(result.stdout)["diagnostics"]]


def edit(name, old, new):
    path = Path("src", name)
    assert old in path.read_text()
    path.write_bytes(path.read_text().replace(old, new).encode())


@pytest.fixture
def accepted():
    write(Path(), PROJECT)
    shutil.copy(STORED, "accepted.json")


@pytest.fixture(params=[STORED, VERSION_2], ids=["version1", "version2"])
def either(request):
    write(Path(), PROJECT)
    shutil.copy(request.param, "accepted.json")


def test_each_format_is_read_and_the_second_is_written(either):
    assert {"CKP001", "CKP002", "CKP101", "CKP103", "CKP105", "CKP201"} == set(shown())
    assert shown(*BASELINE) == []
    run(*BASELINE, "--update-baseline")
    written, stored = (json.loads(path.read_bytes()) for path in (Path("accepted.json"), VERSION_2))
    # Both scripts share the one definition of UNITS, which makes it harmless.
    next(each for each in stored["findings"] if each["code"] == "CKP103")["severity"] = "info"
    assert written == stored


def test_version_1_counts_keys(accepted):
    edit("infer.py", "'extra'", "'other'")
    edit("model.py", "    if is_training:", "    tf.get_variable('a', [size])\n    if is_training:")
    assert shown(*BASELINE) == []


def test_version_1_entries_outlast_an_update_that_leaves_them_out(accepted):
    run("src/draft.py", *BASELINE, "--update-baseline")
    assert json.loads(Path("accepted.json").read_text())["version"] == 2
    assert shown(*BASELINE) == []


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("model.py", "\n", "\r\n"),
        ("model.py", "    ", "\t"),
        ("model.py", "'", '"'),
        ("model.py", "(1., dtype=u'float32')", '(\n1.0,  # it\'s one\ndtype="float32",\n)'),
        (
            "model.py",
            "[0, tf.Variable(tf.ones([2]) * .5)]",
            "[\n0,\ntf.Variable(tf.ones([2])*0.5)]",
        ),
        ("model.py", "scale =", "scale: tf.Variable ="),
        ("model.py", "'UNITS', 3", "'UNITS', 4"),
        ("model.py", "'noise', [])", "'noise', [])\n        print('noisy')"),
        ("infer.py", "tf.train.Saver().r", "if True:\n    tf.train.Saver().r"),
        ("draft.py", "tf.train", "def f(:\ntf.train"),
    ],
)
def test_an_innocent_edit_loses_no_entry(either, name, old, new):
    edit(name, old, new)
    assert shown(*BASELINE) == []


def test_a_setting_is_known_wherever_it_is_reported(either):
    edit("infer.py", "build(True)", "import os\nprint(os.environ.get('UNITS'))\nbuild(True)")
    assert "src/infer.py" in run("--select=CKP103", "--format=concise").stdout
    assert shown(*BASELINE) == []


def test_it_holds_for_some_files_and_from_a_subfolder(either, monkeypatch):
    assert shown("src/infer.py", *BASELINE) == shown("src/model.py", *BASELINE) == []
    monkeypatch.chdir("src")
    assert shown("--baseline=../accepted.json") == []


@pytest.mark.parametrize(
    ("name", "old", "new", "code"),
    [
        ("infer.py", "'extra', [])", "'extra', [])\ntf.get_variable('more', [])", "CKP201"),
        ("model.py", "'UNITS'", "'WIDTH'", "CKP103"),
        (
            "model.py",
            "    size =",
            "    scale = tf.Variable(1., dtype='float32')\n    size =",
            "CKP101",
        ),
    ],
)
def test_a_new_fault_is_not_hidden_by_an_old_one(either, name, old, new, code):
    edit(name, old, new)
    assert shown(*BASELINE) == [code]


def test_a_warning_that_becomes_an_error_is_new(accepted):
    Path("accepted.json").write_text(STORED.read_text().replace('"error"', '"warning"'))
    assert shown(*BASELINE) == ["CKP201"]
    Path("accepted.json").write_text(STORED.read_text().replace('"warning"', '"error"'))
    assert shown(*BASELINE) == []


def test_a_baseline_holds_after_code_is_inserted_above():
    write(Path(), {"model.py": OLD})
    assert run(*BASELINE, "--update-baseline").exit_code == 0
    assert run(*BASELINE).exit_code == 0
    write(
        Path(),
        {"model.py": OLD.replace("first", "\n    new = tf.Variable(tf.zeros([3]))\n    first")},
    )
    result = run(*BASELINE, "--format=concise")
    assert result.exit_code == 1 and re.findall(r":(\d+):\d+:", result.stdout) == ["3"]


def test_a_baseline_holds_after_a_cell_is_inserted_above():
    def write_cells(*sources):
        cells = [{"cell_type": "code", "source": source} for source in sources]
        write(Path(), {"model.ipynb": json.dumps({"cells": cells})})

    write_cells(dedent(OLD))
    run(*BASELINE, "--update-baseline")
    write_cells("import tensorflow as tf\nnew = tf.Variable(tf.zeros([3]))", dedent(OLD))
    assert re.findall(r"cell \d+:\d+", run(*BASELINE, "--format=concise").stdout) == ["cell 1:2"]


def test_updating_keeps_what_was_not_checked():
    write(Path(), {"a.py": OLD, "b.py": OLD})
    run(*BASELINE, "--update-baseline")
    write(Path(), {"a.py": ""})
    run("a.py", *BASELINE, "--update-baseline")
    rows = json.loads(Path("accepted.json").read_text())["findings"]
    assert [row["path"] for row in rows] == ["b.py", "b.py"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"version": 3}', "newer"),
        ('{"version": 2, "findings": [], "gaps": 3}', "damaged"),
        ('{"version": 2, "findings": [{"path": "a.py"}]}', "damaged"),
        ("<<<<<<< a\n=======\n>>>>>>> b", "merge conflicts"),
        ('{"version": 1, "findings": [3]}', "damaged"),
        ("[]", "not a baseline"),
    ],
)
@pytest.mark.parametrize("options", [(), ("--update-baseline",)])
def test_a_bad_baseline_is_refused_and_left(text, cause, options):
    write(Path(), {"model.py": OLD, "accepted.json": text})
    result = run(*BASELINE, *options)
    assert result.exit_code == 2 and cause in result.stderr
    assert Path("accepted.json").read_text() == text


def test_a_preview_does_not_pass_for_an_update(accepted):
    result = run(*BASELINE, "--update-baseline", "--diff")
    assert result.exit_code == 2 and "--diff changes nothing" in result.stderr


def test_a_missing_baseline_is_refused():
    assert "--update-baseline creates it" in run(*BASELINE).stderr
