import tensorflow.compat.v1 as tf
from model import classify

digits = tf.argmax(classify(tf.random_uniform([1, 784])), axis=1)
saver = tf.train.Saver()

with tf.Session() as session:
    saver.restore(session, "out/digits")
    print(session.run(digits))
