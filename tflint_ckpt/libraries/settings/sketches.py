"""Sizes that training takes from its data keep their identity on the way through a file."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

from tflint_ckpt.core.identity import Identity, Repeats
from tflint_ckpt.core.origin import Origins, Source
from tflint_ckpt.core.sketch import Sketch
from tflint_ckpt.core.text import same_file
from tflint_ckpt.interpreter.containers import Sequence
from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import Native
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Const, Elements, Stamp, Unknown, Value
from tflint_ckpt.libraries.settings.unpickled import Unpickled

_Key = TypeVar("_Key")

_MAX_DEPTH = 3
_MOST_PARTS = 64
_HOOKS = ("__getstate__", "__setstate__", "__reduce__", "__reduce_ex__", "__getattribute__")
_READERS = frozenset({"copy", "count", "get", "index", "items", "keys", "values"})
_GROWS_WHEN_READ = "collections.defaultdict"


def sketch_of(rt: Runtime, value: Value, depth: int = 0) -> Sketch | None:
    """None if nothing in it has an identity."""
    if value.symbolic or depth > _MAX_DEPTH:
        return None

    def parts(pairs: Iterable[tuple[_Key, Value]]) -> tuple[tuple[_Key, Sketch], ...]:
        found = ((key, sketch_of(rt, part, depth + 1)) for key, part in [*pairs][:_MOST_PARTS])
        return tuple((key, sketch) for key, sketch in found if sketch)

    if isinstance(value, Unknown):
        history = value.history.get().identity if value.history else None
        return Sketch(value.identity, history) if _travels(value.identity, history) else None
    if isinstance(value, Dict | Sequence) and value.is_vague:
        if _GROWS_WHEN_READ in (value.types or ()):
            return None
        length = rt.apply(rt.library.resolve(rt, "builtins.len"), value).identity
        return Sketch(length=length) if _travels(length) else None
    if isinstance(value, Sequence) and len(members := value.content.items) <= _MOST_PARTS:
        return Sketch(items=at, size=len(members)) if (at := parts(enumerate(members))) else None
    if type(value) is Dict:
        keyed = ((key.value, part) for key, part in value.pairs()[0] if isinstance(key, Const))
        named = parts((key, part) for key, part in keyed if isinstance(key, str))
        return Sketch(items=named) if named else None
    if isinstance(value, Instance) and any(map(value.cls.lookup, _HOOKS)):
        return None
    if isinstance(value, Instance | Native):
        names = (name for name in value.attributes if isinstance(name, str))
        held = ((name, value.peek(rt, name)) for name in names)
        attributes = parts((name, part) for name, part in held if part)
        return Sketch(attributes=attributes) if attributes else None
    return None


def _travels(*identities: Identity | None) -> bool:
    """Whether they say anything to another process."""
    return all(each and each.is_traced and each.repeats is Repeats.ALWAYS for each in identities)


def sketch_at(rt: Runtime, path: str) -> Sketch | None:
    """That of what another run stored at `path`."""
    found = {each for written, each in rt.disk.past.sketches.items() if same_file(written, path)}
    return found.pop() if len(found) == 1 else None


def recall(sketch: Sketch, origins: Origins, unchanged: Cell[bool] | None = None) -> Value:
    """The value as it is read back."""
    if sketch.identity is None:
        return _Recalled(sketch, origins, unchanged or Cell(True, min))
    value = Unpickled(origins).labelled(_through_file(sketch.identity, origins))
    value.history = Cell(Stamp(sketch.history), Stamp.join)
    return value


def _through_file(identity: Identity, origins: Origins) -> Identity:
    """A file that is no premise yet would enter the identity of all that follows from it."""
    files = {f"`{each.name}`" for each in origins if each.source is Source.DATA}
    return replace(identity, premises=identity.premises | files)


class _Recalled(Unpickled):
    """A container or an object. Its sketch holds until any part of the file's content changes."""

    def __init__(self, sketch: Sketch, origins: Origins, unchanged: Cell[bool]) -> None:
        super().__init__(origins, exists=True)
        self.intact = unchanged
        self._length, self._size = sketch.length, sketch.size
        self._items = {key: recall(part, origins, unchanged) for key, part in sketch.items}
        self._attributes = {k: recall(part, origins, unchanged) for k, part in sketch.attributes}

    def note_change(self, rt: Runtime, identity: Identity | None) -> None:
        self._touch(rt)
        super().note_change(rt, identity)

    def _touch(self, rt: Runtime) -> None:
        super()._touch(rt)
        for part in (*self._items.values(), *self._attributes.values()):
            part.note_change(rt, None)

    def length(self, rt: Runtime) -> Value:
        if self._length and self.is_intact:
            return Unknown(self.origins).labelled(_through_file(self._length, self.origins))
        return super().length(rt)

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name in self._attributes and self.is_intact:
            return self._attributes[name].tagged(self.origins)
        # What a method hands out may be a part, and be changed unseen.
        if name not in _READERS or self._items or self._attributes:
            self._touch(rt)
        return super().attribute(rt, name)

    def item(self, rt: Runtime, key: Value) -> Value:
        if isinstance(key, Const) and self.is_intact and key.value in self._items:
            return self._items[key.value].tagged(self.origins)
        if not (isinstance(key, Const) and isinstance(key.value, str)) and self._items:
            self._touch(rt)
        return super().item(rt, key)

    def elements(self, rt: Runtime) -> Elements:
        if self._size is None or not self.is_intact:
            return super().elements(rt)
        members = (self._items.get(i) or Unpickled(self.origins) for i in range(self._size))
        return Elements(tuple(each.tagged(self.origins) for each in members), None, self.origins)
