"""The edit that a CKP301 finding names."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner
from trees import write

import tflint_ckpt
from tflint_ckpt.analysis.lock.culprits.hunks import hunks_between, put_back
from tflint_ckpt.analysis.lock.culprits.tokens import FileVersion
from tflint_ckpt.analysis.lock.culprits.trials import OutOfTrials, Trials
from tflint_ckpt.cli import main
from tflint_ckpt.interpreter import limits

MODEL = """
    import tensorflow as tf
    HIDDEN = 64
    RATE = 0.1
    def build(units, depth):
        x = tf.zeros([1, 4])
        x = tf.layers.dense(x, HIDDEN, activation=tf.nn.relu, name="first")
        x = tf.layers.dropout(x, RATE)
        with tf.variable_scope("body"):
            x = tf.layers.dense(x, units, name="inner")
        tf.get_variable("table", [depth])
        return tf.layers.dense(x, 2, name="head")
"""
TRAIN = """
    import argparse, yaml
    import tensorflow as tf
    from model import build
    parser = argparse.ArgumentParser()
    parser.add_argument("--units", type=int, default=8)
    config = yaml.safe_load(open("config.yaml"))
    build(parser.parse_args().units, config["depth"])
    tf.train.Saver().save(tf.Session(), "out dir/model")
"""
FILES = {
    "model.py": MODEL,
    "train.py": TRAIN,
    "config.yaml": "token: old-xyzzy\ndepth: 3\n",
    "requirements.txt": "tensorflow==1.15.5",
}
OBJECTS = """
    import tensorflow as tf
    class Net(tf.keras.Model):
        def __init__(self):
            super().__init__()
            self.fc = tf.keras.layers.Dense(4)
            self.out = tf.keras.layers.Dense(2)
        def call(self, x):
            x = self.fc(x)
            return self.out(self.fc(x))
    net = Net()
    net(tf.zeros([1, 4]))
    tf.train.Checkpoint(net=net).save("out/model")
"""


def run(*args):
    return CliRunner().invoke(main, args)


def git(*words):
    identity = "-c", "user.name=A", "-c", "user.email=a@example.com"
    subprocess.run(["git", *identity, *words], check=True, capture_output=True)


def commit():
    git("add", "-A")
    git("commit", "-m", "A change")


def locked(files=FILES, *, history=True):
    write(Path(), files)
    assert run("lock").exit_code == 0
    if history:
        git("init")
        commit()


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def findings(*paths):
    return tflint_ckpt.check(paths or ".", select=["CKP301"]).diagnostics


def named(*paths):
    return [(str(d.location), d.message.partition(", so ")[0]) for d in findings(*paths)]


def add_harmless_edits():
    edit("model.py", "0.1", "0.2")
    edit("model.py", "relu", "tanh")
    edit("config.yaml", "old-xyzzy", "new-xyzzy")


@pytest.fixture
def trials(monkeypatch):
    made, without = [], Trials.without
    monkeypatch.setattr(Trials, "without", lambda *args: made.append(args) or without(*args))
    return made


@pytest.mark.parametrize(
    ("name", "old", "new", "line", "change"),
    [
        ("model.py", "64", "128", 2, "`HIDDEN` was 64, is 128"),
        ("model.py", "x, 2,", "x, 3,", 11, "an argument of `dense` was 2, is 3"),
        ("model.py", "x, HIDDEN,", "x, 5,", 6, "an argument of `dense` was `HIDDEN`, is 5"),
        (
            "model.py",
            "body",
            "trunk",
            8,
            'an argument of `variable_scope` was `"body"`, is `"trunk"`',
        ),
        ("model.py", '"head"', '"head", use_bias=False', 11, "`use_bias=False` is new"),
        ("train.py", "default=8", "default=9", 5, "`--units` was 8, is 9"),
        ("config.yaml", "3", "5", 2, "`depth` was 3, is 5"),
    ],
)
def test_the_breaking_edit_is_told_from_harmless_ones(name, old, new, line, change, trials):
    locked()
    add_harmless_edits()
    edit(name, old, new)
    assert named() == [(f"{name}:{line}", change)]
    assert len(trials) == 1


@pytest.mark.parametrize("history", ["none", "empty", "stale"])
@pytest.mark.parametrize(
    ("name", "old", "new", "place", "change"),
    [
        ("model.py", "64", "128", "model.py:6", "`first/kernel` was [4,64], is [4,128]"),
        ("model.py", "body", "trunk", "model.py:8", "a name was `body`, is `trunk`"),
        ("train.py", "default=8", "default=9", "train.py:5", "`--units` was 8, is 9"),
        ("config.yaml", "3", "5", "config.yaml:2", "`depth` was 3, is 5"),
    ],
)
def test_without_old_text_the_record_tells(history, name, old, new, place, change):
    locked(history=False)
    edit(name, old, new)
    if history == "empty":
        Path(".git").mkdir()
    elif history == "stale":
        git("init")
        commit()
        add_harmless_edits()
    assert named() == [(place, change)]


@pytest.mark.parametrize("history", [True, False])
def test_two_edits_are_two_findings(history):
    locked(history=history)
    add_harmless_edits()
    edit("train.py", "default=8", "default=9")
    edit("config.yaml", "3", "5")
    depth, units = findings()
    assert (str(depth.location), depth.keys) == ("config.yaml:2", ("table",))
    assert units.keys == ("body/inner/bias", "body/inner/kernel", "head/kernel")


def test_a_rename_does_not_hide_a_size():
    locked()
    edit("model.py", "first", "entry")
    edit("model.py", "64", "128")
    assert [place for place, _ in named()] == ["model.py:2", "model.py:6"]


@pytest.mark.parametrize("history", [True, False])
def test_a_rename_of_three_lines_is_one_finding(history):
    locked({"train.py": OBJECTS, "requirements.txt": "tensorflow==2.15.1"}, history=history)
    edit("train.py", "fc", "hidden")
    (found,) = findings()
    assert found.location.line == 5 and "name was `fc`, is `hidden`" in found.message
    assert found.help.startswith("keep the old name") and "tflint-ckpt remap" in found.help


def test_a_deletion_is_named_at_its_place():
    locked()
    edit("model.py", "    x = tf.layers.dense(x, HIDDEN,", "    # ")
    assert named() == [("model.py:6", "`x = tf.layers.dense(x, HIDDEN, activation=tf....` is gone")]


@pytest.mark.parametrize("history", [True, False])
def test_one_edit_is_one_finding_for_all_checkpoints(history):
    other = 'import tensorflow as tf, model\ntf.get_variable("w", [model.HIDDEN])\n'
    locked(FILES | {"warm.py": other + 'tf.train.Saver().save(tf.Session(), "w")'}, history=history)
    edit("model.py", "64", "128")
    (found,) = findings()
    assert found.message.endswith("; it affects 1 more checkpoint") and {"w", "first/bias"} < {
        *found.keys
    }
    assert [each.keys for each in findings("warm.py")] == [("w",)]


def test_a_baseline_holds_with_and_without_history():
    locked()
    edit("model.py", "64", "128")
    options = "--select=CKP301", "--baseline=accepted.json"
    run(*options, "--update-baseline")
    assert run(*options).exit_code == 0
    Path(".git").rename(".hidden")
    assert run(*options).exit_code == 0
    edit("model.py", "128", "256")
    assert run(*options).exit_code == 1


@pytest.mark.parametrize("end", ["128", 'name="first")'])
def test_a_comment_hides_it_at_the_edit_or_at_its_effect(end):
    locked()
    edit("model.py", "64", "128")
    edit("model.py", end, f"{end}  # noqa: CKP301")
    assert run("--select=CKP301,unused-suppression").exit_code == 0


def test_an_annotation_lands_on_a_committed_edit():
    locked()
    edit("config.yaml", "3", "5")
    commit()
    output = run("config.yaml", "--select=CKP301", "--format=github").stdout
    assert "file=config.yaml,line=2,endLine=2,col=8,endColumn=9::`depth` was 3, is 5" in output


@pytest.mark.parametrize("name", ["config.yaml", "model.py"])
def test_a_secret_is_not_quoted(name):
    gated = 'KEY = "a-xyzzy"\n    if config["token"][0] + KEY[0] != "oa": tf.get_variable("w", [])'
    train = TRAIN.replace("build(p", f"{gated}\n    build(p")
    locked(FILES | {"train.py": train})
    edit(name.replace("model", "train"), "a-xyzzy" if name == "model.py" else "old-", "b-xyzzy")
    output = run("--select=CKP301", "--format=json").stdout
    assert "has changed" in output and "xyzzy" not in output


def test_a_changed_command_is_the_edit():
    locked(FILES | {"README.md": "Train:\n\n    python train.py --units=32\n"})
    add_harmless_edits()
    edit("README.md", "32", "16")
    assert named() == [("README.md:3", "`--units` was 32, is 16 in this command")]


def test_what_no_trial_has_shown_is_only_probable(monkeypatch):
    monkeypatch.setattr(limits, "TRIAL_EFFORT", 0)
    locked()
    add_harmless_edits()
    edit("model.py", "64", "128")
    (found,) = findings()
    assert found.message.startswith("`HIDDEN` was 64, is 128, which is probably why")


def test_a_notebook_s_edit_is_in_its_cell():
    sources = "import tensorflow as tf", "%time\nRATE = 1\nSIZE = 3", 'tf.get_variable("w", [SIZE])'
    sources += ('tf.train.Saver().save(tf.Session(), "m")',)
    cells = [{"cell_type": "code", "source": source} for source in sources]
    locked({"train.ipynb": json.dumps({"cells": cells})})
    edit("train.ipynb", "= 3", "= 4")
    edit("train.ipynb", "= 1", "= 2")
    assert named() == [("train.ipynb:cell 2:3", "`SIZE` was 3, is 4")]


def test_the_command_for_a_rename_offers_a_map_that_fits():
    source = """
        import tensorflow as tf
        tf.get_variable("a/kernel", [3, 2])
        tf.get_variable("b/bias", [2], tf.float64)
        tf.train.Saver().save(tf.Session(), "out dir/model")
    """
    locked({"train.py": source})
    edit("train.py", "a/kernel", "c/kernel")
    (found,) = findings()
    (command,) = re.findall("`(tflint-ckpt remap .*?)`, and confirm the map", found.help)
    assert shlex.split(command)[2:4] == ["out dir/model", "train.py"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("f(a, 'b')", 'f(\n  a,  # why\n  "b"\n)', []),
        ("f(1, g(2))", "f(3, g(4))", [("1", "3"), ("2", "4")]),
        ("x = [8, 16]", "x = [16, 32]", [("8", "16"), ("16", "32")]),
        ("f([D(4), D(2)])", "f([D(4), D(3), D(2)])", [("", "D(3),")]),
        ("a = 1\nb = 2", "print(0)\na = 3\nb = 4", [("", "print(0)"), ("1", "3"), ("2", "4")]),
        ("f()\ng()", "with s:\n  f()\n  g()", [("", "withs:")]),
        ("f()\ng()", "f()", [("g()", "")]),
        ("\ufeffa = 1\r\nb = 2\r\n", "a = 1\nb = not c\n", [("2", "notc")]),
    ],
)
def test_hunks_are_small_and_can_be_put_back(old, new, expected):
    before, after = (FileVersion("a.py", text.encode()) for text in (old, new))
    hunks = list(hunks_between(before, after))
    found = [tuple("".join(t.text for t in side) for side in (h.old, h.new)) for h in hunks]
    assert found == expected
    restored = FileVersion("a.py", put_back(hunks).get("a.py", new.encode()))
    assert not list(hunks_between(before, restored))


def against():
    output = run("--against=HEAD", "--select=CKP301", "--format=json").stdout
    return json.loads(output)["diagnostics"]


def test_a_revision_s_only_edit_takes_no_trial(trials):
    write(Path(), FILES)
    git("init")
    commit()
    edit("model.py", "HIDDEN = 64", "# Wider.\nHIDDEN = 128")
    (found,) = against()
    assert found["message"] == (
        "`HIDDEN` was 64, is 128, so the checkpoint model of train.py at HEAD would no longer "
        "restore: 3 variables would not fit"
    )
    assert found["help"] == "keep the old size" and not trials


def test_a_lock_and_a_revision_share_a_finding():
    locked()
    add_harmless_edits()
    edit("model.py", "64", "128")
    assert len(against()) == 1


WHOLE_MODEL = """
    import keras
    @keras.saving.register_keras_serializable("acme")
    class Block(keras.layers.Layer):
        def __init__(self, rate=0.1, **kwargs):
            super().__init__(**kwargs)
            self.rate, self.dense = rate, keras.layers.Dense(2)
        def call(self, x):
            return self.dense(x)
        def get_config(self):
            return {**super().get_config(), "rate": self.rate}
    keras.Sequential([keras.Input((3,)), Block(), keras.layers.Dense(5)]).save("model.keras")
    keras.saving.load_model("model.keras")
"""


@pytest.mark.parametrize(
    ("old", "new", "line", "severity"),
    [("rate", "drop", 5, "error"), ("acme", "other", 3, "error"), ("(5)", "(6)", 12, "info")],
)
def test_an_edit_of_a_whole_model_is_confirmed_too(old, new, line, severity):
    locked({"train.py": WHOLE_MODEL, "requirements.txt": "tensorflow==2.22.0\nkeras==3.16.0"})
    edit("train.py", "import keras", "import keras\nprint(keras)")
    edit("train.py", old, new)
    (found,) = findings()
    assert (found.location.line, found.severity) == (line, severity) and ", so " in found.message


LIBRARY = """
    import keras
    from keras.layers import Dense, Dropout
    WIDTH = 16
    def small():
        return keras.Sequential([keras.Input((3,)), Dense(WIDTH), Dropout(0.1)])
    def large():
        return keras.Sequential([
            keras.Input((3,)),
            Dense(3, activation="relu"),
            Dense(3, activation="tanh"),
            Dense(WIDTH),
        ])
"""
ZOO = {"zoo/__init__.py": "", "zoo/nets.py": LIBRARY, "requirements.txt": "keras==3.16.0"}


@pytest.mark.parametrize(("history", "line", "model"), [(True, 3, "small"), (False, 11, "large")])
def test_one_edit_is_one_finding_for_all_of_a_library(history, line, model):
    locked(ZOO, history=history)
    edit("zoo/nets.py", "16", "32")
    edit("zoo/nets.py", "0.1", "0.2")
    (found,) = findings()
    assert found.location.line == line
    assert f"a checkpoint of zoo/nets.py:{model} as it was locked" in found.message
    assert found.message.endswith("; it affects 1 more checkpoint")


def test_an_exchange_is_one_edit():
    locked(ZOO)
    for old, new in (("relu", "other"), ("tanh", "relu"), ("other", "tanh")):
        edit("zoo/nets.py", old, new)
    assert named() == [("zoo/nets.py:9", '`"relu"` and `"tanh"` have changed places')]


def test_of_several_new_lines_the_one_with_variables_is_named():
    locked(ZOO)
    edit("zoo/nets.py", '"tanh"),', '"tanh"),\n        Dropout(0.5),\n        Dense(9),')
    assert named() == [("zoo/nets.py:12", "`Dense(9)` is new")]


def test_a_changed_unknown_part_is_named_as_a_warning():
    source = """
        import sonnet, tensorflow as tf
        SIZE, RATE = 3, 0.1
        x = tf.layers.dense(tf.zeros([1, 4]), 2, name="known")
        tf.layers.dropout(sonnet.Linear(SIZE)(x), RATE)
        tf.train.Saver().save(tf.Session(), "model")
    """
    locked({"train.py": source})
    edit("train.py", "3, 0.1", "5, 0.2")
    (found,) = findings()
    assert (found.location.line, found.severity) == (2, "warning")
    assert "was 3, is 5, so the locked checkpoint model of train.py may no" in found.message


def test_a_definition_that_moves_shows_only_what_has_changed_in_it():
    block = "@register\nclass Block(Layer):\n{}{}"
    build = "    def build(self):\n        self.fc = Dense({})\n"
    call = "    def call(self, x):\n        return self.fc(x)\n"
    other = "def other():\n" + "".join(f"    step({number})\n" for number in range(9))
    old = block.format(build.format(4), call) + other
    new = other + block.format(call, build.format(8))
    hunks = list(
        hunks_between(FileVersion("a.py", old.encode()), FileVersion("a.py", new.encode()))
    )
    assert [(each.location.line, each.content) for each in hunks] == [(16, (("4",), ("8",)))]
    assert put_back(hunks) == {"a.py": new.replace("Dense(8)", "Dense(4)").encode()}


def test_an_edit_answers_only_for_what_the_trials_showed(monkeypatch):
    locked()
    edit("model.py", "64", "128")
    edit("model.py", "x, 2, name", "x, 5, name")
    without, made = Trials.without, []

    def until_one_is_shown(*args):
        if len(made) == 2:
            raise OutOfTrials
        made.append(args)
        return without(*args)

    monkeypatch.setattr(Trials, "without", until_one_is_shown)
    rest, shown = sorted(findings(), key=lambda each: "a further edit" not in each.message)
    assert rest.message.startswith("a further edit has changed the model here")
    assert set(shown.keys) < set(rest.keys)


def test_an_edit_that_only_hides_a_size_when_put_back_is_not_named():
    old = """
        import tensorflow as tf
        def build(batch):
            x = batch["images"]
            return tf.layers.conv2d(x, int(open("n").read()), 2)
        def read():
            pixels = tf.placeholder(tf.float32, [None, 8, 8, 3])
            return pixels
        batch = {"images": read()}
        build(batch)
        tf.train.Saver().save(tf.Session(), "m")
    """
    locked({"train.py": old, "requirements.txt": FILES["requirements.txt"]})
    edit("train.py", 'x = batch["images"]', "x = batch")
    edit("train.py", "\nbuild(batch)", '\nbuild(batch["images"])')
    edit("train.py", "8, 3]", "8, 1]")
    assert [found.location.line for found in findings()] == [
        Path("train.py").read_text().partition("8, 1]")[0].count("\n") + 1
    ]


def test_only_a_module_s_docstring_is_an_edit():
    text = '"""Usage: {0}"""\ndef build():\n    """Makes {0}."""\n    return 1\n'
    old, new = (FileVersion("a.py", text.format(word).encode()) for word in ("one", "two"))
    assert [hunk.location.line for hunk in hunks_between(old, new)] == [1]
