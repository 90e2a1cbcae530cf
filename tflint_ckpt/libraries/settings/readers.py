"""What keeps a parser of settings honest: whatever is not understood makes its settings unknown."""

import operator
from collections.abc import Iterable
from typing import ClassVar

from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.native import Builtin, Native
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.signature import signature_of
from tflint_ckpt.interpreter.values import NONE, SPREAD, Args, Kwargs, Unknown, Value, opaque


class Reader(Native):
    """An object that the program prepares, and then asks for settings."""

    unmodelled: ClassVar[frozenset[str]] = frozenset()
    """The real object's members that may change a setting. Those with a model are followed."""

    def __init__(self) -> None:
        super().__init__()
        self._lost = Cell(False, operator.or_)

    @property
    def is_lost(self) -> bool:
        """Whether something that is not followed may have changed its settings."""
        classes = self.owner.cls.mro if isinstance(self.owner, Instance) else ()
        tables = (self.attributes, *(cls.attributes for cls in classes))
        return self._lost.get() or any(self._is_unmodelled(n) for table in tables for n in table)

    def lose_track(self, rt: Runtime) -> None:
        self._lost.set(rt.heap, True)

    def forget(self, rt: Runtime) -> Iterable[Value]:
        self.lose_track(rt)
        return ()

    def _is_unmodelled(self, name: object) -> bool:
        return name in self.unmodelled and name not in self.members

    def member(self, rt: Runtime, name: str) -> Value | None:
        found = super().member(rt, name)
        if found is None and self._is_unmodelled(name):
            self.lose_track(rt)
            return Unknown()
        if isinstance(found, Builtin) and name not in self.attributes:
            return _Method(found, self)
        return found


def members_of(real: object, *, harmless: str) -> frozenset[str]:
    """The members of a real object, less those that contain one of the `harmless` words."""
    words = ("__", *harmless.split())
    return frozenset(name for name in dir(real) if not any(word in name for word in words))


class _Method(Builtin):
    """A method whose reader loses track when a call is not understood."""

    def __init__(self, method: Builtin, reader: Reader) -> None:
        super().__init__(method.name, method.model)
        self._reader = reader

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        known = {name: value for name, value in kwargs.items() if name != SPREAD}
        signature = signature_of(self.model)
        is_accepted = signature.accepts(len(args), known)
        if SPREAD in kwargs or not is_accepted:
            self._reader.lose_track(rt)
        if not is_accepted:
            return super().call(rt, args, kwargs)
        taken, named = signature.taken(args, known)
        try:
            return lift(self.model(rt, *taken, **named))
        except NotKnown:
            self._reader.lose_track(rt)
            return opaque(NONE, *args, *kwargs.values())
