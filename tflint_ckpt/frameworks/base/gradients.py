"""Which variables a loss has a gradient for. Only those get optimizer slots."""

from collections.abc import Iterable

from tflint_ckpt.frameworks.base.tensors import Tensor, tensor
from tflint_ckpt.frameworks.base.variables import VariableValue
from tflint_ckpt.interpreter.containers import List, Sequence, Tuple
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Elements, Unknown, Value, contents, is_none, opaque

models = Models("tf")

models.define("none", "UnconnectedGradients.NONE")
models.define("zero", "UnconnectedGradients.ZERO")


def reached_from(
    losses: Iterable[Value], *, surely: bool, stops: Iterable[Value] = ()
) -> dict[object, Tensor]:
    found: dict[object, Tensor] = {}
    seen: set[int] = set()
    pending, ends = list(losses), {stop.key() for stop in stops if isinstance(stop, Tensor)}
    while pending:
        node = pending.pop()
        if id(node) in seen:
            continue
        seen.add(id(node))
        if isinstance(node, Tensor):
            found[node.key()] = node
            pending += () if node.key() in ends else node.inputs
        elif not surely:
            pending += node.parts()
    return found


def variables_read(results: Iterable[Value]) -> list[VariableValue]:
    found = reached_from(results, surely=False).values()
    return [value for value in found if isinstance(value, VariableValue)]


def variables_behind(loss: Value) -> list[VariableValue]:
    """The trainable variables that an eager loss is computed from."""
    found = (v for v in variables_read([loss]) if v.spec.trainable is not False)
    return sorted(found, key=lambda v: v.serial)


@models.function(ignores="grad_ys name gate_gradients aggregation_method")
def gradients(
    rt: Runtime,
    ys: Value,
    xs: Value,
    *,
    stop_gradients: Value = NONE,
    unconnected_gradients: Value = NONE,
) -> List:
    losses = [value for value in contents([ys]) if value.symbolic]
    stops = [stop for stop in contents([stop_gradients]) if not is_none(stop)]
    possible = reached_from(losses, surely=False, stops=stops)
    knows_stops = all(isinstance(stop, Tensor) for stop in stops)
    sure = reached_from(losses, surely=True, stops=stops) if knows_stops else {}
    unconnected = "none" if is_none(unconnected_gradients) else unconnected_gradients.text(rt)
    # TensorFlow refuses a loss without any gradient, so then the trail to it was lost.
    lost = bool(rt.findings.path_gaps) or not any(isinstance(k, tuple) for k in possible)

    lost = lost or unconnected != "none"

    def gradient(x: Value) -> Value:
        if not isinstance(x, Tensor):
            return opaque(tensor(rt, None, None, losses))
        result = tensor(rt, x.shape, x.dtype, losses)
        if x.key() in sure or unconnected == "zero":
            return result
        if x.key() in possible or lost or not isinstance(x, VariableValue):
            return Unknown(options=(NONE, result), sources=(result,))
        return NONE

    wanted = Elements((xs,)) if isinstance(xs, Tensor) else xs.elements(rt)
    return List(wanted.map(gradient))


@models.function(ignores="*args **kwargs")
def clip_by_global_norm(rt: Runtime, t_list: Value) -> Value:
    """Clipping changes neither shapes, nor which gradients are None."""
    clipped = List(t_list.elements(rt))
    return Tuple([clipped, tensor(rt, (), "float32", [clipped])])


@models.function(
    "contrib.training.clip_gradient_norms",
    "contrib.training.multiply_gradients",
    "contrib.slim.learning.clip_gradient_norms",
    "contrib.slim.learning.multiply_gradients",
    ignores="*args **kwargs",
)
def rescale_gradients(rt: Runtime, grads_and_vars: Value) -> Sequence:
    return List(grads_and_vars.elements(rt))
