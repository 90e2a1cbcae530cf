"""Which saved layer goes where. Each saved weight holds its place in the order of calls."""

import json
import subprocess
from pathlib import Path
from textwrap import indent

import numpy as np
import pytest
from click.testing import CliRunner

from tflint_ckpt.checkpoints import hdf5, hdf5_walker, open_checkpoint
from tflint_ckpt.checkpoints.values import open_values
from tflint_ckpt.cli import main
from tflint_ckpt.commands.sources import open_restored
from tflint_ckpt.core.options import Options
from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.repair.remap.writing import write

FIXTURES = Path(__file__).parents[1] / "checkpoints" / "fixtures"
HEADER = """import tensorflow as tf
from tensorflow import keras
from tensorflow.keras.layers import Dense as D, Dropout
x = tf.zeros([1, 4])
"""
LOADS = {
    "h5": ("2.15", "m.h5", "model.load_weights('{}')"),
    "weights": ("2.20", "m.weights.h5", "model.load_weights('{}')"),
    "objects": ("2.15", "m", "tf.train.Checkpoint(model=model).restore('{}')"),
    "tf1": ("1.15", "m", "tf.train.Saver().restore(tf.Session(), '{}')"),
}


@pytest.fixture(autouse=True)
def hdf5_in_this_process(monkeypatch):
    """These files are sound, and a process for each would be most of the time."""

    def walk(path, container, question="weights"):
        return json.loads(json.dumps(hdf5_walker.answer(container, path, question)))

    monkeypatch.setattr(hdf5, "_walk", walk)


def sequential(layers):
    return f"model = keras.Sequential([keras.Input([4]), {layers}])"


def subclass(made, result, name="Net", base="keras.Model"):
    lines = indent("\n".join(f"self.{line}" for line in made.split("; ")), " " * 8)
    method = "__call__" if base == "tf.Module" else "call"
    return (
        f"class {name}({base}):\n    def __init__(self):\n        super().__init__()\n{lines}\n"
        f"    def {method}(s, x):\n        return {result}\n"
    ) + f"model = {name}()\nmodel(x)\n" * (name == "Net")


def program(script, code, form, folder):
    version, name, load = LOADS[form]
    Path(script).write_text(f"{HEADER}{code}\n{load.format(f'{folder}/{name}')}\n")
    return version, f"{folder}/{name}"


def asked(script, form, path):
    like = FIXTURES / ("tf1/bundle" if form == "tf1" else "keras3/model.weights.h5")
    restored = open_restored(str(like), script, path, Options(tensorflow_version=LOADS[form][0]))
    return restored, sorted(restored.side.inventory.variables, key=lambda each: each.serial)


class Remap:
    def __init__(self, old, new, source="h5", target="weights"):
        _, self.saved = program("old.py", old, source, "old")
        restored, variables = asked("old.py", source, self.saved)
        numbers = {each.key: n for n, each in enumerate(v for v in variables if v.is_model_state)}
        values = (
            (each.key, np.full(sizes_of(each.shape), numbers.get(each.key, 0), each.dtype))
            for each in restored.side.inventory.variables
        )
        write(Path(self.saved), restored.format, restored.outline, values)
        self.version, self.output = program("new.py", new, target, "new")
        self.target = target

    def run(self, *options):
        words = [self.saved, "new.py", f"--output={self.output}", *options]
        return CliRunner().invoke(main, ["remap", *words, f"--tensorflow-version={self.version}"])

    def arrays(self, *options):
        """In the new code's order of calls."""
        result = self.run(*options)
        assert result.exit_code == 0, result.output
        checkpoint = open_checkpoint(self.output)
        keys = [v.key for v in asked("new.py", self.target, self.output)[1] if v.is_model_state]
        with open_values(checkpoint) as read:
            return [read(key) for key in keys if key in checkpoint.inventory.by_key]

    def numbers(self, *options):
        return [array.flat[0] for array in self.arrays(*options)]

    def refusal(self, *options):
        result = self.run(*options)
        assert (result.exit_code, Path("new").exists()) == (2, False), result.output
        Path("map.json").write_text(result.stdout)
        return result.stderr


CHAIN = subclass("a = D(4); b = D(4); out = D(2)", "s.out(s.b(s.a(x)))")
FORK = subclass("left = D(3); right = D(3)", "s.left(x) - s.right(x)")
BLOCK = subclass("a = D(4); b = D(4)", "s.b(s.a(x))", "Block", "keras.layers.Layer")
LINEAR = """class Linear(tf.Module):
    def __init__(self, a, b):
        self.w, self.b = tf.Variable(tf.zeros([a, b])), tf.Variable(tf.zeros([b]))
    def __call__(self, x):
        return x @ self.w + self.b
"""
RAW = "for s in ([4, 4], [4], [4, 4], [4], [4, 2], [2]): tf.Variable(tf.zeros(s))"
SCOPES = "for n, u in (('a', 4), ('b', 4), ('out', 2)): x = tf.layers.dense(x, u, name=n)"
THREE = sequential("D(4), D(4), D(2)")


@pytest.mark.parametrize(
    ("old", "new", "formats"),
    [
        (f"D(1), D(1)\n{THREE}", THREE, ("h5", "weights")),
        (THREE, sequential("D(4), Dropout(0.1), D(4), D(2)"), ("objects", "weights")),
        (CHAIN, CHAIN, ("h5", "weights")),
        (CHAIN, subclass("b = D(4); a = D(4); z = D(2)", "s.z(s.b(s.a(x)))"), ("objects",) * 2),
        (
            CHAIN,
            subclass("all = [D(4), D(4)]; out = D(2)", "s.out(s.all[1](s.all[0](x)))"),
            ("weights",) * 2,
        ),
        (
            CHAIN,
            BLOCK + subclass("body = Block(); head = D(2)", "s.head(s.body(x))"),
            ("objects",) * 2,
        ),
        (
            subclass("enc = D(4); dec = D(4); a = D(2)", "s.a(s.dec(s.enc(x)))"),
            subclass("encoder = D(4); decoder = D(4); b = D(2)", "s.b(s.decoder(s.encoder(x)))"),
            ("weights",) * 2,
        ),
        (
            subclass("fc1 = D(4); fc2 = D(4); c = D(2)", "s.c(s.fc2(s.fc1(x)))"),
            subclass("h1 = D(4); h2 = D(4); c = D(2)", "s.c(s.h2(s.h1(x)))"),
            ("weights",) * 2,
        ),
        (
            sequential("D(5, name='a'), D(6, name='b'), D(2, name='c')"),
            sequential("D(5, name='a'), D(6, name='middle'), D(2, name='c')"),
            ("h5", "weights"),
        ),
        (
            sequential("D(5, name='a'), D(6, name='b'), D(2, name='c')"),
            sequential("D(5, name='x'), D(6, name='y'), D(2, name='z')"),
            ("h5", "weights"),
        ),
        ("for u in (4, 4, 2): x = tf.layers.dense(x, u)", CHAIN, ("tf1", "weights")),
        (SCOPES, CHAIN, ("tf1", "objects")),
        (RAW, THREE, ("tf1", "weights")),
        (
            SCOPES,
            LINEAR
            + subclass(
                "a = Linear(4, 4); b = Linear(4, 4); out = Linear(4, 2)", "x", base="tf.Module"
            ),
            ("tf1", "objects"),
        ),
    ],
)
def test_the_evidence_leaves_one_pairing(old, new, formats):
    assert Remap(old, new, *formats).numbers() == [0, 1, 2, 3, 4, 5]


def test_names_that_look_automatic_count_as_chosen():
    code = subclass("a = D(4, name='dense_2'); b = D(4, name='dense_1')", "s.b(s.a(x))")
    assert Remap(code, code).numbers() == [0, 1, 2, 3]


HEAD = "D(5, name='body'), D(2, name='%s_head')"
TASK = subclass("body = D(5); {0}_head = D(2)", "s.{0}_head(s.body(x))")


@pytest.mark.parametrize(
    ("old", "new", "formats", "message"),
    [
        (
            sequential(HEAD % "sentiment"),
            sequential(HEAD % "spam"),
            ("h5", "weights"),
            "(spam_head): only its shape suggests the saved sentiment_head",
        ),
        (TASK.format("sentiment"), TASK.format("spam"), ("objects",) * 2, "only its shape"),
        (
            FORK,
            subclass("alpha = D(3); beta = D(3)", "s.alpha(x) - s.beta(x)"),
            ("objects",) * 2,
            "may have changed places",
        ),
        (
            sequential("D(4, name='a'), D(4, name='b')"),
            sequential("D(4, name='b'), D(4, name='a')"),
            ("h5", "weights"),
            "the same name suggests the saved a, and the order of layers suggests b",
        ),
        (
            "for n in ('left', 'right'): tf.layers.dense(x, 4, name=n)",
            sequential("D(4), D(4)"),
            ("tf1", "weights"),
            "left and right match it equally well",
        ),
    ],
)
def test_a_doubt_prints_a_map_that_then_works(old, new, formats, message):
    remap = Remap(old, new, *formats)
    assert message in remap.refusal()
    assert sorted(remap.numbers("--map=map.json")) == [0, 1, 2, 3]


def test_construction_that_disagrees_with_the_calls_is_no_evidence():
    new = subclass("h1 = D(4); h2 = D(4); out = D(2)", "s.out(s.h1(s.h2(x)))")
    assert "disagree" in Remap(CHAIN, new, "weights", "weights").refusal()


@pytest.mark.parametrize(
    "entries",
    [
        '{"model/left": "model/beta", "model/right": "model/alpha"}',
        '{"left": "beta", "right": "alpha"}',
        '{"model/left/kernel": "model/beta/kernel", "model/left/bias": "model/beta/bias"}',
    ],
)
def test_a_map_overrules_the_order(entries):
    new = subclass("alpha = D(3); beta = D(3)", "s.alpha(x) - s.beta(x)")
    Path("mine.json").write_text(entries)
    assert Remap(FORK, new, "objects", "objects").numbers("--map=mine.json") == [2, 3, 0, 1]


@pytest.mark.parametrize(
    ("entries", "message"),
    [('{"c": "a"}', "c: the checkpoint has no such"), ('{"dense": "out"}', "shape")],
)
def test_a_wrong_map_is_refused(entries, message):
    Path("mine.json").write_text(entries)
    assert message in Remap(THREE, CHAIN).refusal("--map=mine.json")


def test_a_constructor_whose_lines_moved_is_no_silent_swap():
    old = subclass("one = D(4); two = D(4)", "s.two(s.one(x))")
    remap = Remap(old, subclass("two = D(4); one = D(4)", "s.two(s.one(x))"), "weights")
    assert "disagree" in remap.refusal()
    assert remap.numbers("--map=map.json") == [0, 1, 2, 3]


def test_a_layer_that_lost_its_bias_is_refused():
    remap = Remap(sequential("D(2)"), sequential("D(2, use_bias=False)"))
    assert "has no place for the saved dense/dense/bias:0" in remap.refusal()


def test_a_saved_twin_that_nothing_takes_spoils_the_order():
    assert "equally well" in Remap(THREE, sequential("D(4), D(2)")).refusal()


def test_a_new_layer_starts_afresh_only_by_name():
    remap = Remap(sequential(HEAD % "sentiment"), sequential(HEAD % "spam"))
    remap.refusal("--allow-missing=other")
    assert (
        "nothing takes them: sentiment_head/"
        in remap.run("--allow-missing=spam*", "--dry-run").stdout
    )
    *body, kernel, bias = remap.arrays("--allow-missing=spam*")
    assert [array.flat[0] for array in body] == [0, 1]
    assert len(set(kernel.flat)) == 10
    assert np.abs(kernel).max() <= (6 / 7) ** 0.5
    assert not bias.any()


def test_an_object_that_is_allowed_keeps_its_first_value():
    new = subclass("trunk = D(5); spam_head = D(2)", "s.spam_head(s.trunk(x))")
    remap = Remap(subclass("body = D(5)", "s.body(x)"), new, "objects", "objects")
    assert "--allow-missing" in remap.refusal()
    assert remap.numbers("--allow-missing=spam_head") == [0, 1]


def test_a_saver_gets_a_value_for_what_is_allowed():
    remap = Remap(SCOPES, SCOPES.replace("'out'", "'spam'"), "tf1", "tf1")
    assert remap.numbers("--allow-missing=spam")[:4] == [0, 1, 2, 3]


def test_a_file_that_fits_is_left_alone():
    remap = Remap(sequential(HEAD % "sentiment"), sequential(HEAD % "spam"), "weights", "weights")
    assert "nothing to remap" in remap.refusal()


def test_the_plan_gives_the_evidence():
    code = sequential("D(4), D(4), D(3), D(2, name='head')")
    assert Remap(code, code).run("--dry-run").stdout.splitlines()[3:7] == [
        "  dense   -> layers/dense           the order of layers",
        "  dense_1 -> layers/dense_1         the order of layers",
        "  dense_2 -> layers/dense_2         shapes that no other has",
        "  head    -> layers/dense_3 (head)  the same name",
    ]


RENAMED = subclass("alpha = D(3); beta = D(3)", "s.alpha(x) - s.beta(x)")


@pytest.mark.parametrize("source", ["objects", "weights"])
def test_the_old_code_shows_the_same_calls(source):
    assert Remap(RENAMED, FORK, source).numbers("--saved-by=old.py") == [0, 1, 2, 3]


def test_the_old_code_may_be_a_revision():
    remap = Remap(RENAMED, FORK, "weights")
    today = Path("new.py").read_text()
    Path("old.py").replace("new.py")
    for words in (["init"], ["add", "new.py"], ["commit", "-m", "Old"]):
        identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
        subprocess.run(["git", *identity, *words], check=True, capture_output=True)
    Path("new.py").write_text(today)
    assert remap.numbers("--against=HEAD") == [0, 1, 2, 3]


def test_the_old_code_must_fit_the_file():
    remap = Remap(RENAMED, FORK, "weights")
    Path("old.py").write_text(Path("old.py").read_text().replace("beta = D(3)", "beta = D(1)"))
    assert "the old code does not fit" in remap.refusal("--saved-by=old.py")
