"""Which variable an assignment takes its value from."""

from tflint_ckpt.core.events import Overwrite
from tflint_ckpt.frameworks.base import eager
from tflint_ckpt.frameworks.base.tensors import FetchedVariable, Tensor
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value


def overwrite(rt: Runtime, target: Value, value: Value) -> tuple[Overwrite, ...]:
    """Empty unless the target is one known variable."""
    if not isinstance(target, Tensor) or target.serial < 0:
        return ()
    if isinstance(value, FetchedVariable):
        return (Overwrite(target.serial, value.variable, value.moment),)
    if not isinstance(value, Tensor):
        return (Overwrite(target.serial, is_blank=True),)
    # In a graph, what has no inputs may be fed.
    is_constant = value.info.cells is not None or (eager.is_eager(rt) and not value.needs)
    is_blank = value.copy_of is None and not value.inputs and (value.is_random or is_constant)
    return (Overwrite(target.serial, value.copy_of, is_blank=is_blank),)


def overwrites(rt: Runtime, targets: Value, values: Value) -> tuple[Overwrite, ...]:
    """The same for two lists."""
    variables, (items, rest, _) = targets.elements(rt).items, values.elements(rt)
    padded = (*items, *[rest] * len(variables)) if rest else items
    return tuple(
        each for pair in zip(variables, padded, strict=False) for each in overwrite(rt, *pair)
    )
