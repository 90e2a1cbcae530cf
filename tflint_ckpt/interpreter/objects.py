"""The user's classes and their instances."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from types import MappingProxyType
from typing import Any

from tflint_ckpt.core.origin import Origins
from tflint_ckpt.interpreter import operators
from tflint_ckpt.interpreter.containers import Container, Dict, List, Tuple
from tflint_ckpt.interpreter.functions import Bound, Function
from tflint_ckpt.interpreter.journal import Journalled
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Builtin, Native, NativeClass
from tflint_ckpt.interpreter.registry import External
from tflint_ckpt.interpreter.runtime import Meddling, Runtime
from tflint_ckpt.interpreter.signals import NotKnown, Raised, exception_names
from tflint_ckpt.interpreter.values import (
    NONE,
    TRUE,
    Args,
    Body,
    Const,
    Elements,
    Kwargs,
    Unknown,
    Value,
    join,
    opaque,
    origins_of,
)

_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
METACLASS, _MANAGED = "__tflint_metaclass__", "__tflint_managed__"
"""Class attributes of our own, which subclasses inherit."""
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
        parents = [base for base in bases if isinstance(base, Class)]
        self.mro: list[Class] = [self, *_linearize([*(base.mro for base in parents), parents])]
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

    @property
    def metaclass(self) -> Class | None:
        found = self.lookup(METACLASS)
        return found if isinstance(found, Class) else None

    @property
    def is_metaclass(self) -> bool:
        bases = (base for cls in self.mro for base in cls.bases)
        return any(isinstance(base, Builtin) and base.name == "builtins.type" for base in bases)

    def create(self, rt: Runtime, keywords: Kwargs) -> Value:
        """What a `class` statement gives, once its body has run."""
        options = dict(keywords)
        old_style = self.attributes.own("__metaclass__") if rt.code.python == 2 else None
        meta = options.pop("metaclass", None) or old_style or self.metaclass
        if isinstance(meta, Class | Function):
            return rt.call(meta, self.name, Tuple(self.bases), Dict(self.attributes), **options)
        if isinstance(meta, Unknown) and rt.library.meddling(meta) is not Meddling.NONE:
            self.hide_fields(rt)
            self.set_attribute(rt, METACLASS, meta)
        return self.complete(rt, options)

    def hide_fields(self, rt: Runtime) -> None:
        """Unknown code makes its instances, so that a field need not be its default."""
        self.set_attribute(rt, _MANAGED, TRUE)
        for key, value, _ in self.attributes.listing():
            is_field = isinstance(value, Const | Container | Instance)
            if is_field and not (name := key.text(rt)).startswith("__"):
                self.set_attribute(rt, name, Unknown(origins_of(value)))

    def complete(self, rt: Runtime, keywords: Kwargs = MappingProxyType({})) -> Value:
        """Let the descriptors and the bases react to this new class."""
        for base in self.bases:
            if isinstance(base, RewritingBase):
                return base.derive(rt, self)
        unknown = (base for base in self.foreign if isinstance(base, Unknown))
        if self.lookup(_MANAGED) or any(rt.library.meddling(b) != Meddling.NONE for b in unknown):
            self.hide_fields(rt)
        for key, member, _ in self.attributes.listing():
            if isinstance(member, Instance) and (tell := member.special(rt, "__set_name__")):
                rt.call(tell, self, key)
        hook = self.lookup("__init_subclass__", self)
        if isinstance(hook, Descriptor):
            hook.get(rt, None, self).call(rt, (), keywords)
        elif hook:
            hook.call(rt, (self,), keywords)
        return self

    def extends(self, other: Class) -> bool:
        return any(cls.attributes is other.attributes for cls in self.mro)

    def lookup(self, name: str, after: Class | None = None) -> Value | None:
        """An attribute as the class body left it."""
        start = 0
        if after is not None and self.extends(after):
            start = [cls.key() for cls in self.mro].index(after.key()) + 1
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
        if found is None and (member := self._from_metaclass(rt, name)):
            return member
        if found is None and self.foreign:
            inherited = self.inherited_unknown(rt, name) or self.inherited_class_method(name)
            return inherited or self.foreign[0].attribute(rt, name)
        if found is None and self.lookup(_MANAGED):
            return Unknown()
        return found and found.tagged(self.origins)

    def _from_metaclass(self, rt: Runtime, name: str, after: Class | None = None) -> Value | None:
        meta = self.metaclass
        member = meta and meta.lookup(name, after)
        if meta and isinstance(member, Descriptor):
            return member.get(rt, self, meta)
        return Bound(member, self) if isinstance(member, Function) else member

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        rt.heap.write(self.attributes, name, value)

    def forget(self, rt: Runtime) -> Iterable[Value]:
        for key, value, _ in self.attributes.listing():
            if isinstance(value, Const) and not key.text(rt).startswith("__"):
                self.set_attribute(rt, key.text(rt), Unknown(value.origins))
        return [value for value in self.attributes.held() if isinstance(value, List)]

    def item(self, rt: Runtime, key: Value) -> Value:
        """Type arguments change nothing."""
        get = self._from_metaclass(rt, "__getitem__")
        return rt.call(get, key) if get else self

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        if override := self._from_metaclass(rt, "__call__"):
            return override.call(rt, args, kwargs)
        if isinstance(self.lookup(METACLASS), Unknown):
            with rt.uncertain(f"the metaclass of `{self.name}` is not modelled"):
                return self.instantiate(rt, args, kwargs)
        return self.instantiate(rt, args, kwargs)

    def instantiate(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        """What `type.__call__` does."""
        instance: Value
        if (make := self.lookup("__new__")) and not isinstance(make, Unknown):
            instance = make.call(rt, (self, *args), kwargs)
        else:
            instance = _allocate(rt, self, args, kwargs)
        if isinstance(instance, Class) and self.is_metaclass:
            if initializer := instance._from_metaclass(rt, "__init__"):
                initializer.call(rt, args, kwargs)
        elif isinstance(instance, Instance) and instance.cls.extends(self):
            instance.origins = self.origins
            if initializer := instance.special(rt, "__init__") or instance.inherited(
                rt, "__init__"
            ):
                initializer.call(rt, args, kwargs)
        return instance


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

    def __repr__(self) -> str:
        return f"Instance({self.cls.name})"

    def unwrap(self) -> Value:
        return self.native or self

    def key(self) -> Hashable:
        if all(isinstance(self.cls.lookup(name), Function) for name in ("__eq__", "__hash__")):
            raise NotKnown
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
        if not name.startswith("__") and (override := self.special(rt, "__getattribute__")):
            found = rt.paths.unless_raised("AttributeError", override, Const(name))
            if found or not self.cls.lookup("__getattr__"):
                return found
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
        found = inherited or self.attributes.find(name)
        return found or (Unknown() if self.cls.lookup(_MANAGED) else None)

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
        return iterator.advanced(rt) if isinstance(iterator, Instance) else iterator.elements(rt)

    def advanced(self, rt: Runtime) -> Elements:
        """What it gives as an iterator."""
        advance = self.special(rt, "__next__") or self.special(rt, "next")
        item = advance and rt.paths.unless_raised("StopIteration", advance)
        return Elements((), item or Unknown())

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
        failures: list[Raised] = []

        def guarded() -> None:
            try:
                body(value)
            except Raised as raised:
                failures.append(raised)

        def leave() -> None:
            if not failures:
                rt.call(end, NONE, NONE, NONE)
                return
            swallows = rt.call(end, *[Unknown(exists=True)] * 3).truth(rt)
            if swallows is False:
                raise failures[0]

        rt.paths.try_finally(guarded, leave)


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
        if self.after.is_metaclass and not cls.is_metaclass:
            own = rt.library.find(rt, f"builtins.type.{name}")
            found = cls._from_metaclass(rt, name, self.after)
            return found or (Bound(own, cls) if own else Unknown())
        member = cls.lookup(name, self.after)
        if name == "__init_subclass__" and isinstance(member, Function):
            return Bound(member, cls)
        if isinstance(member, Descriptor):
            return member.get(rt, None, cls)
        if member is None and name == "__new__":
            return Builtin("builtins.object.__new__", new)
        return member or cls.inherited_class_method(name) or Unknown()


def new(rt: Runtime, cls: Value, /, *args: Value, **kwargs: Value) -> Value:
    """`__new__` of a class whose own bases define none."""
    if not isinstance(cls, Class):
        return Unknown()
    made = _allocate(rt, cls, args, kwargs)
    if isinstance(made, Instance) and isinstance(made.native, Tuple):
        (made.inherited(rt, "__init__") or Unknown()).call(rt, args, kwargs)
    return made


def _allocate(rt: Runtime, cls: Class, args: Args, kwargs: Kwargs) -> Value:
    if not cls.is_metaclass:
        return Instance(cls)
    if len(args) != 3 or not isinstance(body := args[2].unwrap(), Dict):
        rt.gap(f"a class that `{cls.name}` makes is not followed")
        return Unknown()
    rt.heap.write(body.entries, METACLASS, cls)
    return Class(args[0].text(rt), args[1].elements(rt).all, body.entries).complete(rt, kwargs)


def _linearize(orders: list[list[Class]]) -> Iterable[Class]:
    """Python's C3 merge of the orders of the bases."""
    while orders := [order for order in orders if order]:
        later = {cls.key() for order in orders for cls in order[1:]}
        head = next((order[0] for order in orders if order[0].key() not in later), orders[0][0])
        yield head
        orders = [[cls for cls in order if cls.key() != head.key()] for order in orders]


def ancestry(cls: Value) -> tuple[str, ...]:
    """The names of an exception class and its bases."""
    if isinstance(cls, Instance):
        cls = cls.cls
    if isinstance(cls, Class):
        return (*(c.name for c in cls.mro), *(name for b in cls.foreign for name in ancestry(b)))
    if isinstance(cls, External | Builtin | NativeClass):
        return exception_names(cls.name.rpartition(".")[2])
    return ("Exception", "BaseException")
