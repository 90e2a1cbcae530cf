"""The layers that models are drawn from. `{n}` is the width of the output, and `{m}` of the input.

Code is spelled for Keras 3. A layer without `{n}` keeps the width.
"""

from typing import NamedTuple


class Entry(NamedTuple):
    role: str
    code: str
    tf1: str = ""
    """The same function of `x` in TensorFlow 1. `{name}` is a name or None, `{scope}` a name."""


Catalog = dict[str, list[Entry]]
"""By the kind of tensor that a layer takes and gives."""

WORDS = {
    "dense": ["fc", "hidden", "proj", "linear", "mix", "squeeze", "bottleneck", "readout"],
    "conv": ["conv", "stem", "spatial", "refine", "local", "features"],
    "norm": ["norm", "bn", "whiten", "rescale"],
    "rnn": ["rnn", "memory", "reader", "context"],
    "attention": ["attention", "mha", "attend"],
    "embedding": ["embedding", "tokens", "table"],
    "head": ["head", "logits", "classifier", "mean", "score", "policy", "value"],
    "block": ["encoder", "decoder", "trunk", "tower", "stage", "backbone", "neck"],
    "plain": ["act", "step", "post", "prep"],
}
SHAPES = {"vector": (), "sequence": (5,), "image": (6, 6)}
"""The dimensions between the batch and the width."""

_SAME = "3, padding='same'"
_STEPS = "return_sequences=True"
_GATES = f"{_STEPS}, recurrent_activation='sigmoid'"
_ANYWHERE = [
    Entry("norm", "layers.BatchNormalization()"),
    Entry("norm", "layers.BatchNormalization(scale=False)"),
    Entry("norm", "layers.BatchNormalization(center=False, momentum=0.9)"),
    Entry("norm", "layers.LayerNormalization()"),
    Entry("norm", "Affine()"),
    Entry("dense", "Gated({n})"),
    Entry("plain", "layers.Dropout(0.1)"),
    Entry("plain", "layers.PReLU()"),
    Entry("plain", "layers.LeakyReLU(negative_slope=0.1)"),
]
KERAS: Catalog = {
    "vector": [
        *[Entry("dense", "layers.Dense({n}, activation='tanh')")] * 8,
        Entry("dense", "layers.Dense({n}, use_bias=False)"),
        Entry("dense", "layers.Dense({n}, 'elu', kernel_regularizer=keras.regularizers.l2(0.01))"),
        Entry("dense", "layers.Dense({n}, 'softsign', kernel_initializer='he_normal')"),
        Entry("norm", "layers.Normalization()"),
        *_ANYWHERE,
    ],
    "image": [
        *[Entry("conv", f"layers.Conv2D({{n}}, {_SAME}, activation='tanh')")] * 4,
        Entry("conv", "layers.Conv2D({n}, 1, use_bias=False)"),
        *[Entry("conv", f"layers.DepthwiseConv2D({_SAME})")] * 2,
        *[Entry("conv", f"layers.SeparableConv2D({{n}}, {_SAME}, depth_multiplier=2)")] * 2,
        *[Entry("conv", f"layers.Conv2DTranspose({{n}}, {_SAME}, activation='tanh')")] * 2,
        Entry("norm", "layers.GroupNormalization(groups=2)"),
        Entry("norm", "layers.Normalization()"),
        *_ANYWHERE,
    ],
    "sequence": [
        *[Entry("rnn", f"layers.LSTM({{n}}, {_GATES})")] * 2,
        Entry("rnn", f"layers.GRU({{n}}, {_GATES}, reset_after=True)"),
        Entry("rnn", f"layers.GRU({{n}}, {_GATES}, reset_after=False)"),
        Entry("rnn", f"layers.SimpleRNN({{n}}, {_STEPS})"),
        Entry("rnn", f"layers.Bidirectional(layers.LSTM({{n}} // 2, {_GATES}))"),
        Entry("rnn", f"layers.Bidirectional(layers.GRU({{n}} // 2, {_GATES}, reset_after=True))"),
        Entry("rnn", f"layers.RNN([layers.SimpleRNNCell({{n}}) for _ in range(2)], {_STEPS})"),
        *[Entry("attention", "layers.MultiHeadAttention(num_heads=2, key_dim=3)")] * 3,
        Entry("conv", f"layers.Conv1D({{n}}, {_SAME}, activation='tanh')"),
        Entry("conv", f"layers.SeparableConv1D({{n}}, {_SAME})"),
        Entry("conv", f"layers.Conv1DTranspose({{n}}, {_SAME})"),
        Entry("dense", "layers.TimeDistributed(layers.Dense({n}, activation='tanh'))"),
        Entry("dense", "layers.EinsumDense('abc,cd->abd', (None, {n}), bias_axes='d')"),
        *_ANYWHERE[3:7],
    ],
}
NOT_IN_1_15 = (".Normalization", "GroupNorm", "MultiHead", "Conv1DTranspose", "Einsum", "Lookup")

_DENSE = "layers.Dense({n}, activation='tanh')"
_CONV = f"layers.Conv2D({{n}}, {_SAME}, activation='tanh')"
_TRANSPOSE = f"layers.Conv2DTranspose({{n}}, {_SAME})"
_LSTM = f"layers.LSTM({{n}}, {_STEPS})"
_GRU = f"layers.GRU({{n}}, {_STEPS}, reset_after=False)"
_BATCH_NORM = Entry(
    "norm", "layers.BatchNormalization()", "tf.layers.batch_normalization(x, name={name})"
)
_LAYERS_DENSE = Entry("dense", _DENSE, "tf.layers.dense(x, {n}, tf.tanh, name={name})")


def _cell(code: str, cell: str) -> Entry:
    run = f"tf.nn.dynamic_rnn(tf.nn.rnn_cell.{cell}, x, dtype=tf.float32, scope={{scope}})[0]"
    return Entry("rnn", code, run)


_CELLS = [
    _cell(_LSTM, "LSTMCell({n})"),
    _cell(_LSTM, "BasicLSTMCell({n})"),
    _cell(_LSTM, "BasicLSTMCell({n}, forget_bias=0.0)"),
    *[_cell(_GRU, "GRUCell({n})")] * 2,
    _cell(f"layers.SimpleRNN({{n}}, {_STEPS})", "BasicRNNCell({n})"),
    Entry(
        "rnn",
        f"layers.Bidirectional(layers.LSTM({{n}} // 2, {_STEPS}))",
        "both_ways(x, {n} // 2, {scope})",
    ),
    Entry(
        "conv",
        f"layers.Conv1D({{n}}, {_SAME})",
        f"tf.layers.conv1d(x, {{n}}, {_SAME}, name={{name}})",
    ),
]
_SLIM_NORMS = [
    Entry(
        "norm",
        "layers.BatchNormalization(scale=False)",
        "slim.batch_norm(x, is_training=False, scope={name})",
    ),
    Entry(
        "norm",
        "layers.BatchNormalization()",
        "slim.batch_norm(x, scale=True, is_training=False, scope={name})",
    ),
]
TF1: dict[str, Catalog] = {
    "layers": {
        "vector": [_LAYERS_DENSE] * 3 + [_BATCH_NORM],
        "image": [
            *[Entry("conv", _CONV, "tf.layers.conv2d(x, {n}, 3, 1, 'same', "
                    "activation=tf.tanh, name={name})")] * 2,
            Entry("conv", _TRANSPOSE, "tf.layers.conv2d_transpose(x, {n}, 3, 1, 'same', "
                  "name={name})"),
            Entry("conv", f"layers.SeparableConv2D({{n}}, {_SAME})",
                  "tf.layers.separable_conv2d(x, {n}, 3, 1, 'same', name={name})"),
            _BATCH_NORM,
        ],
        "sequence": _CELLS,
    },
    "slim": {
        "vector": [
            *[Entry("dense", _DENSE, "slim.fully_connected(x, {n}, tf.tanh, scope={name})")] * 5,
            Entry("norm", "layers.LayerNormalization(epsilon=1e-12)",
                  "slim.layer_norm(x, scope={name})"),
            *_SLIM_NORMS,
        ],
        "image": [
            *[Entry("conv", _CONV, "slim.conv2d(x, {n}, 3, activation_fn=tf.tanh, "
                    "scope={name})")] * 3,
            Entry("conv", f"layers.DepthwiseConv2D({_SAME})",
                  "slim.separable_conv2d(x, None, 3, 1, activation_fn=None, scope={name})"),
            Entry("conv", _TRANSPOSE, "slim.conv2d_transpose(x, {n}, 3, activation_fn=None, "
                  "scope={name})"),
            *_SLIM_NORMS,
        ],
        "sequence": _CELLS,
    },
    "variables": {
        "vector": [
            *[Entry("dense", _DENSE, "linear(x, {n}, {scope})")] * 3,
            Entry("norm", "Affine()", "affine(x, {scope})"),
        ],
        "image": [
            *[Entry("conv", _CONV, "conv(x, {n}, {scope})")] * 3,
            Entry("norm", "Affine()", "affine(x, {scope})"),
        ],
        "sequence": _CELLS,
    },
}  # fmt: skip
MODULES: Catalog = {
    "vector": [
        *[Entry("dense", "Linear({m}, {n})", "linear(x, {n}, {scope})")] * 2,
        Entry("dense", "Linear({m}, {n})", _LAYERS_DENSE.tf1),
        Entry("norm", "Scale({m})", "affine(x, {scope})"),
    ],
    "image": [
        *[Entry("conv", "Filter({m}, {n})", "conv(x, {n}, {scope})")] * 3,
        Entry("norm", "Scale({m})", "affine(x, {scope})"),
    ],
}

DEFINITIONS = {
    "Affine": """
class Affine(layers.Layer):
    def build(self, input_shape):
        size = int(input_shape[-1])
        self.scale = self.add_weight(name='scale', shape=(size,), initializer='ones')
        self.shift = self.add_weight(name='shift', shape=(size,), initializer='zeros')

    def call(self, x):
        return x * self.scale + self.shift
""",
    "Gated": """
class Gated(layers.Layer):
    def __init__(self, units, **kwargs):
        super().__init__(**kwargs)
        self.units = units
        self.signal = layers.Dense(units)
        self.gate = layers.Dense(units)

    def call(self, x):
        return self.signal(x) * ops.sigmoid(self.gate(x))

    def get_config(self):
        return {**super().get_config(), 'units': self.units}
""",
    "Linear": """
class Linear(tf.Module):
    def __init__(self, inputs, units, name=None):
        super().__init__(name=name)
        self.w = tf.Variable(tf.random.normal([inputs, units]), name='w')
        self.b = tf.Variable(tf.zeros([units]), name='b')

    def __call__(self, x):
        return tf.tanh(tf.matmul(x, self.w) + self.b)
""",
    "Filter": """
class Filter(tf.Module):
    def __init__(self, inputs, filters, name=None):
        super().__init__(name=name)
        self.kernel = tf.Variable(tf.random.normal([3, 3, inputs, filters]))
        self.bias = tf.Variable(tf.zeros([filters]))

    def __call__(self, x):
        return tf.tanh(tf.nn.conv2d(x, self.kernel, 1, 'SAME') + self.bias)
""",
    "Scale": """
class Scale(tf.Module):
    def __init__(self, size, name=None):
        super().__init__(name=name)
        self.scale = tf.Variable(tf.ones([size]))
        self.shift = tf.Variable(tf.zeros([size]))

    def __call__(self, x):
        return x * self.scale + self.shift
""",
    "linear": """
def linear(x, units, scope):
    with tf.variable_scope(scope):
        w = tf.get_variable('W', [x.shape[-1], units])
        b = tf.get_variable('b', [units])
        return tf.tanh(tf.matmul(x, w) + b)
""",
    "conv": """
def conv(x, filters, scope):
    with tf.variable_scope(scope):
        weights = tf.get_variable('weights', [3, 3, x.shape[-1], filters])
        biases = tf.get_variable('biases', [filters])
        return tf.tanh(tf.nn.conv2d(x, weights, [1, 1, 1, 1], 'SAME') + biases)
""",
    "affine": """
def affine(x, scope):
    with tf.variable_scope(scope):
        scale = tf.get_variable('scale', [x.shape[-1]])
        shift = tf.get_variable('shift', [x.shape[-1]])
        return x * scale + shift
""",
    "both_ways": """
def both_ways(x, units, scope):
    forward, backward = tf.nn.rnn_cell.LSTMCell(units), tf.nn.rnn_cell.LSTMCell(units)
    both, _ = tf.nn.bidirectional_dynamic_rnn(forward, backward, x, dtype=tf.float32, scope=scope)
    return tf.concat(both, -1)
""",
}
