"""The names under which Keras finds a program's own classes and functions again."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from tflint_ckpt.frameworks.base.imports import ADDONS
from tflint_ckpt.frameworks.keras.versions import in_packages
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import Builtin, Context
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Const, Unknown, Value, is_none, string

models = Models()

ADDONS_PREFIX = "Addons>"


@dataclass
class CustomObjects:
    unjournalled = ("scopes",)

    registered: Dict = field(default_factory=Dict)
    scopes: list[Value] = field(default_factory=list)
    allows_lambdas: bool = False


def _utility(name: str) -> list[str]:
    return in_packages(f"utils.{name}", f"saving.{name}", f"utils.generic_utils.{name}")


def registered_name(rt: Runtime, value: Value) -> str:
    """The name that a config gives to a user's class or function."""
    for name, each in rt.state(CustomObjects).registered.pairs()[0]:
        is_same = type(each) is type(value) and each.user_code and each.key() == value.key()
        if is_same and ">" in name.text(rt):
            return name.text(rt)
    return rt.getattr(value, "__name__").text(rt)


def find(rt: Runtime, name: str) -> Value | None:
    """None when nothing has that name for sure."""
    registry = rt.state(CustomObjects)
    for table in (*reversed(registry.scopes), registry.registered):
        inner = table.unwrap()
        if not isinstance(inner, Dict):
            return Unknown()
        if found := inner.lookup(rt, Const(name)):
            return found
    return None


def supplied(rt: Runtime) -> dict[str, Value]:
    """The objects that are known to be in scope."""
    registry = rt.state(CustomObjects)
    tables = (each.unwrap() for each in (registry.registered, *registry.scopes))
    pairs = (pair for each in tables if isinstance(each, Dict) for pair in each.pairs()[0])
    return {name.text(rt): each for name, each in pairs}


def addons_name(value: Value) -> str | None:
    """The name that a config gives to the class of an object, if TensorFlow Addons has it."""
    own = (value.types or ("",))[0]
    return ADDONS_PREFIX + own.rpartition(".")[2] if own.startswith(f"{ADDONS}.") else None


def set_aside_table(rt: Runtime, library: str) -> bool:
    """Leave a library's own table of objects out of the present scope, if that has one."""
    registry = rt.state(CustomObjects)
    for index, table in enumerate(registry.scopes):
        rest, own = (isinstance(table, Dict) and table.overlay()) or (Dict(), table)
        if isinstance(own, Unknown) and own.library == library:
            registry.scopes = [*registry.scopes[:index], rest, *registry.scopes[index + 1 :]]
            return True
    return False


@contextmanager
def in_scope(rt: Runtime, *tables: Value) -> Iterator[None]:
    registry = rt.state(CustomObjects)
    before = registry.scopes
    registry.scopes = [*before, *(table for table in tables if not is_none(table))]
    try:
        yield
    finally:
        registry.scopes = before


@models.function(*_utility("custom_object_scope"), *_utility("CustomObjectScope"))
def custom_object_scope(rt: Runtime, *tables: Value, custom_objects: Value = NONE) -> Value:
    return Context(lambda: in_scope(rt, *tables, custom_objects))


@models.function(*_utility("get_custom_objects"))
def get_custom_objects(rt: Runtime) -> Value:
    return rt.state(CustomObjects).registered


_CUSTOM = Const("Custom")


@models.function(*_utility("register_keras_serializable"))
def register_keras_serializable(rt: Runtime, package: Value = _CUSTOM, name: Value = NONE) -> Value:
    def register(rt: Runtime, value: Value) -> Value:
        own = rt.getattr(value, "__name__") if is_none(name) else name
        key = string(f"{package.text(rt)}>{own.text(rt)}")
        rt.state(CustomObjects).registered.set_item(rt, key, value)
        return value

    return Builtin("keras.saving.register_keras_serializable", register)


@models.function(*in_packages("config.enable_unsafe_deserialization"))
def enable_unsafe_deserialization(rt: Runtime) -> None:
    rt.state(CustomObjects).allows_lambdas = True
