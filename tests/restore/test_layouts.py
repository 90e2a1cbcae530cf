"""Layouts that no modelled layer exercises."""

import pytest

from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.inventory import Inventory, Variable
from tflint_ckpt.core.shape import Dim, sizes_of
from tflint_ckpt.restore.matching.layouts import LAYOUTS


def recurrent(gates, bias):
    shapes = {"kernel": (3, 4 * gates), "recurrent_kernel": (4, 4 * gates), "bias": bias}
    return Inventory(
        tuple(
            Variable(f"rnn/{name}:0", tuple(map(Dim, shape)), "float32", layer="rnn")
            for name, shape in shapes.items()
        )
    )


@pytest.mark.parametrize(
    ("gates", "wanted", "saved", "received"),
    [
        pytest.param(4, (16,), (32,), (16,), id="LSTM from cuDNN"),
        pytest.param(4, (32,), (16,), (32,), id="LSTM to cuDNN"),
        pytest.param(3, (2, 12), (24,), (2, 12), id="GRU from cuDNN"),
        pytest.param(3, (12,), (24,), (24,), id="GRU without reset_after"),
    ],
)
def test_the_doubled_bias_of_cudnn_is_converted(gates, wanted, saved, received):
    layout = LAYOUTS[Matching.ORDER](recurrent(gates, wanted), recurrent(gates, saved))
    assert tuple(sizes_of(layout.found["rnn/bias:0"].shape)) == received
