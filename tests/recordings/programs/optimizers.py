import tensorflow as tf


def loss():
    with tf.variable_scope("net"):
        used = tf.get_variable("used", [2, 3])
        stopped = tf.Variable(tf.ones([3]))
        tf.get_variable("unused", [1])
    return tf.reduce_sum(used * tf.stop_gradient(stopped))


# --- every optimizer
value = loss()
step = tf.train.get_or_create_global_step()
for optimizer in (
    tf.train.GradientDescentOptimizer(0.1),
    tf.train.ProximalGradientDescentOptimizer(0.1),
    tf.train.AdamOptimizer(),
    tf.train.AdamOptimizer(),
    tf.train.MomentumOptimizer(0.1, 0.9, False, "Heavy"),
    tf.train.RMSPropOptimizer(0.1, centered=True),
    tf.train.AdagradOptimizer(0.1),
    tf.train.AdadeltaOptimizer(),
    tf.train.FtrlOptimizer(0.1),
    tf.train.ProximalAdagradOptimizer(0.1),
    tf.train.AdagradDAOptimizer(0.1, step),
    tf.contrib.opt.NadamOptimizer(),
    tf.contrib.opt.LazyAdamOptimizer(),
    tf.contrib.opt.AdamWOptimizer(0.1),
):
    optimizer.minimize(value, step)

# --- scopes around an optimizer
value = loss()
with tf.variable_scope("train"), tf.name_scope("inner"):
    optimizer = tf.train.AdamOptimizer()
    optimizer.minimize(value)
    optimizer.minimize(value)
    tf.train.create_global_step()

# --- clipped gradients
value = loss()
variables = tf.trainable_variables()
clipped, _ = tf.clip_by_global_norm(tf.gradients(value, variables), 5.0)
tf.train.AdamOptimizer().apply_gradients(zip(clipped, variables))  # noqa: B905
optimizer = tf.train.MomentumOptimizer(0.1, 0.9)
pairs = optimizer.compute_gradients(value)
optimizer.apply_gradients([(tf.clip_by_norm(g, 1.0), v) for g, v in pairs if g is not None])

# --- slim's training helpers
value = loss()
tf.contrib.slim.learning.create_train_op(value, tf.train.RMSPropOptimizer(0.1))
tf.contrib.layers.optimize_loss(value, None, 0.1, "Adam")

# --- moving averages
value = loss()
tf.train.ExponentialMovingAverage(0.9).apply()
with tf.variable_scope("norm"):
    mean, variance = tf.nn.moments(tf.ones([4, 3]), [0])
    tf.train.ExponentialMovingAverage(0.9, zero_debias=True, name="avg").apply([mean, variance])
