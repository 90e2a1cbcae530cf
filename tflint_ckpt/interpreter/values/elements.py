"""What iterating over a value yields."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from tflint_ckpt.core.identity import Identity, Repeats, identity_of, outside
from tflint_ckpt.core.origin import NO_ORIGINS, Origins, Source
from tflint_ckpt.interpreter import limits, values
from tflint_ckpt.interpreter.values.protocol import Essence, Value

if TYPE_CHECKING:
    from tflint_ckpt.interpreter.runtime import Runtime


class Elements(NamedTuple):
    """What iterating over a value yields."""

    items: tuple[Value, ...] = ()
    rest: Value | None = None
    """Stands for each of an unknown number of further items."""
    origins: Origins = NO_ORIGINS
    """What the number of items depends on."""

    @property
    def all(self) -> tuple[Value, ...]:
        return self.items if self.rest is None else (*self.items, self.rest)

    @property
    def lacks_identity(self) -> bool:
        if self.rest is not None:
            return type(self) is not _Stamped
        return len(self.items) <= _FEW and any(map(_is_nameless, self.items))

    def essence(self, rt: Runtime) -> Essence:
        if type(self) is _Stamped:
            return self.identity, *(item for item in self.items if item.is_mutable)
        if self.rest is not None:
            return (None,)
        is_unordered = self.origins and any(each.source is Source.ORDER for each in self.origins)
        return (_UNORDERED, *self.items) if is_unordered else self.items

    def labelled(self, identity: Identity) -> Elements:
        """The `rest` gets no identity, since it stands for many values."""
        if self.rest is not None:
            stamped = _Stamped(*self)
            stamped.identity = identity
            return stamped
        items = (
            item.labelled(identity_of([identity, index])) if _is_nameless(item) else item
            for index, item in enumerate(self.items)
        )
        return Elements(tuple(items), None, self.origins)

    def map(self, function: Callable[[Value], Value]) -> Elements:
        items = tuple(map(function, self.items))
        return Elements(items, self.rest and function(self.rest), self.origins)

    def concat(self, other: Elements) -> Elements:
        origins = self.origins | other.origins
        if self.rest is None and len(self.items) + len(other.items) <= limits.ITEMS:
            return Elements(self.items + other.items, other.rest, origins)
        tail = other.all if self.rest is None else (self.rest, *other.all)
        return Elements(self.items, values.join_all(tail), origins)

    def join(self, other: Elements) -> Elements:
        shared = min(len(self.items), len(other.items))
        tail = self.all[shared:] + other.all[shared:]
        pairs = zip(self.items, other.items, strict=False)
        items = tuple([a if a is b else values.join(a, b) for a, b in pairs])
        return Elements(
            items, values.join_all(tail) if tail else None, self.origins | other.origins
        )


class _Stamped(Elements):
    """The content of one container, of unknown length but with an identity."""

    identity: Identity


_FEW = 16
_UNORDERED = outside("any order", repeats=Repeats.IN_ANY_ORDER)


def _is_nameless(item: Value) -> bool:
    return not item.is_mutable and item.lacks_identity
