"""What TensorFlow would do with two inventories, and why. Pure functions that print nothing."""
