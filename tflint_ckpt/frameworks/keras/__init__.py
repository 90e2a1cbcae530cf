"""Keras in a graph: `tf.keras`, and the standalone package that TF1 programs import."""
