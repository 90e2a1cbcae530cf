"""Run programs in real TensorFlow: a JSON request on each line of input, and a reply to each.

It runs under the interpreter that has TensorFlow, so it is standalone, and valid Python 3.7.
"""

from __future__ import annotations

import gc
import json
import os
import runpy
import sys
import traceback
from typing import Any

import tensorflow as tf
from absl import flags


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


def run(argv: list[str]) -> Exception | None:
    # This also resets the default graph, and Keras's automatic names.
    tf.keras.backend.clear_session()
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
    return None


def describe(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error)[:600]}"


def saved(path: str) -> dict[str, Any]:
    reader = tf.train.load_checkpoint(path)
    dtypes = reader.get_variable_to_dtype_map()
    shapes = reader.get_variable_to_shape_map()
    return {key: [shape, dtypes[key].name] for key, shape in shapes.items()}


def observe(request: dict[str, Any]) -> dict[str, Any]:
    os.chdir(request["folder"])
    os.makedirs(os.path.dirname(request["checkpoint"]), exist_ok=True)
    original, twin = request["argvs"]
    error = run(original)
    if error:
        return {"invalid": describe(error)}
    error = run(twin)
    if error:
        lines = [frame.line or "" for frame in traceback.extract_tb(error.__traceback__)]
        if not any(line.endswith(request["mark"]) for line in lines):
            return {"invalid": describe(error)}
    return {
        "saved": saved(request["checkpoint"]),
        "failure": error and describe(error),
        "silent": isinstance(error, Reshaped),
    }


def main() -> None:
    # Replies get a descriptor of their own, since TensorFlow prints to standard output.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    tf.get_logger().setLevel("FATAL")
    # contrib loads on first use, and the flags that it defines must outlive a program.
    getattr(getattr(tf, "contrib", None), "slim", None)
    check_shapes_after_restores()
    gc.freeze()
    for line in sys.stdin:
        print(json.dumps(observe(json.loads(line))), file=replies, flush=True)


if __name__ == "__main__":
    main()
