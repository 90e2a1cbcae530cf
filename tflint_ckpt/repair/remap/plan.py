"""What a remapped checkpoint will hold, or why there can be none."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.immutable import replace
from tflint_ckpt.core.inventory import Inventory, Variable
from tflint_ckpt.core.shape import Shape
from tflint_ckpt.repair.remap.dtypes import is_lossless


class CannotRemap(UsageError):
    """No checkpoint that fits can be made. There is a line for each variable in the way."""

    def __init__(
        self, message: str, lines: Iterable[str] = (), key_map: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.lines = tuple(lines)
        self.key_map = key_map
        """The renames under which it would fit, for the user to confirm."""


@dataclass(frozen=True)
class Copy:
    """A tensor of the new checkpoint."""

    key: str
    dtype: str | None
    """What is made is cast to it."""
    sources: tuple[Variable, ...]
    """The saved tensors that it is made from. A constant has none."""
    make: Callable[..., Any] | None = None
    """Its array from those of the sources. Without one, it is the only source as it is."""
    shape: Shape = None
    """That of what `make` gives."""
    conversion: str = ""
    """What `make` does, in a few words."""
    evidence: str = ""
    """Why these are its sources."""
    caveats: tuple[str, ...] = ()
    """Sentences for the plan, on what is assumed or may change the outputs."""

    @property
    def source(self) -> Variable:
        return self.sources[0]

    @property
    def variable(self) -> Variable:
        """As the new checkpoint will list it."""
        if self.make:
            return Variable(self.key, self.shape, self.dtype)
        return replace(self.source, key=self.key, dtype=self.dtype)

    @property
    def changes(self) -> bool:
        return bool(self.make) or (self.key, self.dtype) != (self.source.key, self.source.dtype)

    @property
    def is_sure(self) -> bool:
        """Whether every possible value survives."""
        return all(is_lossless(source.dtype, self.dtype) for source in self.sources)


class LayerPair(NamedTuple):
    """A line of the plan."""

    old: str
    new: str
    evidence: str
    conversions: tuple[str, ...]


@dataclass(frozen=True)
class Plan:
    asked: tuple[Copy, ...]
    carried: tuple[Copy, ...] = ()
    """Nothing is seen to ask for these, but other code may."""
    dropped: tuple[Variable, ...] = ()
    """Saved, and not in the new checkpoint."""
    notes: tuple[str, ...] = ()
    """Sentences on what else the user should know, such as the fate of the optimizer's state."""
    pairs: tuple[LayerPair, ...] = ()
    """Empty where keys were paired, and not layers."""

    @property
    def copies(self) -> tuple[Copy, ...]:
        return self.asked + self.carried

    @property
    def inventory(self) -> Inventory:
        return Inventory(tuple(copy.variable for copy in self.copies))


def plan_under_one(
    maps: Sequence[Mapping[str, str]], plan_under: Callable[[Mapping[str, str]], Plan]
) -> Plan:
    """A file may have a map for each run, and the one under which the checkpoint fits counts."""
    plans, refusals = dict[object, Plan](), []
    for renames in maps or [{}]:
        try:
            plan = plan_under(renames)
            plans[tuple((copy.key, copy.sources) for copy in plan.copies)] = plan
        except CannotRemap as refusal:
            refusals.append(refusal)
    if len(plans) > 1:
        raise CannotRemap(
            f"the checkpoint fits under {len(plans)} maps that differ; "
            "pass a file with only the map of the run that saved it"
        )
    if not plans:
        raise min(refusals, key=lambda refusal: len(refusal.lines))
    return plans.popitem()[1]
