"""`copy`."""

import copy

from tflint_ckpt.core.events import Duplicate
from tflint_ckpt.interpreter.containers import Sequence
from tflint_ckpt.interpreter.functions import Bound
from tflint_ckpt.interpreter.mappings import Dict, Keyed
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Native, Patches
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Elements, Unknown, Value
from tflint_ckpt.libraries.inert import INERT

models = Models("copy")

_WEIGHTED = (".Module", ".Layer", ".Variable", ".Checkpoint")
_STATE_HOOKS = ("__getstate__", "__setstate__")


class CopiesItself(Value):
    """A library's object whose shallow and deep copies are the same."""

    def duplicate(self, rt: Runtime) -> Value:
        raise NotImplementedError


class _Copier:
    def __init__(self, rt: Runtime, *, deep: bool) -> None:
        self.rt = rt
        self.deep = deep
        self.values: dict[int, Value] = {}
        self.originals: list[Value] = []
        """Kept alive, so that no other value gets one of their ids."""
        self.tables: dict[int, Entries] = {}
        """An object may share its table with a dict, through `self.__dict__ = self`."""

    def member(self, value: Value) -> Value:
        return self.copy(value) if self.deep else value

    def copy(self, value: Value) -> Value:
        if id(value) in self.values:
            return self.values[id(value)]
        self.originals.append(value)
        if isinstance(value, CopiesItself):
            return self.values.setdefault(id(value), value.duplicate(self.rt))
        if self.deep and isinstance(value, Bound) and isinstance(value.receiver, Instance):
            return Bound(value.function, self.copy(value.receiver))
        if (
            isinstance(value, Instance)
            and self.deep
            and (own := value.special(self.rt, "__deepcopy__"))
        ):
            return self.values.setdefault(id(value), self.rt.call(own, Dict()))
        if value.symbolic or not isinstance(value, Sequence | Keyed | Instance | Native):
            return value
        if library := _framework(value):
            return self.framework_object(value, library)
        return self.plain(value)

    def framework_object(self, value: Value, library: str) -> Value:
        """Whether the copy of a layer has variables of its own is up to the framework."""
        native, patches = value.unwrap(), self.rt.state(Patches)
        for name in native.types or () if self.deep else ():
            if patch := patches.own(f"{name}.__deepcopy__"):
                return self.rt.call(patch, value, Dict())
        blank = native.blank_copy() if self.deep and isinstance(native, Native) else None
        if blank is None or not isinstance(native, Native):
            return Unknown(value.origins, exists=True, library=library)
        self.values[id(native)] = blank
        # The lists in which the blank keeps track of its variables stand in for the original's.
        for key, own in blank.attributes.items():
            if isinstance(own, Sequence) and (old := native.attributes.own(key)):
                self.values[id(old)] = own
        blank.attributes = self.table(native.attributes)
        return blank if value is native else self.plain(value)

    def plain(self, value: Value) -> Value:
        self.rt.paths.step()
        if (
            isinstance(value, Instance)
            and not value.native
            and any(map(value.cls.lookup, _STATE_HOOKS))
        ):
            return self.restored(value)
        twin = self.values[id(value)] = copy.copy(value)
        if isinstance(twin, Sequence):
            items, rest, origins = twin.content
            Sequence.__init__(twin)
            members = tuple(map(self.member, items))
            twin.replace(self.rt, Elements(members, rest and self.member(rest), origins))
        elif isinstance(twin, Keyed):
            twin.entries = self.table(twin.entries)
        elif isinstance(twin, Instance | Native):
            twin.attributes = self.table(twin.attributes)
        if isinstance(twin, Instance) and twin.native:
            twin.native = self.copy(twin.native)
        if isinstance(native := twin.unwrap(), Native):
            native.owner = twin
        return twin

    def restored(self, value: Instance) -> Value:
        """The copy of an object that says what its state is."""
        rt = self.rt
        twin = self.values[id(value)] = Instance(value.cls)
        get = value.special(rt, "__getstate__")
        state = self.copy(rt.call(get) if get else Dict(value.attributes))
        if put := twin.special(rt, "__setstate__"):
            rt.call(put, state)
        else:
            Dict(twin.attributes).update(rt, state)
        return twin

    def table(self, entries: Entries) -> Entries:
        if id(entries) not in self.tables:
            twin = self.tables[id(entries)] = Entries()
            twin.absorb(self.rt.heap, entries)
            for key in entries:
                if (old := entries.own(key)) and (new := self.member(old)) is not old:
                    self.rt.heap.write(
                        twin, key, new if entries.has(key) else twin.merge(new, None)
                    )
        return self.tables[id(entries)]


def _framework(value: Value) -> str | None:
    native = value.unwrap()
    package = native.types[0].partition(".")[0] if native.types else "builtins"
    return package if isinstance(native, Native) and package not in INERT else None


def note_duplicate(rt: Runtime, value: Value) -> None:
    """Record it if the value holds weights, since a later restore does not reach their copies."""
    pending, seen = [value], set()
    while pending:
        if (each := pending.pop()) in seen:
            continue
        seen.add(each)
        if any(name.endswith(_WEIGHTED) for name in each.unwrap().types or ()):
            rt.emit(Duplicate)
            return
        if isinstance(each, Sequence):
            pending += each.content.all
        elif isinstance(each, Unknown):
            pending += each.options
        elif isinstance(each, Keyed | Instance):
            table = each.entries if isinstance(each, Keyed) else each.attributes
            pending += filter(None, map(table.own, table))


@models.function("copy")
def shallow(rt: Runtime, x: Value) -> Value:
    if isinstance(x, Instance) and (custom := x.special(rt, "__copy__")):
        return rt.call(custom)
    # Keras copies a model by saving it. Any other shallow copy shares its variables.
    if any(name.endswith(".Model") for name in x.unwrap().types or ()):
        note_duplicate(rt, x)
    return _Copier(rt, deep=False).copy(x)


@models.function("deepcopy")
def deep(rt: Runtime, x: Value, memo: Value = NONE) -> Value:
    note_duplicate(rt, x)
    return _Copier(rt, deep=True).copy(x)
