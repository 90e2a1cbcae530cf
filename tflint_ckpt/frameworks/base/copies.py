"""Which variable an assignment takes its value from."""

from tflint_ckpt.core.events import Overwrite
from tflint_ckpt.frameworks.base.tensors import FetchedVariable, Tensor
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value


def overwrite(target: Value, value: Value) -> tuple[Overwrite, ...]:
    """Empty unless the target is one known variable."""
    if not isinstance(target, Tensor) or target.serial < 0:
        return ()
    if isinstance(value, FetchedVariable):
        return (Overwrite(target.serial, value.variable, value.moment),)
    source = value.copy_of if isinstance(value, Tensor) else None
    return (Overwrite(target.serial, source),)


def overwrites(rt: Runtime, targets: Value, values: Value) -> tuple[Overwrite, ...]:
    """The same for two lists."""
    variables, (items, rest, _) = targets.elements(rt).items, values.elements(rt)
    padded = (*items, *[rest] * len(variables)) if rest else items
    return tuple(each for pair in zip(variables, padded, strict=False) for each in overwrite(*pair))
