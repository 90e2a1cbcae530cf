"""The same layers, under a name that does not suggest any."""

from extra_layers import Affine, Builder, Mixer, Tower, perceptron, project

__all__ = ["Affine", "Builder", "Mixer", "Tower", "perceptron", "project"]
