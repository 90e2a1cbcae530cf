"""`load_model` on a file that no run of the project writes."""

import json

import h5py
import pytest
from trees import write

import tflint_ckpt
from tflint_ckpt.core.diagnostic import Status

SERVE = """
from tensorflow import keras
class Scale(keras.layers.Layer):
    def __init__(self, factor=1.0, **kwargs):
        super().__init__(**kwargs)
        self.factor = factor
    def call(self, x):
        return x * self.factor
keras.models.load_model("m.h5", {"Scale": Scale})
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    def result(layer, metrics=None):
        first = {"class_name": "InputLayer", "config": {"batch_input_shape": [None, 2]}}
        dense = {"class_name": "Dense", "config": {"name": "dense", "units": 3, "use_bias": False}}
        layers = [first, dense, {"class_name": "Scale", "config": {"name": "scale", **layer}}]
        model = {"class_name": "Sequential", "config": {"name": "net", "layers": layers}}
        optimizer = {"class_name": "SGD", "config": {}}
        training = {"loss": "mse", "metrics": metrics, "optimizer_config": optimizer}
        with h5py.File(tmp_path / "m.h5", "w") as file:
            file.attrs.update(model_config=json.dumps(model), training_config=json.dumps(training))
            file["model_weights/dense/dense/kernel:0"] = [[0.0] * 3] * 2
            file["model_weights"].attrs["layer_names"] = ["dense"]
            file["model_weights/dense"].attrs["weight_names"] = ["dense/kernel:0"]
        files = {"requirements.txt": "tensorflow==2.15.1", "serve.py": SERVE}
        monkeypatch.chdir(write(tmp_path, files))
        [restore] = tflint_ckpt.check(["."]).restores
        return restore

    return result


@pytest.mark.parametrize(("config", "is_assumed"), [({}, True), ({"factor": 2.0}, False)])
def test_an_argument_that_the_file_lacks_is_assumed_to_have_had_its_default(
    load, config, is_assumed
):
    restore = load(config)
    assert restore.status is Status.VERIFIED
    assert ("`Scale` was made with the default of `factor`" in restore.assumes) is is_assumed


@pytest.mark.parametrize(
    ("function", "status"), [("binary_accuracy", Status.VERIFIED), ("dice", Status.UNVERIFIED)]
)
def test_the_function_of_a_wrapped_metric_must_be_found(load, function, status):
    metric = {"class_name": "MeanMetricWrapper", "config": {"name": "m", "fn": function}}
    assert load({"factor": 2.0}, [[metric]]).status is status
