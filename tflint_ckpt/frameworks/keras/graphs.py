"""The graph of a functional model, and the order that Keras gives to its layers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from tflint_ckpt.frameworks.base import nest
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.tensors import Either, Tensor, tensor
from tflint_ckpt.frameworks.base.variables import VariableValue
from tflint_ckpt.frameworks.keras import nodes
from tflint_ckpt.frameworks.keras.layer import KerasLayer
from tflint_ckpt.frameworks.keras.nodes import KerasHistory, KerasNode, flatten
from tflint_ckpt.frameworks.keras.versions import is_keras_3
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import TRUE, Elements, Unknown, Value, opaque


class OpLayer(KerasLayer):
    """An op on symbolic tensors, which Keras 2 wraps in a layer."""

    exact = True
    """It stands for exactly one op."""


@dataclass(frozen=True)
class LayerGraph:
    inputs: Value
    outputs: Value
    nodes: tuple[KerasNode, ...]
    """Each after those that it depends on."""
    operations: tuple[Value, ...]
    """The layers and ops, the deepest first."""
    complete: bool = True
    """Every layer between the inputs and the outputs was found."""
    counted: bool = True
    """The position of every operation is sure."""
    ordered: bool = True
    """The order of the layers that have weights is sure."""

    @cached_property
    def starts(self) -> list[Value]:
        return list(flatten(self.inputs))

    @cached_property
    def layers(self) -> Elements:
        """The operations, less the ops that Keras 3 wraps in no layer."""
        layers = tuple(
            each
            for each in self.operations
            if not (isinstance(each, OpLayer) and each.class_name == "Operation")
        )
        return Elements(layers, None if self.complete else Unknown())


class _GraphWalk:
    def __init__(self, rt: Runtime, package: str, inputs: Value) -> None:
        self.rt, self.package = rt, package
        self.history = rt.state(KerasHistory).nodes
        self.starts = {value: self._start(value) for value in flatten(inputs)}
        self.parents: dict[KerasNode, list[KerasNode]] = {}
        self.finished: list[KerasNode] = []
        self.seen: dict[Value, int] = {}
        self.complete = True

    def _start(self, value: Value) -> KerasNode:
        node = self.history.get(value)
        if node and "InputLayer" in (node.layer.types or ("",))[0]:
            return node
        # A model that starts in the middle of another gets an input layer of its own.
        return KerasNode(self._stand_in(KerasLayer, "InputLayer"), outputs=value)

    def _stand_in(self, make: Callable[[str, str], KerasLayer], class_name: str) -> KerasLayer:
        layer = make(self.package, class_name)
        layer.label = Name(class_name.lower(), certain=False)
        layer.attributes["built"] = TRUE
        return layer

    def producer(self, value: Value) -> KerasNode | None:
        if node := self.starts.get(value) or self.history.get(value):
            return node
        if not nodes.is_symbolic(self.rt, value):
            return None
        modern = is_keras_3(self.rt, self.package)
        layer = self._stand_in(OpLayer, "Operation" if modern else "TFOpLambda")
        assert isinstance(layer, OpLayer)
        layer.exact = isinstance(value, Tensor) and not value.output
        layer.attributes["output"] = value
        self.history[value] = KerasNode(layer, Tuple(nodes.operands(value)), outputs=value)
        return self.history[value]

    def producers(self, values: list[Value]) -> list[KerasNode]:
        found = [node for value in values if value.symbolic and (node := self.producer(value))]
        self.complete &= bool(found)
        return found

    def visit(self, outputs: Value) -> None:
        """Depth first, without recursion, since a model may be a thousand layers deep."""
        ends = [node for output in flatten(outputs) for node in self.producers([output])]
        pending = [(node, False) for node in reversed(ends)]
        while pending:
            node, done = pending.pop()
            if done:
                self.finished.append(node)
            elif node not in self.parents:
                self.seen.setdefault(node.layer, len(self.seen))
                is_start = node in self.starts.values()
                self.parents[node] = [] if is_start else self.producers(node.sources)
                pending += ((node, True), *((p, False) for p in reversed(self.parents[node])))

    def by_depth(self) -> list[Value]:
        node_depths: dict[KerasNode, int] = {}
        depths: dict[Value, int] = {}
        for node in reversed(self.finished):
            depth = depths[node.layer] = max(node_depths.get(node, 0), depths.get(node.layer, 0))
            for parent in self.parents[node]:
                node_depths[parent] = max(depth + 1, node_depths.get(parent, 0))
        for unused in self.starts.values():
            depths.setdefault(unused.layer, 0)
        return sorted(depths, key=lambda layer: (-depths[layer], self.seen.get(layer, -1)))

    def is_chain(self, layers: set[Value]) -> bool:
        """Whether each of the layers depends on the one before, so that depths do not matter."""
        reached: dict[KerasNode, int] = {}
        for node in self.finished:
            before = {reached.get(parent, 0) for parent in self.parents[node]}
            if isinstance(node.outputs, Either) and len(before) > 1:
                # One of the choices leaves a layer out.
                return False
            reached[node] = max(before, default=0) + (node.layer in layers)
        calls = sum(node.layer in layers for node in self.finished)
        return max(reached.values(), default=0) == calls


def trace(rt: Runtime, package: str, inputs: Value, outputs: Value) -> LayerGraph:
    walk = _GraphWalk(rt, package, inputs)
    walk.visit(outputs)
    operations = walk.by_depth()
    complete = walk.complete and not any(
        type(end) is Unknown and not end.symbolic for end in flatten(Tuple((inputs, outputs)))
    )
    counted = complete and all(each.exact for each in operations if isinstance(each, OpLayer))
    network = LayerGraph(
        inputs, outputs, tuple(walk.finished), tuple(operations), complete, counted
    )
    if counted:
        return network
    weights = {
        each: inner.all_weights(rt).all
        for each in operations
        if isinstance(inner := each.unwrap(), KerasLayer)
    }
    sure = all(_surely_exists(weight) for found in weights.values() for weight in found)
    chain = walk.is_chain({layer for layer, found in weights.items() if found})
    return replace(network, ordered=complete and sure and chain)


def _surely_exists(weight: Value) -> bool:
    return isinstance(weight, VariableValue) and bool(weight.record and weight.record.certain)


def replay(rt: Runtime, network: LayerGraph, inputs: Value, use: Callable[[Value], Value]) -> Value:
    """Run the graph on other inputs, with `use(layer)` in the place of each layer."""
    results = dict(zip(network.starts, flatten(inputs), strict=False))

    def current(structure: Value) -> Value:
        return nest.mapped(lambda value: results.get(value) or value, structure)

    for node in network.nodes:
        old = list(flatten(node.outputs))
        if not old or old[0] in results or not _is_call(node):
            continue
        if isinstance(node.layer, OpLayer):
            new = [_same_op(rt, node.outputs, current(node.inputs))]
        else:
            kwargs = {name: current(value) for name, value in node.kwargs.items()}
            args = [current(value) for value in (node.inputs, *node.args)]
            new = list(flatten(use(node.layer).call(rt, args, kwargs)))
        for before, after in zip(old, new, strict=False):
            aliases = before.sources if isinstance(before, Unknown) else ()
            results |= dict.fromkeys((before, *aliases), after)
    return current(network.outputs)


def _is_call(node: KerasNode) -> bool:
    return any(source.symbolic for source in node.sources)


def _same_op(rt: Runtime, result: Value, operands: Value) -> Value:
    if isinstance(result, Tensor):
        return tensor(rt, result.shape, result.dtype, [operands])
    return opaque(operands)
