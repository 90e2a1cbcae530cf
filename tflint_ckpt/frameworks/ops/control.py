"""Control flow inside a graph. TensorFlow calls each function once, in a name scope."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import cache, reduce

from tflint_ckpt.core.shape import Dim
from tflint_ckpt.frameworks.base import nest
from tflint_ckpt.frameworks.base.ancestry import upstream
from tflint_ckpt.frameworks.base.dtypes import as_dtype
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.tensor_shapes import batched, unbatched
from tflint_ckpt.frameworks.base.tensors import Tensor, common_dtype, static, tensor
from tflint_ckpt.frameworks.ops.structures import derived_from, only_or_all
from tflint_ckpt.frameworks.ops.table import Op, OpCall, Ops, Result, node
from tflint_ckpt.frameworks.ops.tensor_arrays import TensorArray
from tflint_ckpt.interpreter.containers import List, Sequence
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, SPREAD, Const, Unknown, Value, is_none, opaque
from tflint_ckpt.libraries.numpy.array_info import ArrayInfo, as_shape

models = Ops("tf")
op, rule = models.op, models.rule

op("no_op", "", node)
op("tables_initializer initialize_all_tables", "", node, "init_all_tables")
op("Assert debugging.Assert", "condition data summarize", node, "Assert/")
for _name in ("equal", "less", "less_equal", "greater", "greater_equal", "rank"):
    op(
        f"assert_{_name} debugging.assert_{_name}",
        "x y data summarize message",
        node,
        f"assert_{_name}/",
    )

_GROUP = Op("tf.group", "inputs", node, "group_deps", "")


@models.function()
def group(rt: Runtime, *inputs: Value, **kwargs: Value) -> Value:
    return _GROUP.call(rt, [List(inputs)], kwargs)


@rule("tuple", "tensors name control_inputs", "tuple/")
def tuple_(call: OpCall) -> Result:
    def gated(value: Value) -> Value:
        if not isinstance(value, Tensor):
            return value
        return tensor(call.rt, value.shape, value.dtype, [value], call.arguments.values())

    call.claim()
    return nest.mapped(gated, List(call.members("tensors")))


@rule("with_dependencies", "dependencies +output_tensor", "control_dependency")
def with_dependencies(call: OpCall) -> Result:
    return call.info("output_tensor")


@rule("py_func py_function numpy_function", "func inp Tout stateful", "PyFunc")
def py_func(call: OpCall) -> Result:
    """The function runs only in a session, where it cannot add to the graph."""
    call.claim()

    def result(dtype: Value) -> Value:
        made = tensor(call.rt, None, as_dtype(dtype), needs=[call["inp"]])
        return opaque(made) if isinstance(dtype, Unknown) else made

    types = call["Tout"]
    return nest.mapped(result, List(types.content) if isinstance(types, Sequence) else types)


@contextmanager
def _inside(call: OpCall, *more: str) -> Iterator[None]:
    """Enter the op's name scope, and then the ones that it opens in turn."""
    scope = call.claim()
    with default_graph(call.rt).naming(
        call.rt, scope._replace(text="/".join((scope.text, *more, "")))
    ):
        yield


def _either(rt: Runtime, arms: list[Value], needs: Value) -> Value:
    """What one of several arms gives. A gradient is built for each of them."""

    def merged(*leaves: Value) -> Value:
        if all(map(is_none, leaves)):
            return NONE
        info = reduce(ArrayInfo.join, (static(rt, leaf) for leaf in leaves))
        dtype = info.dtype or common_dtype(rt, leaves)
        made = tensor(rt, info.shape, dtype, leaves, [needs])
        return opaque(made) if all(isinstance(leaf, Unknown) for leaf in leaves) else made

    return nest.mapped(merged, *sorted(arms, key=lambda arm: isinstance(arm, Unknown)))


@rule("cond", "pred true_fn|fn1 false_fn|fn2 strict", "cond/")
def cond(call: OpCall) -> Result:
    with _inside(call):
        arms = [call.rt.call(call[name]) for name in ("true_fn", "false_fn")]
    result = _either(call.rt, arms, call["pred"])
    return result if call["strict"].truth(call.rt) else only_or_all(result)


@rule("case", "pred_fn_pairs default exclusive strict", "case/")
def case(call: OpCall) -> Result:
    rt, pairs = call.rt, call["pred_fn_pairs"]
    members = (rt.invoke(pairs, "items") if isinstance(pairs, Dict) else pairs).elements(rt)
    functions = [pair.item(rt, Const(1)) for pair in members.all]
    functions += [call["default"]] if call.has("default") else []
    arms = []
    for index, function in enumerate(functions):
        # Each test is a `cond` inside the last one's other arm.
        with _inside(call, *["cond"] * min(index + 1, len(functions) - 1)):
            arms.append(rt.call(function))
    return only_or_all(_either(rt, arms or [Unknown()], pairs))


def _feeding(value: Value, next_values: Callable[[Value], list[Value]]) -> list[Value]:
    """The next values of the loop variables that `value` is surely computed from, in any step."""
    found: dict[int, Value] = {}
    pending = [value]
    while pending:
        for step in next_values(pending.pop()):
            if id(step) not in found:
                found[id(step)] = step
                pending.append(step)
    return list(found.values())


def _carried(rt: Runtime, before: Value, after: Value) -> Value:
    """A loop's results. From one step to the next, each may come to depend on any other."""
    others = opaque(after)

    @cache
    def next_values(value: Value) -> list[Value]:
        start = value.element if isinstance(value, TensorArray) else value
        if not isinstance(start, Tensor):
            return []
        return [steps[each.key()] for each in upstream(start, lambda node: node.key() in steps)]

    def carry(first: Value, last: Value) -> Value:
        if not isinstance(first, Tensor | TensorArray):
            return opaque(first, last)
        inputs = [last, *_feeding(last, next_values), others]
        if isinstance(first, Tensor):
            return tensor(rt, first.shape, first.dtype, [first, *inputs])
        shape = last.element.shape if isinstance(last, TensorArray) else None
        return first.holding(Tensor(shape, None, inputs))

    steps: dict[Hashable, Value] = {}
    nest.mapped(lambda first, last: steps.setdefault(first, last), before, after)
    return nest.mapped(carry, before, after)


@rule(
    "while_loop",
    "cond body loop_vars shape_invariants parallel_iterations back_prop swap_memory",
    "while/",
)
def while_loop(call: OpCall) -> Result:
    rt = call.rt
    state = derived_from(rt, call["loop_vars"])
    if call.has("shape_invariants"):

        def loosened(leaf: Value, shape: Value) -> Value:
            return (
                tensor(rt, as_shape(rt, shape), leaf.dtype, [leaf])
                if isinstance(leaf, Tensor)
                else leaf
            )

        state = nest.mapped(loosened, state, call["shape_invariants"])
    items, rest, _ = state.elements(rt)
    with _inside(call):
        spread = {SPREAD: rest} if rest else {}
        call["cond"].call(rt, items, spread)
        after = call["body"].call(rt, items, spread)
    if len(items) == 1 and not isinstance(after, Sequence):
        after = List([after])
    result = _carried(rt, state, after)
    return result if call["return_same_structure"].truth(rt) else only_or_all(result)


def _steps(call: OpCall) -> Dim:
    leaves = nest.leaves(call["elems"]).items
    shape = static(call.rt, leaves[0]).shape if leaves else None
    return shape[0] if shape else Dim()


_LOOPING = "parallel_iterations back_prop swap_memory"


@rule("map_fn", f"fn elems dtype {_LOOPING} infer_shape", "map/")
def map_fn(call: OpCall) -> Result:
    with _inside(call, "while"):
        result = call.rt.call(call["fn"], derived_from(call.rt, call["elems"], unbatched))
    return derived_from(call.rt, result, batched(_steps(call)))


def _accumulate(call: OpCall) -> Value:
    rt = call.rt
    element = derived_from(rt, call["elems"], unbatched)
    state = derived_from(rt, call["initializer"] if call.has("initializer") else element)
    with _inside(call, "while"):
        return _carried(rt, state, rt.call(call["fn"], state, element))


def _scan(call: OpCall) -> Result:
    return derived_from(call.rt, _accumulate(call), batched(_steps(call)))


op("scan", f"fn elems initializer {_LOOPING} infer_shape reverse", _scan, "scan/")
op("foldl", f"fn elems initializer {_LOOPING}", _accumulate, "foldl/")
op("foldr", f"fn elems initializer {_LOOPING}", _accumulate, "foldr/")
