import tensorflow as tf
from tensorflow.contrib import slim
from tensorflow.contrib.framework.python.ops import add_arg_scope
from tensorflow.contrib.layers.python.layers import layers, utils

# --- layers
x = tf.placeholder(tf.float32, [None, 32, 30, 3])
x = slim.conv2d(x, 8, [3, 5], 2)
x = slim.conv2d(x, 6, 3, padding="VALID", rate=2, normalizer_fn=slim.batch_norm)
x = slim.separable_conv2d(x, None, 3, 2)
x = slim.separable_conv2d(x, 5, 3, 1, normalizer_fn=slim.instance_norm)
x = slim.conv2d_transpose(x, 4, 4, 2, biases_initializer=None)
x = tf.contrib.layers.group_norm(slim.bias_add(x), 2)
x = slim.layer_norm(slim.avg_pool2d(slim.max_pool2d(x, 2), 3, 1), begin_params_axis=1)
x = slim.dropout(slim.flatten(x))
x = slim.fully_connected(x, 9, normalizer_fn=tf.layers.batch_normalization)
slim.linear(slim.softmax(slim.layer_norm(x, scale=False)), 2)
slim.fully_connected(slim.embed_sequence(tf.placeholder(tf.int32, [None, 5]), 11, 4), 3)

# --- arg-scope


def defaults():
    outer = slim.arg_scope([slim.conv2d], normalizer_fn=slim.batch_norm, padding="VALID")
    with outer, slim.arg_scope([layers.batch_norm], scale=True) as scope:
        return scope


@add_arg_scope
def block(x, depth=1, outputs_collections=None, scope=None):
    with tf.variable_scope(scope, "block") as inner:
        x = layers.conv2d(x, depth, 3)
        return utils.collect_named_outputs(outputs_collections, inner.name, x)


x = tf.placeholder(tf.float32, [None, 20, 20, 3])
with slim.arg_scope(defaults()), tf.variable_scope("net"):
    with slim.arg_scope([block, slim.max_pool2d], outputs_collections="ends"):
        with slim.arg_scope([block], depth=7):
            x = block(block(x), depth=4)
        x = slim.max_pool2d(x, 2, scope="pool")
    slim.conv2d(x, 2, 1, normalizer_fn=None, scope="logits")
ends = slim.utils.convert_collection_to_dict("ends")
for name in ("net/block", "net/block_1", "net/pool"):
    slim.fully_connected(slim.flatten(ends[name]), 1)

# --- repetition
x = tf.placeholder(tf.float32, [None, 8, 8, 3])
x = slim.repeat(x, 2, slim.conv2d, 4, [3, 3], scope="conv1")
x = slim.repeat(x, 2, slim.conv2d, 5, [3, 3])
x = slim.stack(x, slim.conv2d, [(6, [3, 3]), (7, [1, 1])], scope="core")
slim.stack(slim.flatten(x), slim.fully_connected, [3, 2])

# --- zero-debias
x = tf.placeholder(tf.float32, [None, 8, 8, 3])
with tf.variable_scope("net"):
    slim.batch_norm(x, zero_debias_moving_mean=True)
    slim.batch_norm(x, zero_debias_moving_mean=True, is_training=False)
    phase = tf.placeholder(tf.bool, [])
    slim.batch_norm(x, zero_debias_moving_mean=True, is_training=phase, updates_collections=None)
    slim.batch_norm(x, data_format="NCHW", center=False, fused=False)

# --- selection
x = tf.placeholder(tf.float32, [None, 3])
with tf.variable_scope("body"):
    x = slim.fully_connected(x, 4, normalizer_fn=slim.batch_norm)
slim.fully_connected(x, 2, scope="head", variables_collections={"weights": ["kernels"]})
slim.variable("plain", [2])
slim.model_variable("modelled", [3])
selections = [
    slim.get_model_variables(),
    slim.get_trainable_variables("body"),
    slim.get_variables_to_restore(exclude=["head", "plain"]),
    slim.get_variables_to_restore(include=["head"]),
    slim.get_variables_by_name("weights"),
    slim.get_variables_by_suffix("mean"),
    slim.filter_variables(slim.get_variables(), ["Norm"], ["beta"]),
    tf.get_collection("kernels"),
    tf.get_collection(tf.GraphKeys.UPDATE_OPS),
]
for index, selection in enumerate(selections):
    tf.get_variable(f"count{index}", [len(selection)])
