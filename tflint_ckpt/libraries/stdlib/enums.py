"""`enum`."""

from __future__ import annotations

from collections.abc import Hashable

from tflint_ckpt.core.origin import Origins
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter import operators
from tflint_ckpt.interpreter.classes import Class, RewritingBase
from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.functions import Function
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.objects import Descriptor, Instance
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Args, Const, Elements, Kwargs, Unknown, Value, join_all
from tflint_ckpt.libraries.adapters import BuiltinType
from tflint_ckpt.libraries.stdlib.named_tuples import names_in

models = Models("enum")

_AUTO = Value()
models.function("auto")(lambda rt: _AUTO)
models.function("unique")(lambda rt, cls: cls)


class EnumMember(Instance):
    def __init__(self, cls: Enumeration, name: str, value: Value) -> None:
        super().__init__(cls, value if cls.is_mixed else None)
        self.name, self.value = name, value
        self.attributes.update(name=Const(name), value=value)

    def tagged(self, origins: Origins) -> Value:
        return self._with_origins(origins)

    def key(self) -> Hashable:
        return self.native.key() if self.native else ("member", self.attributes.born)

    def join(self, other: Value) -> Value | None:
        same = isinstance(other, EnumMember) and other.attributes is self.attributes
        return self.tagged(other.origins) if same else None

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        found = super().attribute(rt, name)
        return found and found.tagged(self.origins)

    def text(self, rt: Runtime) -> str:
        # How a member with a mixed-in type is shown depends on the version of Python.
        if self.native or self.cls.lookup("__str__"):
            return super().text(rt) if self.cls.lookup("__str__") else HOLE
        return f"{self.cls.name}.{self.name}"

    def operate(self, rt: Runtime, op: str, other: Value, reflected: bool) -> Value | None:
        if self.native is None or op in ("eq", "ne", "lt", "le", "gt", "ge"):
            return super().operate(rt, op, other, reflected)
        value = self.value.tagged(self.origins)
        return operators.binary(rt, op, *((other, value) if reflected else (value, other)))


def _automatic(rt: Runtime, cls: Class, name: Value, earlier: list[Value]) -> Value:
    if generate := cls.attribute(rt, "_generate_next_value_"):
        return rt.call(generate, name, 1, len(earlier), List(earlier))
    if not earlier:
        return Const(1)
    # Python counts on from the last value or from the highest, depending on its version.
    if not all(operators.compare(rt, "ge", earlier[-1], each).truth(rt) for each in earlier):
        return Unknown(exists=True)
    return operators.binary(rt, "add", earlier[-1], Const(1))


class Enumeration(Class, RewritingBase):
    def __init__(self, name: str, bases: Args, attributes: Entries, *, is_mixed: bool) -> None:
        super().__init__(name, bases, attributes)
        self.is_mixed = is_mixed
        """Whether its members are also strings or numbers."""
        self.members: list[EnumMember] = []
        self.by_name = Dict()

    def derive(self, rt: Runtime, cls: Class) -> Value:
        is_mixed = self.is_mixed or any(isinstance(base, BuiltinType) for base in cls.bases)
        result = Enumeration(cls.name, cls.bases, cls.attributes, is_mixed=is_mixed)
        values: list[Value] = []
        for key, value, _ in cls.attributes.listing():
            if key.text(rt).startswith("_") or isinstance(value, Function | Descriptor):
                continue
            values.append(_automatic(rt, cls, key, values) if value is _AUTO else value)
            result.add(rt, key.text(rt), values[-1])
        cls.attributes["__members__"] = result.by_name
        return result

    def add(self, rt: Runtime, name: str, value: Value) -> None:
        member = next((m for m in self.members if operators.equal(rt, m.value, value)), None)
        if member is None:
            self.members.append(member := EnumMember(self, name, value))
            if initializer := member.special(rt, "__init__"):
                rt.call(
                    initializer, *(value.content.items if isinstance(value, Tuple) else [value])
                )
        self.set_attribute(rt, name, member)
        self.by_name.set_item(rt, Const(name), member)

    def elements(self, rt: Runtime) -> Elements:
        return Elements(tuple(self.members))

    def item(self, rt: Runtime, key: Value) -> Value:
        return self.by_name.item(rt, key)

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        return Builtin("enum.Enum", self._find if self.members else self._create).call(
            rt, args, kwargs
        )

    def _find(self, rt: Runtime, value: Value) -> Value:
        if isinstance(value, EnumMember):
            return value
        rt.settings.compared(value, [member.value for member in self.members])
        fitting = [m for m in self.members if operators.equal(rt, m.value, value) is not False]
        if missing := self.attribute(rt, "_missing_"):
            if not fitting:
                return rt.call(missing, value)
            if not isinstance(value, Const):
                return Unknown(value.origins)
        return join_all(fitting).tagged(value.origins) if fitting else rt.fail("ValueError")

    def _create(self, rt: Runtime, value: Value, names: Value) -> Value:
        body = Entries()
        if isinstance(names, Dict):
            body.absorb(rt.heap, names.entries)
        else:
            body.update(dict.fromkeys(names_in(rt, names), _AUTO))
        return self.derive(rt, Class(value.text(rt), [self], body))


models.define(Enumeration("Enum", (), Entries(), is_mixed=False), "Enum")
models.define(Enumeration("IntEnum", (), Entries(), is_mixed=True), "IntEnum")
