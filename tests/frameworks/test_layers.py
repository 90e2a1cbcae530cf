"""What the layer models do with settings and unknown values, which no recording can show."""

import pytest
from graphs import interpret, sizes
from snippets import Outcome

from tflint_ckpt.core.inventory import Naming, Role, Variable
from tflint_ckpt.frameworks.base.graph import default_graph

PREAMBLE = """
import keras
import tensorflow as tf
slim = tf.contrib.slim
x = tf.placeholder(tf.float32, [None, 8, 8, 3])
"""


def run(source: str) -> Outcome:
    return interpret(PREAMBLE + source)


def variables(outcome: Outcome) -> dict[str, Variable]:
    return {variable.key: variable for variable in default_graph(outcome.rt).variables.values()}


def test_a_dimension_keeps_its_setting_through_later_layers() -> None:
    found = variables(run("slim.fully_connected(slim.flatten(slim.conv2d(x, flag('k', 2), 3)), 5)"))
    rows, columns = found["fully_connected/weights"].shape
    assert (rows.size, [origin.name for origin in rows.origins]) == (128, ["k"])
    assert not columns.origins


def test_an_unknown_input_leaves_the_other_dimensions_known() -> None:
    found = variables(run("tf.layers.dense(tf.layers.conv2d(unknown, 4, 3), 2)"))
    assert sizes(found["conv2d/kernel"].shape) == [3, 3, None, 4]
    assert sizes(found["dense/kernel"].shape) == [4, 2]


def test_an_unknown_switch_makes_only_its_weight_uncertain() -> None:
    found = variables(run("tf.layers.dense(x, 2, use_bias=unknown)"))
    assert {key: v.certain for key, v in found.items()} == {
        "dense/kernel": True,
        "dense/bias": False,
    }


@pytest.mark.parametrize(
    ("source", "key"),
    [
        ("tf.layers.dense(x, 2, use_bias=flag('switch', False))", "dense/bias"),
        ("keras.layers.Dense(2, use_bias=flag('switch', True))(x)", "dense_1/bias"),
        ("slim.conv2d(x, 2, 1, normalizer_fn=flag('switch', slim.batch_norm))", "Conv/biases"),
        ("slim.repeat(x, flag('switch', 1), slim.bias_add, scope='s')", "s/s_1/biases"),
    ],
)
def test_a_setting_that_decides_a_weight_is_recorded(source: str, key: str) -> None:
    (decision,) = run(source).rt.record.decisions
    assert [origin.name for origin in decision.origins] == ["switch"]
    assert key in [variable.key for arm in decision.arms for variable in arm]


def test_frozen_weights_and_statistics_keep_their_roles() -> None:
    found = variables(run("tf.layers.batch_normalization(x, trainable=False, name='n')"))
    assert (found["n/gamma"].role, found["n/moving_mean"].role) == (Role.WEIGHT, Role.STATISTIC)


def test_an_automatic_keras_name_is_located_at_the_constructor() -> None:
    found = variables(run("layer = tf.keras.layers.Dense(2)\nlayer(x)"))
    ((naming, name, location, *_),) = found["dense/kernel"].auto_names
    assert (naming, name, location.line) == (Naming.LAYER, "dense", PREAMBLE.count("\n") + 1)


def test_standalone_keras_reads_an_argument_under_its_old_name() -> None:
    layer = "keras.layers.Conv2D(2, 3, {}=(2, 2))(x)"
    source = f"keras.layers.Dense(1)(keras.layers.Flatten()({layer}))"
    old, new = (run(source.format(name)) for name in ("subsample", "strides"))
    assert not old.gaps
    assert variables(old)["dense_1/kernel"].shape == variables(new)["dense_1/kernel"].shape


def test_variables_of_only_some_keras_releases_are_uncertain() -> None:
    found = variables(run("keras.layers.ConvLSTM2D(1, 3)(tf.zeros([1, 2, 8, 8, 4]))"))
    assert found["conv_lst_m2d_1/kernel"].certain
    assert not found["conv_lst_m2d_1/Variable"].certain


@pytest.mark.parametrize(
    "source",
    [
        "keras.layers.Conv2D(2, nb_row=3, nb_col=3)(x)",
        "tf.keras.layers.Dense(2, **unknown)(x)",
        "with slim.arg_scope(unknown): slim.conv2d(x, 2, 3)",
        "with slim.arg_scope([slim.conv2d], **unknown): slim.conv2d(x, 2, 3)",
        "slim.repeat(x, unknown, slim.conv2d, 2, 3)",
        "tf.keras.layers.DenseFeatures([])(x)",
        "tf.contrib.rnn.GridLSTMCell(2)(x, x)",
    ],
)
def test_what_is_not_modelled_is_a_gap_and_nothing_certain(source: str) -> None:
    outcome = run(source)
    assert outcome.gaps
    assert not [key for key, variable in variables(outcome).items() if variable.certain]


def test_slim_input_pipelines_leave_no_gap() -> None:
    outcome = run(
        "provider = slim.dataset_data_provider.DatasetDataProvider(slim.dataset.Dataset())\n"
        "image, label = provider.get(['image', 'label'])\n"
        "batch = slim.prefetch_queue.prefetch_queue([x, image]).dequeue()\n"
        "import tf_slim\n"
        "tf_slim.conv2d(batch[1], 4, 3)"
    )
    assert outcome.gaps == []
    assert sizes(variables(outcome)["Conv/weights"].shape) == [3, 3, None, 4]


def test_sampling_from_a_distribution_leaves_no_gap() -> None:
    outcome = run(
        "normal = tf.contrib.distributions.Normal(tf.layers.dense(x, 2), 1.0)\n"
        "tf.train.MomentumOptimizer(0.1, 0.9).minimize(normal.log_prob(x))"
    )
    assert outcome.gaps == []
    assert "dense/kernel/Momentum" in variables(outcome)
