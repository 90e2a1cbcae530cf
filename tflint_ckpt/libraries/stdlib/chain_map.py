"""`collections.ChainMap`, a live view of several dicts that writes to the first."""

from collections.abc import Iterable

from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.handover import hand_over
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Elements, Unknown, Value, is_none, opaque
from tflint_ckpt.libraries.adapters import ZERO
from tflint_ckpt.libraries.builtins import dicts

models = Models("collections")


@models.cls("ChainMap")
class ChainMap(Native):
    has_own_equality = True

    def __init__(self) -> None:
        super().__init__()
        self._maps = List()

    @method("__init__")
    def hold(self, rt: Runtime, /, *maps: Value) -> None:
        self._maps.replace(rt, Elements(maps or (Dict(),)))

    @method()
    def new_child(self, rt: Runtime, m: Value = NONE) -> Value:
        child = ChainMap()
        child._maps = List(Elements((Dict() if is_none(m) else m,)).concat(self._maps.content))
        return child

    def _merged(self, rt: Runtime) -> Value:
        items, rest, _ = self._maps.content
        if rest is not None or any(type(each) is not Dict for each in items):
            return Unknown()
        merged = Dict()
        for each in reversed(items):
            dicts.update(rt, merged, each)
        return merged

    def parts(self) -> Iterable[Value]:
        return (self._maps,)

    def forget(self, rt: Runtime) -> Iterable[Value]:
        return self._maps.content.all

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name == "maps":
            return self._maps
        if name in ("get", "items", "keys", "values"):
            return self._merged(rt).attribute(rt, name)
        if name in ("clear", "pop", "popitem", "update"):
            return self._maps.item(rt, ZERO).attribute(rt, name)
        if member := self.member(rt, name):
            return member
        hand_over(rt, [self], may_change=True)
        return Unknown()

    def item(self, rt: Runtime, key: Value) -> Value:
        return self._merged(rt).item(rt, key)

    def set_item(self, rt: Runtime, key: Value, value: Value | None) -> None:
        self._maps.item(rt, ZERO).set_item(rt, key, value)

    def elements(self, rt: Runtime) -> Elements:
        return self._merged(rt).elements(rt)

    def operate(self, rt: Runtime, op: str, other: Value, reflected: bool) -> Value | None:
        return opaque(self, other)

    def truth(self, rt: Runtime) -> bool | None:
        return self._merged(rt).truth(rt)
