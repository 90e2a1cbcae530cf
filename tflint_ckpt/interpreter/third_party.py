"""Other people's code, which is interpreted when it may build a part of the model."""

import re
from collections.abc import Iterator
from itertools import islice

from tflint_ckpt.core.files import Files
from tflint_ckpt.interpreter import limits


def is_worth_interpreting(files: Files, package: str, frameworks: tuple[str, ...]) -> bool:
    """Whether an installed package uses a framework, and is small enough."""
    imports = rf"(?m)^[ \t]*(?:import|from)[ \t]+(?:{'|'.join(frameworks)})\b".encode()
    sources = list(islice(_sources(files, package), limits.PACKAGE_FILES + 1))
    return len(sources) <= limits.PACKAGE_FILES and any(
        re.search(imports, files.read(path) or b"") for path in sources
    )


def _sources(files: Files, package: str, depth: int = 0) -> Iterator[str]:
    if files.is_file(f"{package}.py"):
        yield f"{package}.py"
    # The depth is bounded because a link may lead back to its own folder.
    if depth < limits.PACKAGE_DEPTH:
        for name in dict.fromkeys(name.removesuffix(".py") for name in files.listing(package)):
            if name.isidentifier() and name != "__pycache__":
                yield from _sources(files, f"{package}/{name}", depth + 1)
