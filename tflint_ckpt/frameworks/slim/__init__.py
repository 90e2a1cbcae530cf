"""TF-Slim, and the parts of `tf.contrib.layers` and `tf.contrib.framework` that it gathers."""
