"""Has real TensorFlow write seeded checkpoints, and records its own listing of each.

    python writer.py fixtures/tf1            under TensorFlow 1.15
    python writer.py fixtures/tf2            under TensorFlow 2.15
    python writer.py fixtures/keras3         under a TensorFlow with Keras 3
    python writer.py FOLDER --random 300     under any

It runs on Python 3.7, the last that TensorFlow 1.15 supports.
"""

import argparse
import io
import json
import os
import random
import zipfile
from pathlib import Path

import h5py
import numpy as np
import tensorflow as tf

v1 = tf.compat.v1
DTYPES = ("float16", "bfloat16", "float32", "float64", "int32", "int64", "uint8", "int8", "bool")
DTYPES += ("complex64", "string")
WORDS = ("dense", "conv2d", "kernel", "bias", "a", "Encoder", "block_1", "w.x", "l-3", "long" * 30)


def entry(shape, dtype):
    return {"shape": list(shape), "dtype": dtype}


def list_checkpoint(prefix):
    reader = v1.train.NewCheckpointReader(prefix)
    dtypes = reader.get_variable_to_dtype_map()
    return {
        key: entry(shape, dtypes[key].name)
        for key, shape in reader.get_variable_to_shape_map().items()
        if not key.endswith(("_CHECKPOINTABLE_OBJECT_GRAPH", "OBJECT_CONFIG_JSON"))
    }


def list_hdf5(path):
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            path = io.BytesIO(archive.read("model.weights.h5"))
    found = {}

    def visit(key, item):
        if isinstance(item, h5py.Dataset):
            found[key] = entry(item.shape, item.attrs.get("dtype", item.dtype.name))

    with h5py.File(path, "r") as file:
        file.get("model_weights", file).visititems(visit)
    return found


def zeros(rng, dtypes=DTYPES):
    shape = [rng.randint(0 if rng.random() < 0.05 else 1, 5) for _ in range(rng.randint(0, 4))]
    dtype = tf.as_dtype(rng.choice(dtypes))
    if dtype == tf.string:
        return tf.fill(tf.constant(shape, tf.int32), "text")
    return tf.constant(np.zeros(shape, dtype.as_numpy_dtype))


def save_graph(folder, build, graphs=True, **options):
    """Save the variables that `build` makes on two devices, which a sharded save keeps apart."""
    os.makedirs(folder)
    config = v1.ConfigProto(device_count={"CPU": 2})
    with tf.Graph().as_default() as graph, v1.Session(config=config) as session:
        v1.set_random_seed(0)
        build()
        saver = v1.train.Saver(save_relative_paths=True, **options)
        session.run(v1.global_variables_initializer())
        prefix = saver.save(session, f"{folder}/model.ckpt", 7, write_meta_graph=False)
        listing = list_checkpoint(prefix)
        if not graphs:
            return {prefix: listing}
        local = {v.op.name: entry(v.shape.as_list(), "float32") for v in v1.local_variables()}
        paths = [f"{folder}/model.ckpt-7.meta", f"{folder}/graph.pbtxt"]
        saver.export_meta_graph(paths[0])
        v1.train.write_graph(graph, folder, "graph.pbtxt")
        return {prefix: listing, **{path: {**listing, **local} for path in paths}}


def small_graph():
    with tf.device("/cpu:0"):
        v1.get_variable("z/kernel", [3, 2], use_resource=False)
        v1.get_variable("table", [5, 2], partitioner=v1.fixed_size_partitioner(2))
    with tf.device("/cpu:1"):
        v1.get_variable("a/bias", [2], tf.float64, use_resource=True)
        v1.train.create_global_step()
    v1.Variable(0.0, name="total", collections=[v1.GraphKeys.LOCAL_VARIABLES])


def trained_graph():
    outputs = v1.layers.batch_normalization(
        tf.ones([2, 3]), training=True, name="norm", scale=False
    )
    v1.train.AdamOptimizer().minimize(tf.reduce_sum(outputs), v1.train.create_global_step())
    v1.train.ExponentialMovingAverage(0.9).apply(v1.trainable_variables())


def random_graph(rng, dtypes):
    for number in range(rng.choice([1, 2, 5, 12, 40])):
        name = "/".join(rng.choices(WORDS, k=rng.randint(1, 4))) + f"_{number}"
        resource = rng.random() < 0.5
        with tf.device(f"/cpu:{rng.randrange(2)}"):
            if rng.random() < 0.2:
                parts = v1.fixed_size_partitioner(rng.randint(1, 3), axis=rng.randrange(2))
                shape = [rng.randint(3, 9), rng.randint(3, 9)]
                v1.get_variable(name, shape, partitioner=parts, use_resource=resource)
            else:
                value = zeros(rng, dtypes)
                v1.get_variable(name, initializer=value, use_resource=resource, trainable=False)


def save_objects(folder, rng):
    def tree(depth):
        children = {
            f"{rng.choice(WORDS)}{n}": (
                tree(depth - 1) if depth and n else tf.Variable(zeros(rng), trainable=False)
            )
            for n in range(rng.randint(1, 3))
        }
        return tf.train.Checkpoint(**children)

    prefix = tree(2).save(f"{folder}/ckpt")
    return {prefix: list_checkpoint(prefix)}


def random_checkpoint(folder, rng):
    if rng.random() < 0.2:
        return save_objects(folder, rng)
    version = rng.choice([1, 2, 2])
    # The V1 writer knows fewer types.
    dtypes = DTYPES if version == 2 else ("float32", "float64", "int32", "int64")
    options = {"write_version": version, "sharded": rng.random() < 0.5}
    return save_graph(folder, lambda: random_graph(rng, dtypes), rng.random() < 0.5, **options)


def save_keras(*paths):
    tf.keras.utils.set_random_seed(0)
    layers = tf.keras.layers
    model = tf.keras.Sequential([tf.keras.Input([3]), layers.Dense(2), layers.BatchNormalization()])
    model.compile("adam", "mse")
    model.train_on_batch(np.ones([2, 3]), np.ones([2, 2]))
    for path in paths:
        (model.save_weights if "weights" in path else model.save)(path)
    return {path: list_hdf5(path) for path in paths}


def tf1():
    return {
        **save_graph("bundle", small_graph),
        **save_graph("sharded", small_graph, False, sharded=True),
        **save_graph("v1", small_graph, False, write_version=1),
        **save_graph("v1_sharded", small_graph, False, write_version=1, sharded=True),
        **save_graph("trained", trained_graph, False),
    }


def tf2():
    module = tf.Module()
    module.scale = tf.Variable([1.0, 2.0])
    tf.saved_model.save(module, "saved_model")
    return {
        "saved_model": list_checkpoint("saved_model/variables/variables"),
        **save_objects("objects", random.Random(3)),
        **save_keras("model.h5", "weights.h5"),
    }


def keras3():
    half = tf.keras.Sequential([tf.keras.Input([3]), tf.keras.layers.Dense(2, dtype="bfloat16")])
    half.set_weights([np.zeros([3, 2]), np.zeros([2])])
    half.save_weights("bfloat16.weights.h5")
    tf.keras.backend.clear_session()
    return {
        "bfloat16.weights.h5": list_hdf5("bfloat16.weights.h5"),
        **save_keras("model.keras", "model.weights.h5"),
    }


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--random", type=int, default=0, metavar="COUNT")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True)
    # Relative paths keep this machine's folders out of the files.
    os.chdir(arguments.folder)
    v1.enable_eager_execution()
    listings = {}
    for seed in range(arguments.random):
        listings.update(random_checkpoint(f"seed{seed}", random.Random(seed)))
    if not arguments.random:
        listings = {"tf1": tf1, "tf2": tf2, "keras3": keras3}[arguments.folder.name]()
    lines = (f"{json.dumps(p)}: {json.dumps(v, sort_keys=True)}" for p, v in listings.items())
    Path("listings.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
