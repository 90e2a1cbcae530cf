"""How a value that is not known was obtained, so that two of them can be proved equal."""

from collections.abc import Sequence
from dataclasses import field
from enum import IntEnum
from hashlib import blake2b
from typing import NamedTuple

from tflint_ckpt.core.immutable import immutable
from tflint_ckpt.core.location import Location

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
    for part in parts:
        if type(part) is Identity:
            premises = premises if part.premises <= premises else premises | part.premises
            repeats = repeats if part.repeats <= repeats else part.repeats
            place = place or part.place
            omissions = omissions if part.omissions <= omissions else omissions | part.omissions
    text = repr(tuple(parts)).encode(errors="backslashreplace")
    return Identity(blake2b(text, digest_size=12).digest(), repeats, premises, place, omissions)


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
