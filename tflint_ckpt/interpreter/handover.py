"""What becomes of the values that are handed to code without a model."""

from collections.abc import Iterable

from tflint_ckpt.interpreter.containers import Iterator
from tflint_ckpt.interpreter.functions import Bound
from tflint_ckpt.interpreter.lazy import Lazy, abandon, borrow
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Const, Unknown, Value, contents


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


def within_reach(arguments: Iterable[Value]) -> list[Value]:
    """The objects and functions that the callee can get at, short of tensors."""
    found: dict[int, Value] = {}
    pending = list(arguments)
    while pending:
        value = pending.pop()
        if id(value) not in found and not value.symbolic and type(value) is not Const:
            found[id(value)] = value
            pending += value.parts()
            pending += [value.receiver] if isinstance(value, Bound) else []
            pending += value.options if isinstance(value, Unknown) else ()
            if isinstance(attributes := getattr(value, "attributes", None), Entries):
                pending += attributes.held()
    return list(found.values())
