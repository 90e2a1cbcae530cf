"""The error messages of TensorFlow and Keras, and finding them in a log."""
