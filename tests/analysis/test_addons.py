"""Verdicts on programs that use TensorFlow Addons."""

import pytest
from trees import write

from tflint_ckpt.commands import check as command
from tflint_ckpt.core.diagnostic import Status
from tflint_ckpt.discovery.opening import open_project

KERAS = "import tensorflow as tf\nfrom tensorflow import keras\n"
ADDONS = "import tensorflow_addons as tfa\n"
TRAIN = """
model = keras.Sequential([keras.Input([5, 4]), {layer}, keras.layers.Dense({units})])
model.compile({optimizer}, "mse")
model.fit(tf.ones([2, 5, 4]), tf.ones([2, 5, {units}]))
"""
NORM = "tfa.layers.InstanceNormalization()"


@pytest.fixture
def judge(tmp_path, monkeypatch):
    def status(saving, restoring, requirement="tensorflow==2.15.0"):
        files = {
            "requirements.txt": requirement,
            "train.py": KERAS + ADDONS + saving,
            "infer.py": f"{KERAS}{restoring}\nmodel.predict(tf.ones([2, 5, 4]))",
        }
        monkeypatch.chdir(write(tmp_path, files))
        [result] = command.check([open_project()]).report.restores
        return result.status

    return status


@pytest.mark.parametrize("file", ["m.h5", "m.keras"])
@pytest.mark.parametrize(
    ("layer", "optimizer"),
    [
        (NORM, "'adam'"),
        ("tfa.layers.GroupNormalization(2)", "'adam'"),
        ("keras.layers.ReLU()", "tfa.optimizers.AdamW(0.1)"),
    ],
)
@pytest.mark.parametrize(
    ("imports", "status"), [(ADDONS, Status.VERIFIED), ("", Status.UNVERIFIED)]
)
def test_an_import_registers_its_classes(judge, file, layer, optimizer, imports, status):
    saving = TRAIN.format(layer=layer, units=2, optimizer=optimizer) + f"model.save('{file}')"
    assert judge(saving, f"{imports}model = keras.models.load_model('{file}')") is status


def test_the_registered_classes_can_be_cleared(judge):
    saving = TRAIN.format(layer=NORM, units=2, optimizer="'adam'") + "model.save('m.h5')"
    loading = "keras.utils.get_custom_objects().clear()\nmodel = keras.models.load_model('m.h5')"
    assert judge(saving, ADDONS + loading) is Status.UNVERIFIED


@pytest.mark.parametrize(("units", "status"), [(2, Status.VERIFIED), (3, Status.FAILED)])
def test_a_wrapper_implies_a_release_that_can_run_it(judge, units, status):
    optimizer = "tfa.optimizers.MovingAverage(keras.optimizers.Adam())"
    saving = TRAIN.format(layer=NORM, units=2, optimizer=optimizer) + "model.save_weights('ckpt')"
    building = TRAIN.format(layer=NORM, units=units, optimizer=optimizer).partition("model.fit")[0]
    assert (
        judge(saving, f"{ADDONS}{building}model.load_weights('ckpt')", "tensorflow>=2.1") is status
    )


def test_a_step_that_may_scale_its_loss(judge):
    building = TRAIN.format(layer=NORM, units=2, optimizer="tfa.optimizers.AdamW(0.1)")
    building = building.partition("model.fit")[0]
    step = """
optimizer, weights = model.optimizer, model.trainable_weights
scales = isinstance(optimizer, keras.mixed_precision.LossScaleOptimizer)
with tf.GradientTape() as tape:
    loss = tf.reduce_sum(model(tf.ones([2, 5, 4])))
    loss = optimizer.get_scaled_loss(loss) if scales else loss
gradients = tape.gradient(loss, weights)
if scales:
    gradients = optimizer.get_unscaled_gradients(gradients)
optimizer.apply_gradients(zip(gradients, weights))
model.save_weights("ckpt")
"""
    assert (
        judge(building + step, f"{ADDONS}{building}model.load_weights('ckpt')") is Status.VERIFIED
    )


def test_an_optimizer_need_not_have_the_methods_of_a_loss_scaler(judge):
    building = TRAIN.format(layer=NORM, units="units", optimizer="keras.optimizers.Adam()")
    saving = "units = 3 if hasattr(keras.optimizers.Adam(), 'get_scaled_loss') else 2"
    restoring = f"{ADDONS}units = 3{building}model.load_weights('ckpt')"
    assert judge(f"{saving}{building}model.save_weights('ckpt')", restoring) is Status.UNVERIFIED
