"""How a value that is not known was obtained, so that two of them can be proved equal."""

from dataclasses import dataclass, field
from hashlib import blake2b

from tflint_ckpt.core.location import Location

Premises = frozenset[str]
NO_PREMISES: Premises = frozenset()


@dataclass(frozen=True, slots=True)
class Identity:
    """Equal identities stand for equal values. Different ones prove nothing.

    It holds within one environment, and never between a run and a file.
    """

    digest: bytes
    premises: Premises = field(default=NO_PREMISES, compare=False)
    """What two runs must have in common for that, such as `--vocab` or a data file."""
    place: Location | None = field(default=None, compare=False)
    """Where it was obtained, for a note. It plays no part in the digest."""

    def __repr__(self) -> str:
        return f"#{self.digest.hex()}"


def derive(*parts: object, premise: str = "", place: Location | None = None) -> Identity | None:
    """The identity of what follows from `parts` alone; None if one of them is None.

    A part is an identity, or plain data whose `repr` tells all about it.
    """
    premises = frozenset([premise]) if premise else NO_PREMISES
    for part in parts:
        if part is None:
            return None
        if isinstance(part, Identity):
            premises = premises if part.premises <= premises else premises | part.premises
            place = place or part.place
    text = repr(parts).encode(errors="backslashreplace")
    return Identity(blake2b(text, digest_size=12).digest(), premises, place)
