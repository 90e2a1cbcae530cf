import tensorflow as tf
from tensorflow.contrib import rnn, seq2seq

# --- cells
x = tf.placeholder(tf.float32, [None, 7, 3])
cells = [
    rnn.BasicRNNCell(4),
    rnn.DropoutWrapper(tf.nn.rnn_cell.GRUCell(5), 0.5),
    rnn.ResidualWrapper(rnn.BasicLSTMCell(5)),
    rnn.LSTMCell(6, use_peepholes=True, num_proj=2),
    rnn.LSTMBlockCell(3, use_peephole=True),
    rnn.OutputProjectionWrapper(rnn.InputProjectionWrapper(rnn.GRUCell(2, name="gru"), 8), 9),
]
outputs, state = tf.nn.dynamic_rnn(rnn.MultiRNNCell(cells), x, dtype=tf.float32)
tf.layers.dense(tf.layers.flatten(outputs), 1)
tf.layers.dense(state[3].c, 1)
tf.layers.dense(state[3].h, 1)
flat = rnn.BasicLSTMCell(3, state_is_tuple=False)
_, state = tf.nn.dynamic_rnn(rnn.MultiRNNCell([flat] * 2, False), x, dtype=tf.float32, scope="tied")
tf.layers.dense(flat.zero_state(2, tf.float32), 1)

# --- directions
x = tf.placeholder(tf.float32, [None, 4, 3])
steps = tf.unstack(x, axis=1)
outputs, _ = tf.nn.bidirectional_dynamic_rnn(rnn.GRUCell(2), rnn.GRUCell(5), x, dtype=tf.float32)
tf.layers.dense(tf.concat(outputs, 2), 1)
outputs, _ = rnn.static_rnn(rnn.LSTMCell(6), steps, dtype=tf.float32)
tf.layers.dense(outputs[-1], 1)
forward, backward = rnn.BasicRNNCell(2), rnn.BasicRNNCell(7)
outputs, _, _ = rnn.static_bidirectional_rnn(forward, backward, steps, dtype=tf.float32, scope="s")
tf.layers.dense(outputs[0], 1)


def stack():
    return [rnn.BasicRNNCell(2), rnn.BasicRNNCell(3)]


rnn.stack_bidirectional_dynamic_rnn(stack(), stack(), x, dtype=tf.float32)
rnn.stack_bidirectional_rnn(stack(), stack(), steps, dtype=tf.float32, scope="unrolled")

# --- subclasses


class Modern(tf.nn.rnn_cell.RNNCell):
    state_size = output_size = 4

    def call(self, inputs, state):
        output = tf.layers.dense(tf.concat([inputs, state], 1), 4, name="mix")
        return output, output


class Classic(tf.nn.rnn_cell.RNNCell):
    def __init__(self, units):
        self._units = units

    @property
    def state_size(self):
        return tf.nn.rnn_cell.LSTMStateTuple(self._units, 2)

    @property
    def output_size(self):
        return self._units

    def __call__(self, inputs, state, scope=None):
        with tf.variable_scope(scope or type(self).__name__):
            return tf.layers.dense(tf.concat([inputs, state.h], 1), self._units), state


class Renamed(tf.nn.rnn_cell.BasicLSTMCell):
    pass


x = tf.placeholder(tf.float32, [5, None, 3])
for cell in (Modern(), Classic(6), Renamed(2)):
    x, _ = tf.nn.dynamic_rnn(cell, x, dtype=tf.float32, time_major=True)
cell = tf.nn.rnn_cell.GRUCell(3)
state = cell.zero_state(1, tf.float32)
with tf.variable_scope("manual"):
    for _ in range(2):
        _, state = cell(tf.zeros([1, 8]), state, scope="step")
ids = [tf.placeholder(tf.int32, [2])]
embedded = tf.contrib.rnn.EmbeddingWrapper(tf.nn.rnn_cell.BasicRNNCell(2), 9, 4)
tf.nn.static_rnn(embedded, ids, dtype=tf.float32)

# --- decoders
table = tf.get_variable("embedding", [7, 3])


def decode(helper, layer, scope=None):
    cell = rnn.GRUCell(4)
    decoder = seq2seq.BasicDecoder(cell, helper, cell.zero_state(1, tf.float32), layer)
    return seq2seq.dynamic_decode(decoder, maximum_iterations=4, scope=scope)[0]


taught = seq2seq.TrainingHelper(tf.placeholder(tf.float32, [1, 5, 2]), [5])
tf.layers.dense(decode(taught, None).rnn_output, 7)
decode(seq2seq.GreedyEmbeddingHelper(table, [0], 1), tf.layers.Dense(7, name="projection"))
decode(taught, tf.layers.Dense(6), "named")
cell = rnn.BasicRNNCell(5)
state = seq2seq.tile_batch(cell.zero_state(1, tf.float32), 2)
search = seq2seq.BeamSearchDecoder(cell, table, [0], 1, state, 2, tf.layers.Dense(7))
seq2seq.dynamic_decode(search, maximum_iterations=4, scope="beam")
