"""Run programs in real TensorFlow: a JSON request on each line of input, and a reply to each.

It runs under the interpreter that has TensorFlow, so it is standalone, and valid Python 3.7.
"""

from __future__ import annotations

import functools
import gc
import importlib
import inspect
import io
import json
import os
import runpy
import sys
import traceback
import zipfile
from collections import Counter
from typing import Any, Callable, Iterator  # noqa: UP035

import h5py
import numpy as np
import tensorflow as tf
from absl import flags

UNSEEN = os.path.join(os.path.dirname(os.path.abspath(__file__)), "unseen")
"""The packages that the programs can import, and the analysis cannot read."""
FIRST_STAMP = 1000
"""No initializer comes near it."""


class Reshaped(Exception):
    """A resource variable took a saved value of another shape, and TensorFlow said nothing."""


def check_shapes_after_restores() -> None:
    restore = tf.compat.v1.train.Saver.restore

    def checked(saver: Any, sess: Any, save_path: str) -> None:
        restore(saver, sess, save_path)
        variables = [v for v in tf.compat.v1.global_variables() if v.op.type == "VarHandleOp"]
        for index, value in enumerate(sess.run(variables)):
            if not variables[index].shape.is_compatible_with(value.shape):
                raise Reshaped(f"{variables[index]} holds {value.shape}")

    tf.compat.v1.train.Saver.restore = checked


def before(owner: Any, name: str, hook: Callable[..., None]) -> None:
    function = getattr(owner, name)

    @functools.wraps(function)
    def hooked(*args: Any, **kwargs: Any) -> Any:
        hook(*args, **kwargs)
        return function(*args, **kwargs)

    # Keras 3 reads a constructor's parameters without looking through wrappers.
    hooked.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    setattr(owner, name, hooked)


class Stamps:
    """Each weight is saved with a value of its own, which shows where it lands in the twin.

    Weights are found through the attributes of every layer and module that a script makes, so
    those that TensorFlow does not track are among them.
    """

    def __init__(self) -> None:
        self.labels: dict[int, str] = {}
        self.owners: list[tuple[Any, str | None]] = []
        self.saved: dict[float, str | None] = {}
        self.buffers: set[float] = set()
        self.templates: list[Any] = []

    def watch(self) -> None:
        for base in (tf.Module, tf.keras.layers.Layer):
            before(base, "__init__", self._note)
        before(tf.keras.layers.Bidirectional, "__init__", self._note_template)
        for owner, name in [
            (tf.train.Checkpoint, "save"),
            (tf.train.Checkpoint, "write"),
            (tf.train.CheckpointManager, "save"),
            (tf.saved_model, "save"),
            (tf.keras.Model, "save"),
            (tf.keras.Model, "save_weights"),
        ]:
            before(owner, name, self._stamp)

    def begin(self, script: str, mark: str) -> None:
        with open(script, encoding="utf-8") as lines:
            self.labels = {n: text.partition(mark)[2].strip() for n, text in enumerate(lines, 1)}
        self.owners, self.templates = [], []

    def _note_template(self, _: Any, layer: Any, *args: Any, **kwargs: Any) -> None:
        """`Bidirectional` computes with copies of its layer, which `load_model` has built."""
        self.templates += layer._flatten_layers()

    def _note(self, owner: Any, *args: Any, **kwargs: Any) -> None:
        frames = traceback.walk_stack(None)
        ours = (
            self.labels[n]
            for f, n in frames
            if f.f_globals.get("__name__") == "__main__" and f.f_code.co_filename != __file__
        )
        # Keras makes models of its own on a labelled line, as `Sequential.add` does.
        if isinstance(owner, tf.keras.Model):
            self.owners.append((owner, None))
        elif not isinstance(owner, tf.keras.metrics.Metric):
            self.owners.append((owner, next(filter(None, ours), None)))

    def _weights(self) -> Iterator[tuple[Any, str | None, str]]:
        """Each weight, its identity if its layer has a label, and a description."""
        seen, turns = set(), Counter()  # type: ignore[var-annotated]
        owners = [pair for pair in self.owners if not any(pair[0] is t for t in self.templates)]
        for owner, label in sorted(owners, key=lambda pair: pair[1] is None):
            has_layers = label and isinstance(owner, tf.keras.layers.Layer)
            for part in owner._flatten_layers() if has_layers else [owner]:
                for attribute, variable in held_weights(part):
                    if id(variable) not in seen:
                        seen.add(id(variable))
                        place = f"{type(part).__name__}{label or ''}.{attribute}"
                        turns[place] += 1
                        yield variable, label and f"{place}#{turns[place]}", place

    def _stamp(self, *args: Any, **kwargs: Any) -> None:
        self.saved, self.buffers = {}, set()
        for value, (variable, identity, _) in enumerate(self._weights(), FIRST_STAMP):
            variable.assign(np.full_like(variable.numpy(), value))
            self.saved[value] = identity
            if self._is_buffer(variable):
                self.buffers.add(value)

    def _is_buffer(self, variable: Any) -> bool:
        """A frozen variable outside any layer."""
        modules = (each for each, _ in self.owners if not isinstance(each, tf.keras.layers.Layer))
        held = (each for module in modules for _, each in held_weights(module))
        return not variable.trainable and any(each is variable for each in held)

    def forget_unsaved_buffers(self, path: str) -> None:
        """Only its stamp changes a buffer, so one that the file lacks is a constant."""
        if self.buffers:
            reader = reader_of(path)
            floats = (k for k, t in reader.get_variable_to_dtype_map().items() if t.is_floating)
            self.buffers &= {float(x) for key in floats for x in np.ravel(reader.get_tensor(key))}

    def misplaced(self) -> str | None:
        """What the twin's restore left or swapped."""
        weights = list(self._weights())
        ours = {identity for _, identity, _ in weights}
        values = [float(np.ravel(variable.numpy())[0]) for variable, _, _ in weights]
        for index, (variable, identity, place) in enumerate(weights):
            value = values[index]
            if value not in self.saved:
                # It is a constant that the twin has added, unless a saved buffer went astray.
                if self._is_buffer(variable) and self.buffers <= set(values):
                    continue
                return f"left: {place} keeps its initial value"
            donor = self.saved[value]
            # When neither has a counterpart, one layer has merely replaced the other.
            rivalled = donor in ours or identity in self.saved.values()
            if identity and donor and identity != donor and rivalled:
                return f"swapped: {identity} holds {donor}"
        return None


def held_weights(owner: Any) -> Iterator[tuple[str, Any]]:
    kinds = (tf.Variable, getattr(tf.keras, "Variable", tf.Variable))
    for attribute, value in vars(owner).items():
        if attribute.startswith("_self_"):
            continue
        # A layer's containers only repeat its attributes.
        members = [value] if isinstance(owner, tf.keras.layers.Layer) else tf.nest.flatten(value)
        for member in members:
            if isinstance(member, kinds) and tf.as_dtype(member.dtype).is_floating:
                yield attribute, member


def run(argv: list[str]) -> Exception | None:
    # This also resets the default graph, and Keras's automatic names.
    tf.keras.backend.clear_session()
    registry = tf.keras.utils.get_custom_objects()
    registered = set(registry)
    flags.FLAGS.unparse_flags()
    known = set(flags.FLAGS)
    sys.argv = argv
    try:
        runpy.run_path(os.path.abspath(argv[0]), run_name="__main__")
    except Exception as error:
        return error
    finally:
        for name in set(flags.FLAGS) - known:
            delattr(flags.FLAGS, name)
        for name in set(registry) - registered:
            del registry[name]
    return None


def describe(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error)[:600]}"


def datasets(file: Any) -> dict[str, Any]:
    found = {}

    def visit(key: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset):
            found[key] = [item.shape, item.dtype.name]

    with h5py.File(file, "r") as root:
        root.get("model_weights", root).visititems(visit)
    return found


def reader_of(path: str) -> Any:
    return tf.train.load_checkpoint(f"{path}/variables/variables" if os.path.isdir(path) else path)


def saved(path: str) -> dict[str, Any]:
    if path.endswith(".keras") and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return datasets(io.BytesIO(archive.read("model.weights.h5")))
    if path.endswith((".h5", ".keras")):
        return datasets(path)
    reader = reader_of(path)
    dtypes = reader.get_variable_to_dtype_map()
    return {
        key: [shape, dtypes[key].name]
        for key, shape in reader.get_variable_to_shape_map().items()
        if not key.endswith(("_CHECKPOINTABLE_OBJECT_GRAPH", "OBJECT_CONFIG_JSON"))
    }


def observe(request: dict[str, Any], stamps: Stamps) -> dict[str, Any]:
    os.chdir(request["folder"])
    os.makedirs(os.path.dirname(request["checkpoint"]), exist_ok=True)
    if request["has_unknowns"]:
        importlib.import_module("corpus").write_files()
    original, twin = request["argvs"]
    stamps.begin(original[0], request["layer_mark"])
    error = run(original)
    if error:
        return {"invalid": describe(error)}
    stamps.forget_unsaved_buffers(request["checkpoint"])
    stamps.begin(twin[0], request["layer_mark"])
    error = run(twin)
    if error:
        with open(twin[0], encoding="utf-8") as file:
            marked = [n for n, text in enumerate(file, 1) if request["restore_mark"] in text]
        frames = traceback.walk_tb(error.__traceback__)
        if not any(n in marked and f.f_code.co_filename.endswith(twin[0]) for f, n in frames):
            return {"invalid": describe(error)}
    failure = describe(error) if error else stamps.misplaced()
    return {
        "saved": saved(request["checkpoint"]),
        "failure": failure,
        "silent": isinstance(error, Reshaped) if error else bool(failure),
    }


def main() -> None:
    # Replies get a descriptor of their own, since TensorFlow prints to standard output.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    print(json.dumps(tf.__version__), file=replies, flush=True)
    tf.get_logger().setLevel("FATAL")
    sys.path.append(UNSEEN)
    stamps = Stamps()
    if tf.executing_eagerly():
        stamps.watch()
    else:
        # contrib loads on first use, and the flags that it defines must outlive a program.
        tf.contrib.slim  # noqa: B018
        check_shapes_after_restores()
    gc.freeze()
    for line in sys.stdin:
        print(json.dumps(observe(json.loads(line), stamps)), file=replies, flush=True)


if __name__ == "__main__":
    main()
