"""Remapped checkpoints restore into the new code with equal values, in real TensorFlow."""

import json
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from textwrap import dedent

import pytest
from click.testing import CliRunner, Result
from trees import write

from tflint_ckpt.cli import main

RESTORER = Path(__file__).with_name("restorer.py")
HEAD = """
import tensorflow.compat.v1 as tf
tf.disable_eager_execution()
def layer(name, kernel="kernel", bias="bias"):
    with tf.variable_scope(name, default_name="dense"):
        w = tf.get_variable(kernel, [3, 3])
        return w + tf.get_variable(bias, [3])
def train(loss):
    return tf.train.AdamOptimizer().minimize(tf.reduce_sum(loss), tf.train.create_global_step())
def saver():
    return tf.train.Saver()
step = []
"""
SAVE = """
session = tf.Session()
session.run(tf.global_variables_initializer())
session.run(step)
saver().save(session, "old/model", global_step=7)
"""
RESTORE = """
session = tf.Session()
saver().restore(session, tf.train.latest_checkpoint("new"))
"""
PARTS = 'tf.get_variable("%s/table", [10, 2], partitioner=tf.fixed_size_partitioner(3))\n'
WORDS = 'tf.Variable(["a", "bc"], name="%s/words")\ntf.train.create_global_step()\n'
V1 = "def saver():\n    return tf.train.Saver(write_version=1, sharded=True)\n"
AVERAGES = """
    w = tf.get_variable("w", [3])
    ema = tf.train.ExponentialMovingAverage(0.9)
    def saver():
        return tf.train.Saver(ema.variables_to_restore())
"""
PLAIN = 'w = tf.get_variable("w", [3])'

# The old code, and the new. Both create their variables in one order.
DERIVED = {
    "scope": (
        'with tf.variable_scope("a"):\n    step = train(layer("x") * layer("y"))',
        'with tf.variable_scope("b/c"):\n    step = train(layer("x") * layer("y"))',
    ),
    "automatic": (
        "step = train(layer(None) * layer(None) * tf.Variable(tf.random_normal([3])))",
        """
        with tf.variable_scope(None, default_name="dense"):
            tf.get_variable("unsaved", [1], trainable=False, collections=["other"])
        tf.Variable(0, trainable=False, collections=["other"])
        step = train(layer(None) * layer(None) * tf.Variable(tf.random_normal([3])))
        """,
    ),
    "library": (
        'layer("fully_connected", "weights", "biases")\nlayer("fully_connected_1", "weights")',
        "layer(None)\nlayer(None)",
    ),
    "from_average": (AVERAGES, PLAIN),
    "to_average": (PLAIN, AVERAGES),
    "dtype": (
        'tf.get_variable("w", [3], tf.float16)\ntf.Variable(9, name="n", dtype=tf.int64)',
        'tf.get_variable("w", [3], tf.float32)\ntf.Variable(9, name="n", dtype=tf.int32)',
    ),
    "partitioned": (PARTS % "a" + WORDS % "a", PARTS % "b" + WORDS % "b"),
    "v1": (PARTS % "a" + WORDS % "a" + V1, PARTS % "b" + WORDS % "b"),
}
SWAP = ('layer("a")\nlayer("b")', 'layer("b")\nlayer("a")')
UNNAMED = """
    first = tf.Variable(tf.random_normal([3]))
    second = tf.Variable(tf.random_normal([3]))
    step = train(first * second)
"""
OVERFLOW = (
    'tf.Variable(2**40, name="n", dtype=tf.int64)',
    'tf.Variable(0, name="n", dtype=tf.int32)',
)


@pytest.fixture(scope="module")
def execute(tf_python) -> Iterator[Callable[..., object]]:
    words, pipe = [tf_python.python, RESTORER], subprocess.PIPE
    with subprocess.Popen(words, stdin=pipe, stdout=pipe, text=True) as worker:

        def ask(*request: object) -> object:
            print(json.dumps(list(map(str, request))), file=worker.stdin, flush=True)
            return json.loads(worker.stdout.readline())

        yield ask


@pytest.fixture
def saved(execute, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Callable[[str, str], object]:
    def save(old: str, new: str) -> object:
        programs = {"old.py": HEAD + dedent(old) + SAVE, "new.py": HEAD + dedent(new) + RESTORE}
        (write(tmp_path, programs) / "old").mkdir()
        return execute(tmp_path, "old.py")

    monkeypatch.chdir(tmp_path)
    return save


def remap(*words: str) -> Result:
    return CliRunner().invoke(main, ["remap", "old", "new.py", "--output=new/", *words])


def succeeds(*words: str) -> None:
    result = remap(*words)
    assert result.exit_code == 0, result.output


@pytest.mark.parametrize("kind", DERIVED)
def test_a_derived_map(kind: str, tf_python, execute, saved) -> None:
    values = saved(*DERIVED[kind])
    succeeds()
    assert execute(Path.cwd(), "new.py") == values


def test_a_swap(tf_python, execute, saved) -> None:
    values = saved(*SWAP)
    swaps = {f"{a}/{leaf}": f"{b}/{leaf}" for a, b in ("ab", "ba") for leaf in ("kernel", "bias")}
    Path("map.json").write_text(json.dumps(swaps))
    before = {path: path.read_bytes() for path in Path("old").iterdir()}
    succeeds("--map=map.json", f"--python={tf_python.python}")
    assert execute(Path.cwd(), "new.py") == values
    assert {path: path.read_bytes() for path in Path("old").iterdir()} == before


def test_the_map_of_unsafe_fixes(tf_python, execute, saved) -> None:
    values = saved(UNNAMED, UNNAMED)
    CliRunner().invoke(main, ["--run=old.py", "--run=new.py", "--fix", "--unsafe-fixes"])
    succeeds("--map=tflint-ckpt.map.json")
    assert execute(Path.cwd(), "new.py") == values


def test_a_counter_that_overflows_is_refused(tf_python, saved) -> None:
    saved(*OVERFLOW)
    assert "nothing was written: int32 cannot hold the value of n" in remap().stderr
    assert not Path("new").exists()


def test_damaged_values_are_refused(tf_python, saved) -> None:
    saved(*DERIVED["library"])
    (data,) = Path("old").glob("*.data-*")
    data.write_bytes(b"\1" * data.stat().st_size)
    result = remap()
    assert "nothing was written" in result.stderr and "the checksum of" in result.stderr
    assert not Path("new").exists()
