"""Which of the source files that are gone live on under a new path."""

import posixpath
from collections import Counter
from collections.abc import Mapping

from tflint_ckpt.core.files import Files
from tflint_ckpt.discovery.sources import is_source

_LEAST_SHARE = 0.5
"""Of their text, as for git."""


def moves(changed: Mapping[str, bytes | None], today: Files) -> dict[str, str]:
    """Today's path for each old one. `changed` has the old contents."""
    sources = {path: old for path, old in changed.items() if is_source(path)}
    gone = {path: _text(old) for path, old in sources.items() if old and not today.is_file(path)}
    new = {path: _text(today.read(path)) for path, old in sources.items() if gone and old is None}
    pairs = (
        (_share(before, after), posixpath.basename(old) == posixpath.basename(path), old, path)
        for old, before in gone.items()
        for path, after in new.items()
    )
    found: dict[str, str] = {}
    for *_, old, path in sorted((each for each in pairs if each[0] >= _LEAST_SHARE), reverse=True):
        if old not in found and path not in found.values():
            found[old] = path
    return found


def _text(data: bytes | None) -> Counter[bytes]:
    """How many bytes each distinct line accounts for."""
    sizes = Counter[bytes]()
    for line in map(bytes.strip, (data or b"").splitlines()):
        sizes[line] += len(line)
    return sizes


def _share(a: Counter[bytes], b: Counter[bytes]) -> float:
    return sum(min(a[line], b[line]) for line in a.keys() & b.keys()) / max(a.total(), b.total(), 1)
