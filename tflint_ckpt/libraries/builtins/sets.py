"""Sets."""

from tflint_ckpt.interpreter import operators
from tflint_ckpt.interpreter.functions import Bound
from tflint_ckpt.interpreter.lazy import exhaust
from tflint_ckpt.interpreter.mappings import Set
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import Model
from tflint_ckpt.interpreter.values import Elements, Unknown, Value, join_all
from tflint_ckpt.libraries.adapters import BuiltinType
from tflint_ckpt.libraries.builtins.dicts import clear, copy

models = Models("builtins")
models.define(BuiltinType("builtins.set", Set), "set")


class FrozenSet(Set):
    types = ("builtins.frozenset",)

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        shared = rt.library.find(rt, f"builtins.set.{name}") if hasattr(frozenset, name) else None
        return shared and Bound(shared, self)


models.define(BuiltinType("builtins.frozenset", FrozenSet), "frozenset")


def _as_set(rt: Runtime, members: Value) -> Set:
    elements = members.elements(rt)
    return Set(origins=elements.origins).add(rt, elements)


@models.function("set.update", "set.__init__")
def update(rt: Runtime, self: Set, /, *sources: Value) -> None:
    for source in sources:
        elements = exhaust(rt, source)
        self.add(rt, elements).origins |= elements.origins


@models.function("set.add")
def add(rt: Runtime, self: Set, member: Value, /) -> None:
    self.add(rt, Elements((member,)))


@models.function("set.remove")
def remove(rt: Runtime, self: Set, member: Value, /) -> None:
    if operators.contains(rt, self, member).truth(rt) is False:
        rt.fail("KeyError")
    discard(rt, self, member)


@models.function("set.discard")
def discard(rt: Runtime, self: Set, member: Value, /) -> None:
    self.entries.put(rt.heap, member, None)


@models.function("set.pop")
def pop(rt: Runtime, self: Set, /) -> Value:
    members = self.elements(rt).all
    self.entries.put(rt.heap, members[0] if len(members) == 1 else Unknown(), None)
    return join_all(members) if members else rt.fail("KeyError")


def _algebra(op: str, *, in_place: bool) -> Model:
    def apply(rt: Runtime, self: Set, /, *others: Value) -> Value | None:
        result = copy(rt, self)
        for other in others:
            result = operators.binary(rt, op, result, _as_set(rt, other))
        if not in_place:
            return result
        clear(rt, self)
        self.add(rt, result.elements(rt))
        return None

    return apply


models.function("set.union")(_algebra("or_", in_place=False))
for _name, _op in {
    "intersection": "and_",
    "difference": "sub",
    "symmetric_difference": "xor",
}.items():
    models.function(f"set.{_name}")(_algebra(_op, in_place=False))
    models.function(f"set.{_name}_update")(_algebra(_op, in_place=True))


@models.function("set.issubset")
def is_subset(rt: Runtime, self: Value, other: Value, /) -> Value:
    return operators.negate(rt, operators.binary(rt, "sub", _as_set(rt, self), _as_set(rt, other)))


@models.function("set.issuperset")
def is_superset(rt: Runtime, self: Set, other: Value, /) -> Value:
    return is_subset(rt, other, self)


@models.function("set.isdisjoint")
def is_disjoint(rt: Runtime, self: Set, other: Value, /) -> Value:
    return operators.negate(rt, operators.binary(rt, "and_", self, _as_set(rt, other)))
