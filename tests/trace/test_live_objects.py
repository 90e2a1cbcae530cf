"""Traces of object-based and Keras programs, held to the files that the same programs write."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest
from conftest import TensorFlowPython

Json = dict[str, Any]

PRELUDE = """\
import gc
import zlib
import numpy as np
import tensorflow as tf

OLD = tf.__version__.startswith("1.")
if OLD:
    tf.enable_eager_execution()
keras = tf.keras
KERAS_3 = hasattr(keras, "ops")
x = np.ones((8, 3), "float32")

class Lazy(tf.Module):
    def __call__(self):
        self.late = tf.Variable(tf.zeros([7]))

def network():
    inputs = keras.Input((3,))
    trunk = keras.Sequential(
        [keras.layers.Dense(4, name="wide"), keras.layers.BatchNormalization(name="norm")],
        name="trunk",
    )
    return keras.Model(inputs, keras.layers.Dense(3, name="head")(trunk(inputs)))
"""

SAVES = """
model = network()
model.compile("adam", "mse")
callbacks = [
    keras.callbacks.ModelCheckpoint("out/best.weights.h5", save_weights_only=True,
                                    save_best_only=True),
]
model.fit(x, x, batch_size=2, epochs=2, validation_split=0.5, callbacks=callbacks, verbose=0)
model.save("out/whole.h5")
model.save("out/whole.keras")
if KERAS_3:
    model.export("out/exported")
else:
    model.save_weights("out/prefix")
    model.save_weights("out/weights.h5")
    options = {} if OLD else {"save_traces": False}
    model.save("out/exported", save_format="tf", **options)
state = tf.train.Checkpoint(model=model, step=tf.Variable(0))
state.parts = {"a/b": tf.Variable([1.0])}
state.write("out/written")
state.save("out/numbered")
tf.train.CheckpointManager(state, "out/managed", 1).save()
module = tf.Module()
module.table = tf.Variable(tf.zeros([2, 5], tf.int64))
tf.saved_model.save(module, "out/module")
"""

RESTORES = """
model = network()
model.load_weights("absent/model.h5", by_name=True)
model.load_weights("absent/model.weights.h5")
if not KERAS_3:
    network().load_weights("absent/prefix")
    gc.collect()
lazy = Lazy()
tf.train.Checkpoint(lazy=lazy).restore("absent/ckpt-1").expect_partial().assert_consumed()
lazy()
exec(zlib.decompress(zlib.compress(b"tf.train.Checkpoint(never=Lazy()).restore('absent/never')")))
keras.models.load_model("absent/model.keras")
"""

ENDLESS = """
model = network()
model.compile("sgd", "mse")
callbacks = [keras.callbacks.ModelCheckpoint("out/{val_loss:.0f}.weights.h5",
                                             save_weights_only=True, save_freq=10**9)]
if not OLD:
    callbacks.append(keras.callbacks.BackupAndRestore("out/backup"))
model.fit(x, x, epochs=10**9, validation_data=(x, x), callbacks=callbacks, verbose=0)

weight = tf.Variable([1.0, 2.0])
optimizer = keras.optimizers.Adam()
state = tf.train.Checkpoint(weight=weight, optimizer=optimizer)
manager = tf.train.CheckpointManager(state, "out/managed", 1)

@tf.function
def step():
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(weight * weight)
    optimizer.apply_gradients([(tape.gradient(loss, weight), weight)])

for _ in range(10**12):
    step()
manager.save()
"""


def inventories(folder: Path, *arguments: str) -> list[Json]:
    command = [sys.executable, "-m", "tflint_ckpt", "variables", *arguments, "--format=json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    assert done.stdout, done.stderr
    found: list[Json] = json.loads(done.stdout)["inventories"]
    return found


def trace(folder: Path, tf_python: TensorFlowPython, program: str, *options: str) -> list[Json]:
    (folder / "main.py").write_text(PRELUDE + program)
    (folder / "out").mkdir(exist_ok=True)
    found = inventories(folder, "main.py", "--trace", f"--python={tf_python.python}", *options)
    # A line that the source predicts and the run never reaches may be listed without variables.
    return [item for item in found if item["variables"]]


def contents(inventory: Json) -> dict[str, tuple[Any, Any]]:
    return {item["key"]: (item["shape"], item["dtype"]) for item in inventory["variables"]}


def at(found: list[Json], program: str, text: str) -> Json:
    """The inventory of the line that holds `text`."""
    lines = (PRELUDE + program).splitlines()
    return next(item for item in found if text in lines[item["line"] - 1])


def files(folder: Path) -> list[Path]:
    return [path for path in (folder / "out").rglob("*") if path.is_file()]


def test_saves_equal_the_real_files(
    tmp_path: Path, tf_python: TensorFlowPython, monkeypatch: pytest.MonkeyPatch
) -> None:
    # TensorFlow 1.15 takes the keys of a Keras SavedModel in the order of a set.
    monkeypatch.setenv("PYTHONHASHSEED", "0")
    found = trace(tmp_path, tf_python, SAVES)
    assert files(tmp_path) == []

    subprocess.run([tf_python.python, "main.py"], cwd=tmp_path, check=True, timeout=120)
    written = {
        "model.fit": "best.weights.h5",
        "whole.h5": "whole.h5",
        "whole.keras": "whole.keras",
        "model.export" if tf_python.version == "newest" else "save_format": "exported",
        "out/written": "written",
        "out/numbered": "numbered-1",
        "out/managed": "managed",
        "out/module": "module",
    }
    if tf_python.version != "newest":
        written |= {"out/prefix": "prefix", "out/weights.h5": "weights.h5"}
    for text, name in written.items():
        [real] = inventories(tmp_path, f"out/{name}")
        assert contents(at(found, SAVES, text)) == contents(real), name


def test_unconfined_saves_write_nothing(tmp_path: Path, tf_python: TensorFlowPython) -> None:
    found = trace(tmp_path, tf_python, SAVES, "--trace-unconfined")
    assert at(found, SAVES, "out/module")["kind"] == "save"
    assert files(tmp_path) == []


def test_restores_need_no_files(tmp_path: Path, tf_python: TensorFlowPython) -> None:
    found = trace(tmp_path, tf_python, RESTORES)

    for text in ("model.h5", "model.weights.h5"):
        shapes = sorted(shape for shape, _ in contents(at(found, RESTORES, text)).values())
        assert shapes == [[3], [3, 4], [4], [4], [4], [4], [4], [4, 3]]
    assert contents(at(found, RESTORES, "ckpt-1")) == {
        "lazy/late/.ATTRIBUTES/VARIABLE_VALUE": ([7], "float32"),
        "save_counter/.ATTRIBUTES/VARIABLE_VALUE": ([], "int64"),
    }
    assert "before the model had created" in str(at(found, RESTORES, "absent/never")["gaps"])


def test_endless_training_is_cut(tmp_path: Path, tf_python: TensorFlowPython) -> None:
    backup = tmp_path / "out" / "backup" / "keep"
    backup.parent.mkdir(parents=True)
    backup.touch()

    found = trace(tmp_path, tf_python, ENDLESS)

    assert files(tmp_path) == [backup]
    saves = [contents(item) for item in found if item["kind"] == "save"]
    assert ([3, 4], "float32") in saves[0].values()
    assert "save_counter/.ATTRIBUTES/VARIABLE_VALUE" in saves[-1]
    weight_and_slots = [key for key, (shape, _) in saves[-1].items() if shape == [2]]
    assert len(weight_and_slots) == 3
