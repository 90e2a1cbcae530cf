"""The instances of the user's classes."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tflint_ckpt.interpreter import operators
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.functions import Bound, Function
from tflint_ckpt.interpreter.handover import hand_over
from tflint_ckpt.interpreter.journal import Journalled
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Builtin, Native, NativeClass
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown, Raised
from tflint_ckpt.interpreter.values import (
    NONE,
    Args,
    Body,
    Const,
    Elements,
    Essence,
    Kwargs,
    Unknown,
    Value,
    join,
    opaque,
    string,
)

if TYPE_CHECKING:
    from tflint_ckpt.interpreter.classes import Class

_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}


class Descriptor(Value):
    """A class attribute that decides what reading it gives, like `property` or `classmethod`."""

    is_data = False
    """Whether it comes before an entry of the instance's own."""

    def essence(self, rt: Runtime) -> Essence:
        functions = [part for part in vars(self).values() if isinstance(part, Function)]
        return (type(self).__name__, *functions) if functions else (None,)

    def get(self, rt: Runtime, instance: Value | None, owner: Class) -> Value:
        raise NotImplementedError

    def set(self, rt: Runtime, instance: Value, value: Value | None) -> bool:
        """Whether it took over the assignment, or with None the deletion."""
        return False


def _is_data_descriptor(member: Value | None) -> bool:
    if isinstance(member, Instance):
        return all(map(member.cls.lookup, ("__get__", "__set__")))
    return isinstance(member, Descriptor) and member.is_data


class Instance(Value, Journalled):
    """An object of a user's class. What it inherits from a library is delegated to `native`."""

    def __init__(self, cls: Class, native: Value | None = None) -> None:
        self.cls = cls
        self.attributes = Entries()
        made = (base.make() for base in cls.foreign if isinstance(base, NativeClass))
        self.native = native or next(made, None)
        if isinstance(self.native, Native):
            self.native.owner = self
            self.attributes = self.native.attributes
        elif isinstance(self.native, Dict) and self.native.keys_are_attributes:
            self.attributes = self.native.entries
        if not any(isinstance(base, Unknown) for base in cls.foreign):
            self.types = self.native.types if self.native else ("builtins.object",)

    def release(self) -> None:
        vars(self).clear()

    def __repr__(self) -> str:
        return f"Instance({self.cls.name})"

    @property
    def has_own_equality(self) -> bool:  # type: ignore[override]
        return self.cls.lookup("__eq__") is not None

    def unwrap(self) -> Value:
        return self.native or self

    def key(self) -> Hashable:
        is_hashed_by_value = self.has_own_equality and self.cls.lookup("__hash__")
        if is_hashed_by_value or isinstance(self.native, Unknown):
            raise NotKnown
        return self.native.key() if isinstance(self.native, Tuple) else self

    def plain(self) -> Any:
        return self.native.plain() if self.native else super().plain()

    def parts(self) -> Iterable[Value]:
        return (self.native,) if self.native else ()

    def essence(self, rt: Runtime) -> Essence:
        history = [self.history.get()] if self.history else []
        own = (
            self.native.own_parts() if isinstance(self.native, Native) else self.attributes.parts()
        )
        return self.cls, *own, *self.parts(), *history

    def peek(self, rt: Runtime, key: str | Const) -> Value | None:
        if not isinstance(key, str) or self.cls.lookup("__getattribute__"):
            return None
        member = self.cls.lookup(key)
        if self.attributes.has(key) and not _is_data_descriptor(member):
            return self.attributes.own(key)
        if isinstance(member, Function) and key not in self.attributes:
            return self._methods.setdefault(member.key(), Bound(member, self))
        return member if isinstance(member, Const) and key not in self.attributes else None

    @cached_property
    def _methods(self) -> dict[Hashable, Bound]:
        """One value for each, so that an identity notices when a method calls itself."""
        return {}

    def bind(self, rt: Runtime, member: Value) -> Value:
        if isinstance(member, Descriptor):
            return member.get(rt, self, self.cls)
        if isinstance(member, Function):
            return Bound(member, self).tagged(self.origins)
        if isinstance(member, Instance) and (get := member.special(rt, "__get__")):
            return rt.call(get, self, self.cls)
        return member.tagged(self.origins) if isinstance(member, Const) else member

    def special(self, rt: Runtime, name: str) -> Value | None:
        """A method that the user's classes define."""
        member = self.cls.lookup(name)
        return member and self.bind(rt, member)

    def inherited(self, rt: Runtime, name: str) -> Value | None:
        """A member of a library base."""
        if isinstance(self.native, Native) and (member := self.native.member(rt, name)):
            return member
        is_ordered = self.native and "collections.OrderedDict" in (self.native.types or ())
        if is_ordered and name in ("__init__", "update") and self.cls.lookup("__setitem__"):
            return Bound(rt.library.resolve(rt, "collections.abc.MutableMapping.update"), self)
        found = self.native.attribute(rt, name) if self.native else None
        return found or self.cls.inherited_unknown(rt, name)

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if not name.startswith("__") and (override := self.special(rt, "__getattribute__")):
            found = rt.paths.unless_raised("AttributeError", override, Const(name))
            if found or not self.cls.lookup("__getattr__"):
                return found
        if _is_data_descriptor(member := self.cls.lookup(name)):
            if member is None or not (fallback := self.special(rt, "__getattr__")):
                return self.special(rt, name)
            read = Builtin(name, lambda rt: self.bind(rt, member))
            found = rt.paths.unless_raised("AttributeError", read)
            return found or rt.paths.unless_raised("AttributeError", fallback, Const(name))
        if found := self.attributes.own(name):
            shadowed = None if self.attributes.has(name) else self.special(rt, name)
            return join(found, shadowed) if shadowed else found
        if member:
            return self.bind(rt, member)
        if name == "__class__":
            return self.cls
        if name == "__dict__":
            return Dict(self.attributes)
        inherited = self.inherited(rt, name)
        if inherited is None or isinstance(inherited, Unknown):
            fallback = self.special(rt, "__getattr__")
            if fallback and not name.startswith("__"):
                return rt.paths.unless_raised("AttributeError", fallback, Const(name))
        found = inherited or self.attributes.find(name)
        is_universal = name.startswith("__") and hasattr(object(), name)
        return found or (Unknown() if self.cls.is_managed or is_universal else None)

    def forget(self, rt: Runtime) -> Iterable[Value]:
        if isinstance(self.native, Native):
            return (self.native,)
        for cls in reversed(self.cls.mro):
            for key, value, _ in cls.attributes.listing():
                name = key.text(rt)
                is_field = isinstance(value, Const) and not name.startswith("__")
                if is_field and not self.attributes.own(name):
                    rt.heap.write(self.attributes, name, value)
        return (*self.attributes.blur(rt.heap), *self.parts())

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        if value is not None and (override := self.special(rt, "__setattr__")):
            rt.call(override, Const(name), value)
        elif value is None and (override := self.special(rt, "__delattr__")):
            rt.call(override, Const(name))
        else:
            self.store(rt, name, value)

    def store(self, rt: Runtime, name: str, value: Value | None) -> None:
        """What `object.__setattr__` does."""
        member = self.cls.lookup(name)
        if isinstance(member, Descriptor) and member.set(rt, self, value):
            return
        if value and isinstance(member, Instance) and (put := member.special(rt, "__set__")):
            rt.call(put, self, value)
        elif name == "__class__":
            rt.gap("an assignment to `__class__` is not followed")
            hand_over(rt, [self], may_change=True)
        elif name == "__dict__" and value is not None:
            mapping = value.unwrap()
            if isinstance(mapping, Dict):
                self.attributes = mapping.entries
            else:
                self.attributes.put_anywhere(rt.heap, opaque(value))
        elif isinstance(self.native, Native):
            self.native.set_attribute(rt, name, value)
        else:
            rt.heap.write(self.attributes, name, value)

    def _delegate(self) -> Value:
        return self.native or opaque(*self.cls.foreign[:1])

    def _collection(self, rt: Runtime) -> Value:
        """What has the length or the items that its own classes do not give it."""
        return self._delegate() if self.native or self.cls.foreign else rt.fail("TypeError")

    def truth(self, rt: Runtime) -> bool | None:
        if test := self.special(rt, "__bool__") or self.special(rt, "__len__"):
            return rt.call(test).truth(rt)
        if any(
            getattr(base, "name", "").startswith("collections.User") for base in self.cls.foreign
        ):
            return None
        return self.native.truth(rt) if self.native else True

    def text(self, rt: Runtime) -> str:
        show = self.special(rt, "__str__") or self.special(rt, "__repr__")
        return (rt.call(show) if show else self._delegate()).text(rt)

    def formatted(self, rt: Runtime, spec: str) -> str | None:
        show = self.special(rt, "__format__")
        return rt.call(show, string(spec)).text(rt) if show else None

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        callee = self.special(rt, "__call__") or self.inherited(rt, "__call__") or Unknown()
        result = callee.call(rt, args, kwargs)
        if isinstance(callee, Unknown) and isinstance(result, Unknown) and result.made_by:
            result.made_by = result.made_by._replace(receiver=self)
        return result

    def item(self, rt: Runtime, key: Value) -> Value:
        get = self.special(rt, "__getitem__")
        if get is None and (missing := self.special(rt, "__missing__")):
            present = self.contains(rt, key) or Unknown()
            stored = self._delegate()
            return rt.when(present, lambda: stored.item(rt, key), lambda: rt.call(missing, key))
        return rt.call(get, key) if get else self._collection(rt).item(rt, key)

    def set_item(self, rt: Runtime, key: Value, value: Value | None) -> None:
        if value is not None and (put := self.special(rt, "__setitem__")):
            rt.call(put, key, value)
        elif value is None and (delete := self.special(rt, "__delitem__")):
            rt.call(delete, key)
        else:
            self._delegate().set_item(rt, key, value)

    def elements(self, rt: Runtime) -> Elements:
        begin = self.special(rt, "__iter__")
        if not begin and self.cls.lookup("__getitem__"):
            return self._delegate().elements(rt)
        iterator = rt.call(begin) if begin else self._collection(rt)
        return iterator.advanced(rt) if isinstance(iterator, Instance) else iterator.elements(rt)

    def advanced(self, rt: Runtime) -> Elements:
        """What it gives as an iterator."""
        advance = self.special(rt, "__next__") or self.special(rt, "next")
        item = advance and rt.paths.unless_raised("StopIteration", advance)
        return Elements((), item or Unknown())

    def length(self, rt: Runtime) -> Value:
        count = self.special(rt, "__len__")
        return rt.call(count) if count else self._collection(rt).length(rt)

    def contains(self, rt: Runtime, member: Value) -> Value | None:
        test = self.special(rt, "__contains__")
        return rt.call(test, member) if test else self._delegate().contains(rt, member)

    def operate(self, rt: Runtime, op: str, other: Value, reflected: bool) -> Value | None:
        name = _MIRRORED.get(op, f"r{op}") if reflected else op
        if apply := self.special(rt, f"__{name.rstrip('_')}__"):
            return rt.call(apply, other)
        if op == "ne" and (equals := self.special(rt, "__eq__")):
            return operators.negate(rt, rt.call(equals, other))
        return self.native and self.native.operate(rt, op, other.unwrap(), reflected)

    def unary(self, rt: Runtime, op: str) -> Value:
        apply = self.special(rt, f"__{op}__")
        return rt.call(apply) if apply else self._delegate().unary(rt, op)

    def enter(self, rt: Runtime, body: Body) -> None:
        begin, end = self.special(rt, "__enter__"), self.special(rt, "__exit__")
        if begin is None or end is None:
            self._delegate().enter(rt, body)
            return
        value = rt.call(begin)
        failures: list[Raised] = []

        def guarded() -> None:
            try:
                body(value)
            except Raised as raised:
                failures.append(raised)

        def pass_on() -> None:
            raise failures[0]

        def leave() -> None:
            if not failures:
                rt.call(end, NONE, NONE, NONE)
                return
            rt.when(rt.call(end, *[Unknown(exists=True)] * 3), lambda: None, pass_on)

        rt.paths.try_finally(guarded, leave)
