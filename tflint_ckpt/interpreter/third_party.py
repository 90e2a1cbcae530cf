"""Other people's code, which is interpreted when it may build a part of the model."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from tflint_ckpt.core.files import Files
from tflint_ckpt.interpreter import limits


@dataclass(frozen=True)
class ThirdParty:
    sites: tuple[str, ...] = ()
    """The folders that packages are installed in."""
    others: tuple[str, ...] = ()
    """The other import paths outside the project."""
    _admitted: dict[str, bool] = field(default_factory=dict, compare=False)

    def owns(self, path: str) -> bool:
        return any(path.startswith(f"{folder}/") for folder in (*self.sites, *self.others))

    def admits(self, files: Files, package: str, frameworks: tuple[str, ...]) -> bool:
        """Whether an installed package uses a framework, and is small enough to interpret."""
        if package not in self._admitted:
            imports = rf"(?m)^[ \t]*(?:import|from)[ \t]+(?:{'|'.join(frameworks)})\b".encode()
            sources = list(islice(_sources(files, package), limits.PACKAGE_FILES + 1))
            self._admitted[package] = len(sources) <= limits.PACKAGE_FILES and any(
                re.search(imports, files.read(path) or b"") for path in sources
            )
        return self._admitted[package]


def _sources(files: Files, package: str, depth: int = 0) -> Iterator[str]:
    if files.is_file(f"{package}.py"):
        yield f"{package}.py"
    # The depth is bounded because a link may lead back to its own folder.
    if depth < limits.PACKAGE_DEPTH:
        for name in dict.fromkeys(name.removesuffix(".py") for name in files.listing(package)):
            if name.isidentifier() and name != "__pycache__":
                yield from _sources(files, f"{package}/{name}", depth + 1)
