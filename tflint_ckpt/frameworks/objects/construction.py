"""How a saved object is put together, and which of the run's gaps have a bearing on it.

An object with parts that are not known is sealed: the identity of its construction takes in those
parts and their places, so that two with one identity have the same variables at the same keys.

A gap has a `reach`, the objects that its code was handed, and enters only their inventories. A save
that holds the very objects of an earlier restore fits it without any identity
(`matching/resuming.py`).

A gap clouds a Keras model or a `tf.train.Checkpoint` only if its code is part of that object or is
handed it, which a metric or a data loader is not. A layer without a model fits when both runs make
it with the same arguments, give it the same input shapes, and put it in the same place. So does a
layer under an unknown condition or count. With an optimizer that has no model, the weights are
judged, and the verdict says that the optimizer's state is assumed to fit.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, singledispatch
from typing import NamedTuple

from tflint_ckpt.core.identity import Identity, derive
from tflint_ckpt.core.inventory import Gap, Hides, Inventory, Seal, Variable
from tflint_ckpt.frameworks.base.variables import VariableValue
from tflint_ckpt.frameworks.objects.declared_weights import declared_weights
from tflint_ckpt.frameworks.objects.unchanged import WalkedState
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.containers import Container
from tflint_ckpt.interpreter.containers import Sequence as Listed
from tflint_ckpt.interpreter.heap import watching
from tflint_ckpt.interpreter.identities import identify
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.registry import External
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import TRUE, Const, Essence, Unknown, Value

_OPTIMIZER = re.compile(r"optimi[sz]er|(^|[._])opt(im)?($|[._])", re.I)
_DEPTH = 6


class Makeup(NamedTuple):
    """What one of a library's objects adds to a construction."""

    attributes: Entries | None = None
    skipped: frozenset[str] = frozenset()
    """The attributes that lead to nothing which is saved."""
    members: Sequence[Value] = ()
    """What else it holds, in order."""
    words: Essence = ()
    is_exact: bool = True
    """Whether its variables and their keys are all known, if those of its parts are."""
    is_unbuilt: bool = False
    trainable: Value = TRUE
    built_if: Essence = ()
    """For one that only some paths have built, what decides that and how."""


@singledispatch
def makeup(native: Value, rt: Runtime) -> Makeup | None:
    """None for what no checkpoint looks into."""
    return None


def is_part(native: Value) -> bool:
    """Whether it has a makeup."""
    return makeup.dispatch(type(native)) is not makeup.registry[object]


def is_unmodelled(rt: Runtime, value: Value) -> bool:
    """Whether it may be a layer or a module that has no model."""
    if isinstance(value, Instance):
        bases = (base for base in value.cls.foreign if isinstance(base, Unknown))
        return any(base.library and rt.library.may_hold_layers(base.library) for base in bases)
    if not isinstance(value, Unknown) or isinstance(value, External) or value.options:
        return False
    if any(isinstance(source, VariableValue) for source in value.sources):
        return True
    return bool(value.library) and (
        rt.library.may_hold_layers(value.library or "") or rt.findings.was_applied(value)
    )


@cache
def _names_optimizer(types: tuple[str, ...] | None) -> bool:
    return any(kind.endswith(".Optimizer") for kind in types or ())


class _Held(NamedTuple):
    value: Value
    is_loose: bool = False
    """An identity above it accounts for it, apart from the sizes that it is built to."""
    holder: int = 0


class Construction:
    """Of all that lies below one object. The shapes of `listed` variables are compared apart."""

    def __init__(self, rt: Runtime, name: str, root: Value, listed: frozenset[int]) -> None:
        self._rt, self._listed = rt, listed
        self._words: list[Essence] = []
        self._loose: list[Essence] = []
        """A set, since a layer that may have been built is built again by each call."""
        self._seen: dict[int, tuple[int, Value]] = {}
        self._count = 0
        self.is_exact = True
        self.may_grow = self.holds_data = False
        self.trainable: list[Value] = []
        self.unmodelled: list[Value] = []
        self.optimizers: list[Value] = []
        self.unknown_optimizers: list[str] = []
        """The attributes that hold one."""
        self._pending = [] if self._is_optimizer(name, root) else [_Held(root)]
        for held in self._pending:
            self._at = held
            self._visit(held.value)
        rt.exert(limits.NODE_EFFORT * len(self._pending))

    def identity(self, with_freezing: bool) -> Identity | None:
        flags = [(flag,) for flag in self.trainable] if with_freezing else []
        loose = {identify(self._rt, *words) for words in self._loose}
        ordered = (identify(self._rt, *words) for words in (*self._words, *flags))
        return derive(*ordered, *sorted(loose, key=repr))

    @property
    def objects(self) -> list[Value]:
        return [native for _, native in self._seen.values()]

    def includes(self, value: Value) -> bool:
        return id(value.unwrap()) in self._seen

    def _visit(self, value: Value) -> None:
        rt, native, is_loose = self._rt, value.unwrap(), self._at.is_loose
        if earlier := self._seen.get(id(native)):
            self._words += [] if is_loose else [("again", earlier[0])]
            return
        self._count += not is_loose or is_part(native)
        self._seen[id(native)] = self._count, native
        for selection in rt.findings.selections.get(native, ()) if is_loose else ():
            self._add("chosen by", selection)
        if isinstance(native, VariableValue):
            self._add("variable", *self._measures(native))
        elif is_unmodelled(rt, value):
            self.is_exact = False
            self.unmodelled.append(value)
            self._add(value, *declared_weights(rt, value))
        elif isinstance(native, Unknown):
            self._vague(native.identity, native.options)
        elif isinstance(native, Dict):
            self._entries(native.entries, frozenset(), self._at)
        elif isinstance(native, Listed) and not native.is_vague:
            self._hold(native.content.items, self._at)
        elif isinstance(native, Container):
            self._vague(native.stamp(rt) if isinstance(native, Listed) else native, native.parts())
        elif found := makeup(native, rt):
            self._part(value, found)
        else:
            self.is_exact = False
            self._add(None)

    def _add(self, *words: object) -> None:
        if self._at.is_loose:
            self._loose.append((self._at.holder, *words))
        else:
            self._words.append(words)

    def _vague(self, identity: object, members: Iterable[Value]) -> None:
        self.is_exact = False
        self._words += [] if self._at.is_loose else [(identity,)]
        self._hold(members, self._at._replace(is_loose=True))

    def _measures(self, variable: VariableValue) -> Essence:
        record = variable.record
        if record is None or (variable.serial in self._listed and not self._at.is_loose):
            return ()
        sizes = [record.shape_identity] if record.shape is None else record.shape
        return record.dtype or "", *(getattr(each, "measure", each) for each in sizes)

    def _part(self, value: Value, found: Makeup) -> None:
        kind = value.cls.name if isinstance(value, Instance) else (value.types or ("",))[0]
        self._add(kind, *found.words, *found.built_if)
        self.is_exact &= found.is_exact and not found.built_if
        self.may_grow |= found.is_unbuilt
        self.trainable.append(found.trainable)
        below = _Held(value, self._at.is_loose or bool(found.built_if), self._count)
        if found.attributes:
            self._entries(found.attributes, found.skipped, below)
        self._hold(found.members, below)

    def _hold(self, values: Iterable[Value], at: _Held) -> None:
        """Queue those that lead to state, and note their positions."""
        found = {index: each for index, each in enumerate(values) if self._has_state("", each)}
        self._pending += [_Held(each, at.is_loose, at.holder) for each in found.values()]
        self._words += [] if at.is_loose else [("at", *found)]

    def _entries(self, entries: Entries, skipped: frozenset[str], at: _Held) -> None:
        words: list[object] = ["under"]
        for (key, value, certain), entry in zip(entries.listing(), entries.values(), strict=True):
            if type(value) is Const:
                continue
            name = key.text(self._rt)
            if name not in skipped and self._has_state(name, value):
                words += [name] if certain else [name, entry]
                self.is_exact &= certain
                self._pending.append(_Held(value, at.is_loose or not certain, at.holder))
        self._words += [] if at.is_loose else [words]

    def _has_state(self, name: str, value: Value, depth: int = _DEPTH) -> bool:
        """Leaving aside that of optimizers."""
        if type(value) is Const:
            return False
        if isinstance(native := value.unwrap(), VariableValue):
            return True
        if self._is_optimizer(name, value):
            return False
        if is_part(native) or is_unmodelled(self._rt, value):
            return True
        if isinstance(native, Unknown):
            self.holds_data |= native.library is not None
        elif not isinstance(native, Container):
            return False
        inner = native.options if isinstance(native, Unknown) else native.parts()
        return not depth or any([self._has_state(name, each, depth - 1) for each in inner])  # noqa: C419

    def _is_optimizer(self, name: str, value: Value) -> bool:
        native = value.unwrap()
        if _names_optimizer(native.types):
            self.optimizers.append(native)
            return True
        if not is_unmodelled(self._rt, value):
            return False
        maker = value.made_by.callee if isinstance(value, Unknown) and value.made_by else None
        makers = value.cls.foreign if isinstance(value, Instance) else (maker,)
        names = (name, *(each.name for each in makers if isinstance(each, External)))
        is_layer = any(".layers." in each for each in names)
        if is_named := not is_layer and any(map(_OPTIMIZER.search, names)):
            self.unknown_optimizers.append(name or "optimizer")
        return is_named


class Constructions:
    """Keeps each exact one while its objects stay the same. That of a sealed one reads more."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[Construction, WalkedState]] = {}

    def of(self, rt: Runtime, name: str, root: Value, listed: frozenset[int]) -> Construction:
        if name in self._kept and self._kept[name][1].holds():
            return self._kept[name][0]
        with watching() as reads:
            made = Construction(rt, name, root, listed)
        if made.is_exact:
            self._kept[name] = made, WalkedState(rt, reads, made.objects)
        return made


class Surroundings(NamedTuple):
    """What is known of the gaps of an object's inventory."""

    places: Mapping[str, Value]
    """The objects that are saved, by the start of their keys."""
    vague: Sequence[Gap] = ()
    """The inventory's own gaps that say only that some part is not known."""
    others: Sequence[Gap] = ()
    isolated: bool = False
    """All of it was made after the run's last gap."""
    has_names: bool = False
    """It is for an `.h5` file. That has automatic names, and trainable weights come first."""


def inventory_of(
    rt: Runtime,
    variables: Sequence[Variable],
    given: Surroundings,
    construct: Callable[[Runtime, str, Value, frozenset[int]], Construction] = Construction,
) -> Inventory:
    """With the gaps that may touch the objects, and the seals that account for some of those."""
    earlier, own = rt.findings.path_gaps, (*given.vague, *given.others)
    if not (earlier or own) and all(variable.certain for variable in variables):
        return Inventory(tuple(variables))
    listed = frozenset(variable.serial for variable in variables if variable.certain)
    parts = {
        place: construct(rt, place.strip("/"), value, listed)
        for place, value in given.places.items()
    }
    sealed = {place: part for place, part in parts.items() if not part.is_exact}
    apart = [gap for gap in earlier if given.isolated or not _touches(rt, gap, parts.values())]
    of_state = [gap for gap in apart if _is_about_optimizer(rt, gap, parts.values())]
    of_state += (
        Gap(rt.location, f"the optimizer in `{name}` is not modelled")
        for part in parts.values()
        for name in part.unknown_optimizers
    )
    if any(part.holds_data for part in parts.values()):
        # What it holds of a package for data is taken to be no variable, which has to be said.
        loaders = {b.gap for b in rt.findings.blocks if b.hides is Hides.LIKELY_NOTHING}
        apart = [gap for gap in apart if gap not in loaders]
    apart = [gap for gap in apart if gap not in of_state]
    vague = list(given.vague)
    if of_state and not sealed:
        # An optimizer without a model is known to hold the variables that it was given.
        vague = [g for g in vague if not _OPTIMIZER.search(g.message.replace("`", "."))]
    own, covered = (*vague, *given.others), frozenset((*apart, *vague))
    dropped = frozenset(() if sealed or given.has_names else apart)
    gaps = tuple(dict.fromkeys(g for g in (*earlier, *own, *of_state) if g not in dropped))
    return Inventory(
        tuple(variables),
        gaps,
        blocks=tuple(block for block in rt.findings.blocks if block.gap not in dropped),
        seals=tuple(
            Seal(place, part.identity(given.has_names), covered) for place, part in sealed.items()
        ),
        remote=frozenset(apart if given.has_names and not sealed else ()),
        of_optimizers=frozenset(of_state),
    )


def _touches(rt: Runtime, gap: Gap, parts: Iterable[Construction]) -> bool:
    if (reach := rt.findings.reach(gap)) is None:
        return True
    objects = [value for value in reach if is_part(value.unwrap())]
    # Code of the program's own, which it was handed, may build what is not built yet.
    code = [value for value in reach if value.user_code or isinstance(value, Instance)]
    return any(
        any(map(part.includes, objects)) or (part.may_grow and not all(map(part.includes, code)))
        for part in parts
    )


def _is_about_optimizer(rt: Runtime, gap: Gap, parts: Iterable[Construction]) -> bool:
    held = {id(optimizer) for part in parts for optimizer in part.optimizers}
    return any(id(value.unwrap()) in held for value in rt.findings.reach(gap) or ())
