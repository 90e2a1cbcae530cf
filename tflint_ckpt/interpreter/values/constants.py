"""Known immutable values."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from tflint_ckpt.core.origin import NO_ORIGINS, Origins
from tflint_ckpt.interpreter import limits, values
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values.elements import Elements
from tflint_ckpt.interpreter.values.protocol import Args, Essence, Kwargs, Value

if TYPE_CHECKING:
    from tflint_ckpt.interpreter.runtime import Runtime


@cache
def _builtin_types(kind: type) -> tuple[str, ...]:
    return tuple(f"builtins.{base.__name__}" for base in kind.__mro__)


class Const(Value):
    """A known immutable value: None, a bool, number, string, bytes or range."""

    is_mutable = False

    def __init__(self, value: Any, origins: Origins = NO_ORIGINS) -> None:
        self.value = value
        self.origins = origins

    def __repr__(self) -> str:
        return f"Const({self.value!r})"

    @property
    def types(self) -> tuple[str, ...]:  # type: ignore[override]
        kind: type = type(self.value)
        return _builtin_types(kind)

    def tagged(self, origins: Origins) -> Value:
        return self if origins <= self.origins else self._with_origins(origins)

    def key(self) -> Hashable:
        key: Hashable = self.value
        return key

    def plain(self) -> Any:
        return self.value

    def essence(self, rt: Runtime) -> Essence:
        return ((self.value,),)

    def join(self, other: Value) -> Value | None:
        if not isinstance(other, Const):
            return None
        if type(self.value) is type(other.value) and self.value == other.value:
            return self.tagged(other.origins)
        if isinstance(self.value, (int, float)) and isinstance(other.value, (int, float)):
            return values.Unknown(self.origins | other.origins, exists=True)
        return None

    def join_many(self, alike: Sequence[Value]) -> Value:
        return values.join_constants(alike)

    def truth(self, rt: Runtime) -> bool:
        return bool(self.value)

    def text(self, rt: Runtime) -> str:
        return str(self.value)

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if method := rt.library.method(self, name):
            return method
        return values.opaque(self) if hasattr(self.value, name) else None

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        return rt.fail("TypeError")

    def item(self, rt: Runtime, key: Value) -> Value:
        try:
            return Const(self.value[key.plain()], self.origins | values.origins_of(key))
        except NotKnown:
            return values.opaque(self, key)
        except (IndexError, TypeError, ValueError) as error:
            return rt.fail(type(error).__name__)

    def elements(self, rt: Runtime) -> Elements:
        if not isinstance(self.value, str | bytes | range):
            return Elements((), rt.fail("TypeError"), self.origins)
        # A counter does not depend on the bound of its range, but a character does on its string.
        origins = NO_ORIGINS if isinstance(self.value, range) else self.origins
        items = tuple([Const(item, origins) for item in self.value[: limits.ITEMS]])
        return Elements(
            items, values.Unknown() if self.value[limits.ITEMS :] else None, self.origins
        )

    def length(self, rt: Runtime) -> Value:
        try:
            return Const(len(self.value), self.origins)
        except (TypeError, OverflowError) as error:
            return rt.fail(type(error).__name__)


NONE = Const(None)
TRUE = Const(True)
FALSE = Const(False)


def is_none(value: Value) -> bool:
    """Whether it is surely None."""
    return isinstance(value, Const) and value.value is None
