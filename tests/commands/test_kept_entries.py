"""`lock` and `--update-baseline` keep the entries that they cannot recompute, and say so."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from trees import write

from tflint_ckpt.cli import main
from tflint_ckpt.interpreter import limits, program

LOCK, BASELINE = Path("tflint-ckpt.lock"), Path("accepted.json")
UPDATE = ("--baseline", str(BASELINE), "--update-baseline", "--no-cache")
CONFLICT = "<<<<<<< HEAD\n%s\n=======\n%s\n>>>>>>> other\n"
PROJECT = {
    "requirements.txt": "tensorflow==1.15.5\n",
    "config.json": '{"units": 4, "gate": true}',
    "words.txt": "a\nb\n",
    "run.sh": "DEPTH=2 python train.py\n",
    "layers.py": """
        import tensorflow as tf
        def dense(name, size):
            tf.get_variable(name, [size])
    """,
    "model.py": """
        import json, os
        import tensorflow as tf
        from layers import dense
        def build():
            config = json.load(open("config.json"))
            dense("w", config["units"])
            dense("embedding", len(open("words.txt").readlines()))
            if config["gate"]:
                dense("gate", 1)
            tf.Variable(0.0)
    """,
    "train.py": """
        import os
        import tensorflow as tf
        from model import build
        build()
        tf.get_variable("deep", [int(os.environ.get("DEPTH", 1))])
        tf.train.Saver().save(tf.Session(), "out/m")
    """,
    "infer.py": """
        import tensorflow as tf
        from model import build
        build()
        tf.get_variable("extra", [5])
        tf.train.Saver().restore(tf.Session(), "out/m")
    """,
}


def run(*args):
    return CliRunner().invoke(main, args)


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def rows():
    return json.loads(BASELINE.read_text())["findings"]


def lost(before):
    """A hazard may be more severe while the other side is not seen."""
    today = [row | {"severity": ""} for row in rows()]
    return [row for row in before if row | {"severity": ""} not in today]


def codes():
    return {row["code"] for row in rows()}


DAMAGE = {
    "conflict in a module": lambda: edit("model.py", "def build", "<<<<<<< HEAD\ndef build"),
    "syntax error two imports away": lambda: edit("layers.py", "size):", "size:"),
    "syntax error in the saving script": lambda: edit("train.py", "build()", "build("),
    "binary module": lambda: Path("model.py").write_bytes(b"\0\xff" * 9),
    "missing module": lambda: Path("layers.py").unlink(),
    "missing function": lambda: edit("layers.py", "def dense", "def linear"),
    "conflict in a config": lambda: Path("config.json").write_text(CONFLICT % ("{}", "{}")),
    "config that does not parse": lambda: edit("config.json", "}", ""),
    "missing config": lambda: Path("config.json").unlink(),
    "early stop": lambda: edit("model.py", "def build():", "def build():\n    raise ValueError"),
    "new gap": lambda: edit("model.py", "from layers import", "from sonnet import"),
}
ONLY_CHANGES_SHAPES = {
    "conflict in a data file": lambda: Path("words.txt").write_text(CONFLICT % ("a", "b")),
    "conflict in a launcher": lambda: Path("run.sh").write_text(
        CONFLICT % ("DEPTH=3 python train.py", "DEPTH=4 python train.py")
    ),
}


@pytest.fixture(autouse=True)
def recorded():
    write(Path(), PROJECT)
    assert run(*UPDATE).exit_code == run("lock").exit_code == 0
    assert {"CKP101", "CKP103", "CKP104", "CKP201"} == codes()


@pytest.mark.parametrize("damage", [*DAMAGE, *ONLY_CHANGES_SHAPES])
@pytest.mark.parametrize("options", [(), ("--run", "DEPTH=2 train.py")])
def test_the_lock_keeps_its_entry(damage, options):
    run("lock", *options)
    before = LOCK.read_text()
    (DAMAGE | ONLY_CHANGES_SHAPES)[damage]()
    result = run("lock", *options)
    assert LOCK.read_text() == before
    is_unaffected = options and damage == "conflict in a launcher"
    assert result.exit_code == 0 and (is_unaffected or "kept m of train.py" in result.stderr)


@pytest.mark.parametrize("damage", DAMAGE)
def test_the_baseline_keeps_its_entries(damage):
    LOCK.unlink()
    before = rows()
    DAMAGE[damage]()
    for _ in range(2):
        result = run(*UPDATE)
        assert result.exit_code == 0 and "cannot be recomputed" in result.stderr
        assert lost(before) == []
    write(Path(), PROJECT)
    assert run("--baseline", str(BASELINE)).exit_code == 0
    run(*UPDATE)
    assert rows() == before


def test_a_spent_budget_loses_nothing(monkeypatch):
    lock, before = LOCK.read_text(), rows()
    edit("model.py", "def build():", "def build():\n" + "    print([1, 2, 3])\n" * 500)
    monkeypatch.setattr(limits, "RUN_STEPS", 100)
    assert "kept m of train.py" in run("lock", "--no-cache").stderr
    assert "cannot be recomputed" in run(*UPDATE).stderr
    assert LOCK.read_text() == lock and lost(before) == []


def test_an_internal_error_writes_nothing(monkeypatch):
    before = LOCK.read_text(), BASELINE.read_text()
    monkeypatch.setattr(program, "_start", lambda rt: 1 / 0)
    assert run("lock", "--no-cache").exit_code == run(*UPDATE).exit_code == 2
    assert (LOCK.read_text(), BASELINE.read_text()) == before


def test_a_script_that_uses_tensorflow_only_through_a_missing_module():
    write(Path(), {"fit.py": "import train\ntrain.main()"})
    run("lock")
    Path("train.py").unlink()
    result = run("lock")
    assert "kept m of fit.py" in result.stderr and "removed m of train.py" in result.stdout


@pytest.mark.parametrize("line", ["import head", "from head import *"])
def test_a_missing_module_that_only_makes_variables(line):
    write(Path(), {"head.py": "import tensorflow as tf\ntf.Variable([1.0])"})
    edit("train.py", "\nbuild()", f"\nbuild()\n{line}")
    run(*UPDATE), run("lock")
    lock, before = LOCK.read_text(), rows()
    Path("head.py").unlink()
    assert "`head` is not found" in run("lock").stderr and LOCK.read_text() == lock
    assert "`head` is not found" in run(*UPDATE).stderr and lost(before) == []


def test_damage_elsewhere_holds_nothing_back():
    write(Path(), {"draft.py": "import tensorflow as tf\ntf.get_variable("})
    edit("train.py", "build()", 'build()\ntf.get_variable("extra", [5])')
    assert "+ extra" in run("lock").stdout
    assert "kept" not in run(*UPDATE).stderr and "CKP201" not in codes()


def test_a_gap_that_was_there_before_holds_nothing_back():
    edit("model.py", "def build():", "def build():\n    import sonnet; sonnet.Linear(3)(1)")
    LOCK.unlink(), BASELINE.unlink()
    run(*UPDATE), run("lock")
    assert "CKP101" in codes()
    edit("model.py", "tf.Variable(0.0)", 'tf.get_variable("named", [])')
    assert "+ named" in run("lock").stdout
    assert "kept" not in run(*UPDATE).stderr and "CKP101" not in codes()


def test_what_is_deleted_is_dropped():
    Path("infer.py").unlink()
    edit("model.py", "tf.Variable(0.0)", "")
    assert "- Variable" in run("lock").stdout
    run(*UPDATE)
    assert codes() == {"CKP103", "CKP104"}


def test_one_broken_run_keeps_its_part_of_an_entry():
    loading = """
        import tensorflow as tf
        from model import build
        def load(key):
            build()
            tf.get_variable(key, [5])
            tf.train.Saver().restore(tf.Session(), "out/m")
    """
    write(Path(), {"loading.py": loading})
    write(Path(), {f"{key}.py": f"from loading import load\nload('{key}')" for key in "ab"})
    run(*UPDATE)
    (before,) = (row for row in rows() if row["path"] == "loading.py")
    assert before["failures"] == {
        f"{key}.py against out/m of train.py": [f"{key}: missing"] for key in "ab"
    }
    edit("b.py", "'b')", "'b'")
    assert "kept 1 accepted finding in loading.py" in run(*UPDATE).stderr
    assert before in rows()


def test_an_unclosed_quote_in_a_launch_script_drops_no_entry():
    write(Path(), {**PROJECT, "deep.sh": "DEPTH=9 python train.py\n"})
    run("lock")
    before = LOCK.read_text()
    edit("deep.sh", "DEPTH", 'echo "start\nDEPTH')
    assert 'deep.sh:1: " is never closed' in run("lock").stderr
    assert "[9]" in before and LOCK.read_text() == before
