"""What a run may ask about the list of a project's files."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from tflint_ckpt.core.text import below


@dataclass(frozen=True)
class FileList:
    sources: tuple[str, ...] = ()
    """Sorted."""
    committed: frozenset[str] = frozenset()
    """The files that are not ignored. Discovered runs see only the checkpoints among them."""
    note: Callable[[tuple[str, ...]], object] = lambda question: None
    """Is told each method that is called, with its arguments, so that it can be asked again."""

    def all_sources(self) -> tuple[str, ...]:
        self.note(("all_sources",))
        return self.sources

    def is_committed(self, path: str) -> bool:
        self.note(("is_committed", path))
        return path in self.committed

    def has_sources_below(self, folder: str) -> bool:
        self.note(("has_sources_below", folder))
        return bool(below(self.sources, folder))

    def holders(self, name: str) -> set[str]:
        """The folders that hold a module or package of this name."""
        self.note(("holders", name))
        return _holders(self.sources).get(name, set())


@lru_cache(maxsize=2)
def _holders(sources: tuple[str, ...]) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for path in sources:
        parts = path.removesuffix(".py").split("/")
        for name in parts:
            found.setdefault(name, set()).add("/".join(parts[: parts.index(name)]))
    return found
