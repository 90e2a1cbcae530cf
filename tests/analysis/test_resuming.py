"""A script that saves the objects that it restored fits its own checkpoint, whatever is unknown."""

import pytest
from trees import write

from tflint_ckpt.commands import check as command
from tflint_ckpt.core.diagnostic import Status
from tflint_ckpt.discovery.opening import open_project

SCRIPT = """
import random, sys, tensorflow as tf, tensorflow_addons as tfa
from tensorflow.keras import layers as L
def unknown():
    return eval(sys.stdin.read())
{build}
checkpoint = tf.train.Checkpoint(model=model)
manager = tf.train.CheckpointManager(checkpoint, "out", 3)
status = checkpoint.restore(manager.latest_checkpoint)
{after}
optimizer = tf.keras.optimizers.SGD()
for step in range(1000):
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(checkpoint.model(tf.zeros((1, 8))))
    weights = checkpoint.model.trainable_variables
    optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))
    manager.save()
"""
UNKNOWN = "model = unknown()"
HOLDER = """
class Net(tf.keras.Model):
    def __init__(self):
        super().__init__()
        self.body = tfa.layers.NoisyDense({})
    def call(self, x):
        return self.body(x)
model = Net()
"""


@pytest.fixture
def check(tmp_path, monkeypatch):
    def restores(version="2.15.0", **scripts):
        files = {f"{name}.py": code for name, code in scripts.items()}
        files |= {"requirements.txt": f"tensorflow=={version}"} if version else {}
        monkeypatch.chdir(write(tmp_path, files))
        return command.check([open_project()]).report.restores

    return restores


@pytest.mark.parametrize("build", [UNKNOWN, HOLDER.format("unknown()")])
def test_own_checkpoint_fits(check, build):
    [result] = check(train=SCRIPT.format(build=build, after=""))
    assert result.status is Status.VERIFIED
    assert "both runs get the same arguments and data" in result.assumes


@pytest.mark.parametrize(
    ("build", "after"),
    [
        (UNKNOWN, "checkpoint.model = unknown()"),
        (UNKNOWN, "status.assert_consumed()"),
        (HOLDER.format("unknown()"), "model.body = tfa.layers.NoisyDense(unknown())"),
        (HOLDER.format("random.randint(1, 9)"), ""),
    ],
)
def test_what_is_replaced_or_left_to_chance_is_not_verified(check, build, after):
    [result] = check(train=SCRIPT.format(build=build, after=after))
    assert result.status is Status.UNVERIFIED


def test_a_slash_in_a_name_rules_out_keras_3(check):
    build = HOLDER.replace("tfa.layers.NoisyDense({})", "L.Dense(2, name='{}')")
    script = SCRIPT.replace(", tensorflow_addons as tfa", "")
    [old] = check(version=None, train=script.format(build=build.format("fc/0"), after=""))
    [new] = check(version=None, train=script.format(build=build.format("fc_0"), after=""))
    assert (old.status, new.status) == (Status.VERIFIED, Status.FAILED)


TURNS = """
import tensorflow as tf
def net(units):
    return tf.keras.Sequential([tf.keras.Input((8,)), tf.keras.layers.Dense(units)])
models, optimizer, sizes = [net(2) for _ in range(6)], tf.keras.optimizers.legacy.SGD(), []
shared = models[0].trainable_variables
for i in range(6):
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(models[i](models[0](tf.zeros((1, 8)))[:, :1] * tf.ones((1, 8))))
    optimizer.apply_gradients(zip(tape.gradient(loss, shared), shared))
    sizes.append(i)
models[0].save_weights("m")
net(sizes[{}]).load_weights("m")
"""


@pytest.mark.parametrize(("index", "status"), [(2, Status.VERIFIED), (5, Status.FAILED)])
def test_a_short_loop_over_models_is_followed_to_its_end(check, index, status):
    [result] = check(train=TURNS.format(index))
    assert result.status is status


NESTED = """
import tensorflow as tf, tensorflow_addons as tfa
class Block(tf.keras.Model):
    def __init__(self, units):
        super().__init__()
        self.stack = tf.keras.Sequential([tf.keras.layers.Dense(4), tfa.layers.NoisyDense(units)])
    def build(self, input_shape):
        super().build(input_shape)
    def call(self, x):
        return self.stack(x)
class Net(tf.keras.Model):
    def __init__(self):
        super().__init__()
        self.first, self.second = Block(3), Block({})
    def call(self, x):
        return self.second(self.first(x))
model = Net()
model(tf.zeros((1, 8)))
model.{}_weights("m")
"""


@pytest.mark.parametrize(("units", "status"), [(3, Status.VERIFIED), (5, Status.UNVERIFIED)])
def test_a_sequential_that_an_unknown_layer_feeds_is_sealed(check, units, status):
    [result] = check(train=NESTED.format(3, "save"), infer=NESTED.format(units, "load"))
    assert result.status is status


CONFIGURED = """
import argparse, json, os
parser = argparse.ArgumentParser()
parser.add_argument("--{0}", required=True)
path = parser.parse_args().{0}
units = json.load(open(path))["units"] if os.path.exists(path) else 10
model = tf.keras.Sequential([tf.keras.Input((8,)), L.Dense(units)])
"""


@pytest.mark.parametrize(
    ("flag", "status"), [("config_path", Status.VERIFIED), ("progress_file", Status.UNVERIFIED)]
)
def test_only_a_config_file_is_there_for_both_runs_or_neither(check, flag, status):
    [result] = check(train=SCRIPT.format(build=CONFIGURED.format(flag), after=""))
    assert result.status is status


SEALED = """
import pathlib, corpus, tensorflow as tf, tensorflow_addons as tfa
model = tf.keras.Sequential([tf.keras.Input((8,)), tf.keras.layers.Dense(2), {}])
checkpoint = tf.train.Checkpoint(model=model)
"""


@pytest.mark.parametrize(("units", "status"), [(3, Status.VERIFIED), (4, Status.UNVERIFIED)])
def test_a_save_counter_that_may_not_exist_clouds_nothing(check, units, status):
    layer = "tfa.layers.NoisyDense({})"
    train = "checkpoint.save('m')"
    infer = "if corpus.is_due(): checkpoint.save('new/m')\ncheckpoint.read('m-1')"
    [result] = check(
        train=SEALED.format(layer.format(3)) + train,
        infer=SEALED.format(layer.format(units)) + infer,
    )
    assert result.status is status


@pytest.mark.parametrize(
    ("version", "status"), [("2.9.3", Status.FAILED), ("2.10.1", Status.VERIFIED)]
)
@pytest.mark.parametrize("method", ["read", "restore"])
def test_a_checkpoint_takes_a_path_object_from_some_release_on(check, method, version, status):
    code = SEALED.format("") + f"checkpoint.write('m')\ncheckpoint.{method}(pathlib.Path('m'))"
    [result] = check(version, train=code)
    assert result.status is status


RETRYING = """
import os, tensorflow as tf, tensorflow_addons as tfa
def train():
    model = tf.keras.Sequential([tfa.layers.NoisyDense(4), tf.keras.layers.Dense(2)])
    checkpoint = tf.train.Checkpoint(model=model)
    if os.path.exists("out/checkpoint"):
        checkpoint.restore(tf.train.latest_checkpoint("out"))
    model(tf.zeros((1, 8)))
    checkpoint.save("out/c")
while True:
    try:
        train()
        break
    except tf.errors.UnavailableError:
        continue
"""


def test_a_trainer_that_starts_again_after_an_error_fits_itself(check):
    [result] = check(train=RETRYING)
    assert result.status is Status.VERIFIED
    assert "each attempt of the loop at train.py:9 builds the same model" in result.assumes
