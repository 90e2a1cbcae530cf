import numpy as np
import tensorflow as tf
from tensorflow import keras
from tensorflow.keras import layers


@keras.utils.register_keras_serializable(package="tests")
class LowRank(layers.Layer):
    def __init__(self, units, rank=4, **kwargs):
        super().__init__(**kwargs)
        self.units, self.rank = units, rank

    def build(self, input_shape):
        self.calls = self.add_weight(name="calls", shape=(), trainable=False)
        self.down = self.add_weight(name="down", shape=(input_shape[-1], self.rank))
        self.up = self.add_weight(name="up", shape=(self.rank, self.units))

    def call(self, x):
        return tf.matmul(tf.matmul(x, self.down), self.up)

    def get_config(self):
        return {**super().get_config(), "units": self.units, "rank": self.rank}


def stack():
    return keras.Sequential(
        [keras.Input((3,)), layers.Dense(4), layers.BatchNormalization(), layers.Dense(2)]
    )


def branches():
    left, right = keras.Input((3,)), keras.Input((3,))
    shared = layers.Dense(3, name="shared")
    x = layers.Concatenate()([stack()(shared(left)), shared(right)])
    return keras.Model([left, right], LowRank(2, rank=1)(x))


def fit(model, **options):
    model.fit(np.ones((4, 3)), np.ones((4, 2)), verbose=0, **options)


# --- a Sequential in each format
model = stack()
model.save("whole.h5")
model.save("whole.keras")
model.save_weights("only.weights.h5")

# --- the formats of Keras 2 [2.15]
model = stack()
model.save_weights("only.h5")
model.save_weights("prefix")
model.save("folder")

# --- shared and nested layers
model = branches()
model.save("whole.h5")
model.save_weights("only.weights.h5")

# --- the optimizer before and after fitting
model = stack()
model.compile("adam", "mse")
model.save_weights("before.weights.h5")
fit(model)
model.save_weights("after.weights.h5")


# --- attributes sort before or after `layers`
class Net(keras.Model):
    def __init__(self):
        super().__init__()
        self.encoder = layers.Dense(2)
        self.output_proj = layers.Dense(3)
        self._hidden = layers.Dense(4)
        self.blocks = [layers.Dense(5), layers.LayerNormalization(), layers.Dense(6)]
        self.towers = {"b": layers.Dense(7), "a": layers.Dense(8)}
        self.scale = self.add_weight(name="scale", shape=(1,))

    def call(self, x):
        for layer in (self.encoder, self.output_proj, self._hidden, *self.blocks):
            x = layer(x)
        return self.towers["a"](self.towers["b"](x)) * self.scale


model = Net()
model(np.ones((1, 3)))
model.save_weights("only.weights.h5")


# --- properties, nested lists and plain variables in a layer
class Block(layers.Layer):
    def __init__(self):
        super().__init__()
        self._query = layers.Dense(2)
        self.pairs = [[layers.Dense(3)], [layers.Dense(4)]]
        self.shift = tf.Variable([0.0])

    @property
    def query(self):
        return self._query

    def call(self, x):
        return self.pairs[1][0](self.pairs[0][0](self.query(x))) + self.shift


keras.Sequential([keras.Input((3,)), Block()]).save_weights("only.weights.h5")

# --- built-in layers that hold layers
inputs = keras.Input((5, 4))
x = layers.Bidirectional(layers.LSTM(2, return_sequences=True))(inputs)
x = layers.MultiHeadAttention(2, 3)(x, x)
keras.Model(inputs, layers.TimeDistributed(layers.Dense(1))(x)).save("whole.keras")
keras.models.load_model("whole.keras").save_weights("again.weights.h5")

# --- a loaded model has the layers that were saved
branches().save("whole.keras")
keras.models.load_model("whole.keras").save_weights("again.weights.h5")

# --- ops and lambdas keep their shapes
inputs = keras.Input((3,))
x = layers.Lambda(lambda x: x[:, :2])(layers.Dense(4)(inputs) * 2)
keras.Model(inputs, layers.Dense(1)(x)).save("whole.keras")
keras.models.load_model("whole.keras", safe_mode=False).save_weights("again.weights.h5")


# --- a subclassed model is built again for its input
class Head(keras.Model):
    def __init__(self, units, **kwargs):
        super().__init__(**kwargs)
        self.units = units
        self.dense = layers.Dense(units)

    def call(self, x):
        return self.dense(x)

    def get_config(self):
        return {"units": self.units}


model = Head(5)
model(np.ones((1, 3)))
model.save("whole.keras")
keras.models.load_model("whole.keras", {"Head": Head}).save_weights("again.weights.h5")

# --- a model from its JSON
keras.models.model_from_json(stack().to_json()).save_weights("only.weights.h5")

# --- ModelCheckpoint
model = stack()
model.compile("sgd", "mse")
whole = keras.callbacks.ModelCheckpoint("whole.keras")
weights = keras.callbacks.ModelCheckpoint("only.weights.h5", save_weights_only=True)
fit(model, callbacks=[whole, weights])

# --- export
stack().export("folder")


# --- layers made while a model is traced [2.15]
class Late(keras.Model):
    def build(self, shape):
        self.dense = layers.Dense(2)

    def call(self, x):
        return self.dense(x)


class Outer(keras.Model):
    def __init__(self):
        super().__init__()
        self.first, self.late = layers.Dense(3), Late()

    def call(self, x):
        return self.late(self.first(x))


keras.Sequential([keras.Input((3,)), layers.Dense(3), Late()]).save_weights("graph.h5")
built, predicted = Outer(), Outer()
built.build((None, 3))
built.save_weights("built.h5")
predicted.predict(np.ones((1, 3)), verbose=0)
predicted.save_weights("predicted.h5")


# --- a layer called after a nested graph [2.15]
class Outer(keras.Model):
    def __init__(self):
        super().__init__()
        self.body, self.head = stack(), layers.Dense(2)

    def call(self, x):
        return self.head(self.body(x))


model = Outer()
model(np.ones((1, 3)))
model.save_weights("only.h5")

# --- a compiled model that was never trained [2.15]
model = stack()
model.compile("sgd", "mse", metrics=["mae"])
model.save("folder")


# --- freezing and the sublayers that it does not reach [newest]
class Early(layers.Layer):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.dense, self.own = layers.Dense(2), self.add_weight(name="own", shape=(1,))

    def call(self, x):
        return self.dense(x) + self.own


class Late(layers.Layer):
    def build(self, shape):
        self.dense = layers.Dense(3)

    def call(self, x):
        return self.dense(x)


early, late = Early(), Late()
early.trainable = late.trainable = False
x = inputs = keras.Input((2, 4))
x = layers.MultiHeadAttention(1, 5, trainable=False)(x, x)
x = layers.TimeDistributed(layers.Dense(6), trainable=False)(x)
x = layers.Bidirectional(layers.GRU(7, return_sequences=True), trainable=False)(x)
x = layers.Bidirectional(layers.GRU(8, return_sequences=True, trainable=False))(x)
x = layers.RNN(layers.LSTMCell(9), return_sequences=True, trainable=False)(x)
x = layers.LSTM(10, trainable=False)(x)
model = keras.Model(inputs, layers.Dense(1)(late(early(Early(trainable=False)(x)))))
model.compile(keras.optimizers.Adagrad(), "mse")
model.optimizer.build(model.trainable_variables)
model.save_weights("only.weights.h5")


# --- each attribute of a model lists its own weights [2.15]
class Mixed(keras.Model):
    def __init__(self):
        super().__init__()
        self.scale = tf.Variable(tf.ones(1))
        self.seen = keras.metrics.Mean()
        self.shifts = [tf.Variable(tf.ones(2), trainable=False), tf.Variable(tf.ones(9))]
        self.blocks = [layers.BatchNormalization(), [layers.Dense(4, trainable=False)]]
        self.blocks.append(layers.Dense(5))
        self.scores = [keras.metrics.MeanAbsoluteError()]
        self.norm = layers.BatchNormalization()
        self.pair = (layers.BatchNormalization(), layers.Dense(6))
        self.towers = {"b": layers.Dense(7), "a": layers.BatchNormalization()}

    def call(self, x):
        x = self.blocks[2](self.blocks[1][0](self.blocks[0](x)))
        x = self.pair[1](self.pair[0](self.norm(x)))
        return self.towers["b"](self.towers["a"](x))


model = Mixed()
model(np.ones((1, 3)))
model.save("folder")
tf.train.Checkpoint(listed=model.weights).write("all")
