"""TensorFlow's object graph, and the saving that follows it."""
