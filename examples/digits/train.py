import tensorflow.compat.v1 as tf
from model import classify

logits = classify(tf.random_uniform([32, 784]))
loss = tf.losses.sparse_softmax_cross_entropy(tf.zeros([32], tf.int32), logits)
update = tf.train.AdamOptimizer().minimize(loss)
saver = tf.train.Saver()

with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    for _ in range(100):
        session.run(update)
    saver.save(session, "out/digits")
