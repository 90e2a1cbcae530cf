"""What slim's networks do with settings and unknown values, which no recording can show."""

import pytest
from graphs import interpret, sizes

from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.frameworks.base.graph import default_graph

PREAMBLE = """
import tensorflow as tf
from tf_slim.nets import inception, resnet_v1, resnet_v2, vgg
x = tf.placeholder(tf.float32, [None, None, None, 3])
"""


def variables(source: str) -> dict[str, Variable]:
    outcome = interpret(PREAMBLE + source)
    assert (outcome.stopped, outcome.gaps) == (None, [])
    return {variable.key: variable for variable in default_graph(outcome.rt).variables.values()}


def uncertain(source: str) -> list[str]:
    return [key for key, variable in variables(source).items() if not variable.certain]


@pytest.mark.parametrize(
    ("network", "key"),
    [
        ("resnet_v1.resnet_v1_50", "resnet_v1_50/logits/biases"),
        ("vgg.vgg_16", "vgg_16/fc8/biases"),
        ("inception.inception_v2", "InceptionV2/Logits/Conv2d_1c_1x1/biases"),
    ],
)
def test_the_number_of_classes_keeps_its_setting(network: str, key: str) -> None:
    (classes,) = variables(f"{network}(x, flag('classes', 7))")[key].shape
    assert (classes.size, [origin.name for origin in classes.origins]) == (7, ["classes"])


@pytest.mark.parametrize(
    "source",
    [
        "resnet_v2.resnet_v2_50(x, output_stride=unknown, is_training=unknown)",
        "resnet_v1.resnet_v1_50(x, 5, global_pool=unknown)",
        "resnet_v1.resnet_v1_50(unknown)",
        "inception.inception_v3_base(x, depth_multiplier=unknown)",
        "vgg.vgg_a(unknown, unknown, spatial_squeeze=unknown)",
    ],
)
def test_unknown_options_that_change_no_key(source: str) -> None:
    assert uncertain(source) == []


def test_end_points_survive_an_unknown_head() -> None:
    found = variables(
        "_, ends = resnet_v1.resnet_v1_50(x, unknown)\n"
        "tf.layers.dense(ends['resnet_v1_50/block2'], 2)"
    )
    assert sizes(found["dense/kernel"].shape) == [512, 2]
    assert not found["resnet_v1_50/logits/weights"].certain


def test_only_the_first_layer_precedes_every_end_point() -> None:
    found = variables("inception.inception_v1_base(x, unknown)")
    certain = {key.split("/")[1] for key, variable in found.items() if variable.certain}
    assert certain == {"Conv2d_1a_7x7"}


def test_later_layers_depend_on_the_final_end_point() -> None:
    found = variables("inception.inception_v1_base(x, flag('last', 'Conv2d_2b_1x1'))")
    origins = found["InceptionV1/Conv2d_2b_1x1/weights"].control_origins
    assert [origin.name for origin in origins] == ["last"]


def test_a_name_that_holds_an_unknown_kernel_size_is_uncertain() -> None:
    keys = uncertain("inception.inception_v3(x)")
    assert len(keys) == 2
    assert all(key.startswith("InceptionV3/AuxLogits/Conv2d_2a_") for key in keys)


def test_an_unknown_number_of_units_leaves_a_gap() -> None:
    source = "resnet_v1.resnet_v1(x, [resnet_v1.resnet_v1_block('a', 4, unknown, 1)])"
    assert interpret(PREAMBLE + source).gaps == ["the number of units in this ResNet is not known"]
