import numpy as np
import tensorflow as tf
from tensorflow import keras

layers = keras.layers
X, Y = np.ones((4, 3), "float32"), np.ones((4, 2), "float32")


def stack(last="last", units=2):
    return keras.Sequential(
        [layers.Dense(4, input_shape=(3,), name="first"), layers.Dense(units, name=last)]
    )


def graph(*chain, shape=(3,)):
    x = inputs = keras.Input(shape)
    for layer in chain:
        x = layer(x)
    return keras.Model(inputs, x)


def fitted(model, optimizer, **options):
    model.compile(optimizer, "mse")
    model.fit(X, Y, verbose=0, **options)
    return model


def stepped(model, optimizer):
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(model(X))
    weights = model.trainable_variables
    optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))
    return tf.train.Checkpoint(model=model, optimizer=optimizer)


def called(model):
    model(X)
    return model


class Net(keras.Model):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.hidden, self.out = layers.Dense(4), layers.Dense(2)

    def call(self, x):
        return self.out(self.hidden(x))


class Scale(layers.Layer):
    def __init__(self, units, **kwargs):
        super().__init__(**kwargs)
        self.units = units

    def build(self, input_shape):
        self.matrix = self.add_weight(name="w", shape=(int(input_shape[-1]), self.units))

    def call(self, x):
        return tf.matmul(x, self.matrix)


# --- names with a digit
graph(layers.ConvLSTM2D(1, 1), shape=(2, 2, 2, 1)).save("m.h5")


# --- a custom name with a digit
class Head2Out(Net):
    pass


class _Private(Net):
    pass


graph(Head2Out(), _Private()).save_weights("m.weights.h5")

# --- cells in the names of weights
lstm, gru = layers.LSTM(1, return_sequences=True), layers.GRU(1, return_sequences=True)
graph(lstm, gru, layers.LSTM(1), shape=(2, 3)).save("m.h5")

# --- cells in the names of a bidirectional layer
graph(layers.Bidirectional(layers.LSTM(1)), shape=(2, 3)).save("m.h5")

# --- cells in an object graph
lstm, both = layers.LSTM(1, return_sequences=True), layers.Bidirectional(layers.GRU(1))
tf.train.Checkpoint(model=graph(lstm, both, shape=(2, 3))).write("ckpt")


# --- a model's own weights
class Gain(Net):
    def __init__(self):
        super().__init__()
        self.gain = self.add_weight(name="gain", shape=(1,))


called(Gain()).save_weights("m.h5")

# --- the suffix .weights.h5
stack().save_weights("m.weights.h5")
stack().load_weights("m.weights.h5")

# --- a subclassed model as .weights.h5
called(Net()).save_weights("m.weights.h5")
called(Net()).load_weights("m.weights.h5")

# --- an unbuilt model reads .weights.h5
called(Net()).save_weights("m.weights.h5")
Net().load_weights("m.weights.h5")

# --- an unbuilt model writes .weights.h5
Net().save_weights("m.weights.h5")

# --- the suffix .keras
stack().save("m.keras")
keras.models.load_model("m.keras")

# --- weights from .keras
stack().save("m.keras")
stack().load_weights("m.keras")

# --- a subclassed model as .keras
called(Net()).save("m.keras")

# --- a subclassed model as .h5
called(Net()).save("m.h5")

# --- by_name with .weights.h5
stack().save_weights("m.weights.h5")
stack().load_weights("m.weights.h5", by_name=True)

# --- by_name=False with .weights.h5
stack().save_weights("m.weights.h5")
stack().load_weights("m.weights.h5", by_name=False)

# --- the second argument of load_weights
stack().save("m.h5")
stack("other", 5).load_weights("m.h5", True)

# --- skip_mismatch without by_name
stack().save("m.h5")
stack().load_weights("m.h5", skip_mismatch=True)

# --- the weights of a functional model
graph(layers.Dense(4), layers.BatchNormalization(), layers.Dense(2)).save_weights("m.weights.h5")

# --- a prefix
called(Net()).save_weights("prefix")
called(Net()).load_weights("prefix")

# --- a folder
stack().save("folder")
keras.models.load_model("folder")

# --- weights from a folder
stack().save("folder")
stack().load_weights("folder")

# --- a subclassed model in a folder
model = Net()
model.predict(X, verbose=0)
model.save("folder")

# --- a layer without get_config as .h5
graph(Scale(2)).save("m.h5")
keras.models.load_model("m.h5", {"Scale": Scale})

# --- a layer without get_config as .keras
graph(Scale(2)).save("m.keras")
keras.models.load_model("m.keras", {"Scale": Scale})


# --- a model without get_config
class Sized(keras.Model):
    def __init__(self, units):
        super().__init__()
        self.out = layers.Dense(units)

    def call(self, x):
        return self.out(x)


called(Sized(2)).save("m.keras")

# --- a lambda in .h5
graph(layers.Dense(2), layers.Lambda(lambda x: x * 2)).save("m.h5")
keras.models.load_model("m.h5")

# --- a lambda in .keras
graph(layers.Dense(2), layers.Lambda(lambda x: x * 2)).save("m.keras")
keras.models.load_model("m.keras")

# --- Adam beside a model
stepped(stack(), keras.optimizers.Adam()).write("ckpt")

# --- SGD beside a model
stepped(stack(), keras.optimizers.SGD()).write("ckpt")

# --- Adam before its first step
tf.train.Checkpoint(model=stack(), optimizer=keras.optimizers.Adam()).write("ckpt")

# --- a fitted model in an object graph
tf.train.Checkpoint(model=fitted(stack(), "adam")).write("ckpt")

# --- a fitted model as .weights.h5
fitted(stack(), "adam").save_weights("m.weights.h5")
stack().load_weights("m.weights.h5")

# --- a compiled model reads a fitted one
fitted(stack(), "adam").save_weights("m.weights.h5")
model = stack()
model.compile("adam", "mse")
model.load_weights("m.weights.h5")

# --- a fitted model as .keras
fitted(stack(), "rmsprop").save("m.keras")
keras.models.load_model("m.keras")

# --- ModelCheckpoint on a subclassed model
fitted(Net(), "sgd", callbacks=[keras.callbacks.ModelCheckpoint("m.h5")])

# --- a vocabulary
layer = layers.StringLookup()
layer.adapt(["a", "b"])
tf.train.Checkpoint(layer=layer).write("ckpt")
tf.train.Checkpoint(layer=layer).read("ckpt")

# --- Nadam
fitted(stack(), "nadam").save_weights("m.weights.h5")

# --- a tuple
module = tf.Module()
module.pair, module.own = (tf.Variable(1.0), tf.Variable(2.0)), tf.Variable(3.0)
tf.train.Checkpoint(module=module).write("ckpt")

# --- the names of nested models
graph(graph(layers.Dense(3)), graph(layers.Dense(2))).save_weights("m.weights.h5")


# --- an unbuilt model of built parts
class Pair(keras.Model):
    def __init__(self):
        super().__init__()
        self.encoder, self.decoder = stack(), stack()


Pair().save_weights("m.weights.h5")
Pair().load_weights("m.weights.h5")


# --- a layer that does not build its own
class Wrapper(layers.Layer):
    def build(self, input_shape):
        self.inner = layers.Dense(2)

    def compute_output_shape(self, input_shape):
        return (input_shape[0], 2)

    def call(self, x):
        return self.inner(x)


called(graph(Wrapper())).save("m.keras")
keras.models.load_model("m.keras", {"Wrapper": Wrapper})
