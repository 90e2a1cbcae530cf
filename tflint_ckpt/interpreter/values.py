"""The protocol of abstract values, and the two simplest: known and unknown."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache, partial, reduce
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from tflint_ckpt.core.identity import START, Identity, Repeats, identity_of, outside
from tflint_ckpt.core.origin import NO_ORIGINS, Origins, Pick, Source
from tflint_ckpt.core.text import HOLE, common_text
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.signals import NotKnown

if TYPE_CHECKING:
    from tflint_ckpt.core.schedule import Formula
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
        is_unordered = any(origin.source is Source.ORDER for origin in self.origins)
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
        return Elements(self.items, join_all(tail), origins)

    def join(self, other: Elements) -> Elements:
        shared = min(len(self.items), len(other.items))
        tail = self.all[shared:] + other.all[shared:]
        items = tuple(map(join, self.items, other.items))
        return Elements(items, join_all(tail) if tail else None, self.origins | other.origins)


class _Stamped(Elements):
    """The content of one container, of unknown length but with an identity."""

    identity: Identity


_FEW, _MANY = 16, 32
_UNORDERED = outside("any order", repeats=Repeats.IN_ANY_ORDER)


def _is_nameless(item: Value) -> bool:
    return not item.is_mutable and item.lacks_identity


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

    def essence(self, rt: Runtime) -> Essence:
        """All that tells it from another value, as `identify` needs it."""
        return (self.identity, self.history.get()) if self.history else (self.identity,)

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

    def peek(self, rt: Runtime, key: str | Const) -> Value | None:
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

    def join_many(self, values: Sequence[Value]) -> Value | None:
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
        return opaque(self)

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        """Set an attribute, or delete it with None."""

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        return rt.call_unknown(opaque(self), args, kwargs)

    def item(self, rt: Runtime, key: Value) -> Value:
        return opaque(self, key)

    def set_item(self, rt: Runtime, key: Value, value: Value | None) -> None:
        """Set an item, or delete it with None."""

    def elements(self, rt: Runtime) -> Elements:
        return Elements((), opaque(self), self.origins)

    def length(self, rt: Runtime) -> Value:
        items, rest, origins = self.elements(rt)
        return Const(len(items), origins) if rest is None else Unknown(origins)

    def contains(self, rt: Runtime, member: Value) -> Value | None:
        """None leaves the answer to a search of the elements."""
        return None

    def operate(self, rt: Runtime, op: str, other: Value, reflected: bool) -> Value | None:
        """Apply the operator that `operator` calls `op`. None leaves it to the other side."""
        return None

    def unary(self, rt: Runtime, op: str) -> Value:
        return opaque(self)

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
        return self._with_origins(origins)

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
        if isinstance(self.value, int | float) and isinstance(other.value, int | float):
            return Unknown(self.origins | other.origins, exists=True)
        return None

    def join_many(self, values: Sequence[Value]) -> Value:
        joined: Value = self
        for value in values:
            if not _fits(value, joined):
                joined = join(joined, value)
        return joined.tagged(NO_ORIGINS.union(*{value.origins for value in values}))

    def truth(self, rt: Runtime) -> bool:
        return bool(self.value)

    def text(self, rt: Runtime) -> str:
        return str(self.value)

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if method := rt.library.method(self, name):
            return method
        return opaque(self) if hasattr(self.value, name) else None

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        return rt.fail("TypeError")

    def item(self, rt: Runtime, key: Value) -> Value:
        try:
            return Const(self.value[key.plain()], self.origins | origins_of(key))
        except NotKnown:
            return opaque(self, key)
        except (IndexError, TypeError, ValueError) as error:
            return rt.fail(type(error).__name__)

    def elements(self, rt: Runtime) -> Elements:
        if not isinstance(self.value, str | bytes | range):
            return Elements((), rt.fail("TypeError"), self.origins)
        # A counter does not depend on the bound of its range, but a character does on its string.
        origins = NO_ORIGINS if isinstance(self.value, range) else self.origins
        items = tuple(Const(item, origins) for item in self.value[: limits.ITEMS])
        return Elements(items, Unknown() if self.value[limits.ITEMS :] else None, self.origins)

    def length(self, rt: Runtime) -> Value:
        try:
            return Const(len(self.value), self.origins)
        except (TypeError, OverflowError) as error:
            return rt.fail(type(error).__name__)


class Making(NamedTuple):
    """A call that is not followed."""

    callee: Value
    keywords: frozenset[str]


class Unknown(Value):
    """A value that is not known. It absorbs every operation."""

    formula: Formula | None = None
    """How it follows from the counter of a loop."""
    made_by: Making | None = None
    is_mutable = False
    """Its changes are in its `history`."""
    is_vague = True

    def __init__(
        self,
        origins: Origins = NO_ORIGINS,
        *,
        options: tuple[Value, ...] = (),
        sources: tuple[Value, ...] = (),
        pattern: str = HOLE,
        exists: bool = False,
        library: str | None = None,
        member: str = "",
    ) -> None:
        self.origins = origins
        self.options = options
        """When not empty, it is one of these."""
        self.sources = sources
        """The symbolic values that it may be computed from."""
        self.symbolic = bool(sources)
        self.pattern = pattern
        """What is known of its text."""
        if exists and pattern != HOLE:
            self.types = ("builtins.str", "builtins.object")
        self.exists = exists
        """It is surely not None."""
        self.library = library
        """The unmodelled library that made it, whose methods may create variables."""
        self.member = member
        """The attribute that it was read from."""

    def __repr__(self) -> str:
        return f"Unknown({self.options or self.pattern!r})"

    def tagged(self, origins: Origins) -> Value:
        return self._with_origins(origins)

    def key(self) -> Hashable:
        raise NotKnown

    def parts(self) -> Iterable[Value]:
        return self.sources

    def essence(self, rt: Runtime) -> Essence:
        return *super().essence(rt), *(option for option in self.options if option.is_mutable)

    @property
    def lacks_identity(self) -> bool:
        return self.identity is None

    def labelled(self, identity: Identity) -> Value:
        return self._with_identity(identity)

    def unlabelled(self) -> Value:
        return self._with_identity(None)

    def present(self) -> Value:
        """This value, given that it is not None."""
        options = [option for option in self.options if not is_none(option)]
        if options and len(options) < len(self.options):
            rest = join_all(options).tagged(self.origins)
            is_nameless = isinstance(rest, Unknown) and rest.lacks_identity
            return rest.labelled(self.identity) if self.identity and is_nameless else rest
        return self

    def truth(self, rt: Runtime) -> bool | None:
        truths = {option.truth(rt) for option in self.options}
        if len(truths) == 1:
            return truths.pop()
        return True if self.exists and self.pattern.strip(HOLE) else None

    def text(self, rt: Runtime) -> str:
        present = self.present()
        return self.pattern if present is self else present.text(rt)

    def _each(self, action: Callable[[Value], Value]) -> Value:
        options = [option for option in self.options if not is_none(option)]
        return join_all(map(action, options)).tagged(self.origins)

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if self.options:
            return self._each(lambda option: option.attribute(rt, name) or Unknown())
        if method := rt.library.method(self, name):
            return method
        return Unknown(self.origins, sources=self.sources, library=self.library, member=name)

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        self._change(rt, lambda option: option.set_attribute(rt, name, value))

    def set_item(self, rt: Runtime, key: Value, value: Value | None) -> None:
        self._change(rt, lambda option: option.set_item(rt, key, value))

    def _change(self, rt: Runtime, change: Callable[[Value], None]) -> None:
        """Only the one that it really is changes."""
        if options := [option for option in self.options if not is_none(option)]:
            rt.paths.fork([partial(change, option) for option in options])

    def forget(self, rt: Runtime) -> Iterable[Value]:
        return self.options

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        if options := [option for option in self.options if not is_none(option)]:
            return rt.paths.choose(
                self.origins, [partial(o.call, rt, args, kwargs) for o in options]
            )
        return rt.call_unknown(self, args, kwargs)

    def item(self, rt: Runtime, key: Value) -> Value:
        if self.options:
            return self._each(lambda option: option.item(rt, key))
        if cut := self._cut_from_end(key):
            return string(self.pattern[:-cut], self.origins | origins_of(key))
        return opaque(self, key)

    def _cut_from_end(self, key: Value) -> int:
        """How many known characters `[:-n]` takes off its text; 0 for any other subscript."""
        if self.pattern == HOLE or key.types != ("builtins.slice",):
            return 0
        start, stop, step = key.parts()
        end = stop.value if isinstance(stop, Const) else None
        if not (is_none(start) and is_none(step) and isinstance(end, int)):
            return 0
        return -end if 0 < -end <= len(self.pattern.rpartition(HOLE)[2]) else 0

    def elements(self, rt: Runtime) -> Elements:
        present = self.present()
        return super().elements(rt) if present is self else present.elements(rt)

    def enter(self, rt: Runtime, body: Body) -> None:
        present = self.present()
        if present is not self:
            present.enter(rt, body)
        elif self.options:
            with rt.uncertain("it is not known which context manager is entered here"):
                body(opaque(self))
        else:
            body(self)


NONE = Const(None)
TRUE = Const(True)
FALSE = Const(False)


def is_none(value: Value) -> bool:
    """Whether it is surely None."""
    return isinstance(value, Const) and value.value is None


def boolean(truth: bool | None, origins: Origins = NO_ORIGINS) -> Value:
    return Unknown(origins, exists=True) if truth is None else Const(truth, origins)


def string(text: str, origins: Origins = NO_ORIGINS) -> Value:
    """A string, which is unknown when it has holes."""
    if len(text) > limits.TEXT:
        text = HOLE
    if HOLE not in text:
        return Const(text, origins)
    while HOLE * 2 in text:
        text = text.replace(HOLE * 2, HOLE)
    return Unknown(origins, pattern=text, exists=True)


def contents(values: Iterable[Value]) -> list[Value]:
    """The values with everything that containers among them hold, down to symbolic values."""
    found: dict[int, Value] = {}
    pending = list(values)
    while pending:
        value = pending.pop()
        if id(value) not in found:
            found[id(value)] = value
            if not value.symbolic and type(value) is not Const:
                pending.extend(value.parts())
    return list(reversed(found.values()))


def origins_of(*values: Value) -> Origins:
    return NO_ORIGINS.union(*[value.origins for value in contents(values)])


def opaque(*inputs: Value) -> Unknown:
    """The result of an operation that is not followed."""
    found = contents(inputs)
    first = inputs[0] if inputs else None
    return Unknown(
        NO_ORIGINS.union(*[value.origins for value in found]),
        sources=tuple([value for value in found if value.symbolic]),
        library=first.library if isinstance(first, Unknown) else None,
    )


def join(a: Value, b: Value) -> Value:
    """A value that stands for both."""
    if a is b:
        return a
    if joined := a.join(b) or b.join(a):
        return joined
    if a.identity and a.identity is b.identity and a.history is b.history:
        return a.tagged(b.origins)
    options: list[Value] = []
    for candidate in (*options_of(a), *options_of(b)):
        for index, option in enumerate(options):
            if merged := (option if option is candidate else option.join(candidate)):
                options[index] = merged
                break
        else:
            options.append(candidate)
    vague = any(type(option) is Unknown for option in options)
    unknown = opaque(a, b)
    result = Unknown(
        a.origins | b.origins,
        options=() if vague or len(options) > limits.OPTIONS else tuple(options),
        sources=unknown.sources,
        pattern=reduce(common_text, [_pattern(o) for o in options if not is_none(o)] or [HOLE]),
        exists=all(map(_exists, options)),
        library=unknown.library or (b.library if isinstance(b, Unknown) else None),
    )
    result.user_code = a.user_code or b.user_code
    return result


def join_all(values: Iterable[Value]) -> Value:
    values = list(values) or [Unknown()]
    if len(values) > _MANY:
        kinds: dict[type, list[Value]] = {}
        for value in dict.fromkeys(values):
            kinds.setdefault(type(value), []).append(value)
        values = [
            (len(alike) > _FEW and alike[0].join_many(alike)) or reduce(join, alike)
            for alike in kinds.values()
        ]
    return reduce(join, values)


def _fits(constant: Value, joined: Value) -> bool:
    """Whether a join of constants stands for one more as it is, origins aside."""
    if type(joined) is not Unknown or joined.options or is_none(constant):
        return False
    head, hole, tail = joined.pattern.partition(HOLE)
    text = _pattern(constant)
    return bool(hole) and text.startswith(head) and text[len(head) :].endswith(tail)


def options_of(value: Value) -> tuple[Value, ...]:
    """The values that it may be, or itself where they are not known."""
    return value.options if isinstance(value, Unknown) and value.options else (value,)


def _exists(value: Value) -> bool:
    return value.exists if isinstance(value, Unknown) else not is_none(value)


def _pattern(value: Value) -> str:
    if isinstance(value, Const) and isinstance(value.value, str):
        return value.value
    return value.pattern if isinstance(value, Unknown) else HOLE
