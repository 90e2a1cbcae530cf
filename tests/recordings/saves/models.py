import numpy as np
import tensorflow as tf
from tensorflow import keras
from tensorflow.keras import layers

X, Y = np.zeros((4, 3)), np.zeros((4, 2))


def save(model, name="m"):
    model.save_weights(name + ".weights.h5")
    tf.train.Checkpoint(model).write(name)


class Scale(layers.Layer):
    def __init__(self, units, **kwargs):
        super().__init__(**kwargs)
        self.units = units

    def build(self, input_shape):
        self.seen = self.add_weight(name="count", shape=(), trainable=False, initializer="zeros")
        self.matrix = self.add_weight(name="w", shape=(input_shape[-1], self.units))

    def call(self, x, training=None):
        return tf.matmul(x, self.matrix)


class Net(keras.Model):
    def __init__(self):
        super().__init__()
        self.top = None
        self.stack, self.thin = [], []
        for width in (4, 5):
            self.stack.append(layers.Dense(width))
            self.thin.append(layers.Dense(width + 2))
        self.body = keras.Sequential([layers.Dense(8), layers.BatchNormalization()])
        self.top = Scale(2)

    def call(self, x):
        for a, b in zip(self.stack, self.thin):
            x = b(a(x))
        return self.top(self.body(x))


def branches():
    a, b = keras.Input((3,)), keras.Input((3,))
    shared = layers.Dense(4)
    left = layers.Dense(5)(shared(a)) * 2.0
    right = layers.Dense(6)(shared(b))
    joined = layers.Concatenate()([right, left + 1.0])
    return keras.Model([a, b], {"y": Scale(2)(joined), "x": layers.Dense(7, name="side")(right)})


# --- functional depth order
model = branches()
save(model)
model.save("whole.h5")

# --- part of a functional model
model = branches()
part = keras.Model(model.inputs, model.get_layer("side").output)
save(part)

# --- clone
save(keras.models.clone_model(branches()))

# --- nested models
inner = keras.Sequential([keras.Input((3,)), layers.Dense(4), layers.BatchNormalization()])
inner.trainable = False
x = keras.Input((3,))
middle = keras.Model(x, layers.Dense(5)(inner(x)))
outer = keras.Sequential([middle, layers.Dense(2)])
save(outer)
outer.save("whole.h5")

# --- called again with known sizes
x = keras.Input((None, None, 3))
base = keras.Model(x, layers.Conv2D(4, 3)(x))
y = keras.Input((8, 8, 3))
save(keras.Model(y, layers.Dense(2)(layers.Flatten()(base(y)))))

# --- deferred sequential
model = keras.Sequential()
model.add(layers.Dense(4))
model.add(layers.Dense(9))
model.pop()
model.add(Scale(2))
model.predict(X, verbose=0)
save(model)
model.save("whole.h5")

# --- subclass
model = Net()
model(X)
save(model)

# --- subclass names [2.15]
model = Net()
model(X)
model.save_weights("called.h5")
model = Net()
model.build((None, 3))
model.save_weights("built.h5")

# --- copied layers
x = keras.Input((3,))
first, second = layers.Dense(4, use_bias=False), Scale(2)
y = type(first).from_config(first.get_config())(x)
save(keras.Model(x, Scale.from_config(second.get_config())(y)))

# --- optimizers
for index, optimizer in enumerate(
    [
        "adam",
        keras.optimizers.SGD(),
        keras.optimizers.RMSprop(momentum=0.9, centered=True),
        keras.optimizers.Nadam(keras.optimizers.schedules.CosineDecay(0.1, 5), use_ema=True),
        keras.optimizers.Adafactor(),
    ]
):
    model = keras.Sequential([layers.Dense(4, input_shape=(3,)), layers.Dense(2)])
    model.layers[0].trainable = index != 2
    model.compile(optimizer, "mse", metrics=["mae"])
    model.fit(X, Y, verbose=0)
    save(model, f"m{index}")

# --- legacy optimizer [2.15]
model = Net()
model.compile(keras.optimizers.legacy.Adam(amsgrad=True), keras.losses.MeanSquaredError())
model.train_on_batch(X, Y)
model.save_weights("m")


# --- own training step and callback
class Trainer(keras.Model):
    def __init__(self):
        super().__init__()
        self.dense = layers.Dense(2)
        self.average = keras.metrics.Mean(name="loss")

    def call(self, x):
        return self.dense(x)

    def train_step(self, data):
        x, y = data
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(self(x) - y)
        gradients = tape.gradient(loss, self.trainable_variables)
        self.optimizer.apply_gradients(zip(gradients, self.trainable_variables))
        self.average.update_state(loss)
        return {"loss": self.average.result()}


class Keeper(keras.callbacks.Callback):
    def on_epoch_end(self, epoch, logs=None):
        save(self.model)


model = Trainer()
model.compile(optimizer=keras.optimizers.Adam(0.1))
model.fit(
    tf.data.Dataset.from_tensor_slices((X, Y.astype("float32"))).batch(2), callbacks=[Keeper()]
)


# --- variables of Keras 3 [newest]
class Pair(layers.Layer):
    def build(self, left_shape, right_shape):
        self.bias = keras.Variable(np.zeros(right_shape[-1], "float32"))
        self.kernel = self.add_weight((left_shape[-1], right_shape[-1]))

    def call(self, left, right):
        return left @ self.kernel + self.bias


a, b = keras.Input((3,)), keras.Input((5,))
save(keras.Model([a, b], layers.Dense(2, dtype="float64")(Pair()(a, right=b))))
