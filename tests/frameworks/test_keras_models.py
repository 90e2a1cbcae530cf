"""Keras idioms that must be followed without a gap, and what must stay uncertain."""

import pytest
from graphs import interpret, sizes

from tflint_ckpt.core.events import Assign, Restore, Save, Train

PREAMBLE = """
import random
import numpy as np
import tensorflow as tf
from tensorflow import keras
from tensorflow.keras import backend as K, layers
x = keras.Input((3,))
"""
VERSIONS = pytest.mark.parametrize("version", [(2, 4), (2, 15), (2, 22)], ids=str)


def run(source, version):
    outcome = interpret(PREAMBLE + source, version=version)
    assert (outcome.stopped, outcome.gaps) == (None, [])
    return outcome.rt.record


def kernels(record):
    return [sizes(v.shape) for v in record.made if v.name.endswith("kernel") and v.is_model_state]


def events(record, kind):
    return [event for event in record.events if isinstance(event, kind)]


@VERSIONS
@pytest.mark.parametrize(
    "data",
    [
        "np.zeros((8, 5)), np.zeros(8)",
        "[[0.0] * 5] * 8, [0] * 8",
        "tf.data.Dataset.from_tensor_slices((np.zeros((8, 5)), np.zeros(8))).batch(2)",
        "batches()",
        "Batches()",
    ],
)
def test_fit_builds_from_the_data(data, version):
    source = f"""
def batches():
    while True:
        yield np.zeros((2, 5)), np.zeros(2)
class Batches(keras.utils.Sequence):
    def __getitem__(self, index):
        return np.zeros((2, 5)), np.zeros(2)
model = keras.Sequential([layers.Dense(2)])
model.compile("sgd", keras.losses.Huber(), metrics=["mae", keras.metrics.AUC()])
stop = keras.callbacks.EarlyStopping(patience=2)
history = model.fit({data}, callbacks=[stop, keras.callbacks.TensorBoard("logs")])
K.set_value(model.optimizer.learning_rate, K.get_value(model.optimizer.learning_rate) / 2)
print(history.history["loss"], model.summary(), model.count_params())
"""
    assert kernels(run(source, version)) == [[5, 2]]


@VERSIONS
def test_frozen_layers_are_not_trained(version):
    source = """
base = keras.Model(x, layers.Dense(4)(x))
for layer in base.layers:
    layer.trainable = False
model = keras.Model(base.input, layers.Dense(2, name="head")(base.layers[-1].output))
model.compile("adam", "mse")
model.fit(np.zeros((8, 3)), np.zeros((8, 2)))
"""
    record = run(source, version)
    (step,) = events(record, Train)
    trained = [v.name for v in record.made if v.serial in step.variables]
    assert trained == ["head/kernel", "head/bias"]


@VERSIONS
@pytest.mark.parametrize(
    "copy", ["keras.models.clone_model(model)", "keras.Sequential.from_config(model.get_config())"]
)
def test_a_copy_has_weights_of_its_own(copy, version):
    source = f"""
model = keras.Sequential([x, layers.Reshape((1, 3)), layers.TimeDistributed(layers.Dense(2))])
{copy}.set_weights(model.get_weights())
"""
    record = run(source, version)
    assert kernels(record) == [[3, 2], [3, 2]]
    assert events(record, Assign)[0].variables == {v.serial for v in record.made[2:]}


@VERSIONS
def test_a_weight_leads_to_the_construction_of_its_layer(version):
    record = run("dense = layers.Dense(2)\n\ndense(x)", version)
    assert record.made[0].location.line == PREAMBLE.count("\n") + 1


@VERSIONS
def test_clear_session_restarts_the_names(version):
    source = "layers.Dense(2)(x)\nK.clear_session()\nlayers.Dense(2)(keras.Input((3,)))"
    assert {v.name for v in run(source, version).made} == {"dense/kernel", "dense/bias"}


@VERSIONS
@pytest.mark.parametrize(
    "model",
    [
        "y = layers.Dense(3)(x) if random.random() > 0.5 else x\n"
        "model = keras.Model(x, layers.Dense(2)(y))",
        "model = keras.Sequential([x])\n"
        "if random.random() > 0.5:\n    model.add(layers.Dense(3))\n"
        "model.add(layers.Dense(2))",
    ],
)
def test_an_optional_layer_makes_later_positions_uncertain(model, version):
    outcome = interpret(
        f"{PREAMBLE}{model}\ntf.train.Checkpoint(model).write('m')", version=version
    )
    (save,) = events(outcome.rt.record, Save)
    assert save.inventory.variables
    assert not any(variable.certain for variable in save.inventory.variables)


@pytest.mark.parametrize(
    ("start", "name"),
    [
        ("from tensorflow import keras", "sequential/dense/kernel"),
        ("import tf_keras as keras", "dense/kernel"),
        (
            "import os\nos.environ['TF_USE_LEGACY_KERAS'] = '1'\nfrom tensorflow import keras",
            "dense/kernel",
        ),
    ],
)
def test_legacy_keras_on_a_new_tensorflow(start, name):
    source = f"{start}\nkeras.Sequential([keras.Input((3,)), keras.layers.Dense(2)])"
    assert interpret(source, version=(2, 22)).rt.record.made[0].name == name


@VERSIONS
def test_a_wrapper_leaves_its_layer_frozen(version):
    source = """
frozen = layers.TimeDistributed(layers.Dense(4, trainable=False))
model = keras.Sequential([keras.Input((1, 3)), frozen, layers.Dense(2)])
model.compile("adam", "mse")
model.fit(np.zeros((8, 1, 3)), np.zeros((8, 1, 2)))
"""
    (step,) = events(run(source, version), Train)
    assert len(step.variables) == 2


@VERSIONS
def test_a_model_whose_outputs_are_none_is_not_taken_for_a_subclass(version):
    outcome = interpret(PREAMBLE + "keras.Model(x, None).save('m.h5')", version=version)
    assert "its outputs are None" in str(outcome.gaps)
    assert not any(save.rejection for save in events(outcome.rt.record, Save))


def test_layers_of_either_keras_are_not_said_to_be_untracked():
    source = """
import probe
if probe.is_new():
    from tensorflow.keras.layers import BatchNormalization
    from tensorflow.keras.models import Model
else:
    from keras.layers import BatchNormalization
    from keras.models import Model
model = Model(x, BatchNormalization()(x))
model.save_weights("m.h5")
model.load_weights("m.h5")
"""
    record = interpret(PREAMBLE + source, version=(2, 4)).rt.record
    saves, restores = events(record, Save), events(record, Restore)
    assert saves and not any(save.omitted for save in saves)
    assert restores and all("may not track" in str(each.doubts) for each in restores)
