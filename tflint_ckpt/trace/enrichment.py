"""Giving traced variables what only the source knows: origins, roles and serials."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import count

from tflint_ckpt.core.events import Matching, Transfer
from tflint_ckpt.core.inventory import Inventory, Variable
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.shape import Shape
from tflint_ckpt.trace.records import Trace, TracedTransfer


class Enricher:
    def __init__(self, run: Run, trace: Trace, pairs: Mapping[Transfer, TracedTransfer]) -> None:
        by_name = _unique_names(run.made)
        self._predicted = {
            traced.serial: by_name[name]
            for name, traced in _unique_names(trace.variables).items()
            if name in by_name
        }
        # A key says more than a name, which eager variables share freely.
        by_key = {
            traced.serial: source
            for event, seen in pairs.items()
            for traced in seen.transfer.inventory.variables
            if traced.serial >= 0 and (source := event.inventory.by_key.get(traced.key))
        }
        taken = {source.serial for source in by_key.values()}
        self._predicted = {i: v for i, v in self._predicted.items() if v.serial not in taken}
        self._predicted |= by_key
        # A graph that is built twice repeats its names.
        self._by_name = {variable.name: variable for variable in run.made}
        self._first_fresh = max((variable.serial for variable in run.variables), default=-1) + 1
        fresh = count(self._first_fresh)
        self._serials: dict[object, int] = defaultdict(lambda: next(fresh))

    def explain(self, traced: Transfer, predicted: Transfer | None = None) -> Inventory:
        variables = traced.inventory.variables
        known = predicted.inventory.by_key if predicted else {}
        if traced.matching in (Matching.NAME, Matching.OBJECT):
            # These come alphabetically, where the source has them in the order of creation.
            variables = tuple(sorted(variables, key=lambda variable: variable.serial))
        named = self._by_name if traced.matching is Matching.NAME else {}
        explained = (self.variable(v, known.get(v.key) or named.get(v.name)) for v in variables)
        if traced.matching is not Matching.NAME:
            # Whether the program chose such a name is not known, so it must not suggest a swap.
            explained = (replace(v, name=v.key) if self.is_new(v) else v for v in explained)
        return Inventory(tuple(explained), traced.inventory.gaps)

    def variable(self, traced: Variable, source: Variable | None = None) -> Variable:
        source = source or self._predicted.get(traced.serial)
        if source is None:
            label = traced.key if traced.serial < 0 else traced.serial
            return replace(traced, serial=self._serials[label])
        return replace(
            source,
            key=traced.key,
            shape=_with_origins(traced.shape, source.shape),
            dtype=traced.dtype,
            certain=True,
            aliases=traced.aliases,
            layer=traced.layer,
        )

    def made(self, traced: Iterable[Variable]) -> tuple[Variable, ...]:
        return tuple(
            self.variable(v, self._predicted.get(v.serial) or self._by_name.get(v.name))
            for v in traced
        )

    def is_new(self, explained: Variable) -> bool:
        """Whether only the trace knows of it."""
        return explained.serial >= self._first_fresh


def _unique_names(variables: Iterable[Variable]) -> dict[str, Variable]:
    variables = list(variables)
    uses = Counter(variable.name for variable in variables)
    return {variable.name: variable for variable in variables if uses[variable.name] == 1}


def _with_origins(traced: Shape, predicted: Shape) -> Shape:
    if traced is None or predicted is None or len(traced) != len(predicted):
        return traced
    return tuple(replace(old, size=new.size) for new, old in zip(traced, predicted, strict=True))
