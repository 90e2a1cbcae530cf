"""The tensors that lead from some operands to a result, which can be copied for other operands."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from tflint_ckpt.core.shape import Dim
from tflint_ckpt.frameworks.base.tensors import Either, Tensor
from tflint_ckpt.frameworks.base.variables import VariableValue
from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.runtime import Observation
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import Const, Unknown, Value
from tflint_ckpt.libraries.numpy.arrays import Array

_DEPTH = 6
"""Of the containers around the tensors."""


class Operands:
    """Values, and a description of all that code can learn of them. Raises `NotKnown`."""

    def __init__(self, values: Iterable[Value]) -> None:
        self.leaves: list[Value] = []
        self.containers: list[Value] = []
        self.dims: list[Dim] = []
        """Those without a size, which count as equal when they are one object."""
        described = tuple(self._describe(value, _DEPTH) for value in values)
        parts = (*self.leaves, *self.containers, *self.dims)
        self.description: object = described, _aliases(parts)

    def _describe(self, value: Value, depth: int) -> object:
        return type(value), value.origins, *self._details(value, depth - 1)

    def _details(self, value: Value, depth: int) -> Iterable[object]:
        if type(value) is Const:
            return type(value.value), value.value
        if (type(value) is Tensor or type(value) is Array) and not value.attributes:
            self.leaves.append(value)
            self.dims += (dim for dim in value.shape or () if dim.size is None)
            return value.info, *_fields(value, "_born _info attributes owner inputs needs name")
        if type(value) is Unknown and not value.options:
            self.leaves += (value, *value.sources)
            return len(value.sources), *_fields(value, "sources")
        if value.is_vague:
            raise NotKnown
        self.containers.append(value)
        if depth and (type(value) is List or type(value) is Tuple):
            return [self._describe(item, depth) for item in value.content.items]
        if depth and type(value) is Dict:
            return [
                (self._describe(key, 1), self._describe(item, depth), certain)
                for key, item, certain in value.entries.listing()
            ]
        raise NotKnown


def _fields(value: Value, ignored: str) -> list[object]:
    names = ("history", "early_weights", "variable_bits", "input_tensors", *ignored.split())
    fields = (field for field in vars(value).items() if field[0] not in names)
    return [value.history and value.history.get(), *fields]


def _aliases(objects: Iterable[object]) -> tuple[int, ...]:
    """For each, the position of the first that is the same object."""
    first: dict[int, int] = {}
    return tuple(first.setdefault(id(each), index) for index, each in enumerate(objects))


class Result:
    """Raises `NotKnown` for a result that holds more than tensors and plain values."""

    def __init__(self, result: Value, operands: Operands, observed: Observation) -> None:
        self._operands, self._observed = operands, observed
        self._outputs: list[Value] = []
        self._result = rebuilt(result, self._kept)
        self._infos = {id(out): out.info for out in self._outputs if isinstance(out, Tensor)}
        if any(info.cells for info in self._infos.values()):
            raise NotKnown

    def _kept(self, output: Value) -> Value:
        if isinstance(output, List | Dict):
            # The program may tell a copy from a container that it holds.
            if self._observed.has_read(output) or output in self._operands.containers:
                raise NotKnown
        elif not isinstance(output, Tuple):
            self._outputs += (output, *output.options) if isinstance(output, Unknown) else (output,)
        return output

    def _is_made(self, node: Value) -> bool:
        if isinstance(node, Const | VariableValue):
            return False
        if isinstance(node, Tensor) and node.is_older_than(self._observed.began):
            return False
        if type(node) in (Unknown, Either) or (type(node) is Tensor and not node.attributes):
            return True
        raise NotKnown


class Computation(Result):
    def __init__(self, result: Value, operands: Operands, observed: Observation) -> None:
        super().__init__(result, operands, observed)
        self._nodes: list[Value] = []
        """What was made on the way, each after its sources."""
        self._captured: list[Value] = []
        """The variables and constants that it also starts from."""
        self._walk()

    @classmethod
    def of(cls, result: Value, operands: Operands, observed: Observation) -> Computation | None:
        """None unless the result surely reaches the operands only through the arguments."""
        try:
            computation = cls(result, operands, observed)
        except NotKnown:
            return None
        graph = [leaf for leaf in operands.leaves if leaf.symbolic]
        if any(map(observed.has_read, graph)):
            return None
        return None if may_come_from_join(computation._captured, graph) else computation

    def _walk(self) -> None:
        seen = set(map(id, self._operands.leaves))
        pending = [(output, False) for output in self._outputs]
        while pending:
            node, is_done = pending.pop()
            if is_done:
                self._nodes.append(node)
            elif id(node) not in seen:
                seen.add(id(node))
                if self._is_made(node):
                    pending += ((node, True), *((source, False) for source in sources_of(node)))
                else:
                    self._captured.append(node)

    def applied_to(self, operands: Operands) -> Value:
        """The result for operands of the same description."""
        twins = dict(zip(map(id, self._operands.leaves), operands.leaves, strict=True))
        dims = dict(zip(map(id, self._operands.dims), operands.dims, strict=True))

        pairs = zip(self._operands.leaves, operands.leaves, strict=True)
        histories = {old.history: new.history for old, new in pairs if old.history}

        def twins_of(values: tuple[Value, ...]) -> tuple[Value, ...]:
            return tuple([twins.get(id(value), value) for value in values])

        def twin_dim(dim: Dim) -> Dim:
            return dim if dim.size is not None else dims.setdefault(id(dim), replace(dim))

        for node in self._nodes:
            twin = twins[id(node)] = copy.copy(node)
            if isinstance(twin, Unknown):
                twin.sources, twin.options = twins_of(twin.sources), twins_of(twin.options)
                if twin.history:
                    twin.history = histories.get(twin.history, twin.history)
            elif isinstance(twin, Tensor):
                twin.connect(twins_of(twin.inputs))
                vars(twin)["needs"] = twins_of(twin.needs)
                # The program can reach an output, and change it.
                if info := self._infos.get(id(node)):
                    twin.owner, twin.attributes = twin, Entries()
                    twin.info = replace(info, shape=info.shape and tuple(map(twin_dim, info.shape)))
        return rebuilt(self._result, lambda output: twins.get(id(output), output))


def sources_of(node: Value) -> tuple[Value, ...]:
    if isinstance(node, Unknown):
        return (*node.sources, *node.options)
    return (*node.inputs, *node.needs) if isinstance(node, Tensor) else ()


def may_come_from_join(nodes: Sequence[Value], operands: Sequence[Value]) -> bool:
    """A join of two operands refers to what both were computed from."""
    if not nodes or len(operands) < 2:
        return False
    reached = Counter(each for operand in operands for each in _ancestry(operand))
    return any(reached[id(node)] > 1 for node in nodes)


def _ancestry(value: Value) -> set[int]:
    found, pending = set[int](), [value]
    while pending:
        if id(node := pending.pop()) not in found:
            found.add(id(node))
            pending += sources_of(node)
    return found


def rebuilt(value: Value, visit: Callable[[Value], Value], depth: int = _DEPTH) -> Value:
    """A structure with containers of its own. `visit` sees each part, and replaces the leaves."""
    value = visit(value)
    if isinstance(value, Const | Tensor | Unknown):
        return value
    if value.is_vague:
        raise NotKnown
    if depth and (type(value) is List or type(value) is Tuple):
        return value.like(value.content.map(lambda item: rebuilt(item, visit, depth - 1)))
    if depth and type(value) is Dict and value.pairs()[1] is None:
        items = ((key, rebuilt(item, visit, depth - 1)) for key, item in value.pairs()[0])
        return Dict(Entries.from_pairs(items), value.origins)
    raise NotKnown
