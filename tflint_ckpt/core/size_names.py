"""The Python names of a run's unknown sizes, which tell one from another across edits."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from tflint_ckpt.core.identity import example_text
from tflint_ckpt.core.shape import Dim


class NamedSize(NamedTuple):
    names: tuple[str, ...]
    """Those that it is assigned to, in order. A local is `function.name`."""
    reads: frozenset[str]
    """The names that those assignments read."""


@dataclass(frozen=True)
class SizeNames:
    sizes: Mapping[bytes, NamedSize] = field(default_factory=dict)
    """By the digest of its identity."""
    unique: frozenset[str] = frozenset()
    """The names to which just one statement assigns an unknown value."""

    def _find(self, dim: Dim) -> NamedSize | None:
        is_steady = dim.size is None and example_text(dim.identity)
        return self.sizes.get(dim.identity.digest) if dim.identity and is_steady else None

    def name_of(self, dim: Dim) -> str:
        """The last that it got, which is nearest to its use. Empty if it has none."""
        found = self._find(dim)
        return next((n for n in reversed(found.names) if n in self.unique), "") if found else ""

    def successor(self, name: str, dim: Dim) -> str:
        """The size's name, if `name` lives on as another number that it is not made from."""
        found = self._find(dim)
        if not found or name not in self.unique or name in found.names:
            return ""
        return "" if name.rpartition(".")[2] in found.reads else self.name_of(dim)
