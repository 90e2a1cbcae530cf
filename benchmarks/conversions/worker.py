"""Save and load models in real TensorFlow: a JSON request on each line, and a reply to each.

It runs under the interpreter that has TensorFlow, so it is standalone, and valid Python 3.7.
"""

from __future__ import annotations

import contextlib
import gc
import json
import os
import sys
from typing import Any

import numpy as np
import tensorflow as tf

TOLERANCE = 2e-4
"""Of the largest output."""


def execute(source: str, path: str, names: dict[str, Any]) -> dict[str, Any]:
    exec(compile(source, os.path.abspath(path), "exec", dont_inherit=True), names)
    return names


def random_value(random: Any, name: str, shape: tuple[int, ...]) -> Any:
    """One that neither silences nor saturates what passes through it."""
    if len(shape) > 1 and "bias" not in name:
        is_depthwise = len(shape) == 4 and shape[-1] == 1
        fan_in = np.prod(shape[:2] if is_depthwise else shape[:-1])
        spread = 1 if "embedding" in name else np.sqrt((1.5 if len(shape) == 4 else 1) / fan_in)
        return random.uniform(-1, 1, shape) * np.sqrt(3) * spread
    is_factor = any(word in name for word in ("gamma", "variance", "scale"))
    return random.uniform(0.7, 1.3, shape) if is_factor else random.uniform(-0.3, 0.3, shape)


def randomize(names: dict[str, Any], random: Any, gain: int, count: int | None = None) -> None:
    """Give the model's first `count` weights, or all, new values."""
    variables = tf.compat.v1.global_variables() if "sess" in names else names["model"].variables
    floats = [
        each for each in variables if "float" in str(getattr(each, "dtype", "")) and len(each.shape)
    ]
    for variable in floats[:count]:
        shape = tuple(int(size) for size in variable.shape)
        value = random_value(random, variable.name.split("/")[-1], shape).astype("float32")
        value *= gain if len(shape) > 1 else 1
        if "sess" in names:
            variable.load(value, names["sess"])
        else:
            variable.assign(value)
    if "sess" not in names and hasattr(names["model"], "_flatten_layers"):
        for layer in names["model"]._flatten_layers():
            if type(layer).__name__ == "Normalization":
                layer.finalize_state()


def predict(names: dict[str, Any], inputs: Any) -> Any:
    if "sess" in names:
        outputs = names["sess"].run(names["x"], {names["inputs"]: inputs})
    else:
        outputs = names["model"](tf.constant(inputs))
    return np.concatenate([np.ravel(each) for each in tf.nest.flatten(outputs)])


def distance(found: Any, expected: Any) -> float:
    if found.shape != expected.shape or not np.isfinite(found).all():
        return float("inf")
    return float(np.abs(found - expected).max() / np.abs(expected).max())


def describe(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())}"[:1500]


def save(shape: list[int], dtype: str, vocabulary: int, mark: str, gain: int = 1) -> dict[str, str]:
    """Run save.py with random weights, and return the error of each line that cannot save."""
    with open("save.py", encoding="utf-8") as file:
        build, saves = file.read().split(mark)
    random = np.random.RandomState(0)
    size = (3, *shape)
    drawn = random.randint(vocabulary, size=size) if dtype == "int32" else random.normal(size=size)
    inputs, errors = drawn.astype(dtype), {}
    with tf.Graph().as_default() if "tf.Session" in build else contextlib.nullcontext():
        names = execute(build, "save.py", {"__name__": "__main__"})
        randomize(names, random, gain)
        outputs = predict(names, inputs)
        for line in saves.strip().splitlines():
            try:
                execute(line, "save.py", names)
            except Exception as error:
                errors[line] = describe(error)
        randomize(names, random, gain, count=1)
        shows_change = distance(predict(names, inputs), outputs) > 5 * TOLERANCE
    if not shows_change:
        if gain > 2:
            raise ValueError("the outputs do not show a change of the first weight")
        # The signal fades in a deep stack of small layers.
        return save(shape, dtype, vocabulary, mark, gain + 1)
    np.savez("expected.npz", inputs=inputs, outputs=outputs)
    return errors


def load(expected: str) -> dict[str, str]:
    with open("load.py", encoding="utf-8") as file:
        names = execute(file.read(), "load.py", {"__name__": "__main__"})
    with np.load(expected) as arrays:
        off = distance(predict(names, arrays["inputs"]), arrays["outputs"])
    return {} if off < TOLERANCE else {"error": f"other outputs, off by {off:.2g}"}


def main() -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    tf.compat.v1.enable_eager_execution()
    tf.keras.backend.clear_session()
    # Keras 3 collects garbage for each session, which would walk all of TensorFlow.
    gc.freeze()
    print(json.dumps(tf.__version__), file=replies, flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        os.chdir(request.pop("folder"))
        tf.keras.backend.clear_session()
        try:
            reply = load(**request) if "expected" in request else save(**request)
        except Exception as error:
            reply = {"error": describe(error)}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
