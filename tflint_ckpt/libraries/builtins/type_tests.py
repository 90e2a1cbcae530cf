"""`isinstance`, `issubclass` and `callable`.

A known answer has no origins, since a setting keeps its type when it takes another value.
"""

import builtins
import collections.abc
import numbers
import sys
from collections.abc import Callable, Iterable

from tflint_ckpt.interpreter.classes import Class
from tflint_ckpt.interpreter.containers import Container, Iterator, Tuple
from tflint_ckpt.interpreter.functions import Bound, Function
from tflint_ckpt.interpreter.inheritance import ancestry
from tflint_ckpt.interpreter.native import Builtin, Native, NativeClass
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.registry import External, Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Const, Unknown, Value, boolean
from tflint_ckpt.libraries.adapters import Method
from tflint_ckpt.libraries.inert import INERT

models = Models("builtins")

_ABSTRACT: dict[str, type] = {
    **{f"numbers.{name}": getattr(numbers, name) for name in numbers.__all__},
    **{
        f"{module}.{name}": getattr(collections.abc, name)
        for module in ("collections.abc", "collections", "typing")
        for name in (
            *("Collection", "Container", "Hashable", "Iterable", "Iterator", "Mapping"),
            *("MutableMapping", "MutableSequence", "Sequence", "Set", "Sized"),
        )
    },
    "typing.Dict": dict,
    "typing.List": list,
    "typing.Tuple": tuple,
}
_CALLABLE = ("collections.abc.Callable", "collections.Callable", "typing.Callable")


@models.function("isinstance")
def is_instance(rt: Runtime, value: Value, classes: Value, /) -> Value:
    return _answer(_any_class(classes, lambda cls: _is_instance(rt, value, cls)), value)


@models.function("issubclass")
def is_subclass(rt: Runtime, value: Value, classes: Value, /) -> Value:
    def test(cls: Value) -> bool | None:
        if isinstance(value, Class):
            return _is_instance(rt, Instance(value), cls)
        if isinstance(value, NativeClass):
            if isinstance(cls, NativeClass) and (a := _real(value.name)) and (b := _real(cls.name)):
                return issubclass(a, b)
            same = isinstance(cls, NativeClass) and cls.name == value.name
            return same or _is_instance(rt, value.make(), cls)
        return None

    return _answer(_any_class(classes, test), value)


@models.function("callable")
def is_callable(rt: Runtime, value: Value, /) -> Value:
    return _answer(_is_callable(value), value)


def _answer(truth: bool | None, subject: Value) -> Value:
    return boolean(None, subject.origins) if truth is None else Const(truth)


def _agreed(answers: Iterable[bool | None]) -> bool | None:
    distinct = set(answers)
    return distinct.pop() if len(distinct) == 1 else None


def _any_class(classes: Value, test: Callable[[Value], bool | None]) -> bool | None:
    if not isinstance(classes, Tuple):
        return test(classes)
    answers = {_any_class(cls, test) for cls in classes.content.all}
    return True in answers or (None if None in answers else False)


def _is_callable(value: Value) -> bool | None:
    if isinstance(value, Function | Bound | Builtin | Class | NativeClass | Method):
        return True
    if isinstance(value, Const | Container):
        return False
    if isinstance(value, Unknown):
        return _agreed(map(_is_callable, value.options))
    if isinstance(value, Instance):
        if value.cls.lookup("__call__"):
            return True
        return _is_callable(value.native) if value.native else None if value.cls.foreign else False
    if type(value).call not in (Value.call, Native.call):
        return True
    if isinstance(value, Native) and "__call__" in value.members:
        return True
    return False if value.symbolic else None


def _is_instance(rt: Runtime, value: Value, cls: Value) -> bool | None:
    name = cls.name if isinstance(cls, NativeClass | Builtin | External) else None
    if name == "builtins.object":
        return True
    if name in _CALLABLE:
        return _is_callable(value)
    if isinstance(value, Unknown) and value.options:
        return _agreed(_is_instance(rt, option, cls) for option in value.options)
    if isinstance(cls, Class):
        if isinstance(value, Instance):
            return value.cls.extends(cls)
        return None if isinstance(value, Unknown) and not value.types else False
    if name is None:
        return None
    if isinstance(value, Instance) and _inherits(value, name):
        return True
    if not value.types:
        return None
    if name in value.types:
        return True
    if name in _ABSTRACT:
        return _fits(value, _ABSTRACT[name])
    return None if isinstance(cls, External) and _may_be_related(value.types, cls) else False


def _inherits(instance: Instance, name: str) -> bool:
    if name.startswith("builtins.") and name.removeprefix("builtins.") in ancestry(instance):
        return True
    bases = instance.cls.foreign
    return any(isinstance(base, NativeClass | External) and base.name == name for base in bases)


def _fits(value: Value, abstract: type) -> bool | None:
    """Whether it is an instance of an abstract base class, going by Python's own types."""
    if isinstance(value, Iterator):
        return issubclass(collections.abc.Generator, abstract)
    if isinstance(value, Instance) and value.native is None:
        methods = getattr(abstract, "__abstractmethods__", ())
        return None if methods and all(map(value.cls.lookup, methods)) else False
    for name in value.types or ():
        if (real := _real(name)) and real is not object:
            return issubclass(real, abstract)
    is_number = issubclass(abstract, numbers.Number)
    return False if isinstance(value, Const | Function) or (is_number and value.symbolic) else None


def _real(name: str) -> type | None:
    """Python's own type of that name, if it is built in."""
    found = getattr(builtins, name.removeprefix("builtins."), None)
    return found if isinstance(found, type) else None


def _may_be_related(types: tuple[str, ...], cls: External) -> bool:
    """A class without a model may be a base of a library's objects, or another name for theirs."""
    package = cls.name.partition(".")[0]
    packages = {name.partition(".")[0] for name in types}
    if package in sys.stdlib_module_names:
        return package in ("os", "types", "typing") or package in packages - {"builtins"}
    return package in packages or (package not in INERT and not packages <= INERT)
