"""`keras.applications` against what real Keras built."""

import json

import pytest
from graphs import interpret, sizes
from recordings.record_networks import CALLS_BY_VERSION, program, recording, summary
from recordings.record_saves import VERSIONS

from tflint_ckpt.core.events import Assign, Restore
from tflint_ckpt.libraries.numpy.array_info import as_shape


def run(source, version="2.15"):
    preamble = "import tensorflow as tf\nfrom tensorflow.keras import applications\n"
    return interpret(preamble + source, version=VERSIONS[version])


@pytest.mark.parametrize(
    ("version", "call"), [(v, call) for v, calls in CALLS_BY_VERSION.items() for call in calls]
)
def test_network_matches_keras(version, call):
    outcome = run(program(call), version)
    assert (outcome.stopped, outcome.gaps) == (None, [])
    recorded = json.loads(recording(version).read_text(encoding="utf-8"))
    name, shape, trainable, layers = outcome.result.content.items
    found = name.plain(), sizes(as_shape(outcome.rt, shape)), trainable.plain(), layers.plain()
    assert summary(found) == recorded[call]


@pytest.mark.parametrize("package", ["keras", "tf_keras"])
def test_other_packages_have_them(package):
    source = f"from {package}.applications.vgg16 import VGG16\nresult = len(VGG16().weights)"
    assert run(source, "newest").result.plain() == 32


def test_dimensions_know_their_settings():
    outcome = run(
        "applications.MobileNet((64, 64, flag('depth', 2)), flag('alpha', 0.5), weights=None,"
        " classes=flag('classes', 6))"
    )
    first, *_, last = (variable.shape for variable in outcome.rt.record.variables)
    assert (sizes(first), sizes(last)) == ([3, 3, 2, 16], [6])
    settings = [{origin.name for origin in dim.origins} for dim in (*first[2:], *last)]
    assert settings == [{"depth"}, {"alpha"}, {"classes"}]


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        ("None", []),
        ("'imagenet'", [Assign]),
        ("'vgg.h5'", [Restore]),
        ("'imagenet' if unknown else None", [Assign]),
    ],
)
def test_weights(weights, expected):
    record = run(f"applications.VGG16(weights={weights})").rt.record
    events = [event for event in record.events if isinstance(event, Assign | Restore)]
    assert list(map(type, events)) == expected
    for event in events:
        if isinstance(event, Assign):
            assert event.variables == {variable.serial for variable in record.variables}


@pytest.mark.parametrize(
    ("call", "culprit"),
    [
        ("MobileNet(alpha=0.3, weights=None)", "alpha"),
        ("MobileNet(depth_multiplier=2, weights=None)", "depth_multiplier"),
        ("MobileNetV3Small(dropout_rate=0)", "dropout_rate"),
        ("VGG16(include_top=unknown)", "include_top"),
        ("VGG16(include_top=False, pooling=unknown)", "pooling"),
        ("EfficientNetB0(depth_divisor=4)", "depth_divisor"),
        ("NASNetMobile((None, None, 3), False, None)", "input_shape"),
        ("RegNetZ002()", "RegNetZ002"),
        ("VGG16(**unknown)", "**"),
    ],
)
def test_what_was_not_recorded_leaves_a_gap(call, culprit):
    outcome = run(f"applications.{call}")
    assert culprit in str(outcome.gaps)
    assert not outcome.rt.record.variables


def test_weights_that_may_be_a_file_leave_a_gap():
    assert "`weights`" in str(run("applications.VGG16(weights=unknown)").gaps)


@pytest.mark.parametrize("call", ["VGG16()", "ResNet50(include_top=False)"])
def test_some_networks_were_the_same_in_tensorflow_1(call):
    outcome = interpret(f"from tensorflow import keras\nkeras.applications.{call}")
    assert outcome.gaps == []
    assert {variable.certain for variable in outcome.rt.record.variables} == {True}


@pytest.mark.parametrize("call", ["MobileNet()", "ResNet50(include_top=False)"])
def test_an_older_keras_is_uncertain(call):
    outcome = interpret(f"import keras\nkeras.applications.{call}", version=(1, 15))
    assert outcome.gaps
    assert {variable.certain for variable in outcome.rt.record.variables} == {False}


def test_preprocessing_keeps_the_shape_of_an_array():
    source = "import numpy\nx = numpy.zeros((1, 8, 8, 3), 'uint8')\n"
    outcome = run(source + "result = applications.resnet50.preprocess_input(x).shape")
    assert (outcome.result.plain(), outcome.gaps) == ((1, 8, 8, 3), [])
