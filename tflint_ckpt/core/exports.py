"""What a SavedModel offers to the program that loads it, and what that program asks of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from tflint_ckpt.core.location import Location
from tflint_ckpt.core.shape import Shape


class Reaching(Enum):
    """How a program gets from one value to the next. Each value is the spelling."""

    ATTRIBUTE = ".{}"
    KEY = '["{}"]'
    INDEX = "[{}]"
    CALL = "(...)"
    ENDPOINT = "{}"
    """An attribute or else a signature, as `TFSMLayer` looks for it."""


class Hop(NamedTuple):
    way: Reaching
    name: str = ""

    def __str__(self) -> str:
        return self.way.value.format(self.name)


CALL = Hop(Reaching.CALL)
SIGNATURES = Hop(Reaching.ATTRIBUTE, "signatures")


class TensorForm(NamedTuple):
    shape: Shape
    dtype: str | None
    is_array: bool = False


Form = TensorForm | Mapping[str, "Form"] | bool | int | float | str | None
"""An argument, as far as it selects a traced graph. None is one that is not known."""


class Passed(NamedTuple):
    """The arguments of a call."""

    positional: tuple[Form, ...]
    named: Mapping[str, Form]


class GraphKind(Enum):
    """How a graph came to be stored, which decides what it accepts."""

    DECLARED = "declared"
    """By an `input_signature`. It is the only one, and converts arrays."""
    SIGNATURE = "signature"
    """As one of `signatures`, which takes tensors by name."""
    CALLED = "called"
    """By a call, and there may be others."""


class StoredGraph(NamedTuple):
    """One trace of a function."""

    kind: GraphKind
    parameters: Mapping[str, Form]
    """In order. A name that is not known has a `HOLE`."""
    optional: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Offer:
    """A part of a SavedModel that surely exists. What it does not mention is not known."""

    parts: Mapping[Hop, "Offer | None"] = field(default_factory=dict)
    """None for one that may exist."""
    lacks: frozenset[Hop] = frozenset()
    closed: frozenset[Reaching] = frozenset()
    """The ways that lead to nothing but `parts`."""
    free: frozenset[Reaching] = frozenset()
    """The ways that lead to plain data, which is no concern of the file."""
    graphs: tuple[StoredGraph, ...] = ()


class StoredSignature(NamedTuple):
    """A signature of a SavedModel on disk."""

    name: str
    inputs: tuple[tuple[str, TensorForm], ...]
    outputs: tuple[str, ...]


class Demand(NamedTuple):
    """One use of a loaded object."""

    location: Location
    route: tuple[Hop, ...]
    passed: Passed | None = None
    """Where the route ends in a call whose arguments can be told apart."""
    is_sure: bool = True
    """No unknown condition and no handler may be there to keep it from raising."""
