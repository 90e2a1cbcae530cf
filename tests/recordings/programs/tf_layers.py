import tensorflow as tf

# --- functions
x = tf.placeholder(tf.float32, [None, 33, 31, 3])
x = tf.layers.conv2d(x, 8, 3, 2, "same", activation=tf.nn.relu)
x = tf.layers.batch_normalization(x, training=True)
x = tf.layers.conv2d(x, 6, (3, 2), dilation_rate=2, use_bias=False)
x = tf.layers.batch_normalization(x, center=False, renorm=True)
x = tf.layers.separable_conv2d(x, 5, 3, depth_multiplier=2, name="separable")
x = tf.layers.conv2d_transpose(x, 4, 3, 2)
x = tf.layers.max_pooling2d(x, 3, 2)
x = tf.layers.average_pooling2d(x, 2, 2, "same")
x = tf.layers.dropout(tf.layers.flatten(x), training=True)
tf.layers.dense(tf.layers.dense(x, 7, trainable=False), 2)

# --- other-ranks
x = tf.layers.conv1d(tf.placeholder(tf.float64, [None, 20, 3]), 4, 5, strides=2)
tf.layers.dense(tf.layers.flatten(tf.layers.max_pooling1d(x, 2, 2)), 1)
x = tf.placeholder(tf.float32, [None, 6, 7, 8, 2])
x = tf.layers.conv3d_transpose(tf.layers.conv3d(x, 3, 2), 5, 3, 2, "same")
tf.layers.batch_normalization(x, axis=[1, 4])
x = tf.placeholder(tf.float32, [None, 3, 10, 12])
x = tf.layers.conv2d(x, 4, 3, data_format="channels_first")
tf.layers.dense(tf.layers.flatten(tf.layers.batch_normalization(x, 1)), 1)

# --- reuse
x = tf.placeholder(tf.float32, [None, 4])


def tower(reuse):
    with tf.variable_scope("tower", reuse=reuse):
        return tf.layers.dense(tf.layers.dense(x, 3), 2)


tower(False)
tower(True)
tower(tf.AUTO_REUSE)
tf.layers.dense(x, 5)
tf.layers.dense(x, 5, reuse=True)
tf.layers.dense(x, 6, name="dense_2")
tf.layers.dense(x, 7)
tf.layers.dense(x, 8)
with tf.name_scope("ignored"):
    tf.layers.dense(x, 9, name="named")
with tf.name_scope("dense"):
    tf.Variable(0.0, name="shifted")

# --- objects
x = tf.placeholder(tf.float32, [None, 4])
early, named = tf.layers.Dense(4), tf.layers.Dense(3, name="head")
with tf.variable_scope("first"):
    early(x)
    named(x)
    tf.layers.Dense(2, name="head").apply(x)
with tf.variable_scope("second"):
    early(x)


class GatedUnit(tf.layers.Layer):
    def __init__(self, units, **kwargs):
        super().__init__(**kwargs)
        self.units = units

    def build(self, input_shape):
        self.gate = self.add_variable("gate", [input_shape[-1], self.units])
        self.count = self.add_weight("count", [], tf.int32, trainable=False)
        super().build(input_shape)

    def call(self, inputs):
        tf.Variable(1.0, name="plain")
        return tf.layers.dense(tf.matmul(inputs, self.gate), 2)


unit = GatedUnit(5)
unit(x)
unit(x)
GatedUnit(6)(x)
