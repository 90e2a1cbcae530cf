"""Edits that drop or exchange a part of a locked model, and harmless ones that resemble them."""

import re
from dataclasses import replace
from pathlib import Path
from textwrap import dedent

import pytest
from click.testing import CliRunner
from trees import write

from tflint_ckpt import check
from tflint_ckpt.cli import main
from tflint_ckpt.lock.file import parse_lock, render_lock

IMPORTS = """
import json
import numpy as np
import tensorflow as tf
from tensorflow.keras import layers
"""
OBJECTS = """
class Net(tf.keras.Model):
    def __init__(self):
        super().__init__()
        self.blocks = [layers.Dense(4) for _ in range(3)]
        self.last = layers.Dense(4)
    def call(self, x):
        for block in self.blocks:
            x = block(x)
        return self.last(x)
net = Net()
net(tf.ones([1, 4]))
tf.train.Checkpoint(net=net).save("out/ckpt")
"""
GRAPH = """
tf = tf.compat.v1
tf.disable_eager_execution()
def build():
    for i in range(3):
        tf.get_variable(f"block{i}/w", [4, 4])
build()
tf.train.Saver().save(tf.Session(), "out/model")
"""
FOREIGN = """
from tcn import TCN
inputs = x = tf.keras.Input((10, 4))
x = TCN(64)(x); x = TCN(32)(x)
tf.keras.Model(inputs, layers.Dense(5)(x)).save_weights("m.h5")
"""
FITTED = """
callbacks = []
model = tf.keras.Sequential([tf.keras.Input((3,)), layers.Dense(4)])
model.compile("sgd", "mse")
model.fit(np.load("x.npy"), callbacks=callbacks)
model.save_weights("m.h5")
"""
SIZED = """
x, y = np.load("x.npy"), np.load("y.npy")
n_a = x.shape[1]
n_b = y.shape[1]
def build(units):
    return tf.keras.Sequential([tf.keras.Input((3,)), layers.Dense(units)])
build(n_a).save_weights("m.h5")
"""
SUBCLASS = """
from vendor.layers import Recurrent
class Stack(Recurrent):
    def __init__(self, widths, kernels, spare, rate):
        super().__init__()
        self.widths, self.kernels, self.spare, self.rate = widths, kernels, spare, rate
    def build(self, shape):
        self.parts = []
        for i in range(2):
            if i < 1:
                self.parts.append(layers.Conv2D(self.widths[i], self.kernels[i], 1))
            if self.rate > 1:
                self.parts.append(layers.Dense(self.spare[i]))
inputs = tf.keras.Input((10, 4))
tf.keras.Model(inputs, Stack((8, 16), (3, 3), (7, 7), 0.1)(inputs)).save_weights("m.h5")
"""
GROWING = """
sizes = json.load(open("sizes.json"))
inputs = tf.keras.Input((8, 8, 3))
x = layers.Conv2D(sizes["stem"], 1, name="stem")(inputs)
for i in range(sizes["depth"]):
    y = layers.Conv2D(sizes["growth"], 1, activation="relu", name=f"conv{i}")(x)
    x = layers.concatenate([x, y], axis=3)
tf.keras.Model(inputs, x).save_weights("m.h5")
"""
LOGGER = "import tracker; tracker.start('a')\n"


def lock(program):
    write(Path(), {"requirements.txt": "tensorflow==2.15.0", "train.py": IMPORTS + program})
    assert CliRunner().invoke(main, ["lock"]).exit_code == 0


def after(*edits):
    text = Path("train.py").read_text()
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    Path("train.py").write_text(text)
    found = check(select=["CKP301", "CKP003"]).diagnostics
    return [each for each in found if each.severity.value != "info"]


@pytest.mark.parametrize(
    ("program", "old", "new", "words"),
    [
        (OBJECTS, "range(3)", "range(2)", "no longer has net/blocks/2/"),
        (OBJECTS, "self.last(x)", "x", "no longer has net/last/"),
        (OBJECTS, "self.last =", "self.gate = tf.Variable(0.5); self.last =", "builds 1 variable"),
        (GRAPH, "range(3)", "range(2)", "no longer has block2/w"),
        (FOREIGN, "; x = TCN(32)(x)", "", "`TCN(32)` is gone"),
        (FOREIGN, "x = TCN(64)(x); x = TCN(32)(x)", "", "is gone"),
        (SIZED, "build(n_a)", "build(n_b)", "was `n_a`, and is `n_b`"),
        (GROWING, '"growth"]', '"growth"] * 2', "computed in another way"),
        (SUBCLASS, "(3, 3)", "(5, 3)", "kernel_size=[5, 3]"),
        (LOGGER + FITTED, "Dense(4)", "Dense(5)", "[3,5]"),
    ],
    ids=lambda each: each[:20].strip(),
)
def test_a_part_that_is_dropped_or_exchanged_is_a_warning(program, old, new, words):
    lock(program)
    found = [each for each in after((old, new)) if "train.py:" not in each.message]
    assert [(each.code, each.severity.value) for each in found] == [("CKP301", "warning")]
    assert words in found[0].reason


@pytest.mark.parametrize(
    ("program", "old", "new"),
    [
        (OBJECTS, "net=net", "net=net, best=tf.Variable(0.0)"),
        (GRAPH, "def build", f"{LOGGER}def build"),
        (LOGGER + FITTED, "callbacks = []", f"{LOGGER}callbacks = []"),
        (FITTED, "= []", "= []; import tfplus.callbacks as c; callbacks.append(c.Bar())"),
        (FOREIGN, "x = TCN(64)(x); x = TCN(32)(x)", "for n in (64, 32): x = TCN(n)(x)"),
        (FOREIGN, "from tcn", "from tcn.tcn"),
        (GROWING, "relu", "tanh"),
        (SIZED, "n_a", "width"),
        (SIZED, "x.npy", "z.npy"),
        (SIZED, "build(n_a)", "n = max(n_a, 1); build(n)"),
        (SIZED, "build(n_a)", "n = x.shape[1]; build(n)"),
        (SUBCLASS, "(7, 7), 0.1", "(9, 9), 0.2"),
    ],
    ids=lambda each: each[:20].strip(),
)
@pytest.mark.parametrize("is_undone", [False, True])
def test_a_harmless_edit_is_nothing(program, old, new, is_undone):
    if is_undone:
        program, old, new = program.replace(old, new), new, old
    lock(program)
    assert after((old, new)) == []


def test_a_new_logger_hides_no_break():
    lock(FITTED)
    (found,) = after(("callbacks = []", f"{LOGGER}callbacks = []"), ("Dense(4)", "Dense(5)"))
    assert found.code == "CKP301"
    CliRunner().invoke(main, ["lock"])
    assert after() == []


def test_weights_that_may_have_moved_into_another_package_are_not_verified():
    lock(GRAPH)
    found = after(("range(3)", "range(2)"), ("\nbuild()", "\nbuild(); import mine; mine.rest()"))
    assert {each.code for each in found} == {"CKP003"}


@pytest.mark.parametrize(
    ("body", "offset"),
    [
        ("n = 0\nfor line in open('f'):\n    n = max(n, int(line)%s)", " + 1"),
        ("n = 0%s\nfor line in open('f'):\n    n += 1", " + 1"),
        ("n = max(int(line)%s for line in open('f'))", " + 1"),
        ("n = np.zeros((len(json.load(open('f')))%s, 5)).shape[0]", " + 1"),
        ("n = len(open('f').read().split()%s)", " + ['<pad>']"),
    ],
)
def test_an_offset_may_move_to_where_the_size_is_computed(body, offset):
    lock(body % "" + FITTED.replace("Dense(4)", "Dense(n + 1)"))
    assert after((body % "", body % offset), ("Dense(n + 1)", "Dense(n)")) == []


def test_a_lock_without_the_names_of_sizes_still_compares_them():
    lock(SIZED)
    path = Path("tflint-ckpt.lock")
    older, removed = re.subn(r", sized_by = \[.*?\]", "", path.read_text())
    path.write_text(older)
    assert removed and after() == []
    assert {each.code for each in after(("Dense(units)", "Dense(units * 2)"))} == {"CKP301"}


def test_a_trace_outlasts_the_renaming_of_a_size():
    lock(SIZED)
    path = Path("tflint-ckpt.lock")
    path.write_bytes(
        render_lock([replace(e, traced=e.inventory) for e in parse_lock(path.read_bytes())])
    )
    lock(SIZED.replace("n_a", "width"))
    assert all(entry.traced for entry in parse_lock(path.read_bytes()) if not entry.guard)


@pytest.mark.parametrize("factor", ["", " * 3"])
def test_a_known_and_an_unknown_size_of_one_edit_are_one_finding(factor):
    program = f"""
        import argparse
        parser = argparse.ArgumentParser()
        parser.add_argument("--units", type=int, default=8)
        def net(n):
            return tf.keras.Sequential([tf.keras.Input((3,)), layers.Dense(n{factor})])
        net(parser.parse_args().units).save_weights("a.h5")
        net(len(np.load("y.npy"))).save_weights("b.h5")
    """
    lock(dedent(program))
    (found,) = after((f"Dense(n{factor})", "Dense(n * 2)"))
    assert found.severity.value == "error"
    assert factor or found.location.line == 10
