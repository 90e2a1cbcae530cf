"""The variables that a program saves or asks for, or that a file holds."""

from collections.abc import Set
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from tflint_ckpt.core.identity import Identity
from tflint_ckpt.core.immutable import immutable, replace
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import NO_ORIGINS, Origins
from tflint_ckpt.core.shape import Shape


class Role(Enum):
    WEIGHT = "weight"
    STATISTIC = "statistic"
    """Learned without a gradient, like batch norm's moving mean."""
    SLOT = "slot"
    """Optimizer state."""
    SHADOW = "shadow"
    """The moving average of another variable."""
    VOCABULARY = "vocabulary"
    """The table of a Keras lookup layer, which is no variable to the library."""
    COUNTER = "counter"
    OTHER = "other"


class Naming(Enum):
    """Why a name depends on the order in which things are created."""

    UNNAMED = "unnamed"
    """A `tf.Variable` without `name=`."""
    REPEATED = "repeated"
    """A `tf.Variable` whose `name=` was taken, and so got a number."""
    LAYER = "layer"
    """A layer or scope that is numbered automatically."""


class AutoName(NamedTuple):
    """A part of a key that the library chose."""

    naming: Naming
    name: str
    location: Location
    third_party: bool = False
    """Whether a third-party library left the name open, so that the user cannot give one."""
    parameter: str = "name"
    """The call's parameter that takes a name; empty if it has none."""


class Site(NamedTuple):
    """A call on the way to a variable's creation."""

    location: Location
    target: str = ""
    """The Python name that the statement assigns to, if any."""
    item: str = ""
    """The string that the enclosing loop is at, if any."""


@immutable
class Variable:
    key: str
    """Its name in a checkpoint. A part that is not known is `HOLE`."""
    shape: Shape
    dtype: str | None
    certain: bool = True
    """Whether it surely exists, under exactly this key."""
    role: Role = Role.OTHER
    serial: int = -1
    """Its place in the creation order of its run; -1 in a file."""
    name: str = ""
    """Its name in the graph, which a Saver may map to another key."""
    aliases: tuple[str, ...] = ()
    """In an object graph, the keys of the other paths that lead to it."""
    layer: str = ""
    """In a Keras file, the group whose weights are counted and matched in order."""
    stack: tuple[Site, ...] = ()
    """The user's calls that made it, innermost first."""
    auto_names: tuple[AutoName, ...] = ()
    name_origins: Origins = NO_ORIGINS
    """The settings that its name is built from."""
    control_origins: Origins = NO_ORIGINS
    """The settings that steered the run to its creation."""
    local: bool = False
    """It is outside the collection that a Saver takes by default."""
    resource: bool = False
    """A resource variable takes the saved shape silently, where a reference variable raises."""
    random: bool = field(default=False, compare=False)
    """It is known to start with another value in each process."""
    of_metric: bool = field(default=False, compare=False)
    """It is a Keras metric's running result, which each epoch resets."""
    forget_bias: float | None = field(default=None, compare=False)
    """What its LSTM cell of `tf.nn.rnn_cell` adds at each step, which no file holds."""
    guard: Identity | None = None
    """For one that is not certain: what decides whether it exists, and under which key."""
    course: Identity | None = None
    """The sealed blocks before it, which may have used up automatic numbers."""
    shape_identity: Identity | None = None
    """That of a shape whose rank is not known."""

    @property
    def location(self) -> Location | None:
        return self.stack[0].location if self.stack else None

    def in_doubt(self) -> "Variable":
        """The same, uncertain for a reason that has no identity."""
        return replace(self, certain=False, guard=None)

    @property
    def is_model_state(self) -> bool:
        """Whether predictions depend on its learned value."""
        return self.role in (Role.WEIGHT, Role.STATISTIC)


class Gap(NamedTuple):
    """A place where the analysis lost track, so that variables may be missing from a result."""

    location: Location
    message: str


MAY_MISS_LAYERS = "it may hold layers where TensorFlow does not look for them"
"""The message of a gap that is no better for being on both sides."""


class Hides(Enum):
    """What the code behind a gap may have done."""

    ANYTHING = "anything"
    FAILURE = "failure"
    """Raised, which is no better for happening on both sides."""
    VARIABLES = "variables"
    """Added variables, at some place in an object graph."""
    SLOTS = "slots"
    """Added an optimizer's variables, which take no weight's key and no layer's name."""
    REPETITIONS = "repetitions"
    """Added more of the variables that it was seen to add."""
    LIKELY_NOTHING = "likely nothing"
    """It is from a package that is not known to use TensorFlow, and gets nothing of a model."""
    NOTHING = "nothing"
    """It only keeps one save or restore from being known, whose own inventory says so."""

    @property
    def only_adds(self) -> bool:
        return self in (Hides.VARIABLES, Hides.SLOTS, Hides.REPETITIONS)


class Block(NamedTuple):
    """One passage through a gap. Two with one identity do the same."""

    gap: Gap
    number: int
    """Tells it from the others of its run."""
    hides: Hides = Hides.ANYTHING
    identity: Identity | None = None
    graph: int | None = None
    """The number of the graph that it adds variables to, if that is all that it does."""

    @property
    def is_sealable(self) -> bool:
        return self.hides not in (Hides.LIKELY_NOTHING, Hides.NOTHING)


class Seal(NamedTuple):
    """An object with parts that are not known. Two with one identity have the same variables."""

    place: str
    """The start of its keys."""
    identity: Identity | None
    gaps: frozenset[Gap]
    """Those that hide nothing but its parts, and those of the inventory's other seals."""


@dataclass(frozen=True)
class Inventory:
    variables: tuple[Variable, ...] = ()
    gaps: tuple[Gap, ...] = ()
    weightless: frozenset[str] = frozenset()
    """In a Keras file by path, the layers that accept no weights of their own."""
    blocks: tuple[Block, ...] = ()
    """What is known of the gaps. One without a block may hide anything."""
    selection: str = ""
    """What chose among the variables that blocks hide, if not all of them are taken."""
    seals: tuple[Seal, ...] = ()
    remote: frozenset[Gap] = frozenset()
    """The gaps that can only have used up automatic names."""
    of_optimizers: frozenset[Gap] = frozenset()
    """The gaps that hide only an optimizer's state."""
    is_ordered: bool = False
    """In an `.h5` file, each variable surely exists at its position, whatever its name is."""

    def without(self, gaps: Set[Gap]) -> "Inventory":
        """The same, less gaps that have no bearing on it."""
        if not gaps:
            return self
        blocks = tuple(block for block in self.blocks if block.gap not in gaps)
        return replace(self, gaps=tuple(g for g in self.gaps if g not in gaps), blocks=blocks)

    @cached_property
    def hides_only_slots(self) -> bool:
        """Whether it has no gaps but those of optimizers."""
        others = {block.gap for block in self.blocks if block.hides is not Hides.SLOTS}
        return {block.gap for block in self.blocks}.difference(others).issuperset(self.gaps)

    @cached_property
    def by_key(self) -> dict[str, Variable]:
        return {variable.key: variable for variable in self.variables}


class Listing(NamedTuple):
    """An inventory and where it comes from, as `variables` prints it."""

    kind: str
    """`save`, `restore`, `file` or `graph`."""
    run: str | None
    location: Location
    inventory: Inventory
