"""`lock`, and what `check` makes of the edits that follow it."""

import json
from pathlib import Path

import h5py
import pytest
from click.testing import CliRunner
from trees import write

import tflint_ckpt
from tflint_ckpt.cli import main

LOCK = Path("tflint-ckpt.lock")
GRAPH = """
    import argparse
    import tensorflow as tf
    parser = argparse.ArgumentParser()
    parser.add_argument("--units", type=int, default=8)
    parser.add_argument("--data", default="")
    args = parser.parse_args()
    first = tf.Variable(tf.zeros([4, 4]))
    second = tf.Variable(tf.ones([4, 4]))
    net = tf.layers.dense(first @ second, args.units, name="head")
    extra = tf.get_variable("extra", [3])
    tf.train.Saver().save(tf.Session(), "/data/someone/model.ckpt", global_step=7)
"""
KERAS = """
    import tensorflow as tf
    from tensorflow.keras.layers import Dense, Dropout
    model = tf.keras.Sequential([
        tf.keras.Input((4,)),
        Dense(4, activation="relu"),
        Dense(4, activation="tanh"),
        Dense(2, name="head"),
    ])
    model.save_weights("%s")
"""


def run(*args):
    return CliRunner().invoke(main, args)


def project(files, *options):
    write(Path(), files)
    result = run("lock", *options)
    assert result.exit_code == 0, result.output
    return result


def edit(old, new, name="train.py"):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def exchange(line):
    lines = Path("train.py").read_text().splitlines(keepends=True)
    lines[line - 1], lines[line] = lines[line], lines[line - 1]
    Path("train.py").write_text("".join(lines))


def findings(*paths, **options):
    report = tflint_ckpt.check(paths or ".", select=["CKP301", "CKP003"], **options)
    return [(d.code, d.location.line, d.cause and d.cause.value) for d in report.diagnostics]


def test_the_file_is_stable_and_portable():
    result = project({"train.py": GRAPH, "README.md": "    python train.py --data=/home/me"})
    assert "added model.ckpt-* of train.py: 5 variables" in result.stdout
    before = LOCK.read_text()
    assert "version = 1" in before and "someone" not in before and "home" not in before
    edit("import argparse", "\n\nimport argparse")
    assert "up to date" in run("lock").stdout
    assert LOCK.read_text() == before


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("[3]", "[5]", [("CKP301", 10, "config")]),
        ("[3]", "[3], tf.float64", [("CKP301", 10, "dtype")]),
        ("default=8", "default=9", [("CKP301", 4, "config")]),
        ('"head"', '"top"', [("CKP301", 9, "scope")]),
        ("extra =", 'tf.get_variable("new", [1]); extra =', [("CKP301", 10, "not-built")]),
        ('name="head"', 'name="head", use_bias=False', [("CKP301", 11, "config")]),
        ("first = tf.Variable(tf.zeros([4, 4]))", "first = tf.eye(4)", [("CKP301", 8, "swapped")]),
        ("extra =", "import sonnet; sonnet.Linear(3)(net); extra =", [("CKP003", 10, None)]),
        ("[3]", "[len(input())]", [("CKP003", 10, None)]),
        ("tf.train.Saver().save", "print", [("CKP003", 1, None)]),
        ('extra = tf.get_variable("extra", [3])', "pass", []),
        ('name="head"', 'name="head", activation=tf.nn.relu', []),
        ("first", "weights", []),
        ("global_step=7", "global_step=9", []),
    ],
)
def test_edits_to_a_graph(old, new, expected):
    project({"train.py": GRAPH})
    edit(old, new)
    assert findings() == expected


def test_locking_again_accepts_a_change():
    project({"train.py": GRAPH})
    edit("[3]", "[5]")
    assert run("train.py").exit_code == 1
    assert "~ extra  float32[3] -> float32[5]" in run("lock").stdout
    assert findings() == []


@pytest.mark.parametrize(
    ("version", "path"), [("2.15", "a.h5"), ("2.15", "out/a"), ("2.16", "a.weights.h5")]
)
def test_each_format_matches_by_its_own_rule(version, path):
    project({"train.py": KERAS % path, "requirements.txt": f"tensorflow=={version}.1"})
    edit('name="head"', 'name="top"')
    edit("    Dense(2", "    Dropout(0.1), Dense(2")
    assert findings() == []
    exchange(5)
    assert findings() == [("CKP301", 5, "swapped")]
    exchange(5)
    edit('Dense(2, name="top"),', "")
    assert findings() == [("CKP301", 9, "different-model" if path == "a.h5" else "not-built")]


def test_a_guarded_hazard_is_a_note():
    write(Path(), {"train.py": GRAPH})
    assert run().exit_code == 1
    run("lock")
    result = run("--format=concise")
    assert result.exit_code == 0 and "CKP101 info" in result.stdout


def test_a_readme_cannot_orphan_an_entry():
    project({"train.py": GRAPH, "README.md": "    python train.py --units=32"})
    edit("--units=32", "--units=64", "README.md")
    assert findings("README.md") == [("CKP301", 1, "config")]
    Path("README.md").unlink()
    assert findings() == []
    edit("[3]", "[5]")
    assert findings() == [("CKP301", 10, "config")]


def test_a_run_from_the_command_line_is_made_up_again():
    project({"train.py": GRAPH}, "--run", "train.py --units=32")
    assert findings() == []
    assert findings(runs=["train.py --units=16"]) == [("CKP301", 4, "config")]
    run("lock")
    assert "[4, 32]" in LOCK.read_text() and "[4, 8]" in LOCK.read_text()


def test_a_run_that_is_gone_is_no_silent_pass():
    project({"train.py": GRAPH})
    Path("train.py").rename("fit.py")
    assert findings("fit.py") == [("CKP003", 1, None)]
    assert "removed model.ckpt-* of train.py" in run("lock").stdout


def test_what_is_not_recorded_is_said():
    hidden = GRAPH.replace("extra =", "import sonnet; sonnet.Linear(3)(net); extra =")
    assert "not fully recorded" in project({"train.py": hidden}).stderr
    assert findings() == []


def test_a_released_file_guards_without_its_weights():
    source = KERAS.replace("save_weights", "load_weights") % "released.weights.h5"
    with h5py.File("released.weights.h5", "w") as file:
        for layer, units in (("dense", 4), ("dense_1", 4), ("dense_2", 2)):
            file.create_dataset(f"layers/{layer}/vars/0", (4, units), "float32")
            file.create_dataset(f"layers/{layer}/vars/1", (units,), "float32")
    files = {"infer.py": source, "requirements.txt": "keras>=3"}
    project(files, "--checkpoint", "released.weights.h5")
    Path("released.weights.h5").unlink()
    assert [code for code, *_ in findings()] == ["CKP003"]
    edit("Dense(2", "Dense(3", "infer.py")
    assert ("CKP301", 7, "config") in findings()
    assert "delete its entry" in run("lock").stderr
    assert ("CKP301", 7, "config") in findings()


def test_the_lock_is_a_source():
    project({"train.py": GRAPH})
    (listed,) = json.loads(run("variables", str(LOCK), "--format=json").stdout)["inventories"]
    assert listed["kind"] == "file" and len(listed["variables"]) == 5
    assert run("diff", str(LOCK), "train.py").exit_code == 0
    assert run("diff", str(LOCK), "train.py --units=9").exit_code == 1


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text.replace("version = 1", "version = 3"), "newer"),
        (lambda text: f"<<<<<<< ours\n{text}=======\n>>>>>>> theirs\n", "merge conflicts"),
        (lambda text: text[:-20], "damaged"),
        (lambda text: text.replace("[4, 4]", '["4"]'), "`shape` is of the wrong type"),
        (lambda text: text.partition("[[checkpoint]]")[0], "cut off"),
        (lambda text: text.replace("[end]", ""), "cut off"),
        (lambda text: text.replace("basis", "settings = { a = 2020-01-01 }\nbasis"), "`settings`"),
        (lambda text: "", "`version` is missing"),
    ],
)
@pytest.mark.parametrize("command", ["check", "lock"])
def test_a_bad_lock_is_refused_and_left(command, damage, cause):
    project({"train.py": GRAPH})
    text = damage(LOCK.read_text())
    LOCK.write_text(text)
    result = run(command)
    assert result.exit_code == 2 and cause in result.stderr
    assert LOCK.read_text() == text


def test_a_lock_from_a_windows_checkout_reads_the_same():
    project({"train.py": GRAPH})
    LOCK.write_bytes(b"\xef\xbb\xbf" + LOCK.read_bytes().replace(b"\n", b"\r\n"))
    assert "up to date" in run("lock").stdout


def test_nothing_to_record():
    write(Path(), {"model.py": "import tensorflow as tf"})
    assert run("lock").exit_code == 2 and not LOCK.exists()


def test_the_last_entry_can_be_deleted_by_hand():
    project({"train.py": GRAPH})
    LOCK.write_text("version = 1\n[end]\n")
    edit("[3]", "[5]")
    assert findings() == []


def test_a_second_gap_of_a_known_kind_is_new():
    hidden = "import sonnet; sonnet.Linear(3)(net)\n"
    project({"train.py": GRAPH.replace("extra =", f"{hidden}    extra =")})
    edit("extra =", f"{hidden}extra =")
    assert findings() == [("CKP003", 11, None)]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("save(3,", "save(7,", [("CKP301", 4)]),
        ("save(4,", "save(7,", [("CKP301", 4)]),
        ('save(3, "small/model")', "", [("CKP003", 1)]),
        ("small/", "little/", []),
    ],
)
def test_one_line_may_save_several_models_under_one_name(old, new, expected):
    source = """
        import tensorflow as tf
        def save(size, path):
            with tf.Graph().as_default():
                tf.get_variable("w", [size])
                tf.train.Saver().save(tf.Session(), path)
        save(3, "small/model")
        save(4, "large/model")
    """
    project({"train.py": source})
    edit(old, new)
    assert [found[:2] for found in findings()] == expected


def test_two_releases_from_outside_may_share_a_name(tmp_path_factory):
    source = KERAS.replace("save_weights", "load_weights") % "m.weights.h5"
    write(Path(), {"infer.py": source, "requirements.txt": "keras>=3"})
    for units in (2, 3, 3):
        path = tmp_path_factory.mktemp("release") / "m.weights.h5"
        with h5py.File(path, "w") as file:
            file.create_dataset("layers/dense/vars/0", (4, units), "float32")
        assert run("lock", "--checkpoint", str(path)).exit_code == 0
    assert LOCK.read_text().count("[[checkpoint]]") == 2


def test_any_key_survives():
    key = 'a"\n<<<<<<< \\\x1b\x7f\u2028é'
    result = project({"train.py": GRAPH.replace("Saver()", f"Saver({{{key!a}: extra}})")})
    assert "\x1b" not in result.output and findings() == []
    assert [v.key for v in tflint_ckpt.variables(str(LOCK))[0].inventory.variables] == [key]


def test_a_lock_marks_the_root(monkeypatch):
    project({"models/train.py": GRAPH})
    monkeypatch.chdir("models")
    edit("[3]", "[5]")
    assert findings() == [("CKP301", 10, "config")]


@pytest.mark.parametrize("command", ["check", "lock"])
def test_a_link_out_of_the_project_is_refused_and_left(command, tmp_path_factory):
    write(Path(), {"train.py": GRAPH})
    target = tmp_path_factory.mktemp("elsewhere") / "notes"
    target.write_text("mine")
    LOCK.symlink_to(target)
    result = run(command)
    assert result.exit_code == 2 and "outside the project" in result.stderr
    assert target.read_text() == "mine"


def test_a_syntax_error_drops_no_entry():
    project({"train.py": GRAPH, "other.py": GRAPH})
    edit("extra =", "extra = (")
    result = run("lock")
    assert "up to date" in result.stdout and "syntax error" in result.stderr


CUSTOM_LAYER = """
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
    keras.Sequential([keras.Input((3,)), Block()]).save("model.keras")
    keras.saving.load_model("model.keras")
"""


@pytest.mark.parametrize(
    ("old", "new", "breaks"),
    [("rate", "dropout", True), ("acme", "other", True), ("0.1,", "0.2, extra=1,", False)],
)
def test_a_custom_layer_must_still_take_its_locked_config(old, new, breaks):
    project({"train.py": CUSTOM_LAYER, "requirements.txt": "tensorflow==2.22.0\nkeras==3.16.0"})
    edit(old, new)
    assert [(code, cause) for code, _, cause in findings()] == [("CKP301", "config")] * breaks
