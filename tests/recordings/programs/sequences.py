import tensorflow as tf
from tensorflow.contrib import crf, legacy_seq2seq, rnn, seq2seq

memory = tf.placeholder(tf.float32, [2, 7, 3])
targets = tf.placeholder(tf.float32, [2, 4, 5])
lengths = tf.placeholder(tf.int32, [2])


def train(loss):
    tf.train.MomentumOptimizer(0.1, 0.9).minimize(tf.reduce_sum(loss))


# --- additive attention in a decoder
mechanism = seq2seq.BahdanauAttention(6, memory, lengths, normalize=True)
cell = seq2seq.AttentionWrapper(rnn.LSTMCell(8), mechanism, attention_layer_size=9)
state = cell.zero_state(2, tf.float32).clone(cell_state=rnn.LSTMCell(8).zero_state(2, tf.float32))
helper = seq2seq.TrainingHelper(targets, lengths)
decoder = seq2seq.BasicDecoder(cell, helper, state, tf.layers.Dense(11))
train(seq2seq.dynamic_decode(decoder)[0].rnn_output)

# --- multiplicative attention in a stack
with tf.variable_scope("outer"):
    mechanism = seq2seq.LuongAttention(8, memory, scale=True)
    cell = seq2seq.AttentionWrapper(rnn.GRUCell(8), mechanism, output_attention=False)
    outputs, _ = tf.nn.dynamic_rnn(
        rnn.MultiRNNCell([cell, rnn.GRUCell(4)]), targets, dtype=tf.float32
    )

# --- two mechanisms
mechanisms = [seq2seq.BahdanauAttention(6, memory), seq2seq.BahdanauAttention(4, targets)]
cell = seq2seq.AttentionWrapper(
    rnn.GRUCell(8), mechanisms, [2, 3], cell_input_fn=lambda x, attention: x, name="both"
)
train(tf.layers.dense(tf.nn.dynamic_rnn(cell, targets, dtype=tf.float32)[0], 1))

# --- conditional random field
with tf.variable_scope("tagger"):
    tags = tf.placeholder(tf.int32, [2, 7])
    likelihood, transitions = crf.crf_log_likelihood(tf.layers.dense(memory, 6), tags, lengths)
    crf.crf_decode(tf.zeros([2, 7, 6]), transitions, lengths)
train(likelihood)

# --- legacy decoder
cell = rnn.MultiRNNCell([rnn.LSTMCell(5), rnn.GRUCell(5)])
steps, state = tf.unstack(targets, axis=1), cell.zero_state(2, tf.float32)
outputs, _ = legacy_seq2seq.rnn_decoder(steps, state, cell, lambda previous, _: previous)
labels, weights = [tf.zeros([2], tf.int32)], [tf.ones([2])]
train(legacy_seq2seq.sequence_loss_by_example([tf.layers.dense(outputs[-1], 3)], labels, weights))
