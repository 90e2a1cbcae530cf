"""A small classifier of 28 by 28 images."""

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
tf.flags.DEFINE_integer("hidden", 128, "width of the hidden layer")


def dense(inputs, units, name):
    with tf.variable_scope(name):
        weights = tf.get_variable("weights", [inputs.shape[-1], units])
        return tf.matmul(inputs, weights) + tf.get_variable("biases", [units])


def classify(images):
    hidden = tf.nn.relu(dense(images, tf.flags.FLAGS.hidden, "hidden"))
    return dense(hidden, 10, "logits")
