"""Generated programs, on which the static model is compared with real TensorFlow."""
