"""A run that is over is freed without a collection."""

import gc

import pytest
from trees import write

from tflint_ckpt.commands.check import check
from tflint_ckpt.discovery.opening import open_project
from tflint_ckpt.frameworks.base.tensors import Tensor
from tflint_ckpt.frameworks.layers.layer import Layer
from tflint_ckpt.interpreter.heap import Cell, Heap
from tflint_ckpt.interpreter.objects import Instance

TRAIN = """
import tensorflow as tf

class Block(tf.keras.layers.Layer):
    def __init__(self):
        super().__init__()
        self.dense, self.itself = tf.keras.layers.Dense(4), self

    def call(self, x):
        if tf.reduce_sum(x) > 0:
            return self.dense(x)
        return self.dense(x) + 1

x = inputs = tf.keras.Input([4])
for _ in range(50):
    x = Block()(x)
tf.train.Checkpoint(model=tf.keras.Model(inputs, x)).save("out/m")
"""


@pytest.fixture
def without_collections():
    gc.collect()
    gc.disable()
    yield
    gc.enable()


def count(kind):
    return sum(issubclass(type(each), kind) and bool(vars(each)) for each in gc.get_objects())


@pytest.mark.usefixtures("without_collections")
def test_a_model_does_not_outlive_its_run(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"requirements.txt": "tensorflow==2.15", "train.py": TRAIN}))
    before = count((Tensor, Layer, Instance))
    (run,) = check([open_project()]).parts[0].analysis.runs
    assert len(run.variables) >= 100
    assert count((Tensor, Layer, Instance)) == before


@pytest.mark.usefixtures("without_collections")
def test_a_written_cell_is_in_no_cycle():
    cell, heap = Cell(1, max), Heap()
    heap.snapshot()
    cell.set(heap, 2)
    assert cell.get() == 2
    del cell, heap
    assert gc.collect() == 0
