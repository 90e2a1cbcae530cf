"""The protocol of abstract values.

Its defaults are made of the values that extend it, which it finds through the package.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from tflint_ckpt.core.identity import START, Identity
from tflint_ckpt.core.origin import NO_ORIGINS, Origins, Pick
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter import values
from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.signals import NotKnown

if TYPE_CHECKING:
    from tflint_ckpt.interpreter.runtime import Runtime


Args = Sequence["Value"]
Kwargs = Mapping[str, "Value"]
Body = Callable[["Value"], None]
"""The body of a `with` statement, which takes the value of its `as` target."""
_V = TypeVar("_V", bound="Value")

Essence = Sequence[object]
"""Values, identities and plain data. None among them stands for what has no identity."""

SPREAD = "**"
"""A key of `Kwargs`, present when `*` or `**` passed arguments that are not known."""


class Stamp(NamedTuple):
    """An identity that is part of the heap, such as that of all changes to an unknown object."""

    identity: Identity | None = START

    @property
    def lacks_identity(self) -> bool:
        return self.identity is None

    def essence(self, rt: Runtime) -> Essence:
        return (self.identity,)

    def labelled(self, identity: Identity) -> Stamp:
        return Stamp(identity)

    def join(self, other: Stamp) -> Stamp:
        return self if self == other else Stamp(None)


class Value:
    """An abstract value. The defaults suit an object of which nothing more is known."""

    origins: Origins = NO_ORIGINS
    types: tuple[str, ...] | None = None
    """The resolved names of its class and bases, for `isinstance`; None when not known."""
    symbolic = False
    """Whether it is, or was computed from, a node of a framework's graph."""
    user_code = False
    """Whether it is, or may be, one of the program's own functions or classes."""
    ends: tuple[Pick, Pick] | None = None
    """Where it stands for each entry of a folder's listing: which are the first and the last."""
    early_weights = 0
    """For a result from before any restore: a bit for the serial of each variable behind it."""
    has_own_equality = False
    """Whether containers must ask `operate` if it equals another value."""
    is_mutable = True
    identity: Identity | None = None
    """How it was obtained, for one that is not wholly known."""
    history: Cell[Stamp] | None = None
    """What has been done to it since. The parts of an unknown object share that."""
    owns_history = True
    holders: tuple[Value, ...] = ()
    """The vague values that may hold it, and so change with it."""
    is_stream = False
    """Whether to read it is to use it up."""
    wrapper_members: frozenset[str] = frozenset()
    """Those of an object that it also stands for, such as a progress bar around it."""

    def essence(self, rt: Runtime) -> Essence:
        """All that tells it from another value, as `identify` needs it."""
        return (self.identity, self.history.get()) if self.history else (self.identity,)

    @property
    def batch_size(self) -> Essence:
        """The size that its essence leaves out, if there is one."""
        return ()

    @property
    def lacks_identity(self) -> bool:
        """Whether something of it is not known, and `labelled` could give that an identity."""
        return False

    @property
    def is_vague(self) -> bool:
        """Whether it is not known what it holds."""
        return False

    @property
    def bound_to_native(self) -> Value | None:
        """For a method of a library's object, that object."""
        return None

    def labelled(self, identity: Identity) -> Value:
        """This value, known to follow from `identity` where it has none of its own."""
        return self

    def as_part_of(self, whole: Value) -> Value:
        """For a value that was just labelled: a change to it is one to `whole`, and the reverse."""
        if self.history and whole.history:
            vars(self).update(history=whole.history, owns_history=False)
        return self

    def note_change(self, rt: Runtime, identity: Identity | None) -> None:
        """It may have been changed, by an operation whose identity includes its former one."""
        if self.history:
            self.history.set(rt.heap, Stamp(identity))

    def peek(self, rt: Runtime, key: str | values.Const) -> Value | None:
        """An attribute or a constant's item, where that can be had without running any code."""
        return None

    def _with_identity(self: _V, identity: Identity | None) -> _V:
        twin = object.__new__(type(self))
        history = identity and Cell(Stamp(), Stamp.join)
        twin.__dict__.update(self.__dict__, identity=identity, history=history, owns_history=True)
        return twin

    def tagged(self, origins: Origins) -> Value:
        """This value, known to also depend on `origins`. Most objects do not keep track."""
        return self

    def key(self) -> Hashable:
        """Equal for values that are the same dict key. Raises `NotKnown`."""
        return self

    def plain(self) -> Any:
        """The concrete Python value. Raises `NotKnown`."""
        raise NotKnown

    def unwrap(self) -> Value:
        """For an instance of a user's class, the built-in or library object that it extends."""
        return self

    def parts(self) -> Iterable[Value]:
        """The values that it holds or was computed from."""
        return ()

    def join(self, other: Value) -> Value | None:
        """A value that stands for both, when there is a better one than `Unknown`."""
        return None

    def join_many(self, alike: Sequence[Value], /) -> Value | None:
        """The join of many values of its own class, if there is a quicker way than by pairs."""
        return None

    def truth(self, rt: Runtime) -> bool | None:
        return True

    def text(self, rt: Runtime) -> str:
        """What `str` gives, with `HOLE` for what is not known."""
        return HOLE

    def formatted(self, rt: Runtime, spec: str) -> str | None:
        """What its own `__format__` gives, if it has one."""
        return None

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        """None when there is surely no such attribute."""
        return values.opaque(self)

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        """Set an attribute, or delete it with None."""

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        return rt.call_unknown(values.opaque(self), args, kwargs)

    def item(self, rt: Runtime, key: Value) -> Value:
        return values.opaque(self, key)

    def set_item(self, rt: Runtime, key: Value, value: Value | None) -> None:
        """Set an item, or delete it with None."""

    def elements(self, rt: Runtime) -> values.Elements:
        return values.Elements((), values.opaque(self), self.origins)

    def length(self, rt: Runtime) -> Value:
        items, rest, origins = self.elements(rt)
        return values.Const(len(items), origins) if rest is None else values.Unknown(origins)

    def contains(self, rt: Runtime, member: Value) -> Value | None:
        """None leaves the answer to a search of the elements."""
        return None

    def operate(self, rt: Runtime, op: str, other: Value, reflected: bool) -> Value | None:
        """Apply the operator that `operator` calls `op`. None leaves it to the other side."""
        return None

    def unary(self, rt: Runtime, op: str) -> Value:
        return values.opaque(self)

    def enter(self, rt: Runtime, body: Body) -> None:
        """Run `body` with this value as the context manager."""
        body(self)

    def forget(self, rt: Runtime) -> Iterable[Value]:
        """Account for any change to it in place. The result is what may have changed with it."""
        return ()

    def _with_origins(self: _V, origins: Origins) -> _V:
        if origins <= self.origins:
            return self
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, origins=self.origins | origins)
        return twin
