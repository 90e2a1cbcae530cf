"""Keras: `tf.keras`, `tf_keras` and the package `keras`, from its releases 2 and 3."""
