"""Statements that turn the tensor `x` into another of the same rank."""

from benchmarks.differential.choices import Choices
from benchmarks.differential.source import fill

FLAT, SEQUENCE, IMAGE = 2, 3, 4

FIELDS = {
    "activation": ["None", "tf.nn.relu", "tf.tanh"],
    "batch": ["None", "2"],
    "bias": ["True", "True", "False"],
    "cell": [
        "tf.nn.rnn_cell.BasicRNNCell({width})",
        "tf.nn.rnn_cell.BasicLSTMCell({width})",
        "tf.nn.rnn_cell.GRUCell({width})",
        "tf.nn.rnn_cell.LSTMCell({width}, use_peepholes={bias})",
        "tf.contrib.rnn.LSTMCell({width}, num_proj=3)",
        "tf.nn.rnn_cell.DropoutWrapper(tf.nn.rnn_cell.GRUCell({width}), 0.5)",
        "tf.contrib.rnn.MultiRNNCell([tf.contrib.rnn.GRUCell(n) for n in (3, {width})])",
    ],
    "channels": ["1", "3"],
    "common": ["block", "net", "dense"],
    "dtype": ["tf.float32", "tf.float64", "tf.float16"],
    "kernel": ["1", "2", "3"],
    "name": ["", ", name='{unique}'"],
    "padding": ["'SAME'", "'SAME'", "'VALID'"],
    "scope": ["", ", scope='{unique}'"],
    "side": ["12", "15", "20"],
    "stride": ["1", "1", "2"],
    "width": ["2", "3", "5", "FLAGS.width", "FLAGS.width * 2", "FLAGS.width // 2 + 1"],
}
VARIABLES = {
    FLAT: [
        "x = tf.matmul(x, weight([depth(x), {width}]))",
        "x = x @ tf.Variable(tf.zeros([depth(x), {width}]), name='{common}')",
    ],
    SEQUENCE: ["x = tf.nn.conv1d(x, weight([{kernel}, depth(x), {width}]), 1, 'SAME')"],
    IMAGE: [
        "w = weight([{kernel}, {kernel}, depth(x), {width}])\n"
        "x = tf.nn.conv2d(x, w, [1, {stride}, {stride}, 1], {padding})",
    ],
}
ANY_VARIABLES = [
    "x = tf.identity(x, name='{common}') + tf.Variable(0.0, name='{common}')",
    "x = x + tf.Variable(tf.Variable(tf.ones([depth(x)]){name}).initialized_value())",
    "x = x + tf.Variable(tf.constant(0.1, shape=[depth(x)]){name})",
    "x = x * tf.cast(tf.Variable(np.ones(depth(x)), dtype={dtype}, name='{common}'), tf.float32)",
]
GET_VARIABLE = [
    "x = x + tf.get_variable('{unique}_bias', x.get_shape()[-1:])",
    "x = x * tf.cast(tf.get_variable('{unique}', [], {dtype}), tf.float32)",
    "x = x + tf.get_variable('{unique}', initializer=tf.zeros(x.shape[1:]))",
    "x = tf.tensordot(x, tf.get_variable('{unique}', [depth(x), {width}]), 1)",
]
ANY_LAYERS = [
    "x = tf.layers.dense(x, {width}, {activation}, use_bias={bias}{name})",
    "x = tf.layers.Dense({width}{name})(x)",
    "x = tf.layers.batch_normalization(x, scale={bias}, training={bias}{name})",
    "x = slim.fully_connected(x, {width}, activation_fn={activation}{scope})",
    "x = slim.stack(x, slim.fully_connected, [3, {width}]{scope})",
    "x = slim.batch_norm(x, center={bias}{scope})",
    "x = slim.batch_norm(x, zero_debias_moving_mean=True{scope})",
    "x = tf.layers.batch_normalization(x, renorm=True{name})",
    "x = tf.contrib.layers.layer_norm(x{scope})",
    "x = tf.contrib.layers.bias_add(x{scope})",
    "x = tf.cond(tf.reduce_sum(x) > 0, lambda: tf.layers.dense(x, depth(x){name}), lambda: x)",
]
LAYERS = {
    FLAT: ["x = slim.repeat(x, 2, slim.fully_connected, {width}{scope})"],
    SEQUENCE: [
        "x = tf.layers.conv1d(x, {width}, {kernel}, {stride}, 'same'{name})",
        "x, _ = tf.nn.dynamic_rnn({cell}, x, dtype=tf.float32, scope='{unique}')",
        "x, _ = tf.nn.dynamic_rnn({cell}, x, dtype=tf.float32{scope})",
        "both, _ = tf.nn.bidirectional_dynamic_rnn({cell}, {cell}, x, dtype=tf.float32{scope})\n"
        "x = tf.concat(both, 2)",
        "steps, _ = tf.nn.static_rnn({cell}, tf.unstack(x, axis=1), dtype=tf.float32{scope})\n"
        "x = tf.stack(steps, 1)",
    ],
    IMAGE: [
        "x = tf.layers.conv2d(x, {width}, {kernel}, {stride}, {padding}, use_bias={bias}{name})",
        "x = tf.layers.conv2d(x, {width}, 2, padding={padding}, dilation_rate=2{name})",
        "x = tf.layers.conv2d_transpose(x, {width}, {kernel}, {stride}, {padding}{name})",
        "x = tf.layers.separable_conv2d(x, {width}, {kernel}, depth_multiplier=2{name})",
        "x = slim.conv2d(x, {width}, [{kernel}, {kernel}], {stride}, {padding}{scope})",
        "x = slim.repeat(x, 2, slim.conv2d, {width}, {kernel}{scope})",
        "x = slim.separable_conv2d(x, None, {kernel}, {channels}{scope})",
        "x = slim.conv2d_transpose(x, {width}, {kernel}, {stride}{scope})",
    ],
}
ANY_KERAS = [
    "x = tf.keras.layers.Dense({width}, {activation}, {bias}{name})(x)",
    "x = tf.keras.layers.BatchNormalization(center={bias}{name})(x)",
    "x = tf.keras.layers.PReLU()(x)",
    "{unique} = tf.keras.layers.Dense(depth(x){name})\nx = {unique}({unique}(x))",
]
KERAS = {
    FLAT: ["x = tf.keras.Sequential([tf.keras.layers.Dense(n) for n in (3, {width})]{name})(x)"],
    SEQUENCE: [
        "x = tf.keras.layers.Conv1D({width}, {kernel}, padding='same'{name})(x)",
        "x = tf.keras.layers.TimeDistributed(tf.keras.layers.Dense({width}){name})(x)",
        "x = tf.keras.layers.GRU({width}, return_sequences=True{name})(x)",
        "x = tf.keras.layers.LSTM({width}, return_sequences=True{name})(x)",
    ],
    IMAGE: [
        "x = tf.keras.layers.Conv2D({width}, {kernel}, {stride}, {padding}{name})(x)",
        "x = tf.keras.layers.DepthwiseConv2D({kernel}, depth_multiplier={channels}{name})(x)",
    ],
}
ANY_OPS = [
    "tf.train.ExponentialMovingAverage(0.5).apply(list(tf.nn.moments(x, [0])))",
    "x = tf.concat([x, tf.nn.relu(x)], -1)",
    "x = x[..., ::2]",
    "x = tf.nn.dropout(x, rate=0.5)",
    "x = tf.reduce_max(tf.stack([x, -x], 1), 1)",
]
OPS = {
    FLAT: [
        "x = tf.tile(x, [1, {kernel}])",
        "x = tf.squeeze(tf.expand_dims(x, 1), [1])",
        "x = tf.split(tf.tile(x, [1, 3]), 3, axis=1)[0]",
    ],
    SEQUENCE: ["x = tf.matmul(x, x, transpose_b=True)", "x = tf.pad(x, [[0, 0], [1, 0], [0, 1]])"],
    IMAGE: [
        "x = tf.nn.max_pool(x, [1, 2, 2, 1], [1, 2, 2, 1], {padding})",
        "x = tf.layers.average_pooling2d(x, {kernel}, {stride}, {padding})",
        "x = slim.max_pool2d(x, {kernel}, padding={padding})",
        "x = tf.pad(x, [[0, 0], [1, {kernel}], [2, 0], [0, 0]])",
        "x = tf.image.resize_images(x, [{side}, 8])",
        "x = tf.transpose(x, [0, 2, 1, 3])[:, 1:]",
        "x = tf.depth_to_space(tf.tile(x, [1, 1, 1, 4]), 2)",
    ],
}


def layer(c: Choices, rank: int, in_template: bool) -> list[str]:
    families = [GET_VARIABLE, ANY_LAYERS, LAYERS[rank], ANY_OPS + OPS[rank]]
    # A template refuses a trainable variable that does not come from `get_variable`.
    if not in_template:
        families += [ANY_VARIABLES + VARIABLES[rank], ANY_KERAS + KERAS[rank]]
    return fill(c.pick("layer", c.pick("layer", families)), c, FIELDS)
