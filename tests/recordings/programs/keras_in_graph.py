import tensorflow as tf
from tensorflow import keras
from tensorflow.keras import layers

# --- layers
x = tf.placeholder(tf.float32, [None, 20, 22, 3])
x = layers.Conv2D(4, 3, 2, activation="relu")(layers.ZeroPadding2D(((1, 2), (0, 1)))(x))
x = layers.PReLU(shared_axes=[1])(layers.BatchNormalization()(x))
y = layers.DepthwiseConv2D(3, padding="same", depth_multiplier=2)(x)
x = layers.concatenate([x, layers.Add()([y, y])])
x = layers.SeparableConv2D(5, (1, 3), use_bias=False, name="separable")(x)
x = layers.Conv2DTranspose(2, 3, 2, output_padding=1)(layers.MaxPool2D()(x))
x = layers.LayerNormalization([1, 2])(layers.Cropping2D(1)(layers.UpSampling2D()(x)))
layers.Dense(2)(layers.GlobalAveragePooling2D()(x))
x = layers.Permute((2, 1))(layers.Reshape((198, 4))(x))
x = layers.Conv1D(3, 2, padding="causal")(layers.Lambda(lambda t: t[:, :, :6])(x))
layers.Dense(2)(layers.Flatten()(layers.Dropout(0.5)(x)))

# --- numbering
x = tf.placeholder(tf.float32, [None, 4])
tf.keras.layers.Dense(1)
shared = tf.keras.layers.Dense(4, name="dense_3")
shared(shared(x))
with tf.variable_scope("scope"):
    tf.layers.dense(x, 2)
    tf.keras.layers.Dense(3)(x)
tf.keras.layers.Dense(5)(x)
tf.keras.layers.Dense(6, name="same")(x)
tf.keras.layers.Dense(7, name="same")(x)

# --- recurrent
x = layers.Embedding(11, 3)(tf.placeholder(tf.int32, [None, 5]))
x, h, c = layers.LSTM(4, return_sequences=True, return_state=True)(x)
x = layers.GRU(4, return_sequences=True)(x, initial_state=h)
x = layers.Bidirectional(layers.GRU(3, return_sequences=True, reset_after=True))(x)
x = layers.TimeDistributed(layers.Dense(7))(x)
x = layers.RNN(layers.LSTMCell(2), return_sequences=True)(x)
layers.Dense(1)(layers.Bidirectional(layers.SimpleRNN(6, name="simple"), "sum")(x))
tf.nn.dynamic_rnn(layers.GRUCell(3), x, dtype=tf.float32)
video = tf.placeholder(tf.float32, [None, 3, 8, 8, 2])
video = layers.ConvLSTM2D(3, 3, return_sequences=True)(video)
layers.Dense(1)(layers.Flatten()(layers.TimeDistributed(layers.Conv2D(2, 2))(video)))

# --- models


class ScaledSum(keras.layers.Layer):
    def __init__(self, units, **kwargs):
        super().__init__(**kwargs)
        self.units = units
        self.early = self.add_weight("early", [2])
        self.inner = keras.layers.Dense(units)

    def build(self, input_shape):
        self.scale = self.add_weight(name="scale", shape=(int(input_shape[0][-1]),))
        self.anonymous = self.add_weight(shape=(self.units,), trainable=False)

    def call(self, inputs):
        return self.inner(inputs[0] * self.scale + inputs[1])


class Network(keras.Model):
    def __init__(self):
        super().__init__()
        self.blocks = [keras.layers.Dense(3), keras.Sequential([keras.layers.Dense(4)])]
        self.merge = ScaledSum(2)

    def call(self, x, training=False):
        for block in self.blocks:
            x = block(x)
        return self.merge([x, x])


x = tf.placeholder(tf.float32, [None, 5])
network = Network()
network(x, training=True)
eager = keras.Sequential([keras.layers.Dense(6, input_shape=(5,))])
eager.add(keras.layers.Dense(7))
late = keras.models.Sequential([keras.layers.Dense(8)])
late.build((None, 2))
source = keras.Input((7,))
functional = keras.Model(source, keras.layers.BatchNormalization()(keras.layers.Dense(9)(source)))
keras.layers.Dense(1)(functional(eager(x)))
for index, model in enumerate((network, eager, functional)):
    tf.get_variable(f"count{index}", [len(model.trainable_weights), len(model.weights)])

# --- optimizer-slots
x = layers.Embedding(9, 2)(tf.placeholder(tf.int32, [None, 3]))
layers.Dense(5, name="unused")(x)
x = layers.BatchNormalization()(layers.LSTM(4)(x))
x = tf.layers.dense(tf.contrib.slim.fully_connected(x, 3, trainable=False), 2)
tf.train.MomentumOptimizer(0.1, 0.9).minimize(tf.reduce_sum(x))
