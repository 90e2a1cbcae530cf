"""Record which uses of a loaded SavedModel raise, for each way of exporting one.

Run `python -m recordings.record_exports` in `tests/`, with TensorFlow 2.15 and then the newest.
"""

import contextlib
import io
import json
import tempfile
from pathlib import Path

FOLDER = Path(__file__).with_name("exports")

COMMON = """\
import numpy as np
import tensorflow as tf
import keras

SPEC = tf.TensorSpec([None, 4], name="x")
X = tf.ones((2, 4))


class Typed(tf.Module):
    def __init__(self):
        self.w = tf.Variable(tf.ones((4, 3)), name="w")
        self.size = 3

    @tf.function(input_signature=[SPEC])
    def __call__(self, x):
        return x @ self.w

    def helper(self, x):
        return x


class Loose(tf.Module):
    def __init__(self):
        self.w = tf.Variable(tf.ones((4, 3)), name="w")
        self.inner = Typed()

    @tf.function
    def predict(self, x, training=False):
        return {"y": x @ self.w}


class Net(keras.Model):
    def __init__(self):
        super().__init__()
        self.inner = keras.layers.Dense(3)

    def call(self, x, training=False):
        return self.inner(x)


def functional():
    x = keras.Input((4,), name="x")
    return keras.Model(x, keras.layers.Dense(3, name="y")(x))


def keyed():
    x = keras.Input((4,), name="x")
    return keras.Model({"x": x}, {"y": keras.layers.Dense(3)(x)})


def sequential():
    return keras.Sequential([keras.Input((4,), name="x"), keras.layers.Dense(3, name="y")])


def archived(model, *names):
    archive = keras.export.ExportArchive()
    archive.track(model)
    for name in names:
        archive.add_endpoint(name=name, fn=model.call, input_signature=[SPEC])
    archive.write_out("out")


class Pair(Net):
    def call(self, x, training=False):
        return self.inner(x) if training else (self.inner(x), x)


def called(model):
    model(X)
    return model


"""

_MODELS = {
    "functional": "functional()",
    "keyed": "keyed()",
    "sequential": "sequential()",
    "subclassed": "called(Net())",
}
EXPORTS = {
    "typed": 'tf.saved_model.save(Typed(), "out")',
    "untraced": 'tf.saved_model.save(Loose(), "out")',
    "traced": 'm = Loose(); m.predict(X); tf.saved_model.save(m, "out")',
    "one signature": "m = Loose(); "
    'tf.saved_model.save(m, "out", m.predict.get_concrete_function(SPEC))',
    "named signature": 'm = Typed(); tf.saved_model.save(m, "out", {"other": m.__call__})',
    "no signatures": 'tf.saved_model.save(Typed(), "out", {})',
    "attached": "m = tf.Module(); m.serve = tf.function(lambda x: x, input_signature=[SPEC]); "
    'tf.saved_model.save(m, "out")',
    "concrete": "m = tf.Module(); m.serve = tf.function(lambda x: x).get_concrete_function(SPEC); "
    'tf.saved_model.save(m, "out")',
    "holder": 'm = tf.Module(); m.inner = functional(); tf.saved_model.save(m, "out")',
    "archive": 'archived(functional(), "serve")',
    "archive of two": 'archived(called(Net()), "other", "predict")',
    "pair": 'm = Pair(); m(X, training=True); tf.saved_model.save(m, "out")',
    "checkpoint": 'tf.train.Checkpoint(inner=Typed()).write("out")',
    **{f"{name} raw": f'tf.saved_model.save({m}, "out")' for name, m in _MODELS.items()},
    **{f"{name} export": f'{m}.export("out")' for name, m in _MODELS.items()},
    **{f"{name} save": f'{m}.save("out")' for name, m in _MODELS.items()},
}

LOAD = 'loaded = tf.saved_model.load("out")\n'
USES = [
    "loaded",
    "loaded(X)",
    "loaded(x=X)",
    "loaded(X, training=False)",
    "loaded(X, training=True)",
    "loaded(X, verbose=0)",
    "loaded(tf.ones((5, 4)))",
    "loaded(tf.ones((2, 5)))",
    "loaded(tf.ones((4,)))",
    'loaded(tf.ones((2, 4), "int32"))',
    "loaded(np.ones((2, 4)))",
    'loaded(np.ones((2, 4), "float32"))',
    'loaded({"x": X})',
    'loaded({"x": X}, training=False)["y"]',
    'loaded({"z": X})',
    "loaded.w",
    "loaded.size",
    "loaded.helper(X)",
    "loaded.inner",
    "loaded.inner(X)",
    "loaded.inner.w",
    "loaded.variables",
    "loaded.trainable_variables",
    "loaded.layers",
    "loaded.weights",
    "loaded.inputs",
    "loaded.predict(X)",
    "loaded.predict(X, training=True)",
    "loaded.predict(tf.ones((5, 4)))",
    "loaded.summary()",
    "loaded.serve(X)",
    "loaded.serve(tf.ones((2, 5)))",
    "loaded.serve(np.ones((2, 4)))",
    'loaded.serve({"x": X})',
    "loaded.signatures",
    'loaded.signatures["serve"]',
    'loaded.signatures["other"](x=X)',
    'loaded.signatures["serving_default"]',
    'loaded.signatures["serving_default"](X)',
    'loaded.signatures["serving_default"](x=X)',
    'loaded.signatures["serving_default"](z=X)',
    'loaded.signatures["serving_default"](np.ones((2, 4)))',
    'loaded.signatures["serving_default"](x=np.ones((2, 4)))',
    'loaded.signatures["serving_default"](x=tf.ones((2, 5)))',
    'loaded.signatures["serving_default"](x=X)["y"]',
    'loaded.signatures["serving_default"](x=X)["output_0"]',
    'loaded.signatures["serving_default"](X)["output_1"]',
    'loaded.signatures["serving_default"](X)["output_2"]',
    'keras.layers.TFSMLayer("out")(X)',
    'keras.layers.TFSMLayer("out", call_endpoint="serving_default")(X)',
    'keras.layers.TFSMLayer("out", call_endpoint="other")',
    'keras.layers.TFSMLayer("out", call_endpoint="predict")',
]


def _raised(code, names):
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            exec(code, names)
    except Exception as error:
        return type(error).__name__
    return None


def _record(export, common):
    """None if this Keras cannot export so. Otherwise the uses that work."""
    names = dict(common)
    if _raised(export, names):
        return None
    if _raised(LOAD, names):
        return []
    return [use for use in USES if not _raised(use, names)]


def main():
    common, working = {}, {}
    exec(COMMON, common)
    for name, export in EXPORTS.items():
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            working[name] = _record(export, common)
    FOLDER.mkdir(exist_ok=True)
    if not (FOLDER / "typed").exists():
        common["tf"].saved_model.save(common["Typed"](), str(FOLDER / "typed"))
    path = FOLDER / f"{common['tf'].__version__}.json"
    path.write_text(json.dumps(working, indent=1) + "\n")


if __name__ == "__main__":
    main()
