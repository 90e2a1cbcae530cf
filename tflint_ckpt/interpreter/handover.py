"""What becomes of the values that are handed to code without a model."""

from collections.abc import Iterable

from tflint_ckpt.interpreter.containers import Iterator
from tflint_ckpt.interpreter.lazy import Lazy, abandon, borrow
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value, contents


def hand_over(rt: Runtime, arguments: Iterable[Value], *, may_change: bool) -> None:
    """The callee may consume the generators among them, and perhaps change all that they hold."""
    pending = list(arguments)
    for value in contents(pending):
        if isinstance(value, Lazy):
            abandon(rt, value)
        elif isinstance(value, Iterator):
            borrow(rt, value)
    seen: dict[int, Value] = {}
    while may_change and pending:
        if id(value := pending.pop()) not in seen and not value.symbolic:
            seen[id(value)] = value
            pending += value.forget(rt)
