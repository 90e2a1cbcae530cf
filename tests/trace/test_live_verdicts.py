"""Verdicts on traced restores that go by object path or by order. Each run covers many."""

import re
from pathlib import Path

import pytest
from trees import write

import tflint_ckpt

PRELUDE = """\
import zlib
import numpy as np
import tensorflow as tf

keras = tf.keras
x = np.ones((2, 3), "float32")

def hidden(code):
    return zlib.decompress(zlib.compress(code.encode())).decode()

exec(hidden('''
def stack(*sizes):
    return keras.Sequential([keras.Input((3,))] + [keras.layers.Dense(n) for n in sizes])

def uphill():
    late = keras.layers.Dense(5)
    late.build((None, 4))
    return keras.Sequential([keras.Input((3,)), keras.layers.Dense(4), late])

def holder(**sizes):
    module = tf.Module()
    for name, size in sizes.items():
        setattr(module, name, tf.Variable(tf.zeros([size])))
    return module

def twice():
    module = holder(a=2)
    module.b = module.a
    return module

class Lazy(tf.Module):
    def __call__(self):
        self.a = tf.Variable(tf.zeros([9]))

def root(module):
    return tf.train.Checkpoint(module=module)

def save_twice(model):
    for folder in ("first", "second"):
        model.save_weights(folder + "/m.weights.h5")
'''))
"""

PROGRAM = """
exec(hidden('stack(4, 5).save("a.h5")'))
exec(hidden('uphill().load_weights("a.h5")'))  # verified
exec(hidden('stack(4, 6).load_weights("a.h5")'))  # failed
exec(hidden('stack(4).load_weights("a.h5")'))  # failed
exec(hidden('save_twice(stack(4, 5))'))
exec(hidden('uphill().load_weights("second/m.weights.h5")'))  # verified
exec(hidden('stack(4, 5, 6).load_weights("first/m.weights.h5")'))  # failed
exec(hidden('stack(4, 6).load_weights("first/m.weights.h5", skip_mismatch=True)'))  # skips
exec(hidden('root(twice()).write("twice")'))
exec(hidden('root(holder(b=2)).read("twice").assert_consumed()'))  # verified
exec(hidden('root(holder(b=3)).read("twice")'))  # failed
exec(hidden('root(holder(c=2)).read("twice")'))  # skips
exec(hidden('root(holder(a=2, c=2)).write("both")'))
exec(hidden('root(holder(a=2)).read("both")'))  # verified
exec(hidden('root(holder(a=2)).read("both").assert_consumed()'))  # failed
tf.train.Checkpoint(module=holder(a=2, c=2)).read("both").assert_consumed()  # verified
exec(hidden('lazy = Lazy(); root(lazy).read("both")'))  # failed
exec(hidden('root(holder(a=2)).read("twice")'))  # verified
exec(hidden('lazy()'))
"""


@pytest.mark.tensorflow("2.15", "newest")
def test_restores_that_only_the_trace_sees(tmp_path, monkeypatch, tf_python):
    source = PRELUDE + PROGRAM
    monkeypatch.chdir(write(tmp_path, {"main.py": source}))
    report = tflint_ckpt.check(runs=["main.py"], trace=True, python=tf_python.python)

    errors = {d.location.line for d in report.diagnostics if d.severity.value == "error"}
    found = {each.location.line: each.status.value for each in report.restores}
    found |= {line: "skips" for line in found if found[line] == "failed" and line not in errors}
    marks = (re.search(r"# (\w+)$", line) for line in source.splitlines())
    assert found == {number: mark[1] for number, mark in enumerate(marks, 1) if mark}
    assert list(Path().iterdir()) == [Path("main.py")]
