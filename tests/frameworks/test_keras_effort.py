"""The work for a Keras model grows no faster than its layers."""

import sys

import pytest
from graphs import interpret

from tflint_ckpt.frameworks.keras.holdings import Holdings
from tflint_ckpt.frameworks.keras.sealing import Connections
from tflint_ckpt.frameworks.keras.tracking import TrackingLayer

FUNCTIONAL = """
start = x = keras.Input((8,))
for index in range(COUNT):
    x = keras.layers.Dense(8)(x)
model = keras.Model(start, x)
"""
SEQUENTIAL = """
model = keras.Sequential([keras.Input((8,))])
for index in range(COUNT):
    model.add(keras.layers.Dense(8))
"""
WITH_A_LIST = """
class Net(keras.Model):
    def __init__(self):
        super().__init__()
        self.stack = []
        for index in range(COUNT):
            self.stack.append(keras.layers.Dense(8))
    def call(self, x):
        for layer in self.stack:
            x = layer(x)
        return x
model = Net()
"""
WITH_ATTRIBUTES = """
class Net(keras.Model):
    def __init__(self):
        super().__init__()
        for index in range(COUNT):
            setattr(self, f"dense{index}", keras.layers.Dense(8))
    def call(self, x):
        for index in range(COUNT):
            x = getattr(self, f"dense{index}")(x)
        return x
model = Net()
"""
TRAINING = """
model.compile("sgd", "mse")
model.fit(tf.zeros([2, 8]), tf.zeros([2, 8]))
model.save_weights("model.weights.h5")
"""


def run(source, layers, version=(2, 18)):
    imports = f"import tensorflow as tf\nfrom tensorflow import keras\nCOUNT = {layers}\n"
    outcome = interpret(imports + source, version=version)
    assert len(outcome.rt.record.made) >= 2 * layers
    return outcome


def calls_of(action, code=None):
    """How many Python functions it enters, or how often it enters one."""
    count = 0

    def note(frame, event, argument):
        nonlocal count
        count += event == "call" and code in (None, frame.f_code)

    before = sys.getprofile()
    sys.setprofile(note)
    try:
        action()
    finally:
        sys.setprofile(before)
    return count


@pytest.mark.parametrize(
    "model",
    [FUNCTIONAL, SEQUENTIAL, WITH_A_LIST, WITH_ATTRIBUTES],
    ids=["functional", "sequential", "list", "attributes"],
)
def test_ten_times_the_layers_take_ten_times_the_calls(model):
    run(model + TRAINING, 1)
    few, many = (calls_of(lambda n=n: run(model + TRAINING, n)) for n in (10, 100))
    assert many < 10 * few


@pytest.mark.parametrize(
    "function", [Holdings.__new__, TrackingLayer._members, Connections.__init__]
)
def test_a_further_save_does_not_search_the_layers_again(function):
    # The gap has each save seal the model.
    source = f"tf.some_op(unknown)\n{FUNCTIONAL}tf.other_op(model)\n"
    once, often = (
        calls_of(
            lambda n=n: run(source + "model.save('m.h5')\n" * n, 5, (2, 15)), function.__code__
        )
        for n in (1, 4)
    )
    assert 0 < once == often


@pytest.mark.parametrize("version", [(2, 15), (2, 18)])
def test_what_a_layer_holds_follows_its_lists_and_the_path(version):
    source = """
layer = keras.layers.Layer()
layer.parts = [[]]
def dense():
    made = keras.layers.Dense(2)
    made.build((None, 2))
    return made
counts = [len(layer.weights)]
layer.parts[0].append(dense())
counts.append(len(layer.weights))
if flag("--more", False):
    layer.parts.append(dense())
    layer.weights
counts.append(len(layer.weights))
tf.Variable(tf.zeros([1 + count for count in counts]))
"""
    last = run(source, 1, version).rt.record.made[-1]
    assert [dim.size for dim in last.shape] == [1, 3, 3]
