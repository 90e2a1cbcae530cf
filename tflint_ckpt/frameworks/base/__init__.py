"""Tensors, variables, gradients and names: what every style of TensorFlow is built on."""
