"""The versions that a specifier of pip, Poetry or conda allows."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from tflint_ckpt.core.behaviours import Product
from tflint_ckpt.core.target import NEWEST, Version

_CLAUSE = re.compile(r"(===?|[~!<>]=|[<>=^~]|)\s*(\d+(?:\.\d+)*)([\w.*+]*)")
SPECIFIER = rf"{_CLAUSE.pattern}(?:\s*,\s*{_CLAUSE.pattern})*"

_MINORS = {
    Product.TENSORFLOW: {1: 15, 2: NEWEST[1]},
    Product.KERAS: {1: 2, 2: 15, 3: NEWEST[1]},
}
"""The last minor version of each major one."""


@cache
def allowed_range(product: Product, specifier: str) -> tuple[Version, Version] | None:
    """None when it allows no release."""
    last = _MINORS[product]
    allowed = _allowed(specifier, [(major, n) for major in last for n in range(last[major] + 1)])
    return (allowed[0], allowed[-1]) if allowed else None


def _allowed(specifier: str, minors: Sequence[Version]) -> list[Version]:
    """The minor versions of which it allows the first patch, a late one, or one that it names."""
    from packaging.specifiers import SpecifierSet

    if re.fullmatch(SPECIFIER, specifier):
        with suppress(ValueError):
            clauses = _CLAUSE.findall(specifier)
            pep440 = SpecifierSet(",".join(part for each in clauses for part in _pep440(*each)))
            # An exclusive bound allows the patch after the one that it names.
            near = (f"{release}{more}" for _, release, _ in clauses for more in ("", ".0.1"))
            named = {_minor(release) for release in near if release in pep440}
            return [
                (major, minor)
                for major, minor in minors
                if (major, minor) in named
                or any(f"{major}.{minor}.{patch}" in pep440 for patch in (0, 99))
            ]
    return []


def _pep440(operator: str, release: str, suffix: str) -> Iterator[str]:
    """A clause in pip's notation. A pre-release or a local build counts as its release."""
    parts = release.split(".")
    if operator in ("^", "~") or (operator == "~=" and len(parts) == 1):
        yield f">={release}"
        yield f"=={'.'.join(parts[: 1 if operator == '^' else 2])}.*"
    elif operator in ("", "="):
        yield f"=={release}.*"
    else:
        wildcard = ".*" if suffix == ".*" and operator in ("==", "!=") else ""
        yield f"{operator[:2]}{release}{wildcard}"


def _minor(release: str) -> Version:
    major, minor, *_ = f"{release}.0".split(".")
    return int(major), int(minor)
