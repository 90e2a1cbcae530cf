"""What a remapped checkpoint will hold, or why there can be none."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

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


@dataclass(frozen=True)
class Plan:
    asked: tuple[Copy, ...]
    carried: tuple[Copy, ...] = ()
    """Nothing is seen to ask for these, but other code may."""
    dropped: tuple[Variable, ...] = ()
    """Saved, and not in the new checkpoint."""
    notes: tuple[str, ...] = ()
    """Sentences on what else the user should know, such as the fate of the optimizer's state."""

    @property
    def copies(self) -> tuple[Copy, ...]:
        return self.asked + self.carried

    @property
    def inventory(self) -> Inventory:
        return Inventory(tuple(copy.variable for copy in self.copies))
