import tensorflow as tf
from tensorflow import keras
from tensorflow.keras import layers

x, y = tf.ones([2, 3]), tf.ones([2, 2])


def sequential():
    return keras.Sequential(
        [keras.Input([3]), layers.Dense(4), layers.Dropout(0.1), layers.Dense(2, use_bias=False)]
    )


def functional():
    inputs = keras.Input([3])
    hidden = layers.BatchNormalization()(layers.ReLU()(layers.Dense(3)(inputs)))
    return keras.Model(inputs, sequential()(layers.Add()([inputs, hidden])))


class Scale(layers.Layer):
    def build(self, input_shape):
        self.factor = self.add_weight(name="gain", shape=[input_shape[-1]])
        self.offset = tf.Variable(0.0)
        self.spares = [self.add_weight(name="spare", shape=[1], trainable=False)]

    def call(self, inputs):
        return inputs * self.factor


class Net(keras.Model):
    def __init__(self):
        super().__init__()
        self.blocks = [layers.Dense(3), Scale()]
        self.heads = {"a": layers.Dense(3)}
        self.pair = (layers.Dense(3),)
        self.scale = Scale()
        self.out = layers.Dense(2)

    def call(self, inputs):
        for layer in [*self.blocks, self.heads["a"], *self.pair, self.scale]:
            inputs = layer(inputs)
        return self.out(inputs)


def subclassed():
    model = Net()
    model(x)
    return model


def step(model, optimizer):
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(model(x))
    weights = model.trainable_variables
    optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))


# --- three kinds of model
for make in (sequential, functional, subclassed):
    tf.train.Checkpoint(model=make()).write(make.__name__)

# --- a sequential model without an input
model = keras.Sequential([layers.Dense(4), layers.ReLU(), layers.Dense(2)])
model(x)
tf.train.Checkpoint(model).save("ckpt")

# --- layers in a module
module = tf.Module()
module.layers = [layers.Dense(2)]
module.layers[0](x)
module.own = tf.Variable(1.0)
tf.train.Checkpoint(module=module).write("ckpt")
tf.train.Checkpoint(listed=list(module.trainable_variables)).write("listed")

# --- an optimizer beside the model
for name in ("Adam", "SGD"):
    model, optimizer = sequential(), getattr(keras.optimizers, name)()
    tf.train.Checkpoint(optimizer=optimizer).write(f"unbuilt_{name}")
    step(model, optimizer)
    tf.train.Checkpoint(model=model, optimizer=optimizer).write(name)

# --- a legacy optimizer [2.15]
model, optimizer = sequential(), keras.optimizers.legacy.Adam()
if tf.random.uniform([]) < 0.5:
    step(model, optimizer)
step(model, optimizer)
tf.train.Checkpoint(model=model, optimizer=optimizer).write("ckpt")

# --- compiled and fitted
for make in (sequential, functional):
    model = make()
    model.compile("adam", "mse", metrics=["mae"])
    tf.train.Checkpoint(model=model).write(f"compiled_{make.__name__}")
    model.fit(x, y, verbose=0)
    tf.train.Checkpoint(model=model).write(make.__name__)

# --- a metric [2.15]
tf.train.Checkpoint(mean=keras.metrics.Mean()).write("ckpt")

# --- exported [2.15]
for make in (sequential, functional, subclassed):
    tf.saved_model.save(make(), make.__name__)
model = sequential()
model.compile("adam", "mse", metrics=["mae"])
model.fit(x, y, verbose=0)
tf.saved_model.save(model, "fitted")
module = tf.Module()
module.net = subclassed()
tf.saved_model.save(module, "module")

# --- exported [newest]
module = tf.Module()
module.net = sequential()
module.other = subclassed()
tf.saved_model.save(module, "module")
