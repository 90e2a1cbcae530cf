"""What an unknown number would be, if each number that comes from outside were `OUTSIDE`.

An identity changes with every edit on the way to a value. Its example changes only with the
arithmetic, and so tells across versions of a program that a size is another one.
"""

from collections.abc import Callable, Iterable
from itertools import product
from typing import Any, NamedTuple

OUTSIDE = 1000
_MOST_VALUES = 8
_LARGEST = 2**2048
_LARGEST_EXPONENT = 2 * OUTSIDE


class Example(NamedTuple):
    values: frozenset[float]
    """Several where an unknown condition chooses."""
    of_shapes: bool = False
    """An op's shape rule had a part in it, which an op without a model would hide."""

    @property
    def is_computed_size(self) -> bool:
        return self != GIVEN and any(isinstance(value, int) for value in self.values)


def exactly(*values: float) -> Example:
    return Example(frozenset(values))


GIVEN = exactly(OUTSIDE)
"""That of a setting, or of what is measured on data, however those are named or loaded."""


def computed(operation: Callable[..., Any], *operands: Example | None) -> Example | None:
    """None where it cannot be told."""
    known = [each for each in operands if each is not None]
    if len(known) < len(operands):
        return None
    try:
        values = frozenset(operation(*row) for row in product(*(each.values for each in known)))
    except (ArithmeticError, TypeError, ValueError):
        return None
    return _bounded(values, known)


def either(choices: Iterable[Example | None]) -> Example | None:
    known = []
    for each in choices:
        if each is None:
            return None
        known.append(each)
    return _bounded(frozenset[float]().union(*(each.values for each in known)), known)


def power(base: float, exponent: float) -> Any:
    if abs(exponent) > _LARGEST_EXPONENT or abs(base) > OUTSIDE**2:
        raise OverflowError
    return base**exponent


def _bounded(values: frozenset[Any], operands: list[Example]) -> Example | None:
    if not 0 < len(values) <= _MOST_VALUES:
        return None
    if not all(isinstance(each, int | float) and abs(each) < _LARGEST for each in values):
        return None
    example = Example(values, any(each.of_shapes for each in operands))
    return GIVEN if example == GIVEN else example
