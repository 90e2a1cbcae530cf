"""How models of libraries are written: functions, objects and classes implemented here.

A model's first parameter is the `Runtime`. The others mirror the library's own signature, and
receive abstract values. It may return a concrete Python value, which is lifted, and it may let
`NotKnown` escape, which makes the result unknown. `signature.py` binds the arguments.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from contextlib import AbstractContextManager
from copy import copy
from functools import cached_property, partial
from typing import Any, ClassVar, TypeVar

from tflint_ckpt.core.origin import Origins
from tflint_ckpt.interpreter.functions import Bound
from tflint_ckpt.interpreter.journal import Journalled
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.signature import M, Model, Signature, ignoring, signature_of
from tflint_ckpt.interpreter.values import (
    NONE,
    SPREAD,
    Args,
    Body,
    Const,
    Essence,
    Kwargs,
    Unknown,
    Value,
    opaque,
)

_N = TypeVar("_N", bound="Native")


class Builtin(Value):
    """A library function. `model` is a plain function or a bound method."""

    types = ("types.FunctionType",)
    listed_as = ""
    """Its full name, if it is in the library's table and so holds no state of a run."""
    _signature: Signature | None = None

    def __init__(self, name: str, model: Model, spelling: str = "") -> None:
        self.name = name
        self.model = model
        self.spelling = spelling
        """The real function whose parameters its arguments go by, if there is one."""

    def __repr__(self) -> str:
        return f"Builtin({self.name})"

    def tagged(self, origins: Origins) -> Value:
        return self._with_origins(origins)

    def key(self) -> Hashable:
        return self.model

    @property
    def bound_to_native(self) -> Value | None:
        owner = getattr(self.model, "__self__", None)
        return owner if isinstance(owner, Value) else None

    def essence(self, rt: Runtime) -> Essence:
        if owner := self.bound_to_native:
            return self.name, owner
        return (rt.library.identity(self.listed_as) if self.listed_as else None,)

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name == "__name__":
            return Const(self.name.rpartition(".")[2])
        return rt.library.find(rt, f"{self.name}.{name}") or Unknown()

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        if SPREAD in kwargs:
            known = {name: value for name, value in kwargs.items() if name != SPREAD}
            with rt.uncertain(f"some arguments of `{self.name}` are not known"):
                return opaque(self.call(rt, args, known), kwargs[SPREAD])
        if (signature := self._signature) is None:
            signature = self._signature = signature_of(self.model)
        taken, named, call = args, kwargs, None
        if (args or kwargs) and not signature.takes_args:
            call = rt.library.surface.arrange(rt, self.spelling, signature, args, kwargs)
            taken, named = call.args, call.kwargs
        if not signature.accepts(len(taken), named) or "rt" in kwargs:
            return rt.library.call_unmodelled(rt, self.name, args, kwargs)
        if signature.ignores:
            taken, named = signature.taken(taken, named)
        if call and call.unread:
            run = partial(_run, self.model, rt, taken, named, args, kwargs)
            return rt.library.surface.call_partly_read(rt, self.spelling, call, run)
        return _run(self.model, rt, taken, named, args, kwargs)


def _run(
    model: Model, rt: Runtime, taken: Args, named: Kwargs, args: Args, kwargs: Kwargs
) -> Value:
    """The model gets only the arguments that it takes. An unknown result depends on all."""
    try:
        result = model(rt, *taken, **named)
        return result if isinstance(result, Value) else lift(result)
    except NotKnown:
        return opaque(NONE, *args, *kwargs.values())


def method(*names: str, ignores: str = "") -> Callable[[M], M]:
    """Expose a method of a `Native` under its own name, or under the given ones."""
    return lambda model: _expose(names, is_property=False)(ignoring(ignores)(model))


def harmless(*names: str, ignores: str = "*args **kwargs") -> Model:
    """Methods of a `Native` that change nothing in a checkpoint, and return None."""
    return method(*names, ignores=ignores)(lambda self, rt: None)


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


class Native(Value, Journalled):
    """A library object. Its `@method` and `@attribute` members are visible to the program."""

    members: ClassVar[dict[str, tuple[str, bool]]] = {}
    """For each exposed name, our method's name and whether it is a property."""

    def __init_subclass__(cls) -> None:
        cls.members = dict(cls.members)
        for own_name, member in vars(cls).items():
            names, is_property = getattr(member, "exposed", ((), False))
            cls.members.update(dict.fromkeys(names, (own_name, is_property)))

    attributes: Entries

    def __init__(self) -> None:
        # Every tensor comes this way, and a new object needs no journal.
        own = self.__dict__
        own["attributes"], own["owner"] = Entries(), self

    @cached_property
    def owner(self) -> Value:
        """What the program holds: the instance of the user's subclass, if there is one."""
        return self

    def release(self) -> None:
        """It stays usable, since it may be a constant of a library that this run has loaded."""
        vars(self).pop("owner", None)

    def _with_origins(self: _N, origins: Origins) -> _N:
        if origins <= self.origins:
            return self
        twin = copy(self)
        vars(twin)["origins"] = self.origins | origins
        return twin

    def forget(self, rt: Runtime) -> Iterable[Value]:
        is_namespace = any(name.endswith("Namespace") for name in self.types or ())
        return self.attributes.blur(rt.heap) if is_namespace else ()

    @property
    def _is_namespace(self) -> bool:
        return any(name.endswith(("Namespace", "HParams")) for name in self.types or ())

    def essence(self, rt: Runtime) -> Essence:
        return self.attributes.parts() if self._is_namespace else super().essence(rt)

    def own_parts(self) -> Essence:
        """Of an instance of the program's subclass, the attributes that count for its identity."""
        return self.attributes.parts()

    def peek(self, rt: Runtime, key: str | Const) -> Value | None:
        return self.attributes.own(key) if self.attributes.has(key) else None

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
        full_name = f"{self.types[0] if self.types else 'builtins.object'}.{name}"
        return Builtin(full_name, model, full_name)

    def borrows(self, rt: Runtime, name: str) -> bool:
        """Whether it has a method of this name that is modelled outside its class."""
        return name not in self.members and isinstance(self.member(rt, name), Bound)

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return self.member(rt, name) or rt.library.surface.missing_member(rt, self, name)

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        rt.heap.write(self.attributes, name, value)

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        return (self.member(rt, "__call__") or opaque(self)).call(rt, args, kwargs)


class Patches(Entries):
    """What the program has assigned in library classes and modules."""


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

    def essence(self, rt: Runtime) -> Essence:
        return (rt.library.identity(self.name),)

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
        if isinstance(blank := self.make(), Native) and name in blank.members:
            rt.gap(f"assigning to `{self.name}.{name}` is not modelled")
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

    def join(self, other: Value) -> Value | None:
        return self if isinstance(other, Context) and other._open is self._open else None

    def enter(self, rt: Runtime, body: Body) -> None:
        with self._open() as value:
            body(value or NONE)

    @method("__enter__")
    def begin(self, rt: Runtime) -> Value:
        self._entered.append(self._open())
        return self._entered[-1].__enter__() or NONE

    @method("__exit__", "close", ignores="*args")
    def end(self, rt: Runtime) -> None:
        if self._entered:
            self._entered.pop().__exit__(None, None, None)
