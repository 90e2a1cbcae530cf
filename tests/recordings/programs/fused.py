import tensorflow as tf
from tensorflow.contrib import cudnn_rnn, rnn
from tensorflow.keras import layers

steps = tf.placeholder(tf.float32, [7, 2, 3])

# --- fused LSTM
forward = rnn.LSTMBlockFusedCell(4)
backward = rnn.TimeReversedFusedRNN(rnn.LSTMBlockFusedCell(5, use_peephole=True))
ahead, (_, last) = forward(steps, dtype=tf.float32)
behind, state = backward(steps, dtype=tf.float32, sequence_length=[7, 3])
tf.layers.dense(tf.concat([ahead, behind], axis=-1), 2)
tf.layers.dense(tf.concat([last, state.c], axis=-1), 2)
with tf.variable_scope("outer"):
    outputs, _ = rnn.LSTMBlockFusedCell(6, name="own")(steps, dtype=tf.float32)
    tf.train.AdamOptimizer().minimize(tf.layers.dense(outputs[-1], 1))

# --- adapted cell
fused = rnn.FusedRNNCellAdaptor(rnn.GRUCell(4), use_dynamic_rnn=True)
outputs, _ = fused(steps, dtype=tf.float32)
outputs, _ = rnn.FusedRNNCellAdaptor(rnn.LSTMCell(5))(outputs, dtype=tf.float32, scope="second")
tf.layers.dense(outputs, 2)

# --- cells that fit cuDNN
cells = [cudnn_rnn.CudnnCompatibleLSTMCell(4), cudnn_rnn.CudnnCompatibleGRUCell(5)]
outputs, _ = tf.nn.dynamic_rnn(rnn.MultiRNNCell(cells), steps, dtype=tf.float32)
tf.layers.dense(outputs, 2)

# --- convolutional cells
x = tf.placeholder(tf.float32, [2, 5, 8, 9, 3])
x, _ = tf.nn.dynamic_rnn(rnn.ConvLSTMCell(2, [8, 9, 3], 4, [3, 2]), x, dtype=tf.float32)
cell = rnn.Conv2DLSTMCell(
    input_shape=[8, 9, 4],
    output_channels=6,
    kernel_shape=[1, 3],
    use_bias=False,
)
x, state = tf.nn.dynamic_rnn(cell, x, initial_state=cell.zero_state(2, tf.float32))
tf.layers.dense(tf.layers.flatten(x), 2)

# --- cuDNN in Keras
x = layers.CuDNNLSTM(4, return_sequences=True)(steps)
x = layers.Bidirectional(layers.CuDNNGRU(5, return_sequences=True))(x)
x, _, memory = layers.CuDNNLSTM(6, return_state=True, name="last")(x)
layers.Dense(2)(tf.concat([x, memory], 1))

# --- loss scaling
loss = tf.layers.dense(steps, 2)
adagrad = tf.train.AdagradOptimizer(0.1)
tf.train.experimental.MixedPrecisionLossScaleOptimizer(adagrad, "dynamic").minimize(loss)

# --- loss scaling by a rewrite of the graph
with tf.variable_scope("net"):
    loss = tf.layers.dense(steps, 2)
    momentum = tf.train.MomentumOptimizer(0.1, 0.9)
    optimizer = tf.train.experimental.enable_mixed_precision_graph_rewrite(momentum)
optimizer.apply_gradients(optimizer.compute_gradients(loss))
tf.train.experimental.disable_mixed_precision_graph_rewrite()

# --- fixed loss scale
adam = tf.train.AdamOptimizer()
optimizer = tf.train.experimental.MixedPrecisionLossScaleOptimizer(adam, 128)
optimizer.minimize(tf.layers.dense(steps, 2))

# --- loss scaling in contrib
scaling = tf.contrib.mixed_precision
with tf.variable_scope("net"):
    manager = scaling.ExponentialUpdateLossScaleManager(2**15, 1000)
optimizer = scaling.LossScaleOptimizer(tf.train.RMSPropOptimizer(0.1), manager)
optimizer.minimize(tf.layers.dense(steps, 2))

# --- synchronized replicas
optimizer = tf.train.SyncReplicasOptimizer(tf.train.AdamOptimizer(), 2, total_num_replicas=2)
optimizer.minimize(tf.layers.dense(steps, 2), tf.train.get_or_create_global_step())

# --- optimizers of contrib
loss = tf.layers.dense(steps, 2)
tf.contrib.opt.AdaMaxOptimizer().minimize(loss)
tf.contrib.opt.MomentumWOptimizer(0.1, 0.1, 0.9).minimize(loss)
tf.contrib.opt.LARSOptimizer(0.1).minimize(loss)
