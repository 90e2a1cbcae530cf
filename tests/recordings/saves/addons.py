import tensorflow as tf
import tensorflow_addons as tfa
from tensorflow import keras

legacy, optimizers = keras.optimizers.legacy, tfa.optimizers


def step(name, optimizer):
    w = tf.Variable(tf.ones([2, 3]))
    optimizer.apply_gradients([(tf.ones([2, 3]), w)])
    tf.train.Checkpoint(w=w, optimizer=optimizer).write(name)


# --- algorithms [2.15]
decay = keras.optimizers.schedules.ExponentialDecay(0.1, 10, 0.9)
step("adamw", optimizers.AdamW(0.1))
step("scheduled", optimizers.AdamW(decay, amsgrad=True, clipnorm=1.0))
step("called", optimizers.AdamW(learning_rate=decay, weight_decay=lambda: 0.1))
step("sgdw", optimizers.SGDW(0.1))
step("momentum", optimizers.SGDW(0.1, 0.1, 0.9, True))
step("lazy", optimizers.LazyAdam(0.1))
step("lamb", optimizers.LAMB())
step("radam", optimizers.RectifiedAdam(lr=0.1, total_steps=10, amsgrad=True))
step("belief", optimizers.AdaBelief())

# --- wrappers [2.15]
step("average", optimizers.MovingAverage(legacy.Adam(amsgrad=True), average_decay=0.9))
step("named", optimizers.MovingAverage("sgd", 0.9))
step("swa", optimizers.SWA(optimizer=legacy.SGD(momentum=0.9), average_period=2))
step("ranger", optimizers.Lookahead(optimizers.RectifiedAdam(), sync_period=6))

# --- a wrapper before its first step [2.15]
w = tf.Variable(tf.ones([2]))
optimizer = optimizers.MovingAverage(legacy.SGD(momentum=0.9))
tf.train.Checkpoint(w=w, optimizer=optimizer).write("fresh")
rate = optimizer.learning_rate
tf.train.Checkpoint(w=w, optimizer=optimizer).write("asked")
optimizer._create_all_weights([w])
optimizer.assign_average_vars([w])
tf.train.Checkpoint(w=w, optimizer=optimizer).write("built")

# --- normalizations [2.15]
model = keras.Sequential(
    [
        keras.Input([5, 4]),
        tfa.layers.InstanceNormalization(axis=1, gamma_initializer="random_uniform"),
        tfa.layers.GroupNormalization(2, center=False),
    ]
)
model.compile(optimizers.Lookahead("adam"), "mse")
model.fit(tf.ones([2, 5, 4]), tf.ones([2, 5, 4]), verbose=0)
model.save_weights("weights.h5")
model.save_weights("trained")
