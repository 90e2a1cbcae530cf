import copy

import tensorflow as tf
from tensorflow.contrib import legacy_seq2seq as legacy
from tensorflow.contrib import rnn, seq2seq
from tensorflow.contrib.rnn.python.ops.core_rnn_cell import _linear

ids = [tf.placeholder(tf.int32, [None]) for _ in range(3)]
weights = [tf.placeholder(tf.float32, [None]) for _ in range(3)]
steps = [tf.placeholder(tf.float32, [2, 5]) for _ in range(3)]
memory = tf.placeholder(tf.float32, [2, 7, 3])


def train(loss):
    tf.train.MomentumOptimizer(0.1, 0.9).minimize(tf.reduce_sum(loss))


def stack():
    return rnn.MultiRNNCell([rnn.DropoutWrapper(rnn.LSTMCell(6)), rnn.GRUCell(4)])


# --- plain and tied
train(legacy.basic_rnn_seq2seq(steps, steps, stack())[0])
legacy.tied_rnn_seq2seq(steps, steps, stack())

# --- embedding
outputs, _ = legacy.embedding_rnn_seq2seq(ids, ids, stack(), 11, 12, 8, feed_previous=True)
train(legacy.sequence_loss(outputs, ids, weights))
legacy.embedding_tied_rnn_seq2seq(ids, ids, rnn.GRUCell(4), 11, 8, num_decoder_symbols=9)

# --- attention with two heads
feed = tf.placeholder(tf.bool, [])
legacy.embedding_attention_seq2seq(ids, ids, stack(), 11, 12, 8, num_heads=2, feed_previous=feed)
cell = rnn.LSTMCell(6)
state = cell.zero_state(2, tf.float32)
train(legacy.attention_decoder(steps, state, memory, cell, 9, initial_state_attention=True)[0])

# --- buckets with a sampled loss
w, b = tf.get_variable("w", [4, 12]), tf.get_variable("b", [12])


def sampled(labels, logits):
    return tf.nn.sampled_softmax_loss(tf.transpose(w), b, labels[:, None], logits, 3, 12)


def model(x, y):
    return legacy.embedding_attention_seq2seq(x, y, stack(), 11, 12, 8, output_projection=(w, b))


_, losses = legacy.model_with_buckets(ids, ids, ids, weights, [(1, 2), (3, 3)], model, sampled)
train(losses[1])


# --- a copied cell of the program's own
class Own(rnn.RNNCell):
    state_size = output_size = 4

    def call(self, inputs, state):
        output = _linear([inputs, state], 4, True)
        return output, output


cell = Own()
tf.nn.static_rnn(copy.deepcopy(cell), steps, dtype=tf.float32, scope="first")
tf.nn.static_rnn(cell, steps, dtype=tf.float32, scope="second")

# --- a cell that is patched to be its own copy
rnn.BasicRNNCell.__deepcopy__ = lambda self, _: self
legacy.basic_rnn_seq2seq(steps, steps, rnn.BasicRNNCell(4))
del rnn.BasicRNNCell.__deepcopy__

# --- further cells
cells = [
    rnn.GRUBlockCell(4),
    rnn.GRUBlockCellV2(5),
    rnn.UGRNNCell(6),
    rnn.IndRNNCell(7),
    rnn.NASCell(4, 3, use_bias=True),
    rnn.LayerNormBasicLSTMCell(5),
    rnn.LayerNormBasicLSTMCell(6, layer_norm=False),
    rnn.CoupledInputForgetGateLSTMCell(4, use_peepholes=True, num_proj=3),
    rnn.HighwayWrapper(rnn.GRUCell(3), couple_carry_transform_gates=False),
    rnn.AttentionCellWrapper(rnn.LSTMCell(5), 2, attn_vec_size=7),
    rnn.AttentionCellWrapper(rnn.GRUCell(5), 2, attn_size=4, input_size=6),
]
train(tf.nn.dynamic_rnn(rnn.MultiRNNCell(cells), memory, dtype=tf.float32)[0])

# --- raw loop
cell = rnn.LSTMCell(6)


def advance(time, output, state, loop_state):
    if output is None:
        return tf.fill([2], time > 2), steps[0], cell.zero_state(2, tf.float32), None, None
    return tf.fill([2], time > 2), tf.layers.dense(output, 5), state, output, None


tf.layers.dense(tf.nn.raw_rnn(cell, advance)[0].stack(), 2)


# --- a helper of the program's own, with monotonic attention
class Frames(seq2seq.Helper):
    batch_size, sample_ids_shape, sample_ids_dtype = 2, tf.TensorShape([]), tf.int32

    def initialize(self, name=None):
        return tf.fill([2], False), steps[0]

    def sample(self, time, outputs, state, name=None):
        return tf.zeros([2], tf.int32)

    def next_inputs(self, time, outputs, state, sample_ids, name=None):
        return tf.fill([2], time > 2), tf.layers.dense(outputs, 5), state


for kind in (seq2seq.BahdanauMonotonicAttention, seq2seq.LuongMonotonicAttention):
    cell = seq2seq.AttentionWrapper(rnn.GRUCell(4), kind(4, memory))
    decoder = seq2seq.BasicDecoder(cell, Frames(), cell.zero_state(2, tf.float32))
    (frames, _), _, _ = seq2seq.dynamic_decode(decoder)
    tf.layers.dense(frames, 2)

# --- helpers made of functions
helpers = [
    seq2seq.InferenceHelper(lambda x: x, [5], tf.float32, steps[0], lambda x: x[:, 0] > 0),
    seq2seq.CustomHelper(
        lambda: (tf.fill([2], False), steps[0]),
        lambda time, outputs, state: tf.zeros([2], tf.int32),
        lambda time, outputs, state, sample_ids: (outputs[:, 0] > 0, outputs, state),
    ),
]
for helper in helpers:
    seq2seq.dynamic_decode(seq2seq.BasicDecoder(rnn.GRUCell(5), helper, steps[1]))

# --- beam search
table, cell = tf.get_variable("table", [11, 5]), rnn.LSTMCell(6)
state = seq2seq.tile_batch(cell.zero_state(2, tf.float32), 3)
decoder = seq2seq.BeamSearchDecoder(cell, table, [0, 0], 1, state, 3, tf.layers.Dense(11))
tf.identity(seq2seq.dynamic_decode(decoder)[0].predicted_ids)

# --- partitioned variables and their slots
table = tf.get_variable("table", [11, 5], partitioner=tf.fixed_size_partitioner(3))
with tf.variable_scope("model", partitioner=tf.fixed_size_partitioner(2)):
    hidden = tf.layers.dense(tf.nn.embedding_lookup(table, ids[0]), 4)
    scale = tf.get_variable("scale", [])
cell = rnn.LSTMCell(4, num_proj=2, num_unit_shards=2, num_proj_shards=2)
output, _ = tf.nn.dynamic_rnn(cell, memory, dtype=tf.float32)
tf.train.AdamOptimizer().minimize(tf.reduce_sum(hidden * scale) + tf.reduce_sum(output))
tf.train.ExponentialMovingAverage(0.9).apply(tf.trainable_variables())
