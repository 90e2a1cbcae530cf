"""`repeat` and `stack`, which apply one layer several times under numbered scopes."""

from tflint_ckpt.core.origin import Origins
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base.scopes import enter_scope
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.containers import Sequence
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import (
    NONE,
    Args,
    Const,
    Kwargs,
    Unknown,
    Value,
    is_none,
    opaque,
    string,
)

models = Models("tf.contrib.layers")


def _function_name(rt: Runtime, layer: Value) -> Value:
    name = layer.attribute(rt, "__name__")
    if isinstance(name, Const):
        return name
    wrapped = layer.attribute(rt, "func")
    return (wrapped and wrapped.attribute(rt, "__name__")) or string(HOLE)


def _chain(
    rt: Runtime,
    default_scope: str,
    x: Value,
    layer: Value,
    steps: list[Args] | None,
    origins: Origins,
    kwargs: Kwargs,
) -> Value:
    scope = kwargs.get("scope", NONE)
    with enter_scope(rt, scope, default_scope), rt.paths.depending(origins):
        stem = _function_name(rt, layer) if is_none(scope) else scope
        if steps is None:
            rt.gap(f"the number of layers in this `{default_scope.lower()}` is not known")
            return opaque(x, Unknown(origins))
        for number, args in enumerate(steps, 1):
            rt.paths.step()
            name = string(f"{stem.text(rt)}_{number}", stem.origins)
            x = layer.call(rt, (x, *args), {**kwargs, "scope": name})
        return x


@models.function()
def repeat(
    rt: Runtime, /, inputs: Value, repetitions: Value, layer: Value, *args: Value, **kwargs: Value
) -> Value:
    times = repetitions.value if isinstance(repetitions, Const) else None
    steps: list[Args] | None = None
    if isinstance(times, int) and times <= limits.ITEMS:
        steps = [args] * times
    return _chain(rt, "Repeat", inputs, layer, steps, repetitions.origins, kwargs)


@models.function()
def stack(rt: Runtime, /, inputs: Value, layer: Value, stack_args: Value, **kwargs: Value) -> Value:
    items, rest, origins = stack_args.elements(rt)
    steps: list[Args] = [i.content.items if isinstance(i, Sequence) else (i,) for i in items]
    return _chain(rt, "Stack", inputs, layer, None if rest else steps, origins, kwargs)
