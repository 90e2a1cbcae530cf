"""Twins whose order in a file need not be the order in which the new code makes them."""

from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from tflint_ckpt.checkpoints.protos import serialize
from tflint_ckpt.checkpoints.tensors import stored_variable
from tflint_ckpt.cli import main
from tflint_ckpt.core.checkpoint import Format
from tflint_ckpt.core.outline import HeldWeight, Outline
from tflint_ckpt.core.shape import shape_of
from tflint_ckpt.repair.remap.writing import write

pytestmark = pytest.mark.usefixtures("empty_folder")

CODE = """import tensorflow as tf
from tensorflow.keras.layers import Dense
class Net(tf.keras.Model):
    def __init__(self):
        super().__init__()
        self.heads = {"b": Dense(4, use_bias=False), "a": Dense(4, use_bias=False)}
    def call(self, x):
        return self.heads["b"](self.heads["a"](x))
model = Net()
model(tf.zeros([1, 4]))
model.load_weights("new.weights.h5")
"""


def refusal(saved, kind, key, stem="dense", code=CODE):
    keys = [key.format(layer) for layer in (stem, f"{stem}_1")]
    weights = (HeldWeight(stored_variable(each, shape_of((4, 4)), "float32")) for each in keys)
    values = [(each, np.zeros((4, 4), "f4")) for each in keys]
    write(Path(saved), kind, Outline(weights=tuple(weights)), values)
    Path("new.py").write_text(code)
    words = [saved, "new.py", "--output=new.weights.h5", "--tensorflow-version=2.20"]
    result = CliRunner().invoke(main, ["remap", *words])
    assert result.exit_code == 2
    return result


def test_tensorflow_1_numbers_its_layers_as_it_calls_them():
    assert "the order of calls disagree" in refusal("old", Format.BUNDLE, "{}/kernel").stderr


def test_keras_2_sorts_a_dictionary_by_key():
    result = refusal("old.weights.h5", Format.KERAS_WEIGHTS, "layers/{}/vars/0")
    assert '"layers/dense_1": "heads/dense",' in result.stdout


def test_a_graph_shows_that_unnamed_variables_are_used_out_of_turn():
    nodes = [
        {"name": b"Variable", "op": b"VariableV2"},
        {"name": b"Variable_1", "op": b"VariableV2"},
        {"name": b"penalty", "op": b"L2Loss", "input": [b"Variable"]},
        {"name": b"hidden", "op": b"MatMul", "input": [b"x", b"Variable_1"]},
        {"name": b"y", "op": b"MatMul", "input": [b"hidden", b"Variable"]},
    ]
    Path("old.meta").write_bytes(serialize("OpMetaGraph", graph_def={"node": nodes}))
    code = CODE.replace('["b"](self.heads["a"]', '["a"](self.heads["b"]')
    result = refusal("old", Format.BUNDLE, "{}", "Variable", code)
    assert '"Variable_1": "heads/dense/vars/0"' in result.stdout
