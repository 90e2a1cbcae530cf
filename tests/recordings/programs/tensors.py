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
tf.get_variable("c", x.shape[:1].concatenate([3]).as_list() + [x.shape.ndims])
tf.Variable(tf.ones(tf.shape(x)[1:], tf.int64), name=x.op.name)
