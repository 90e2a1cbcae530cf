"""Which call of which layer a tensor came from."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from dataclasses import dataclass, field

from tflint_ckpt.frameworks.base import nest
from tflint_ckpt.frameworks.base.tensors import Tensor, tensor
from tflint_ckpt.frameworks.base.variables import VariableValue
from tflint_ckpt.interpreter.containers import Sequence
from tflint_ckpt.interpreter.heap import Table
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Args, Kwargs, Stamp, Unknown, Value


@dataclass(eq=False)
class KerasNode:
    """One call of a layer, or one op between layers."""

    layer: Value
    inputs: Value = NONE
    args: Args = ()
    kwargs: Kwargs = field(default_factory=dict)
    outputs: Value = NONE
    symbolic: bool = True
    """Its tensors describe a functional model, and have no values."""

    @property
    def sources(self) -> list[Value]:
        given = self.inputs, *self.args, *[self.kwargs[name] for name in sorted(self.kwargs)]
        return [leaf for value in given for leaf in flatten(value)]


@dataclass
class KerasHistory:
    nodes: dict[Value, KerasNode] = field(default_factory=dict)
    symbolic: dict[Value, bool] = field(default_factory=dict)
    """What is known so far of whether a tensor stems from an `Input`."""


SURE = Stamp()


class Presence(Table[KerasNode, Stamp]):
    """For the calls that are made under an unknown condition or count, the identity of that."""

    __slots__ = ()

    def merge(self, a: Stamp | None, b: Stamp | None) -> Stamp | None:
        return Stamp(None)


def is_foreign_output(value: Value) -> bool:
    """Whether it is the symbolic output of a model or a layer that has no model here."""
    return isinstance(value, Unknown) and bool(value.library) and value.member == "output"


def flatten(structure: Value, depth: int = 8) -> Iterator[Value]:
    """The leaves in Keras's order, where a dict goes by its sorted keys."""
    inner = structure.unwrap()
    if not depth or not isinstance(inner, Sequence | Dict):
        yield structure
    elif isinstance(inner, Sequence):
        for item in inner.content.all:
            yield from flatten(item, depth - 1)
    else:
        for _, item, _ in sorted(inner.entries.listing(), key=lambda entry: repr(entry[0])):
            yield from flatten(item, depth - 1)


def operands(value: Value) -> list[Value]:
    """What an op's result was computed from, apart from variables."""
    found = (*value.inputs, *value.needs) if isinstance(value, Tensor) else value.parts()
    return [each for each in found if each.symbolic and not isinstance(each, VariableValue)]


def is_symbolic(rt: Runtime, start: Value) -> bool:
    """Whether a tensor stems from an `Input`."""
    known = rt.state(KerasHistory).symbolic
    pending = [start] if start.symbolic else []
    while pending:
        value = pending.pop()
        if value not in known:
            before = operands(value)
            if unseen := [each for each in before if each not in known]:
                pending += (value, *unseen)
            else:
                known[value] = any(known[each] for each in before)
    return known.get(start, False)


def _own_copy(rt: Runtime, value: Value) -> Value:
    if isinstance(value, VariableValue):
        return tensor(rt, value.shape, value.dtype, [value])
    if isinstance(value, Unknown):
        sources = (tensor(rt, None, None, [value]),)
        return Unknown(value.origins, sources=sources, library=value.library)
    return copy.copy(value) if isinstance(value, Tensor) else value


def as_placeholders(rt: Runtime, structure: Value) -> Value:
    """What `call` gets for symbolic arguments: placeholders that belong to no functional model."""

    def placeholder(value: Value) -> Value:
        if not is_symbolic(rt, value):
            return value
        twin = copy.copy(value)
        rt.state(KerasHistory).symbolic[twin] = False
        if isinstance(twin, Unknown):
            twin.sources = tuple(as_placeholders(rt, source) for source in twin.sources)
        return twin

    return nest.mapped(placeholder, structure)


def record(rt: Runtime, node: KerasNode, outputs: Value) -> Value:
    """The outputs as tensors of their own, since a layer may return what it was given."""
    node.outputs = nest.mapped(lambda value: _own_copy(rt, value), outputs)
    register(rt, node)
    return node.outputs


def register(rt: Runtime, node: KerasNode) -> None:
    history = rt.state(KerasHistory)
    if rt.paths.forked:
        rt.heap.write(rt.state(Presence), node, SURE)
    for output in flatten(node.outputs):
        # An op on a result that is not known refers to the tensor behind it.
        aliases = output.sources if isinstance(output, Unknown) else ()
        for value in (output, *aliases) if output.symbolic else ():
            history.nodes[value], history.symbolic[value] = node, node.symbolic
