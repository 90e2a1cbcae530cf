"""Turning a layer's description into variables and an output tensor."""

from collections.abc import Callable, Iterable
from functools import partial

from tflint_ckpt.core.events import Assign
from tflint_ckpt.core.inventory import Role
from tflint_ckpt.core.shape import Dim, Shape
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.tensors import Tensor, as_tensor, tensor
from tflint_ckpt.frameworks.base.variables import VariableValue, writing_op
from tflint_ckpt.frameworks.layers.conditions import is_given
from tflint_ckpt.frameworks.layers.elementwise import BATCH_NORM
from tflint_ckpt.frameworks.layers.kind import LayerKind, Weight
from tflint_ckpt.interpreter.containers import Sequence
from tflint_ckpt.interpreter.identities import identify
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import (
    FALSE,
    NONE,
    SPREAD,
    TRUE,
    Const,
    Unknown,
    Value,
    contents,
    is_none,
    opaque,
)

UPDATE_OPS = "update_ops"


class _MaybeBuilt(set[Value]):
    """The objects that were built although they may have been built before."""


def unless_built(rt: Runtime, owner: Value, build: Callable[[], None]) -> None:
    """Run `build`, which sets `built`, on the paths that have not."""
    built, maybe_built = rt.getattr(owner, "built"), rt.state(_MaybeBuilt)
    if built.truth(rt) is not None:
        rt.when(built, lambda: None, build)
        return

    def first_build() -> None:
        owner.set_attribute(rt, "built", FALSE)
        build()

    # Its variables stay uncertain, so further builds would only pile up copies of them.
    if owner not in maybe_built:
        maybe_built.add(owner)
        rt.when(built, lambda: None, first_build)
    owner.set_attribute(rt, "built", TRUE)


def make_weights(
    rt: Runtime, weights: Iterable[Weight], make: Callable[[Weight], Value]
) -> dict[str, Value]:
    """Make the weights whose tests may hold. The others are None, as the libraries leave them."""
    return {weight.name: rt.when(weight.when, partial(make, weight)) for weight in weights}


def weight_dtype(kind: LayerKind, dtype: str | None) -> str | None:
    """Batch norm keeps its variables in single precision when its input has less."""
    return "float32" if kind is BATCH_NORM and dtype in ("float16", "bfloat16") else dtype


def input_tensors(rt: Runtime, inputs: Value) -> list[Tensor]:
    """A layer's input, or each of a list of them."""
    several = isinstance(inputs, Sequence) and any(part.symbolic for part in contents([inputs]))
    if not several:
        return [as_tensor(rt, inputs)]
    items, rest, _ = inputs.elements(rt)
    found = [as_tensor(rt, item) for item in items]
    return found if rest is None else [*found, Tensor(None, None, [rest])]


def _is_statistic(value: Value) -> bool:
    return isinstance(value, VariableValue) and value.spec.role is Role.STATISTIC


def output_tensor(
    rt: Runtime, shape: Shape, dtype: str | None, inputs: Value, variables: Iterable[Value]
) -> Tensor:
    """A layer's output. No gradient flows to its statistics."""
    held = [value for value in contents(variables) if value.symbolic]
    learned = [value for value in held if not _is_statistic(value)]
    return tensor(rt, shape, dtype, [inputs, *learned], filter(_is_statistic, held))


def collect_updates(
    rt: Runtime, keys: Iterable[str], training: Value, inputs: Value, variables: Iterable[Value]
) -> None:
    """Add the ops that move a layer's statistics in training."""
    for statistic in contents(variables):
        if isinstance(statistic, VariableValue) and _is_statistic(statistic):
            statistics_read = default_graph(rt).statistics_read
            by_batch = isinstance(training, Const) and bool(training.value)
            read = statistics_read.get(statistic.serial) or not by_batch
            rt.heap.write(statistics_read, statistic.serial, read)
    if training.truth(rt) is not False:
        for statistic in filter(_is_statistic, contents(variables)):
            default_graph(rt).collect(rt, keys, writing_op(rt, Assign, [statistic], [inputs]))


def apply_optional(rt: Runtime, function: Value, x: Value, keywords: Value | None = None) -> Value:
    """Apply an activation or normalizer, which may be None."""
    if is_none(function) and not function.origins:
        return x

    def apply() -> Value:
        if is_none(function):
            return x
        return function.call(rt, (x,), {} if keywords is None else as_keywords(rt, keywords))

    if not function.is_vague:
        return rt.when(is_given(function), apply, lambda: x)
    test, choice = is_given(function), identify(rt, function, "is given")
    identity = identify(rt, function, x, keywords or NONE)
    result = rt.when(test.labelled(choice) if choice else test, apply, lambda: x)
    if isinstance(result, Unknown) and identity and isinstance(x, Tensor) and x.shape:
        # Such a function keeps all axes but the last, which `crelu` doubles.
        return Tensor((*x.shape[:-1], Dim(None, result.origins, identity)), x.dtype, [result])
    return result


def as_keywords(rt: Runtime, mapping: Value) -> dict[str, Value]:
    """What `**mapping` passes, where None stands for nothing."""
    mapping = mapping.present() if isinstance(mapping, Unknown) else mapping.unwrap()
    if is_none(mapping):
        return {}
    if not isinstance(mapping, Dict):
        return {SPREAD: opaque(mapping)}
    keywords = {}
    for key, value, certain in mapping.entries.listing():
        name = key.text(rt)
        keywords[SPREAD if HOLE in name else name] = value if certain else opaque(value)
    return keywords
