"""How models of libraries are written: functions, objects and classes implemented here.

A model's first parameter is the `Runtime`. The others mirror the library's own signature, and
receive abstract values. It may return a concrete Python value, which is lifted, and it may let
`NotKnown` escape, which makes the result unknown.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar

from tflint_ckpt.core.origin import Origins
from tflint_ckpt.interpreter.containers import lift
from tflint_ckpt.interpreter.functions import Bound
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    NONE,
    SPREAD,
    Args,
    Body,
    Const,
    Kwargs,
    Unknown,
    Value,
    opaque,
)

if TYPE_CHECKING:
    from tflint_ckpt.interpreter.runtime import Runtime

Model = Callable[..., object]
M = TypeVar("M", bound=Model)


class _Signature(NamedTuple):
    positional: tuple[str, ...]
    required: frozenset[str]
    keywords: frozenset[str]
    more_positional: bool
    more_keywords: bool

    def accepts(self, count: int, names: Kwargs) -> bool:
        if not names:
            fits = count <= len(self.positional) or self.more_positional
            return fits and self.required.issubset(self.positional[:count])
        filled = self.positional[:count]
        return (
            (count <= len(self.positional) or self.more_positional)
            and self.required.issubset((*filled, *names))
            and all(
                name not in filled if name in self.keywords else self.more_keywords
                for name in names
            )
        )


_SIGNATURES: dict[tuple[int, int], _Signature] = {}


def _signature(model: Any) -> _Signature:
    code, skip = model.__code__, 1 + inspect.ismethod(model)
    defaults, optional = len(model.__defaults__ or ()), frozenset(model.__kwdefaults__ or ())
    positional = code.co_varnames[: code.co_argcount]
    keyword_only = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
    required = {*positional[skip : len(positional) - defaults], *keyword_only} - optional
    return _Signature(
        positional[skip:],
        frozenset(required),
        frozenset((*positional[max(skip, code.co_posonlyargcount) :], *keyword_only)),
        bool(code.co_flags & inspect.CO_VARARGS),
        bool(code.co_flags & inspect.CO_VARKEYWORDS),
    )


class Builtin(Value):
    """A library function. `model` is a plain function or a bound method."""

    types = ("types.FunctionType",)

    def __init__(self, name: str, model: Model) -> None:
        self.name = name
        self.model = model

    def __repr__(self) -> str:
        return f"Builtin({self.name})"

    def tagged(self, origins: Origins) -> Value:
        return self._with_origins(origins)

    def key(self) -> Hashable:
        return self.model

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name == "__name__":
            return Const(self.name.rpartition(".")[2])
        return rt.library.find(rt, f"{self.name}.{name}") or Unknown()

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        if SPREAD in kwargs:
            known = {name: value for name, value in kwargs.items() if name != SPREAD}
            with rt.doubting(f"some arguments of `{self.name}` are not known"):
                return opaque(self.call(rt, args, known), kwargs[SPREAD])
        if not self._accepts(len(args), kwargs):
            return rt.library.call_unmodelled(rt, self.name, args, kwargs)
        try:
            return lift(self.model(rt, *args, **kwargs))
        except NotKnown:
            return opaque(NONE, *args, *kwargs.values())

    def _accepts(self, count: int, kwargs: Kwargs) -> bool:
        model: Any = self.model
        # Code is slow to hash. That of a model lives as long as its module.
        key = id(model.__code__), id(type(model))
        if (signature := _SIGNATURES.get(key)) is None:
            signature = _SIGNATURES[key] = _signature(model)
        return signature.accepts(count, kwargs) and "rt" not in kwargs


def method(*names: str) -> Callable[[M], M]:
    """Expose a method of a `Native` under its own name, or under the given ones."""
    return _expose(names, is_property=False)


def class_method(model: M) -> M:
    """Expose a method of a `Native` that takes the class, or the program's subclass, first."""
    model.__dict__["takes_class"] = True
    return method()(model)


def attribute(*names: str) -> Callable[[M], M]:
    """Expose a method of a `Native`, which takes only the runtime, as a computed attribute."""
    return _expose(names, is_property=True)


def _expose(names: tuple[str, ...], *, is_property: bool) -> Callable[[M], M]:
    def mark(model: M) -> M:
        model.__dict__["exposed"] = (names or (model.__name__,), is_property)
        return model

    return mark


class Native(Value):
    """A library object. Its `@method` and `@attribute` members are visible to the program."""

    members: ClassVar[dict[str, tuple[str, bool]]] = {}
    """For each exposed name, our method's name and whether it is a property."""

    def __init_subclass__(cls) -> None:
        cls.members = dict(cls.members)
        for own_name, member in vars(cls).items():
            names, is_property = getattr(member, "exposed", ((), False))
            cls.members.update(dict.fromkeys(names, (own_name, is_property)))

    def __init__(self) -> None:
        self.attributes = Entries()
        self.owner: Value = self
        """What the program holds: the instance of the user's subclass, if there is one."""

    def blank_copy(self) -> Native | None:
        """For `copy`: a framework's object like this one, less the attributes that it will get."""
        return None

    def member(self, rt: Runtime, name: str) -> Value | None:
        """A stored attribute or an exposed member."""
        if (stored := self.attributes.own(name)) is not None:
            return stored
        if name not in self.members:
            return None
        own_name, is_property = self.members[name]
        model = getattr(self, own_name)
        if is_property:
            return Builtin(name, model).call(rt, (), {})
        return Builtin(f"{self.types[0] if self.types else 'builtins.object'}.{name}", model)

    def borrows(self, rt: Runtime, name: str) -> bool:
        """Whether it has a method of this name that is modelled outside its class."""
        return name not in self.members and isinstance(self.member(rt, name), Bound)

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return self.member(rt, name) or opaque(self).attribute(rt, name)

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        rt.heap.write(self.attributes, name, value)

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        return (self.member(rt, "__call__") or opaque(self)).call(rt, args, kwargs)


class Patches(Entries):
    """What the program has assigned to the attributes of library classes, by full name."""


class NativeClass(Value):
    """A library class, which the program can call and subclass.

    `make` gives a blank object, whose `__init__` attribute receives the arguments.
    """

    types = ("builtins.type",)

    def __init__(self, name: str, make: Callable[[], Value]) -> None:
        self.name = name
        self.make = make

    def __repr__(self) -> str:
        return f"NativeClass({self.name})"

    def tagged(self, origins: Origins) -> Value:
        return self._with_origins(origins)

    def key(self) -> Hashable:
        return self.make

    def bound_to(self, cls: Value, name: str) -> Value | None:
        """A class method, for this class or a subclass."""
        model: Any = getattr(self.make(), name, None)
        return Bound(Builtin(name, model), cls) if hasattr(model, "takes_class") else None

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name == "__name__":
            return Const(self.name.rpartition(".")[2])
        blank = self.make()
        # A function that the object binds to itself expects that object, and no subclass's.
        if not (isinstance(blank, Native) and blank.borrows(rt, name)):
            if found := rt.library.find(rt, f"{self.name}.{name}") or self.bound_to(self, name):
                return found
            if not (isinstance(blank, Native) and name in blank.members):
                return rt.library.resolve(rt, f"{self.name}.{name}")

        def unbound(rt: Runtime, receiver: Value, /, *args: Value, **kwargs: Value) -> Value:
            return rt.getattr(receiver.unwrap(), name).call(rt, args, kwargs)

        return Builtin(f"{self.name}.{name}", unbound)

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        rt.heap.write(rt.state(Patches), f"{self.name}.{name}", value)

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        instance = self.make()
        if self.origins and isinstance(instance, Native):
            instance.origins = self.origins
        if initializer := instance.attribute(rt, "__init__"):
            initializer.call(rt, args, kwargs)
        return instance


class Context(Native):
    """A library's context manager. `open` is called each time that it is entered."""

    def __init__(self, open: Callable[[], AbstractContextManager[Value | None]]) -> None:
        super().__init__()
        self._open = open
        self._entered: list[AbstractContextManager[Value | None]] = []

    def enter(self, rt: Runtime, body: Body) -> None:
        with self._open() as value:
            body(value or NONE)

    @method("__enter__")
    def begin(self, rt: Runtime) -> Value:
        self._entered.append(self._open())
        return self._entered[-1].__enter__() or NONE

    @method("__exit__", "close")
    def end(self, rt: Runtime, *_: Value) -> None:
        if self._entered:
            self._entered.pop().__exit__(None, None, None)
