"""The attributes of a Keras object that lead to weights, and the lists made of them."""

from __future__ import annotations

from typing import NamedTuple

from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.values import Const, Elements, Value, opaque

NAMED_WEIGHT = "weight "
"""Starts the entry among the attributes that stands for the name given to `add_weight`."""

Tracked = list[tuple[str, Value, bool]]
Split = tuple[Elements, Elements]

BOOKKEEPING = frozenset(
    "_trainable_weights _non_trainable_weights _weights _given build input output".split()  # noqa: SIM905
)


class Holdings(NamedTuple):
    """What a layer holds itself. Every use of a model asks each layer, and few ever change."""

    tracked: Tracked
    children: Elements
    split: Split
    weights: Elements
    metrics: list[Value]


def is_plain(value: Value | None) -> bool:
    """Most attributes are numbers, strings and tuples of those, which lead nowhere."""
    if type(value) is Tuple:
        return all([type(part) is Const for part in value.content.all])  # noqa: C419
    return type(value) is Const


def entries_of(attributes: Entries) -> Tracked:
    return [
        (name.removeprefix(NAMED_WEIGHT), value, value is entry)
        for name, entry in attributes.items()
        if type(entry) is not Const and isinstance(name, str) and name not in BOOKKEEPING
        if not is_plain(value := attributes.own(name)) and value
    ]


def distinct(*parts: Elements) -> Elements:
    """One after the other, without repeats. What follows an unknown stretch is still listed."""
    items: list[Value] = []
    rests: list[Value] = []
    for part in parts:
        items += part.items
        if part.rest is not None:
            rests.append(part.rest)
    return Elements(tuple(dict.fromkeys(items)), opaque(*rests) if rests else None)


def is_metric(value: Value) -> bool:
    return "tf.keras.metrics.Metric" in (value.types or ())
