"""`dynamic_rnn`, `static_rnn`, their bidirectional forms, and `raw_rnn`."""

from collections.abc import Callable

from tflint_ckpt.core.inventory import Hides
from tflint_ckpt.frameworks.base import nest
from tflint_ckpt.frameworks.base.dtypes import as_dtype, dtype_value
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.scopes import enter_scope
from tflint_ckpt.frameworks.base.surface.arguments import read_arguments
from tflint_ckpt.frameworks.base.tensors import as_tensor, tensor
from tflint_ckpt.frameworks.layers.kind import LayerCall
from tflint_ckpt.frameworks.layers.sequences import (
    all_steps,
    first_tensor,
    one_step,
    time_axis,
    time_steps,
    unpack_pair,
    zero_state,
)
from tflint_ckpt.frameworks.layers.weightless import CONCATENATE
from tflint_ckpt.frameworks.v1.rnn.cells import RnnCell
from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Const, Elements, Kwargs, Value, is_none, opaque
from tflint_ckpt.libraries.numpy.array_info import dim_value

models = Models("tf")

_Loop = Callable[[Runtime, Kwargs], tuple[Value, Value]]
"""From the arguments by name to the outputs and the final state."""


def _scope(rt: Runtime, given: Kwargs, default: str) -> Value:
    return Const(default) if given["scope"].truth(rt) is False else given["scope"]


def _initial_state(rt: Runtime, given: Kwargs, step: Value) -> Value:
    cell = given["cell"]
    if not is_none(given["initial_state"]):
        return given["initial_state"]
    batch = LayerCall(rt, {}, (first_tensor(step).shape,)).size(0)
    if isinstance(cell.unwrap(), RnnCell):
        return rt.invoke(cell, "zero_state", dim_value(batch), given["dtype"])
    return zero_state(rt, rt.getattr(cell, "state_size"), batch, as_dtype(given["dtype"]))


def _dynamic(rt: Runtime, given: Kwargs) -> tuple[Value, Value]:
    inputs, axis = given["inputs"], time_axis(rt, given["time_major"])
    with enter_scope(rt, _scope(rt, given, "rnn")):
        step = one_step(rt, inputs, axis)
        state = _initial_state(rt, given, step)
        with default_graph(rt).naming(rt, Name("while")):
            output, state = unpack_pair(rt, rt.call(given["cell"], step, state))
    return all_steps(rt, output, time_steps(inputs, axis), axis, state), state


def _static(rt: Runtime, given: Kwargs) -> tuple[Value, Value]:
    steps, outputs = given["inputs"].elements(rt), []
    with enter_scope(rt, _scope(rt, given, "rnn")) as scope:
        state = _initial_state(rt, given, Tuple(steps.all))
        for step in steps.all:
            output, state = unpack_pair(rt, rt.call(given["cell"], step, state))
            outputs.append(output)
            scope.reuse_variables(rt)
    rest = None if steps.rest is None else outputs.pop()
    return List(Elements(tuple(outputs), rest, steps.origins)), state


def _raw(rt: Runtime, given: Kwargs) -> Value:
    time = tensor(rt, (), "int32")

    def advance(*arguments: Value) -> list[Value]:
        result = rt.call(given["loop_fn"], time, *arguments)
        return [result.item(rt, Const(index)) for index in range(1, 5)]

    def stored(emitted: Value) -> Value:
        x = as_tensor(rt, emitted)
        array = rt.library.call(rt, "tf.TensorArray", dtype_value(x.dtype), time)
        return rt.invoke(array, "write", time, tensor(rt, x.shape, x.dtype, [emitted, carried]))

    with enter_scope(rt, _scope(rt, given, "rnn")):
        inputs, state, _, loop_state = advance(NONE, NONE, NONE)
        with default_graph(rt).naming(rt, Name("while")):
            output, state = unpack_pair(rt, rt.call(given["cell"], inputs, state))
            inputs, state, emitted, loop_state = advance(output, state, loop_state)
    carried = opaque(inputs, state, loop_state)
    return Tuple((nest.mapped(stored, emitted), state, loop_state))


def _both_ways(rt: Runtime, loop: _Loop, given: Kwargs) -> tuple[Tuple, Tuple]:
    results = []
    with enter_scope(rt, _scope(rt, given, "bidirectional_rnn")):
        for way in ("fw", "bw"):
            with enter_scope(rt, Const(way)) as scope:
                own = {name: given[f"{name}_{way}"] for name in ("cell", "initial_state")}
                results.append(loop(rt, {**given, **own, "scope": scope}))
    outputs, states = zip(*results, strict=True)
    return Tuple(outputs), Tuple(states)


def _joined(rt: Runtime, forward: Value, backward: Value) -> Value:
    """The outputs of both directions side by side, step by step if they are lists."""
    if isinstance(forward, List) and isinstance(backward, List):
        (ahead, rest, origins), behind = forward.content, backward.content
        steps = tuple(_joined(rt, a, b) for a, b in zip(ahead, behind.items, strict=False))
        return List(
            Elements(steps, rest and behind.rest and _joined(rt, rest, behind.rest), origins)
        )
    halves = as_tensor(rt, forward), as_tensor(rt, backward)
    call = LayerCall(rt, {"axis": Const(-1)}, tuple(half.shape for half in halves))
    return tensor(rt, CONCATENATE.output(call), halves[0].dtype, halves)


def _static_both_ways(rt: Runtime, given: Kwargs) -> Value:
    outputs, states = _both_ways(rt, _static, given)
    return Tuple((_joined(rt, *outputs.content.items), *states.content.items))


def _stacked(rt: Runtime, loop: _Loop, given: Kwargs) -> Value:
    cells, rest, origins = given["cells_fw"].elements(rt)
    inputs, states = given["inputs"], []
    if rest is not None:
        message = "the number of cells in this stack is not known"
        rt.gap(message, hides=Hides.VARIABLES, identity=rt.call_identity())
    scope = _scope(rt, given, "stack_bidirectional_rnn")
    with enter_scope(rt, scope), rt.paths.depending(origins):
        for index in range(len(cells)):
            own = {}
            for way in ("fw", "bw"):
                initial = given[f"initial_states_{way}"]
                own[f"cell_{way}"] = given[f"cells_{way}"].item(rt, Const(index))
                own[f"initial_state_{way}"] = (
                    NONE if is_none(initial) else initial.item(rt, Const(index))
                )
            with enter_scope(rt, Const(f"cell_{index}")) as inner:
                own |= {"inputs": inputs, "scope": inner if loop is _static else NONE}
                outputs, state = _both_ways(rt, loop, {**given, **own})
            inputs = _joined(rt, *outputs.content.items)
            states.append(unpack_pair(rt, state))
    if rest is not None:
        return Tuple(opaque(inputs) for _ in range(3))
    return Tuple((inputs, *(Tuple(state[way] for state in states) for way in (0, 1))))


def _define(run: Callable[[Runtime, Kwargs], object], signature: str, *names: str) -> None:
    @models.function(*names)
    def loop(rt: Runtime, /, *args: Value, **kwargs: Value) -> object:
        return run(rt, read_arguments(rt, f"tf.{names[0]}", signature, args, kwargs))


_PAIR = "cell_fw cell_bw inputs"
_PAIR_STATES = "initial_state_fw initial_state_bw dtype"
_STACK = "cells_fw cells_bw inputs initial_states_fw initial_states_bw dtype sequence_length"
_WHILE = "parallel_iterations swap_memory time_major scope"

_define(_dynamic, f"cell inputs sequence_length initial_state dtype {_WHILE}", "nn.dynamic_rnn")
_define(_raw, "cell loop_fn parallel_iterations swap_memory scope", "nn.raw_rnn")
_define(
    _static,
    "cell inputs initial_state dtype sequence_length scope",
    *("nn.static_rnn", "contrib.rnn.static_rnn"),
)
_define(
    lambda rt, given: _both_ways(rt, _dynamic, given),
    f"{_PAIR} sequence_length {_PAIR_STATES} {_WHILE}",
    "nn.bidirectional_dynamic_rnn",
)
_define(
    _static_both_ways,
    f"{_PAIR} {_PAIR_STATES} sequence_length scope",
    *("nn.static_bidirectional_rnn", "contrib.rnn.static_bidirectional_rnn"),
)
_define(
    lambda rt, given: _stacked(rt, _dynamic, given),
    f"{_STACK} parallel_iterations time_major scope swap_memory",
    "contrib.rnn.stack_bidirectional_dynamic_rnn",
)
_define(
    lambda rt, given: _stacked(rt, _static, given),
    f"{_STACK} scope",
    "contrib.rnn.stack_bidirectional_rnn",
)
