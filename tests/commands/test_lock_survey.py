"""The runs that `lock` records, and that a check has to find again."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from trees import write

import tflint_ckpt
from tflint_ckpt.analysis import runner
from tflint_ckpt.cli import main
from tflint_ckpt.interpreter import limits

LOCK = Path("tflint-ckpt.lock")
SAVE = 'tf.train.Saver().save(tf.Session(), "m")\n'
START = "import argparse, json, os, tensorflow as tf\np = argparse.ArgumentParser()\n"
CHOICES = f"""{START}
p.add_argument("--net", default="small")
p.add_argument("--norm", type=bool, default=False)
args = p.parse_args()
if args.net == "small":
    tf.get_variable("small", [2])
elif args.net == "large":
    tf.get_variable("large", [9])
if args.norm:
    tf.get_variable("gamma", [5])
{SAVE}"""
RESTORE = START + 'tf.get_variable("w", [9])\ntf.train.Saver().restore(tf.Session(), "released")\n'
CONFIG = json.dumps({"rows": 2, "columns": 3, "depth": 4}, indent=1)
HIDDEN = {
    "a flag's value": CHOICES,
    "a switch in the code": f"""{START}
SAVE = False
tf.get_variable("w", [9])
if SAVE:
    {SAVE}""",
    "a committed config": f"""{START}
p.add_argument("--config")
config = json.load(open(p.parse_args().config))
tf.get_variable("w", [config["rows"], config["columns"], config["depth"]])
tf.get_variable("b", [9])
{SAVE}""",
    "an older release": """
import tensorflow as tf
model = tf.keras.Sequential([tf.keras.Input([9]), tf.keras.layers.Dense(2)])
model.save_weights("weights.h5")
""",
    "no save": RESTORE,
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lock(files=()):
    write(Path(), dict(files))
    result = CliRunner().invoke(main, ["lock"])
    assert result.exit_code == 0, result.output
    return result


def edit(old, new, name="train.py"):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def findings():
    report = tflint_ckpt.check(".", select=["CKP301", "CKP003"])
    found = (d for d in report.diagnostics if "lock" in d.message)
    return [(d.code, d.severity.value) for d in found]


def trainers(*names):
    return {f"{name}.py": f'{START}tf.get_variable("{name}", [9])\n{SAVE}' for name in names}


def set_budget(monkeypatch, effort):
    monkeypatch.setattr(limits, "EFFORT_PER_LINE", 0)
    for name in ("PROJECT_EFFORT", "SPARE_EFFORT", "LOCK_EFFORT"):
        monkeypatch.setattr(limits, name, effort)


@pytest.mark.parametrize("case", HIDDEN)
def test_a_model_that_no_plain_run_saves_is_guarded(case):
    lock({"train.py": HIDDEN[case], "config.json": CONFIG})
    assert findings() == []
    assert "up to date" in lock().stdout
    edit("[9]", "[7]")
    assert findings() == [("CKP301", "error")]


def test_a_committed_config_gives_the_sizes():
    lock({"train.py": HIDDEN["a committed config"], "config.json": CONFIG})
    assert '"--config" = "config.json"' in LOCK.read_text()
    edit("4", "5", "config.json")
    assert ("CKP301", "error") in findings()


@pytest.mark.parametrize(
    ("old", "new"), [('default="small"', 'default="large"'), ("default=False", "default=True")]
)
def test_a_new_default_is_not_excused_by_the_flag_that_undoes_it(old, new):
    lock({"train.py": CHOICES})
    edit(old, new)
    assert ("CKP301", "error") in findings()


def test_released_weights_may_hold_a_variable_that_was_not_asked_for():
    lock({"train.py": RESTORE})
    edit("tf.train", 'tf.get_variable("b", [1])\ntf.train')
    assert findings() == [("CKP301", "warning")]


def test_a_restore_of_a_saved_model_gets_no_entry():
    files = {
        "model.py": START + 'tf.get_variable("w", [9])\n',
        "train.py": f"import model\n{START}{SAVE}",
        "infer.py": f'import model\n{START}tf.train.Saver().restore(tf.Session(), "m")\n',
    }
    lock(files)
    assert "infer.py" not in LOCK.read_text()


def test_what_the_budget_leaves_out_is_said(monkeypatch):
    set_budget(monkeypatch, 1)
    result = lock(trainers(*"abcd"))
    missing = [name for name in "abcd" if f'"{name}.py"' not in LOCK.read_text()]
    assert missing and "the budget is spent" in result.stderr
    assert all(f"{name}.py" in result.stderr for name in missing)
    assert findings() == []
    assert "up to date" in lock().stdout


def test_an_entry_beyond_the_budget_is_kept_and_checked(monkeypatch):
    lock(trainers(*"abc") | {"train.py": CHOICES, "README.md": "    python train.py --net=large"})
    before = LOCK.read_text()
    set_budget(monkeypatch, 0)
    assert findings() == []
    lock()
    assert LOCK.read_text() == before
    edit("[9]", "[7]", "c.py")
    assert findings() == [("CKP301", "error")]


def test_a_check_repeats_no_run_of_the_lock(monkeypatch):
    lock(trainers("a") | {"train.py": CHOICES})
    made, interpret = [], runner.interpret
    monkeypatch.setattr(runner, "interpret", lambda *a, **k: made.append(a) or interpret(*a, **k))
    assert findings() == []
    assert made == []
