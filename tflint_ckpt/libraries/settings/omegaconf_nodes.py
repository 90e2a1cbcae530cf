"""OmegaConf's containers. They store interpolations, and resolve them on each read."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.containers import List, Sequence, Tuple, is_too_large
from tflint_ckpt.interpreter.functions import Bound
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    NONE,
    Const,
    Elements,
    Essence,
    Unknown,
    Value,
    boolean,
    string,
)
from tflint_ckpt.libraries.stdlib.copying import CopiesItself

MISSING = "???"
_REFERENCE = re.compile(r"\$\{\s*([^${}]*?)\s*\}")
_KEY = re.compile(r"(\.*)([\w-]+(?:\.[\w-]+|\[[\w-]+\])*)")
_VARIABLE = re.compile(r"oc\.env:\s*(\w+)\s*(?:,\s*([\w./-]+))?")
_MOST_REFERENCES = 64
"""For one read. It ends a cycle."""


class Interpolated(Unknown):
    """A text with `${...}`. Wherever it is not resolved, it is an unknown value."""

    def __init__(self, rt: Runtime, template: Const) -> None:
        super().__init__()
        self.rt, self.template = rt, template


class Missing(Unknown):
    """`???`. To read it gives `value`, which stands for what a user would fill in."""

    def __init__(self, value: Value) -> None:
        super().__init__(value.origins)
        self.value = value


class ConfigNode(CopiesItself):
    parent: ConfigNode | None = None

    def names(self) -> list[str]:
        """The keys that are texts, or the indices."""
        raise NotImplementedError

    def stored(self, key: str) -> Value | None:
        """An entry, not resolved."""
        raise NotImplementedError

    def store(self, rt: Runtime, key: str, value: Value | None) -> None:
        raise NotImplementedError

    def resolved(self, value: Value) -> Value:
        """What the program gets for one of its entries."""
        try:
            return _Resolution().of(self, value)
        except NotKnown:
            return Unknown()

    def duplicate(self, rt: Runtime) -> Value:
        return adopted(rt, self, self.parent)

    def select(self, key: str) -> Value | None:
        """The value under a key such as `a.b[0]`. Raises `NotKnown`."""
        return _Resolution().follow(self, route_of(key))


class DictConfig(ConfigNode, Dict):
    types = ("omegaconf.DictConfig", "collections.abc.MutableMapping", "collections.abc.Mapping")
    computes_entries = True

    def names(self) -> list[str]:
        return [key for key in self.entries if isinstance(key, str) and self.entries.has(key)]

    def stored(self, key: str) -> Value | None:
        return Unknown() if self.entries.has(key) is None else self.entries.own(key)

    def store(self, rt: Runtime, key: str, value: Value | None) -> None:
        self.entries.put(rt.heap, Const(key), value)

    def listing(self) -> Iterator[tuple[Value, Value, bool]]:
        return ((key, self.resolved(value), sure) for key, value, sure in self.entries.listing())

    def essence(self, rt: Runtime) -> Essence:
        parts = self.entries.parts(self._identity)
        return self.types[0], *(self.resolved(p) if isinstance(p, Value) else p for p in parts)

    def peek(self, rt: Runtime, key: str | Const) -> Value | None:
        found = self.stored(key.value if isinstance(key, Const) else key)
        return None if isinstance(found, Interpolated | Missing) else found

    def lookup(self, rt: Runtime, key: Value, default: Value | None = None) -> Value | None:
        found = super().lookup(rt, key, default and default.tagged(self.origins))
        if isinstance(found, Missing) and default is not None:
            return Unknown(found.origins)
        return found and self.resolved(found).tagged(key.origins)

    def contains(self, rt: Runtime, member: Value) -> Value | None:
        is_open = isinstance(self.stored(member.text(rt)), Missing)
        return boolean(None) if is_open else super().contains(rt, member)

    def set_item(self, rt: Runtime, key: Value, value: Value | None) -> None:
        super().set_item(rt, key, value and adopted(rt, value, self))

    def update(self, rt: Runtime, source: Value) -> None:
        given = Dict()
        given.update(rt, source)
        for key, value, is_sure in given.listing():
            self.set_item(rt, key, value if is_sure else Unknown())

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name in _OWN_METHODS:
            return Bound(Builtin(name, _OWN_METHODS[name]), self)
        if name in _DICT_METHODS:
            return Bound(rt.library.resolve(rt, f"builtins.dict.{name}"), self)
        found = self.lookup(rt, Const(name))
        if found is None and name.startswith(("_", "merge_")) and not name.endswith("_"):
            self.forget(rt)
            return Unknown()
        return found or (Unknown() if name.startswith("__") else None)

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        self.set_item(rt, Const(name), value)

    def forget(self, rt: Runtime) -> Iterable[Value]:
        for key, value, _ in self.entries.listing():
            if isinstance(value, Interpolated | Missing):
                self.entries.put(rt.heap, key, Unknown())
        return super().forget(rt)

    def merge(self, rt: Runtime, source: Value) -> None:
        """Take the entries of another config, at every depth."""
        other = source.unwrap()
        if not isinstance(other, Dict):
            self.entries.put_anywhere(rt.heap, Unknown(source.origins))
            return
        unsure = [key for key, _, is_sure in other.entries.listing() if not is_sure]
        if any(isinstance(key, Unknown) for key in unsure):
            self.entries.put_anywhere(rt.heap, Unknown())
        for key in unsure:
            rt.paths.maybe(partial(self.entries.put, rt.heap, key, Unknown()))
        for key, value, is_sure in other.entries.listing():
            if is_sure:
                new = adopted(rt, value, self, is_stored=isinstance(other, ConfigNode))
                old = self.entries.find(key.key())
                self.entries.put(rt.heap, key, _merged(rt, self, old, new))


class ListConfig(ConfigNode, List):
    types = ("omegaconf.ListConfig", "collections.abc.MutableSequence", "collections.abc.Sequence")

    @property
    def raw(self) -> Elements:
        return super().content

    @property
    def content(self) -> Elements:
        raw = self.raw
        is_plain = not any(isinstance(item, Interpolated | Missing) for item in raw.items)
        return raw if is_plain else raw.map(self.resolved)

    def extend(self, rt: Runtime, more: Elements) -> None:
        self.replace(rt, self.raw.concat(more.map(lambda item: adopted(rt, item, self))))

    def names(self) -> list[str]:
        return list(map(str, range(len(self.raw.items))))

    def _index(self, key: str) -> int:
        if not key.isdecimal() or int(key) >= len(self.raw.items):
            raise NotKnown
        return int(key)

    def stored(self, key: str) -> Value | None:
        return self.raw.items[self._index(key)]

    def store(self, rt: Runtime, key: str, value: Value | None) -> None:
        items, index = list(self.raw.items), self._index(key)
        items[index : index + 1] = [value] if value else []
        self.replace(rt, self.raw._replace(items=tuple(items)))

    def peek(self, rt: Runtime, key: str | Const) -> Value | None:
        found = super().peek(rt, key)
        return found and self.resolved(found)

    def essence(self, rt: Runtime) -> Essence:
        return self.types[0], self.content

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        model = rt.library.find(rt, f"builtins.list.{name}")
        return Bound(model, self) if model else None


def _initialize(rt: Runtime, config: DictConfig, content: Value) -> None:
    config.merge(rt, content)


def _merge_with(rt: Runtime, config: DictConfig, /, *others: Value) -> None:
    for other in others:
        config.merge(rt, other)


def _get(rt: Runtime, config: DictConfig, key: Value, default_value: Value = NONE) -> Value | None:
    return config.lookup(rt, key, default_value)


_OWN_METHODS: dict[str, Any] = {
    "__init__": _initialize,
    "copy": lambda rt, config: config.duplicate(rt),
    "get": _get,
    "merge_with": _merge_with,
}
_DICT_METHODS = ("clear", "items", "keys", "pop", "popitem", "setdefault", "update", "values")


def route_of(key: str) -> list[str]:
    if not (match := _KEY.fullmatch(key)) or match[1]:
        raise NotKnown
    return re.findall(r"[\w-]+", key)


def adopted(
    rt: Runtime, value: Value, parent: ConfigNode | None = None, *, is_stored: bool = False
) -> Value:
    """A copy of a value, as a config stores it. `is_stored` says that it comes from one."""
    if isinstance(value, Interpolated | Missing):
        return value if is_stored else Unknown()
    if isinstance(value, Const) and isinstance(value.value, str):
        if value.value == MISSING:
            return Missing(Unknown(value.origins))
        return Interpolated(rt, value) if "${" in value.value else value
    if isinstance(value, Unknown) and "${" in value.pattern:
        return Unknown(value.origins)
    if not isinstance(value, Dict | List | Tuple):
        return value
    is_stored = isinstance(value, ConfigNode)
    if not is_stored and is_too_large(value):
        return Unknown(value.origins)
    node = DictConfig(origins=value.origins) if isinstance(value, Dict) else ListConfig()
    node.parent = parent
    if isinstance(node, DictConfig):
        node.merge(rt, value)
    elif isinstance(value, Sequence):
        items = value.raw if isinstance(value, ListConfig) else value.content
        node.replace(rt, items.map(lambda item: adopted(rt, item, node, is_stored=is_stored)))
    return node


def _merged(rt: Runtime, holder: ConfigNode, old: Value | None, new: Value) -> Value:
    if old is not None and isinstance(new, Missing):
        return old
    if not isinstance(new, DictConfig) or old is None or isinstance(old, Missing):
        return new
    if isinstance(old, Interpolated):
        old = adopted(rt, holder.resolved(old), holder)
    if isinstance(old, Unknown):
        old = adopted(rt, Dict(Entries.from_pairs([(old, old)])), holder)
    if not isinstance(old, DictConfig):
        return new
    old.merge(rt, new)
    return old


def assign(rt: Runtime, root: ConfigNode, key: str, value: Value | None, *, merge: bool) -> None:
    """Set the entry under a key such as `a.b`, or delete it with None. Raises `NotKnown`."""
    *route, name = route_of(key)
    holder = root
    for part in route:
        child = holder.stored(part)
        if isinstance(child, Unknown) and not isinstance(child, Missing):
            raise NotKnown
        if not isinstance(child, ConfigNode):
            child = DictConfig()
            child.parent = holder
            holder.store(rt, part, child)
        holder = child
    new, old = value and adopted(rt, value, holder), holder.stored(name)
    if merge and isinstance(new, DictConfig):
        new = _merged(rt, holder, old, new)
    holder.store(rt, name, new)


def as_container(value: Value, *, resolve: bool) -> Value:
    """Plain dicts and lists. Raises `NotKnown` for a config that contains itself."""
    if resolve and isinstance(value, ConfigNode) and is_too_large(value):
        raise NotKnown
    if isinstance(value, DictConfig):
        pairs = (
            (key if is_sure else Unknown(), as_container(item, resolve=resolve))
            for key, item, is_sure in (value if resolve else value.entries).listing()
        )
        return Dict(Entries.from_pairs(pairs), value.origins)
    if isinstance(value, ListConfig):
        items = value.content if resolve else value.raw
        return List(items.map(lambda item: as_container(item, resolve=resolve)))
    if isinstance(value, Interpolated):
        return value.template
    return Const(MISSING) if isinstance(value, Missing) else value


class _Resolution:
    """One read of an entry. What it does not understand raises `NotKnown`, or is unknown."""

    def __init__(self) -> None:
        self._references = 0

    def of(self, holder: ConfigNode, value: Value) -> Value:
        if isinstance(value, Missing):
            return value.value
        if not isinstance(value, Interpolated):
            return value
        rt, origins = value.rt, value.template.origins
        pieces = _REFERENCE.split(value.template.value)
        if any("${" in text or text.endswith("\\") for text in pieces[::2]):
            raise NotKnown
        found = [self._reference(rt, holder, each) for each in pieces[1::2]]
        if pieces[::2] == ["", ""]:
            return found[0].tagged(origins)
        pieces[1::2] = [HOLE if isinstance(each, ConfigNode) else each.text(rt) for each in found]
        return string("".join(pieces), origins.union(*(each.origins for each in found)))

    def _reference(self, rt: Runtime, holder: ConfigNode, text: str) -> Value:
        self._references += 1
        if self._references > _MOST_REFERENCES:
            raise NotKnown
        if not (key := _KEY.fullmatch(text)):
            return _from_resolver(rt, text)
        ancestors = [holder]
        while (parent := ancestors[-1].parent) is not None:
            ancestors.append(parent)
        if len(key[1]) > len(ancestors):
            raise NotKnown
        return self.follow(ancestors[len(key[1]) - 1], route_of(key[2])) or Unknown()

    def follow(self, start: ConfigNode, route: list[str]) -> Value | None:
        found: Value = start
        for part in route:
            if not isinstance(found, ConfigNode):
                raise NotKnown
            if (entry := found.stored(part)) is None:
                return None
            found = self.of(found, entry)
        return found


def _from_resolver(rt: Runtime, text: str) -> Value:
    if text == "hydra:runtime.cwd":
        return original_cwd(rt)
    if not (variable := _VARIABLE.fullmatch(text)):
        return Unknown()
    name, default = variable.groups()
    is_text = default and not re.fullmatch(
        r"null|true|false|inf|nan|[-\d.][\d._e-]*", default, re.I
    )
    given = Const(default) if is_text else Unknown()
    return rt.library.call(rt, "os.getenv", name, given)


class LaunchFolder(Entries):
    """Under `cwd`, the working folder from which Hydra has started the task."""


def original_cwd(rt: Runtime) -> Value:
    return rt.state(LaunchFolder).own("cwd") or string(disk.absolute(rt, rt.disk.cwd.get()))
