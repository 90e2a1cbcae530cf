"""Shape functions of TensorFlow's operations."""
