"""One description of each layer, shared by tf.layers, slim and Keras. Only naming differs."""
