"""Values that are not known, and what an operation that is not followed gives."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial, reduce
from typing import TYPE_CHECKING, NamedTuple

from tflint_ckpt.core.identity import Identity
from tflint_ckpt.core.origin import NO_ORIGINS, Origins
from tflint_ckpt.core.text import HOLE, common_text
from tflint_ckpt.interpreter import limits, values
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values.constants import Const, is_none
from tflint_ckpt.interpreter.values.elements import Elements
from tflint_ckpt.interpreter.values.protocol import Args, Body, Essence, Kwargs, Value

if TYPE_CHECKING:
    from tflint_ckpt.core.schedule import Formula
    from tflint_ckpt.interpreter.heap import Cell
    from tflint_ckpt.interpreter.runtime import Runtime


class Making(NamedTuple):
    """A call that is not followed."""

    callee: Value
    keywords: frozenset[str]
    receiver: Value | None = None
    """The program's own object that is called, where it inherits the callee."""


class Unknown(Value):
    """A value that is not known. It absorbs every operation."""

    formula: Formula | None = None
    """How it follows from the counter of a loop."""
    made_by: Making | None = None
    intact: Cell[bool] | None = None
    """Where that is watched: nothing has got hold of a part of it, by which to change it."""
    parsed_from: str | None = None
    """The file whose whole content it is, for as long as it is `intact`."""
    candidates: tuple[Value, ...] = ()
    """The program's functions that it is one of, where they are too many for `options`."""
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

    def join_many(self, alike: Sequence[Value]) -> Value | None:
        plain = [each for each in alike if type(each) is Unknown and not each.options]
        if len(plain) < len(alike) or any(each.symbolic or each.user_code for each in plain):
            return None
        if self.identity and self.identity is plain[1].identity:
            return None
        return Unknown(
            _all_origins(plain),
            pattern=reduce(common_text, [each.pattern for each in plain]),
            exists=all(each.exists for each in plain),
            library=next((each.library for each in plain if each.library), None),
        )

    def essence(self, rt: Runtime) -> Essence:
        own = super().essence(rt)
        return (*own, *(each for each in self.options if each.is_mutable)) if self.options else own

    @property
    def lacks_identity(self) -> bool:
        return self.identity is None

    def labelled(self, identity: Identity) -> Value:
        return self._with_identity(identity)

    def unlabelled(self) -> Value:
        return self._with_identity(None)

    def present(self) -> Value:
        """This value, given that it is not None."""
        options = self.options and [option for option in self.options if not is_none(option)]
        if options and len(options) < len(self.options):
            rest = values.join_all(options).tagged(self.origins)
            is_nameless = isinstance(rest, Unknown) and rest.lacks_identity
            return rest.labelled(self.identity) if self.identity and is_nameless else rest
        return self

    def truth(self, rt: Runtime) -> bool | None:
        if self.options and len(truths := {option.truth(rt) for option in self.options}) == 1:
            return truths.pop()
        return True if self.exists and self.pattern.strip(HOLE) else None

    def text(self, rt: Runtime) -> str:
        present = self.present()
        return self.pattern if present is self else present.text(rt)

    @property
    def is_intact(self) -> bool:
        return self.intact is not None and self.intact.get()

    def _touch(self, rt: Runtime) -> None:
        if self.intact is not None and self.intact.get():
            self.intact.set(rt.heap, False)

    def _each(self, action: Callable[[Value], Value]) -> Value:
        options = [option for option in self.options if not is_none(option)]
        return values.join_all(map(action, options)).tagged(self.origins)

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        self._touch(rt)
        if self.options:
            return self._each(lambda option: option.attribute(rt, name) or Unknown())
        if method := rt.library.method(self, name) or rt.library.guess_method(rt, self, name):
            return method
        return Unknown(self.origins, sources=self.sources, library=self.library, member=name)

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        self._change(rt, lambda option: option.set_attribute(rt, name, value))

    def set_item(self, rt: Runtime, key: Value, value: Value | None) -> None:
        self._change(rt, lambda option: option.set_item(rt, key, value))

    def _change(self, rt: Runtime, change: Callable[[Value], None]) -> None:
        """Only the one that it really is changes."""
        self._touch(rt)
        if options := [option for option in self.options if not is_none(option)]:
            rt.paths.fork([partial(change, option) for option in options])

    def forget(self, rt: Runtime) -> Iterable[Value]:
        self._touch(rt)
        return self.options

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        if options := [option for option in self.options if not is_none(option)]:
            return rt.paths.choose(
                self.origins, [partial(o.call, rt, args, kwargs) for o in options]
            )
        return rt.call_unknown(self, args, kwargs)

    def item(self, rt: Runtime, key: Value) -> Value:
        self._touch(rt)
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


def contents(roots: Iterable[Value]) -> list[Value]:
    """The values with everything that containers among them hold, down to symbolic values."""
    found: dict[int, Value] = {}
    pending = list(roots)
    if len(pending) == 1 and (type(pending[0]) is Const or pending[0].symbolic):
        return pending
    while pending:
        value = pending.pop()
        if (key := id(value)) not in found:
            found[key] = value
            if type(value) is not Const and not value.symbolic:
                pending += value.parts()
    return [*reversed(found.values())]


def origins_of(*roots: Value) -> Origins:
    for root in roots:
        if type(root) is not Const or root.origins:
            return _all_origins(contents(roots))
    return NO_ORIGINS


def _all_origins(found: Iterable[Value]) -> Origins:
    origins = [each for value in found if (each := value.origins)]
    return NO_ORIGINS.union(*origins) if origins else NO_ORIGINS


def opaque(*inputs: Value) -> Unknown:
    """The result of an operation that is not followed."""
    found = contents(inputs)
    first = inputs[0] if inputs else None
    return Unknown(
        _all_origins(found),
        sources=tuple([value for value in found if value.symbolic]),
        library=first.library if isinstance(first, Unknown) else None,
    )
