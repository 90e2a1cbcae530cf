"""A run that has taken much effort does not go on repeating itself."""

from functools import partial

import graphs
import pytest

from tflint_ckpt.core.events import Restore, Save
from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.interpreter import limits

START = """
import random
import scipy.io
import tensorflow as tf
COPIES, kept, x = 1, [], tf.zeros([1, 3])
def deep(y):
    for _ in range(60):
        y = tf.nn.relu(y)
    return y
"""


@pytest.fixture
def run(monkeypatch):
    monkeypatch.setattr(limits, "EXACT_EFFORT", 0)
    interpret = partial(graphs.interpret, version=(2, 15))
    return lambda source: interpret(START + source).rt


@pytest.mark.parametrize(
    "definition",
    [
        "def loss(y): return deep(y)",
        # Each call joins the table that may be there with a new one.
        "def loss(y):\n"
        "    if not hasattr(loss, 'table'): loss.table = scipy.io.loadmat(unknown)\n"
        "    for _ in range(60): y = tf.nn.relu(y)\n"
        "    return y\n"
        "if random.random(): loss(x)",
    ],
)
def test_a_long_function_of_tensors_is_summarized(run, definition):
    def effort(calls):
        return run(f"{definition}\n" + "loss(x)\n" * calls).effort

    assert effort(25) - effort(5) <= 20 * 5


@pytest.mark.parametrize(
    ("last", "shape"),
    [
        ("y = f(x)", [1, 3]),
        ("y = f(tf.zeros([5, 3]))", [5, 3]),
        ("y = f(x, 2)", [1, 6]),
        ("COPIES = 3; y = f(x)", [1, 9]),
        ("kept.append(x); y = f(x)", [1, 6]),
    ],
)
def test_a_summary_of_a_function_follows_what_it_reads(run, last, shape):
    rt = run(
        "def f(y, n=1): return tf.concat([deep(y)] * COPIES * n + kept, 1)\n"
        f"f(x), f(x), f(x)\n{last}\ntf.Variable(tf.zeros(y.shape))"
    )
    assert list(sizes_of(rt.record.made[-1].shape)) == shape


def test_a_function_that_changes_something_runs_each_time(run):
    rt = run(
        "def f(y): kept.append(1); return deep(y)\n"
        "f(x), f(x), f(x), f(x)\ntf.Variable(tf.zeros([len(kept)]))"
    )
    assert list(sizes_of(rt.record.made[-1].shape)) == [4]


def test_a_function_of_a_variable_runs_each_time(run):
    rt = run(
        "def f(v): return deep(v), v.name\n"
        "names = [f(tf.Variable(0., name=name))[1] for name in ('a', 'b', 'c')]\n"
        "tf.Variable(tf.zeros([1 + (names[2] == 'c:0')]))"
    )
    assert list(sizes_of(rt.record.made[-1].shape)) == [2]


def test_a_model_with_a_layer_that_may_be_unbuilt_is_summarized(run):
    def effort(calls):
        return run(
            "class Net(tf.keras.Model):\n"
            "    def __init__(self):\n"
            "        super().__init__()\n"
            "        self.dense = tf.keras.layers.Dense(3)\n"
            "    def call(self, y, time):\n"
            "        if unknown: y = self.dense(y)\n"
            "        for _ in range(60): y = tf.nn.relu(y)\n"
            "        return y + time\n"
            "net, time = Net(), tf.zeros([1])\n" + "net(x, time)\n" * calls
        ).effort

    assert effort(25) - effort(5) <= 20 * 5


def test_an_inner_loop_has_one_exact_iteration_once_it_is_known(run):
    rt = run(
        "root = tf.train.Checkpoint(v=tf.Variable(0.))\n"
        "for epoch in unknown:\n"
        "    step = 0\n"
        "    for batch in [x, *unknown]:\n"
        "        step += 1\n"
        "        for _ in range(4): deep(1.)\n"
        "        root.save('out/m')\n"
    )
    saves = [event for event in rt.record.events if isinstance(event, Save)]
    assert len(saves) <= 7
    assert saves[-1].repeats


@pytest.mark.parametrize(("path", "is_cut"), [("'model.h5'", True), ("f'{size}.h5'", False)])
def test_a_sweep_does_not_load_one_unknown_model_again_and_again(run, monkeypatch, path, is_cut):
    monkeypatch.setattr(limits, "BLIND_ITERATION", 100)
    rt = run(
        "for size in [1, 2, 4, 8, 16, 32, 64, 128]:\n"
        f"    tf.keras.models.load_model({path})\n"
        "    deep(1.)\n"
    )
    assert rt.record.transfers.count(Restore) == (4 if is_cut else 8)
