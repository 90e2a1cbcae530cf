"""How a value that is not known was obtained, so that two of them can be proved equal."""

from collections.abc import Sequence
from dataclasses import field
from enum import IntEnum
from hashlib import blake2b
from typing import NamedTuple

from tflint_ckpt.core.examples import GIVEN, Example
from tflint_ckpt.core.immutable import immutable, replace
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.unmodelled_calls import NO_CALLS, UnmodelledCall

Premises = frozenset[str]
NO_PREMISES: Premises = frozenset()
CLOCK = "time of day"
"""The premise of what is made from the present time."""
_UNTRACED = "a value that is not followed"


class Repeats(IntEnum):
    """Whether another process that does the same gets the same value."""

    ALWAYS = 0
    IN_ANY_ORDER = 1
    """As a folder's listing, whose length does repeat."""
    NEVER = 2
    """As the time, or a random number."""


class Omission(NamedTuple):
    """Something that an identity leaves out, on the guess that it makes no difference."""

    clause: str
    """That guess, which two sides need unless they leave out the same."""
    detail: object
    """What is left out, as plain data; None if that is not known."""


NO_OMISSIONS: frozenset[Omission] = frozenset()


@immutable
class Identity:
    """Equal identities stand for equal values. Different ones prove nothing.

    It holds within one environment, and never between a run and a file.
    """

    digest: bytes
    repeats: Repeats = Repeats.ALWAYS
    premises: Premises = field(default=NO_PREMISES, compare=False)
    """What two runs must both get for that, such as `--vocab` or a data file."""
    place: Location | None = field(default=None, compare=False)
    """Where it came from outside, for a note. It plays no part in the digest."""
    omissions: frozenset[Omission] = field(default=NO_OMISSIONS, compare=False)
    example: Example | None = field(default=GIVEN, compare=False)
    """None once a computed size has gone through a step that is not followed."""
    calls: frozenset[UnmodelledCall] = field(default=NO_CALLS, compare=False)
    """Those that it takes in, of layers without a model."""

    @property
    def outlasts_run(self) -> bool:
        return self.is_traced and self.repeats is Repeats.ALWAYS

    @property
    def is_traced(self) -> bool:
        """If not, it proves two things equal only within one process."""
        return _UNTRACED not in self.premises

    def __repr__(self) -> str:
        return f"#{self.digest.hex()}"


def derive(*parts: object) -> Identity | None:
    """The identity of what follows from `parts` alone; None if one of them is None."""
    for part in parts:
        if part is None:
            return None
    return identity_of(parts)


def identity_of(parts: Sequence[object], omissions: frozenset[Omission] = NO_OMISSIONS) -> Identity:
    """Each part is an identity, or plain data whose `repr` tells all about it."""
    premises, repeats, place = NO_PREMISES, Repeats.ALWAYS, None
    is_given, calls = True, NO_CALLS
    for part in parts:
        if type(part) is Identity:
            if is_given and part.example is not GIVEN:
                is_given = part.example is not None and not part.example.is_computed_size
            if part.calls and not part.calls <= calls:
                calls |= part.calls
            premises = premises if part.premises <= premises else premises | part.premises
            repeats = repeats if part.repeats <= repeats else part.repeats
            place = place or part.place
            omissions = omissions if part.omissions <= omissions else omissions | part.omissions
    text = repr(tuple(parts)).encode(errors="backslashreplace")
    digest, example = blake2b(text, digest_size=12).digest(), GIVEN if is_given else None
    return Identity(digest, repeats, premises, place, omissions, example, calls)


def with_example(identity: Identity | None, example: Example | None) -> Identity | None:
    return identity and replace(identity, example=example)


def example_text(identity: Identity | None) -> str:
    """As the lock stores it. Empty where another run cannot be held to it."""
    if identity is None or identity.example is None or not identity.outlasts_run:
        return ""
    values = sorted({int(each) for each in identity.example.values})
    return "~" * identity.example.of_shapes + "|".join(map(_short, values))


def _short(number: int) -> str:
    text = str(number)
    return text if len(text) < 13 else f"#{blake2b(text.encode(), digest_size=4).hexdigest()}"


def outside(
    *parts: object,
    premise: str = "",
    repeats: Repeats = Repeats.ALWAYS,
    place: Location | None = None,
) -> Identity:
    """The identity of something that the program is given."""
    premises = frozenset([premise]) if premise else NO_PREMISES
    return Identity(identity_of(parts).digest, repeats, premises, place)


def drawn(number: int) -> Identity:
    """The identity of what chance gives. The number tells it from the others of its process."""
    return outside("drawn", number, repeats=Repeats.NEVER)


def untraced(*parts: object) -> Identity:
    """The identity of one value of this process, of which it is not known how it was obtained."""
    return outside("untraced", *parts, premise=_UNTRACED)


START = identity_of(["nothing yet"])
"""The first link of a chain of identities."""
