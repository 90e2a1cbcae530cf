"""`types`, `abc`, and what `typing` does at run time."""

from collections.abc import Iterable

from tflint_ckpt.interpreter import operators
from tflint_ckpt.interpreter.functions import Bound
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import Native
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Kwargs, Unknown, Value
from tflint_ckpt.libraries.adapters import BuiltinType, SpreadBuiltin
from tflint_ckpt.libraries.builtins import dicts

models = Models()


class SimpleNamespace(Native):
    types = ("types.SimpleNamespace",)
    has_own_equality = True

    def __init__(self, values: Kwargs | None = None) -> None:
        super().__init__()
        self.attributes.update(values or {})

    def parts(self) -> Iterable[Value]:
        return Dict(self.attributes).parts()

    def operate(self, rt: Runtime, op: str, other: Value, reflected: bool) -> Value | None:
        if op not in ("eq", "ne") or not isinstance(other, type(self)):
            return None
        return operators.compare(rt, op, Dict(self.attributes), Dict(other.attributes))

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return self.member(rt, name) or self.attributes.find(name)

    def member(self, rt: Runtime, name: str) -> Value | None:
        if name == "__init__":
            return Bound(
                SpreadBuiltin("types.SimpleNamespace", dicts.update), Dict(self.attributes)
            )
        return Dict(self.attributes) if name == "__dict__" else super().member(rt, name)


class _Generic(Value):
    """A base class that only type checkers care about."""

    def item(self, rt: Runtime, key: Value) -> Value:
        return self


def _unchanged(rt: Runtime, value: Value, /) -> Value:
    return value


models.cls("types.SimpleNamespace")(SimpleNamespace)
models.define(
    BuiltinType("types.MethodType", Unknown, lambda rt, f, x: Bound(f, x)), "types.MethodType"
)
for _name in ("types.FunctionType", "types.GeneratorType", "types.ModuleType"):
    models.define(BuiltinType(_name, Unknown), _name)
models.alias("types.FunctionType", "types.LambdaType")

models.alias("builtins.object", "abc.ABC")
models.alias("builtins.type", "abc.ABCMeta")
models.alias("builtins.property", "abc.abstractproperty")
models.alias("builtins.classmethod", "abc.abstractclassmethod")
models.alias("builtins.staticmethod", "abc.abstractstaticmethod")
models.function("abc.abstractmethod", "typing.final", "types.MappingProxyType")(_unchanged)

models.define(_Generic(), "typing.Generic", "typing.Protocol")
models.define(False, "typing.TYPE_CHECKING")
models.function("typing.cast")(lambda rt, typ, val: val)
