"""numpy, and the shape algebra that tensors share with its arrays."""
