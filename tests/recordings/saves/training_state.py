import tensorflow as tf
from tensorflow import keras

# --- optimizers from names and configs
for name, identifier in {
    "name": "adam",
    "empty": {"class_name": "Adam", "config": {}},
    "config": {"class_name": "sgd", "config": {"momentum": 0.9, "name": "sgd"}},
    "object": keras.optimizers.SGD(),
}.items():
    w = tf.Variable(tf.ones([2, 3]))
    optimizer = keras.optimizers.get(identifier)
    optimizer.apply_gradients([(tf.ones([2, 3]), w)])
    tf.train.Checkpoint(w=w, optimizer=optimizer).write(name)

# --- means of tensors [2.15]
used, unused = keras.metrics.MeanTensor(), keras.metrics.MeanTensor()
used.update_state([0] * 3, sample_weight=[0] * 3)
used(tf.ones([3]))
used.reset_states()
copy = tf.Variable(used.result())
given = keras.metrics.MeanTensor(shape=(2, 4))
tf.train.Checkpoint(used=used, unused=unused, given=given, copy=copy).write("ckpt")


# --- a sum over replicas
def step():
    return tf.distribute.get_replica_context().all_reduce("SUM", tf.ones([2, 3]))


total = tf.Variable(tf.distribute.get_strategy().run(step))
tf.train.Checkpoint(total=total).write("ckpt")
