"""The script that the user's Python is given, with the path of a request as its argument.

It needs only TensorFlow, and runs on Python 2.7 and 3.5 too. Values go from TensorFlow's restore
op to its save op, which is the one way to read every dtype, partitioned variables and V1 files.
"""

import json
import os
import sys

import tensorflow as tf
from tensorflow.python.ops import gen_io_ops

v1 = getattr(getattr(tf, "compat", tf), "v1", tf)


def write_shard(source, prefix, copies):
    # type: (str, str, list[dict[str, str]]) -> None
    whole = [""] * len(copies)
    with v1.Graph().as_default():
        dtypes = [tf.as_dtype(str(copy["saved_dtype"])) for copy in copies]
        saved = gen_io_ops.restore_v2(source, [copy["saved_key"] for copy in copies], whole, dtypes)
        tensors, exact = [], {}
        for copy, tensor in zip(copies, saved):
            converted = tensor
            if copy["dtype"] != copy["saved_dtype"]:
                converted = tf.cast(tensor, tf.as_dtype(str(copy["dtype"])))
            if copy["check"]:
                exact[copy["check"]] = tf.equal(tf.cast(converted, tensor.dtype), tensor)
            tensors.append(converted)
        save = gen_io_ops.save_v2(prefix, [copy["key"] for copy in copies], whole, tensors)
        with v1.Session() as session:
            for complaint, holds in session.run([save, exact])[1].items():
                if not holds:
                    sys.exit(complaint)


def merge(parts, prefix):
    # type: (list[str], str) -> None
    with v1.Graph().as_default(), v1.Session() as session:
        session.run(gen_io_ops.merge_v2_checkpoints(parts, prefix, delete_old_dirs=False))


def main(path):
    # type: (str) -> None
    with open(path) as file:
        request = json.load(file)
    parts = [os.path.join(request["draft"], str(n)) for n in range(len(request["shards"]))]
    try:
        for part, copies in zip(parts, request["shards"]):
            write_shard(request["source"], part, copies)
            # Without its index, what a killed process leaves is no checkpoint.
            os.rename(part + ".index", part + ".done")
        for part in parts:
            os.rename(part + ".done", part + ".index")
        merge(parts, request["prefix"])
    except tf.errors.OpError as error:
        # Indented lines say where in this script the op was made.
        sys.exit([line for line in error.message.splitlines() if line[:1].strip()][-1])


if __name__ == "__main__":
    main(sys.argv[1])
