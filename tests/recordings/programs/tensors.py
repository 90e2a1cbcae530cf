import tensorflow as tf

# --- flattened convolution
x = tf.placeholder(tf.float32, [None, 28, 28, 1])
kernel = tf.Variable(tf.truncated_normal([5, 5, x.get_shape()[-1].value, 32]))
y = tf.nn.relu(tf.nn.conv2d(x, kernel, [1, 1, 1, 1], "VALID") + tf.Variable(tf.zeros(32)))
y = tf.nn.max_pool(y, [1, 2, 2, 1], [1, 2, 2, 1], "SAME")
flat = tf.reshape(y, [tf.shape(y)[0], -1])
tf.get_variable("dense", [y.shape[1:].num_elements(), 10])

# --- ops share names with variables and scopes
tf.Variable(tf.zeros([2], name="w"), name="w")
tf.nn.softmax(tf.constant([1.0]))
with tf.name_scope("softmax"):
    tf.Variable(1)
tf.constant(1) + 1
tf.Variable([[1, 2.0]], name="Add")

# --- dimensions
x = tf.placeholder(tf.float16, [8, 6, 4])
tf.get_variable("a", [x.shape[1] * 2, (x.shape[2] // 2).value], dtype=x.dtype)
tf.get_variable("b", x.get_shape()[-1:], dtype=x.dtype.base_dtype)
tf.get_variable("c", [*x.shape[:1].concatenate([3]).as_list(), x.shape.ndims])
tf.Variable(tf.ones(tf.shape(x)[1:], tf.int64), name=x.op.name)

# --- a regularizer with a scale of zero gives no gradient
tf.get_variable("off", [2], regularizer=tf.contrib.layers.l2_regularizer(0.0))
tf.get_variable("on", [2], regularizer=tf.contrib.layers.l2_regularizer(0.1))
tf.losses.mean_squared_error(1.0, tf.get_variable("used", []))
tf.train.MomentumOptimizer(0.1, 0.9).minimize(tf.losses.get_total_loss())

# --- averages are named after moments
with tf.variable_scope("norm"):
    moments = tf.nn.moments(tf.placeholder(tf.float32, [None, 3]), [0])
    tf.train.ExponentialMovingAverage(0.5).apply(moments)


# --- variables made inside a condition
def branch():
    return tf.get_variable("shared", [2]) + tf.Variable(lambda: tf.ones([2]), name="own")


tf.cond(tf.placeholder(tf.bool, []), branch, lambda: tf.zeros([2]))

# --- queues
queue = tf.FIFOQueue(10, [tf.float32, tf.int32], shapes=[[5, 3], []])
tf.layers.dense(tf.layers.flatten(queue.dequeue_many(4)[0]), 2)
tf.layers.dense(tf.PaddingFIFOQueue(10, ["float32"], shapes=[(None, 7)]).dequeue_many(2), 2)
tf.layers.dense(tf.RandomShuffleQueue(10, 2, tf.float32, shapes=[3, 4]).dequeue(), 2)
_, data = tf.WholeFileReader().read(tf.train.string_input_producer(["a"], num_epochs=2))
image = tf.image.resize_images(tf.image.decode_jpeg(data, channels=3), [8, 8])
tf.layers.dense(tf.layers.flatten(tf.train.shuffle_batch([image], 4, 100, 10)), 2)

# --- gradients through a while loop
x = tf.placeholder(tf.float32, [None, 6])


def body(index, steps):
    return index + 1, steps.write(index, tf.matmul(x, tf.get_variable("kernel", [6, 4])))


_, steps = tf.while_loop(lambda index, _: index < 3, body, (0, tf.TensorArray(tf.float32, 3)))
tf.train.RMSPropOptimizer(0.1).minimize(tf.layers.dense(steps.stack(), 2))
