"""How far a gap reaches, and what stays uncertain without one."""

import pytest
from graphs import interpret

from tflint_ckpt.core.events import Transfer

PREAMBLE = """
import zoo
from tensorflow.keras import Sequential, layers
early = layers.Dense(3)
foreign = zoo.Layer()
def build(*more):
    return Sequential([layers.Dense(2, input_shape=[4]), *more])
"""


def has_gaps(source):
    events = interpret(PREAMBLE + source, version=(2, 15)).rt.record.events
    (transfer,) = (event for event in events if isinstance(event, Transfer))
    return bool(transfer.inventory.gaps)


@pytest.mark.parametrize("path", ["m.h5", "m.weights.h5", "m.ckpt"])
def test_a_later_model_is_not_touched(path):
    assert not has_gaps(f"build().load_weights({path!r})")


def test_a_layer_that_was_never_handed_over_is_not_touched():
    assert not has_gaps("build(early).load_weights('m.ckpt')")


@pytest.mark.parametrize(
    "source",
    [
        "build(foreign).load_weights('m.ckpt')",
        "zoo.grow(early)\nbuild(early).load_weights('m.ckpt')",
        "model = build()\nzoo.grow(model)\nmodel.load_weights('m.weights.h5')",
        "model = build()\nmodel.extra = foreign\nmodel.load_weights('m.ckpt')",
        "build().load_weights('m.h5', by_name=True)",
        "build().save_weights('m.h5')",
    ],
)
def test_a_model_that_may_be_touched(source):
    assert has_gaps(source)


def test_the_scope_of_a_scaled_update_is_uncertain():
    outcome = interpret(
        "import tensorflow as tf\nadam = tf.train.AdamOptimizer()\n"
        "tf.train.experimental.enable_mixed_precision_graph_rewrite(adam).minimize(tf.Variable(1.))"
    )
    unsure = [variable.key for variable in outcome.rt.record.variables if not variable.certain]
    assert unsure == ["cond_1/beta1_power", "cond_1/beta2_power"]


def test_synchronized_batch_norm_leaves_no_gap():
    outcome = interpret(
        "import tensorflow as tf\nlayer = tf.keras.layers.experimental.SyncBatchNormalization()\n"
        "layer(tf.zeros([1, 3]))\nresult = layer.weights[0].name",
        version=(2, 15),
    )
    assert (outcome.result.plain(), outcome.gaps) == ("sync_batch_normalization/gamma:0", [])
