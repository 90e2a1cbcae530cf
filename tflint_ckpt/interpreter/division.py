"""`/` between integers, which rounds down in Python 2.

Where the version is open, a number has a value for each. It is known again once they agree, as
they do in `int(size / 2)`.
"""

from collections.abc import Callable

from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter import operators
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Const, Unknown, Value, join, opaque

_COMPARISONS = frozenset({"eq", "ne", "lt", "le", "gt", "ge"})


class NumberByPython(Value):
    """A number that differs between Python 2 and Python 3."""

    values: tuple[Const, Const]

    def text(self, rt: Runtime) -> str:
        return HOLE

    def operate(self, rt: Runtime, op: str, other: Value, reflected: bool) -> Value | None:
        if not isinstance(other, Const | NumberByPython):
            return None
        apply = operators.compare if op in _COMPARISONS else operators.binary
        operands = (other, self) if reflected else (self, other)
        return in_both(lambda left, right: apply(rt, op, left, right), *operands)


class _SameValue(NumberByPython, Const):
    """Such as 4 or 4.0, which differ only in type."""


class _DifferentValues(NumberByPython, Unknown):
    """Such as 3 or 3.5."""


def in_both(compute: Callable[..., Value], *operands: Value) -> Value:
    """Compute with each version's value of the operands."""
    return either(*(compute(*(in_python(each, python) for each in operands)) for python in (2, 3)))


def in_python(value: Value, python: int) -> Value:
    return (
        value.values[python - 2].tagged(value.origins)
        if isinstance(value, NumberByPython)
        else value
    )


def either(old: Value, new: Value) -> Value:
    """The value that is `old` in Python 2 and `new` in Python 3."""
    if not (isinstance(old, Const) and isinstance(new, Const)):
        return join(old, new)
    kinds = type(old.value), type(new.value)
    if not {*kinds} <= {int, float} or (kinds[0] is kinds[1] and old.value == new.value):
        return join(old, new)
    origins = new.origins if new.origins == old.origins else old.origins | new.origins
    same = old.value == new.value
    result: NumberByPython = (
        _SameValue(new.value, origins) if same else _DifferentValues(origins, exists=True)
    )
    result.values = old, new
    return result


def divide(rt: Runtime, left: Value, right: Value, version: Callable[[], int | None]) -> Value:
    """`left / right`. The version of Python is asked for only where it matters."""
    operands = in_python(left, 2), in_python(right, 2)
    python = version() if all(map(_is_integral, operands)) else 3
    # Either quotient of tensors has the same shape, and one op must not be built twice.
    if python == 3 or (python is None and opaque(left, right).symbolic):
        return operators.binary(rt, "truediv", left, right)
    floor = operators.binary(rt, "floordiv", *operands)
    if python == 2:
        return floor
    return either(floor, operators.binary(rt, "truediv", in_python(left, 3), in_python(right, 3)))


def _is_integral(value: Value) -> bool:
    if isinstance(value, Const):
        return isinstance(value.value, int)
    dtype = getattr(value, "dtype", None)
    return isinstance(dtype, str) and "int" in dtype
