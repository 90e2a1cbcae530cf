"""The names that each Keras gives to layers that have none."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.inventory import Naming
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.keras import versions
from tflint_ckpt.frameworks.keras.variables import automatic_name
from tflint_ckpt.frameworks.layers.layer import snake_case
from tflint_ckpt.interpreter.runtime import Runtime

_WORD_START = re.compile(r"(?<=.)(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])")


@cache
def by_words(class_name: str) -> str:
    return _WORD_START.sub("_", class_name).lower()


def snake_name(rt: Runtime, package: str, class_name: str) -> str:
    """A class's automatic name. Before 2.7 a digit could end a word: `conv_lst_m2d`."""
    old, new = snake_case(class_name), by_words(class_name)
    if old == new or not rt.has(Behaviour.DIGITS_STAY_IN_WORDS):
        return old
    return f"private{new}" if new[0] == "_" and not versions.is_keras_3(rt, package) else new


def next_name(rt: Runtime, package: str, stem: str) -> Name:
    if versions.is_keras_3(rt, package):
        return automatic_name(rt, stem).as_automatic(rt, Naming.LAYER)
    # Standalone Keras keeps counts of its own, and starts them at 1.
    standalone, counts = versions.is_multi_backend(rt, package), default_graph(rt).layer_counts
    before = counts.increment(rt, f"keras {stem}" if standalone else stem)
    number, certain = before.times + standalone, before.certain
    return Name(stem).numbered(number, certain=certain).as_automatic(rt, Naming.LAYER)


@contextmanager
def fresh_name_counts(rt: Runtime, package: str) -> Iterator[None]:
    """Keras 2 counts automatic names for each graph, and traces code in a new one."""
    graph = default_graph(rt)
    outer = graph.layer_counts
    if not (versions.is_keras_3(rt, package) or versions.builds_graph(rt, package)):
        graph.layer_counts = type(outer)()
    try:
        yield
    finally:
        graph.layer_counts = outer
