"""Find TensorFlow checkpoint restore faults from source."""
