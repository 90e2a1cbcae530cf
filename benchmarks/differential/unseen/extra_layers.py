"""A library of layers that TensorFlow's process can import, and the analysis cannot read.

Only a call on a tensor creates variables, as a verdict on a package of a neutral name assumes.
"""

from __future__ import annotations

from typing import Any

import tensorflow as tf

v1 = tf.compat.v1


def project(x: Any, units: int, name: str | None = None) -> Any:
    """It has a variable that is not trainable."""
    with v1.variable_scope(name, "project"):
        shift = v1.get_variable("shift", [units], trainable=False)
        return x @ v1.get_variable("kernel", [x.shape[-1], units]) + shift


def perceptron(x: Any, units: int, depth: int) -> Any:
    """It uses up the automatic names of the caller's own layers."""
    for _ in range(depth):
        x = v1.layers.dense(x, units)
    return x


class Builder:
    def __init__(self) -> None:
        self.widths: list[int] = []

    def add(self, units: int) -> None:
        self.widths.append(units)

    def build(self, x: Any) -> Any:
        for units in self.widths:
            x = project(x, units)
        return x


class Affine(tf.Module):  # type: ignore[misc]
    def __init__(self, units: int) -> None:
        super().__init__()
        self.units = units
        self.kernel: Any = None

    def __call__(self, x: Any) -> Any:
        if self.kernel is None:
            self.kernel = tf.Variable(tf.ones([x.shape[-1], self.units]))
        return x @ self.kernel


class Mixer(tf.keras.layers.Layer):  # type: ignore[misc]
    def __init__(self, units: int, use_bias: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units, self.use_bias = units, use_bias

    def build(self, shape: Any) -> None:
        self.kernel = self.add_weight(name="kernel", shape=(int(shape[-1]), self.units))
        self.bias = self.add_weight(name="bias", shape=(self.units,)) if self.use_bias else 0.0

    def call(self, x: Any) -> Any:
        return x @ self.kernel + self.bias


class Tower(tf.keras.layers.Layer):  # type: ignore[misc]
    """It uses up automatic names too. In Keras 3, a `Checkpoint` would miss layers in a list."""

    def __init__(self, units: int, depth: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.depth = depth
        for index in range(depth):
            setattr(self, f"floor_{index}", tf.keras.layers.Dense(units))

    def call(self, x: Any) -> Any:
        for index in range(self.depth):
            x = getattr(self, f"floor_{index}")(x)
        return x
