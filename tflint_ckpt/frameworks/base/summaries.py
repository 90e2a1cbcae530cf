"""The shapes of a result and what it depends on, without the tensors in between."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Set
from typing import NamedTuple

from tflint_ckpt.core.shape import Dim, sizes_of
from tflint_ckpt.frameworks.base.computations import (
    Operands,
    Result,
    may_come_from_join,
    rebuilt,
    sources_of,
)
from tflint_ckpt.frameworks.base.tensors import Tensor, tensor
from tflint_ckpt.frameworks.base.variables import VariableValue
from tflint_ckpt.interpreter.identities import identify
from tflint_ckpt.interpreter.runtime import Observation, Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import Unknown, Value
from tflint_ckpt.libraries.numpy.array_info import Shaped


class Sizes(Operands):
    """Operands that are described without the origins and identities of their tensors."""

    def __init__(self, rt: Runtime, values: Iterable[Value]) -> None:
        super().__init__(values)
        self.identities = [_identities(rt, leaf) for leaf in self.leaves]

    def _describe(self, value: Value, depth: int) -> object:
        if isinstance(value, VariableValue):
            raise NotKnown
        if isinstance(value, Shaped) and not value.info.cells:
            self._details(value, depth)
            self.dims.clear()
            chance = (value.is_random, value.follows_chance) if isinstance(value, Tensor) else ()
            return type(value), sizes_of(value.shape), value.dtype, chance
        if type(value) is Unknown and depth:
            self.leaves += (value, *value.sources)
            options = [self._describe(option, depth - 1) for option in value.options]
            known = value.pattern, value.exists, value.library, value.member
            return len(value.sources), options, known, () if value.symbolic else value.origins
        return super()._describe(value, depth)


def _identities(rt: Runtime, leaf: Value) -> object:
    if isinstance(leaf, Shaped) and leaf.shape is not None:
        return [dim.measure for dim in leaf.shape]
    return identify(rt, leaf)


class _Sources(NamedTuple):
    """Among the operands, and what is older than the call."""

    sure: list[Value]
    """A gradient reaches these."""
    possible: list[Value]
    """It may reach these too."""
    needed: list[Value]


class Summary(Result):
    """Raises `NotKnown` unless the result surely reaches the operands only as arguments."""

    def __init__(
        self, result: Value, operands: Sizes, observed: Observation, used: Set[int]
    ) -> None:
        super().__init__(result, operands, observed)
        self._identities = operands.identities
        self._given = set(map(id, operands.leaves))
        graph = [leaf for leaf in operands.leaves if leaf.symbolic]
        if any(map(observed.has_read, graph)):
            raise NotKnown
        made = [out for out in self._outputs if id(out) not in self._given and self._is_made(out)]
        self._sources = {id(output): self._sources_of(output) for output in made}
        unexplained = [
            node
            for found in self._sources.values()
            for node in found.needed
            if node.symbolic
            and not (isinstance(node, Tensor) and node.serial in used)
            and not (id(node) in self._given or observed.has_read(node))
        ]
        if may_come_from_join(unexplained, graph):
            raise NotKnown

    def _sources_of(self, output: Value) -> _Sources:
        sure = self._ends(output, lambda node: node.inputs if isinstance(node, Tensor) else ())
        flowing = self._ends(output, lambda n: n.inputs if isinstance(n, Tensor) else n.parts())
        possible = [node for key, node in flowing.items() if key not in sure]
        return _Sources([*sure.values()], possible, [*self._ends(output, sources_of).values()])

    def _ends(self, start: Value, before: Callable[[Value], Iterable[Value]]) -> dict[int, Value]:
        ends, seen, pending = dict[int, Value](), set[int](), [start]
        while pending:
            if (key := id(node := pending.pop())) not in seen:
                seen.add(key)
                if key not in self._given and self._is_made(node):
                    pending += before(node)
                else:
                    ends[key] = node
        return ends

    def has_identities_of(self, operands: Sizes) -> bool:
        return operands.identities == self._identities

    def applied_to(self, rt: Runtime, operands: Sizes) -> Value:
        """A fresh result for operands of the same description."""
        twins = dict(zip(map(id, self._operands.leaves), operands.leaves, strict=True))
        pairs = zip(self._operands.leaves, operands.leaves, strict=True)
        histories = {old.history: new.history for old, new in pairs if old.history}
        is_same = self.has_identities_of(operands)

        def twin(old: Value) -> Value:
            if id(old) not in twins and (found := self._sources.get(id(old))):
                sources = _Sources(*([twins.get(id(n), n) for n in nodes] for nodes in found))
                if isinstance(old, Tensor):
                    twins[id(old)] = self._tensor(rt, old, sources, is_same)
                elif isinstance(old, Unknown):
                    new = twins[id(old)] = copy.copy(old)
                    if old.history:
                        new.history = histories.get(old.history, old.history)
                    new.options = tuple(map(twin, old.options))
                    new.sources = (_passing(rt, sources),) if old.sources else ()
                    twins[id(old)] = new if is_same else new.unlabelled()
            return twins.get(id(old), old)

        return rebuilt(self._result, twin)

    def _tensor(self, rt: Runtime, old: Tensor, sources: _Sources, is_same: bool) -> Tensor:
        info = self._infos[id(old)]
        shape = info.shape and tuple(
            Dim(None, dim.origins, dim.identity if is_same else None) if dim.size is None else dim
            for dim in info.shape
        )
        maybe = [Unknown(sources=tuple(sources.possible))] if sources.possible else []
        new = tensor(rt, shape, info.dtype, [*sources.sure, *maybe], sources.needed)
        new.is_random, new.follows_chance, new.reads = old.is_random, old.follows_chance, old.reads
        if is_same and shape is None and (identity := old._rank_identity):
            new.labelled(identity)
        return new


def _passing(rt: Runtime, sources: _Sources) -> Tensor:
    return tensor(rt, None, None, [*sources.sure, *sources.possible], sources.needed)
