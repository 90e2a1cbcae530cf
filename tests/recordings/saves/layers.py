import numpy as np
import tensorflow as tf
from keras import layers

steps, image = tf.zeros([2, 6, 4]), tf.zeros([2, 8, 8, 3])


def write(layer, *inputs):
    layer(*inputs)
    tf.train.Checkpoint(layer=layer).write("object")


def write_model(shape, apply):
    x = tf.keras.Input(shape)
    model = tf.keras.Model(x, apply(x))
    model.save_weights("model.weights.h5")
    model.save("model.h5")
    tf.train.Checkpoint(model=model).write("object")


def chain(*members):
    def apply(x):
        for member in members:
            x = member(x)
        return x

    return apply


# --- convolutions
write_model(
    (8, 8, 3),
    chain(
        layers.RandomFlip(),
        layers.Normalization(),
        layers.Conv2D(4, 3),
        layers.DepthwiseConv2D(3),
        layers.SeparableConv2D(2, 1),
        layers.Conv2DTranspose(2, 3),
        layers.PReLU(),
    ),
)

# --- recurrent
write_model(
    (6,),
    chain(
        layers.Embedding(9, 4),
        layers.Bidirectional(layers.LSTM(3, return_sequences=True)),
        layers.GRU(2, return_sequences=True),
        layers.TimeDistributed(layers.Dense(5)),
        layers.SimpleRNN(2),
    ),
)

# --- convolutional recurrent
write_model((4, 8, 8, 3), layers.ConvLSTM2D(2, 3))

# --- stacked cells
write_model((6, 4), layers.RNN([layers.LSTMCell(3), layers.GRUCell(2)]))

# --- stateful
write(layers.LSTM(3, stateful=True), steps)

# --- attention
write_model((6, 4), lambda x: layers.Dropout(0.1)(layers.MultiHeadAttention(2, 3)(x, x)))

# --- grouped attention [newest]
write_model((6, 4), lambda x: layers.GroupQueryAttention(3, 4, 2)(x, x))

# --- spectral normalization
write_model((4,), layers.SpectralNormalization(layers.Dense(3)))

# --- adapted normalization
layer = layers.Normalization()
layer.adapt(np.ones((5, 4)))
write(layer, steps)
