"""Cells, tables and Estimators fit when both sides build them in the same way, and only then."""

from textwrap import dedent

import pytest
from trees import write

from tflint_ckpt.commands import check as command
from tflint_ckpt.discovery.opening import open_project

HEAD = """
import argparse, json, re
import numpy as np, tensorflow as tf
import corpus, sonnet as snt
from tensorflow.contrib import cudnn_rnn, rnn
parser = argparse.ArgumentParser()
parser.add_argument("--depth", type=int, required=True)
parser.add_argument("--words", required=True)
args = parser.parse_args()
x, session = tf.placeholder(tf.float32, [7, 2, 8]), tf.Session()
tf.get_variable("first", [2])
"""
SAVE = '\ntf.train.Saver().save(session, "out/m")\n'
RESTORE = '\ntf.train.Saver().restore(session, "out/m")\n'


@pytest.fixture
def restores(tmp_path, monkeypatch):
    def check(**scripts):
        files = {f"{name}.py": HEAD + code for name, code in scripts.items()}
        monkeypatch.chdir(write(tmp_path, {"requirements.txt": "tensorflow==1.15.5", **files}))
        return command.check([open_project()]).report.restores

    return check


STACK = "y, _ = tf.nn.dynamic_rnn(rnn.MultiRNNCell({}), x, dtype=tf.float32)\ntf.layers.dense(y, 2)"
TABLE = """
    table = tf.Variable(np.array(json.load(open("{}"))), name="table", dtype=tf.float32)
    y = tf.nn.embedding_lookup(table, tf.placeholder(tf.int32, [None, {}]))
"""
# Each program, with the text for its `@` in the save, then one that fits and one that may not.
CASES = {
    "cell's size": (STACK.format("[rnn.GRUCell(@)] * args.depth"), "8", "8", "9"),
    "cell's kind": (STACK.format("[rnn.@Cell(8)] * args.depth"), "GRU", "GRU", "LSTM"),
    "cell's dropout": (
        STACK.format("[rnn.DropoutWrapper(rnn.GRUCell(@))] * args.depth"),
        *("8), (0.5", "8), (1.0", "9), (0.5"),
    ),
    "number of cells": (
        STACK.format("[rnn.GRUCell(8) for _ in range(args.depth + @)]"),
        *("1", "1", "2"),
    ),
    "two-way stack": (
        "fw, bw = ([rnn.GRUCell(@) for _ in range(args.depth)] for _ in 'ab')\n"
        "rnn.stack_bidirectional_dynamic_rnn(fw, bw, x, dtype=tf.float32)",
        *("8", "8", "9"),
    ),
    "table's rows": (TABLE.format("a", "@") + "    tf.layers.dense(y, 2)", "5", "6", None),
    "table's sequence": (
        TABLE.format("a", "@") + "    tf.layers.dense(tf.layers.flatten(y), 2)",
        *("5", "5", "6"),
    ),
    "table's slots": (
        TABLE.format("@", 5) + "    tf.train.AdamOptimizer().minimize(y)",
        *("a", "a", "b"),
    ),
    "pattern": (
        'tf.get_variable("w", [len(re.compile("@").split(open("a").read()))])',
        *(",", ",", ";"),
    ),
    "cuDNN's size": ("cudnn_rnn.CudnnGRU(1, @)(x)", "4", "4", "5"),
    "cuDNN's layers": ("cudnn_rnn.CudnnGRU(args.depth, @)(x)", "4", "4", "5"),
}


@pytest.mark.parametrize(("code", "saved", "equal", "unequal"), CASES.values(), ids=CASES)
def test_only_the_same_construction_is_verified(restores, code, saved, equal, unequal):
    def result(restored):
        train, infer = (dedent(code).replace("@", text) for text in (saved, restored))
        [only] = restores(train=train + SAVE, infer=infer + RESTORE)
        return only.status.value, only.gaps

    assert result(equal) == ("verified", ())
    assert unequal is None or result(unequal)[0] != "verified"


def test_cells_read_what_cudnn_has_saved(restores):
    cells = """
with tf.variable_scope("cudnn_lstm"):
    cell = rnn.MultiRNNCell([cudnn_rnn.CudnnCompatibleLSTMCell(@)])
    tf.nn.dynamic_rnn(cell, x, dtype=tf.float32)
"""
    train = "cudnn_rnn.CudnnLSTM(1, 4)(x)" + SAVE
    for units, status in (("4", "verified"), ("5", "failed")):
        [only] = restores(train=train, infer=cells.replace("@", units) + RESTORE)
        assert only.status.value == status


def test_a_file_whose_name_is_not_known_is_named_by_its_flag(restores):
    code = 'tf.get_variable("w", [len(open(args.words).read())])'
    [only] = restores(train=code + SAVE, infer=code + RESTORE)
    assert only.assumes == ("both runs get the same `--words`",)


ESTIMATOR = """
one, other = eval(corpus.text()), eval(corpus.text())
def model_fn(features, labels, mode, params):
    is_training = mode == "train"
    y = tf.layers.dense(features, 4)
    BODY
    loss = tf.reduce_sum(y)
    step = tf.train.AdamOptimizer().minimize(loss) if is_training else None
    return SPEC(mode, loss=loss, train_op=step)
estimator = tf.estimator.Estimator(model_fn, "out", params={"size": eval(corpus.text())})
estimator.train(lambda: tf.zeros([32, 8]))
estimator.evaluate(lambda: tf.zeros([1, 8]))
"""
WARM_START = "tf.train.init_from_checkpoint('a', {n: n for n, _ in tf.train.list_variables('a')})"


@pytest.mark.parametrize("spec", ["tf.estimator.EstimatorSpec", "tf.contrib.tpu.TPUEstimatorSpec"])
def test_a_warm_start_of_unknown_variables_clouds_only_itself(restores, spec):
    results = restores(train=ESTIMATOR.replace("BODY", WARM_START).replace("SPEC", spec))
    assert [each.status.value for each in results] == ["unverified", "verified", "verified"]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("y = tf.layers.dense(y, int(one) + 1)", "verified"),
        ("y = tf.layers.dense(y, params['size'])", "verified"),
        ("y = tf.layers.dense(y, one if is_training else other)", "unverified"),
        ("y = tf.layers.dense(y, eval(corpus.text()))", "unverified"),
        ("y = snt.Linear(4)(y)", "verified"),
        ("y = snt.Linear(4 + is_training)(y)", "unverified"),
        ("y = y if is_training else snt.Linear(4)(y)", "unverified"),
    ],
)
def test_the_graphs_of_an_estimator_are_compared(restores, body, status):
    code = ESTIMATOR.replace("BODY", body).replace("SPEC", "tf.estimator.EstimatorSpec")
    resumed, evaluated = restores(train=code)
    assert (resumed.status.value, evaluated.status.value) == ("verified", status)


def test_what_is_not_followed_is_not_the_same_in_another_run(restores):
    body = "y = tf.layers.dense(y, one)"
    code = ESTIMATOR.replace("BODY", body).replace("SPEC", "tf.estimator.EstimatorSpec")
    train, evaluate = (code.replace(f"estimator.{name}(", "(") for name in ("evaluate", "train"))
    statuses = {each.location.path: each.status.value for each in restores(a=train, b=evaluate)}
    assert statuses == {"a.py": "verified", "b.py": "unverified"}


@pytest.mark.parametrize(("size", "status"), [(32, "verified"), (8, "failed")])
def test_a_tpu_estimator_on_the_cpu_passes_each_mode_its_batch_size(restores, size, status):
    body = "tf.get_variable('state', [params['batch_size']])"
    code = ESTIMATOR.replace("BODY", body).replace("SPEC", "tf.contrib.tpu.TPUEstimatorSpec")
    code = code.replace("estimator.Estimator", "contrib.tpu.TPUEstimator").replace(
        'params={"size": eval(corpus.text())}',
        f"use_tpu=False, train_batch_size=32, eval_batch_size={size}",
    )
    code = code.replace("eval(corpus.text())", "1")
    assert restores(train=code)[-1].status.value == status


OWN_ATTENTION = """
from tensorflow.python.ops import rnn_cell_impl
class Attention(tf.contrib.seq2seq.BahdanauAttention):
    def __call__(self, query, state):
        return self._probability_fn(tf.reduce_sum(self.keys, 2), state)
rnn_cell_impl.assert_like_rnncell("cell", rnn.GRUCell(2))
attention = Attention(4, x, probability_fn=lambda score: tf.layers.dense(score, @))
query = rnn_cell_impl._zero_state_tensors(3, 7, tf.float32)
tf.layers.dense(attention(query, attention.initial_alignments(7, tf.float32)), 1)
class Wrapper(tf.keras.layers.Wrapper):
    def __init__(self, layer):
        super().__init__(layer)
        self._track_trackable(layer, name="layer")
try:
    Wrapper(tf.layers.Dense(2)).layer.set_mode(True)
except AttributeError:
    pass
"""


@pytest.mark.parametrize(("units", "status"), [("2", "verified"), ("3", "failed")])
def test_own_attention_may_use_the_helpers_of_the_library(restores, units, status):
    train, infer = (OWN_ATTENTION.replace("@", text) for text in ("2", units))
    [only] = restores(train=train + SAVE, infer=infer + RESTORE)
    assert (only.status.value, only.gaps) == (status, ())
