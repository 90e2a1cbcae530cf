"""The user's classes and their instances."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

from tflint_ckpt.core.origin import Origins
from tflint_ckpt.interpreter import operators
from tflint_ckpt.interpreter.containers import Dict, Tuple
from tflint_ckpt.interpreter.functions import Bound, Function
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Builtin, Native, NativeClass
from tflint_ckpt.interpreter.registry import External
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import exception_names
from tflint_ckpt.interpreter.values import (
    NONE,
    SPREAD,
    Args,
    Body,
    Const,
    Elements,
    Kwargs,
    Unknown,
    Value,
    join,
    opaque,
)

_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
_OBJECT_METHODS = ("__init__", "__setattr__", "__delattr__", "__getattribute__")


class Descriptor(Value):
    """A class attribute that decides what reading it gives, like `property` or `classmethod`."""

    def get(self, rt: Runtime, instance: Value | None, owner: Class) -> Value:
        raise NotImplementedError

    def set(self, rt: Runtime, instance: Value, value: Value) -> bool:
        """Whether it took over the assignment."""
        return False


class RewritingBase(Value):
    """A base class that rewrites its subclasses, like `NamedTuple` or `Enum`."""

    def derive(self, rt: Runtime, cls: Class) -> Value:
        raise NotImplementedError


class Class(Value):
    user_code = True
    types = ("builtins.type",)

    def __init__(self, name: str, bases: Args, attributes: Entries) -> None:
        self.name = name
        self.bases = bases
        self.attributes = attributes
        # Keeping the last of each repeat gives Python's order for ordinary hierarchies.
        chain = [c for base in bases if isinstance(base, Class) for c in base.mro]
        self.mro: list[Class] = [self, *(c for i, c in enumerate(chain) if c not in chain[i + 1 :])]
        self.foreign = [
            base
            for cls in self.mro
            for base in cls.bases
            if isinstance(base, NativeClass | Unknown)
        ]
        """Its bases in libraries."""

    def __repr__(self) -> str:
        return f"Class({self.name})"

    def tagged(self, origins: Origins) -> Value:
        return self._with_origins(origins)

    def key(self) -> Hashable:
        return ("class", self.attributes.born)

    def complete(self, rt: Runtime) -> Value:
        """Let the bases react to this new subclass."""
        for base in self.bases:
            if isinstance(base, RewritingBase):
                return base.derive(rt, self)
        hook = self.lookup("__init_subclass__", self)
        if isinstance(hook, Function):
            hook.call(rt, (self,), {SPREAD: Unknown()})
        return self

    def extends(self, other: Class) -> bool:
        return any(cls.attributes is other.attributes for cls in self.mro)

    def lookup(self, name: str, after: Class | None = None) -> Value | None:
        """An attribute as the class body left it."""
        start = self.mro.index(after) + 1 if after in self.mro else 0
        for cls in self.mro[start:]:
            if (found := cls.attributes.own(name)) is not None:
                return found
        return None

    def inherited_unknown(self, rt: Runtime, name: str) -> Value | None:
        """An attribute that a base without a model may have."""
        for base in self.foreign:
            if isinstance(base, Unknown):
                return base.attribute(rt, name)
        return None

    def inherited_class_method(self, name: str) -> Value | None:
        bases = (base for base in self.foreign if isinstance(base, NativeClass))
        return next(filter(None, (base.bound_to(self, name) for base in bases)), None)

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        match name:
            case "__name__" | "__qualname__":
                return Const(self.name, self.origins)
            case "__dict__":
                return Dict(self.attributes)
            case "__bases__":
                return Tuple(self.bases)
        found = self.lookup(name)
        if isinstance(found, Descriptor):
            return found.get(rt, None, self)
        if isinstance(found, Instance) and (get := found.special(rt, "__get__")):
            return rt.call(get, NONE, self)
        if found is None and self.foreign:
            inherited = self.inherited_unknown(rt, name) or self.inherited_class_method(name)
            return inherited or self.foreign[0].attribute(rt, name)
        return found and found.tagged(self.origins)

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        rt.heap.write(self.attributes, name, value)

    def item(self, rt: Runtime, key: Value) -> Value:
        """Type arguments change nothing."""
        return self

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        if (new := self.lookup("__new__")) and not isinstance(new, Unknown):
            instance = new.call(rt, (self, *args), kwargs)
        else:
            instance = Instance(self)
        if isinstance(instance, Instance):
            instance.origins = self.origins
            if initializer := instance.special(rt, "__init__") or instance.inherited(
                rt, "__init__"
            ):
                initializer.call(rt, args, kwargs)
        return instance


class Instance(Value):
    """An object of a user's class. What it inherits from a library is delegated to `native`."""

    def __init__(self, cls: Class, native: Value | None = None) -> None:
        self.cls = cls
        self.attributes = Entries()
        made = (base.make() for base in cls.foreign if isinstance(base, NativeClass))
        self.native = native or next(made, None)
        if isinstance(self.native, Native):
            self.native.owner = self
            self.attributes = self.native.attributes
        if not any(isinstance(base, Unknown) for base in cls.foreign):
            self.types = self.native.types if self.native else ("builtins.object",)

    def __repr__(self) -> str:
        return f"Instance({self.cls.name})"

    def unwrap(self) -> Value:
        return self.native or self

    def key(self) -> Hashable:
        return self.native.key() if isinstance(self.native, Tuple) else self

    def plain(self) -> Any:
        return self.native.plain() if self.native else super().plain()

    def parts(self) -> Iterable[Value]:
        return (self.native,) if self.native else ()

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
        found = self.native.attribute(rt, name) if self.native else None
        return found or self.cls.inherited_unknown(rt, name)

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if found := self.attributes.own(name):
            shadowed = None if self.attributes.has(name) else self.special(rt, name)
            return join(found, shadowed) if shadowed else found
        if found := self.special(rt, name):
            return found
        if name == "__class__":
            return self.cls
        if name == "__dict__":
            return Dict(self.attributes)
        inherited = self.inherited(rt, name)
        if inherited is None or isinstance(inherited, Unknown):
            fallback = self.special(rt, "__getattr__")
            if fallback and not name.startswith("__"):
                return rt.paths.unless_raised("AttributeError", fallback, Const(name))
        return inherited or self.attributes.find(name)

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        if value is not None and (override := self.special(rt, "__setattr__")):
            rt.call(override, Const(name), value)
        else:
            self.store(rt, name, value)

    def store(self, rt: Runtime, name: str, value: Value | None) -> None:
        """What `object.__setattr__` does."""
        member = self.cls.lookup(name)
        if value is not None and isinstance(member, Descriptor) and member.set(rt, self, value):
            return
        if value and isinstance(member, Instance) and (put := member.special(rt, "__set__")):
            rt.call(put, self, value)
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

    def truth(self, rt: Runtime) -> bool | None:
        if test := self.special(rt, "__bool__") or self.special(rt, "__len__"):
            return rt.call(test).truth(rt)
        return self.native.truth(rt) if self.native else True

    def text(self, rt: Runtime) -> str:
        show = self.special(rt, "__str__") or self.special(rt, "__repr__")
        return (rt.call(show) if show else self._delegate()).text(rt)

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        callee = self.special(rt, "__call__") or self.inherited(rt, "__call__") or Unknown()
        return callee.call(rt, args, kwargs)

    def item(self, rt: Runtime, key: Value) -> Value:
        get = self.special(rt, "__getitem__")
        if get is None and (missing := self.special(rt, "__missing__")):
            present = self.contains(rt, key) or Unknown()
            stored = self._delegate()
            return rt.when(present, lambda: stored.item(rt, key), lambda: rt.call(missing, key))
        return rt.call(get, key) if get else self._delegate().item(rt, key)

    def set_item(self, rt: Runtime, key: Value, value: Value | None) -> None:
        if value is not None and (put := self.special(rt, "__setitem__")):
            rt.call(put, key, value)
        else:
            self._delegate().set_item(rt, key, value)

    def elements(self, rt: Runtime) -> Elements:
        begin = self.special(rt, "__iter__")
        iterator = rt.call(begin) if begin else self._delegate()
        if isinstance(iterator, Instance):
            advance = iterator.special(rt, "__next__") or iterator.special(rt, "next")
            item = advance and rt.paths.unless_raised("StopIteration", advance)
            return Elements((), item or Unknown())
        return iterator.elements(rt)

    def length(self, rt: Runtime) -> Value:
        count = self.special(rt, "__len__")
        return rt.call(count) if count else self._delegate().length(rt)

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
        rt.paths.try_finally(lambda: body(value), lambda: rt.call(end, NONE, NONE, NONE))


class Super(Value):
    def __init__(self, after: Class, receiver: Value) -> None:
        self.after = after
        self.receiver = receiver

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        receiver = self.receiver
        if isinstance(receiver, Class):
            return self._class_attribute(rt, receiver, name)
        if not isinstance(receiver, Instance):
            return opaque(receiver)
        if member := receiver.cls.lookup(name, self.after):
            return receiver.bind(rt, member)
        if name in _OBJECT_METHODS and not receiver.cls.inherited_unknown(rt, name):
            inherited = receiver.inherited(rt, name)
            if inherited is None or isinstance(inherited, Unknown):
                return Bound(rt.library.resolve(rt, f"builtins.object.{name}"), receiver)
        return receiver.inherited(rt, name)

    def _class_attribute(self, rt: Runtime, cls: Class, name: str) -> Value:
        member = cls.lookup(name, self.after)
        if isinstance(member, Descriptor):
            return member.get(rt, None, cls)
        if member is None and name == "__new__":
            return Builtin("builtins.object.__new__", new)
        return member or cls.inherited_class_method(name) or Unknown()


def new(rt: Runtime, cls: Value, /, *args: Value, **kwargs: Value) -> Value:
    """`__new__` of a class whose own bases define none."""
    if not isinstance(cls, Class):
        return Unknown()
    instance = Instance(cls)
    if isinstance(instance.native, Tuple) and (fill := instance.inherited(rt, "__init__")):
        fill.call(rt, args, kwargs)
    return instance


def ancestry(cls: Value) -> tuple[str, ...]:
    """The names of an exception class and its bases."""
    if isinstance(cls, Instance):
        cls = cls.cls
    if isinstance(cls, Class):
        return (*(c.name for c in cls.mro), *(name for b in cls.foreign for name in ancestry(b)))
    if isinstance(cls, External | Builtin | NativeClass):
        return exception_names(cls.name.rpartition(".")[2])
    return ("Exception", "BaseException")
