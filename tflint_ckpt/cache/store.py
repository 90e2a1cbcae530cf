"""A folder of plain values. Whatever goes wrong with it amounts to a miss."""

import marshal
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from tflint_ckpt.cache.observed import StrPath, digest, stamp
from tflint_ckpt.core.version import __version__

MAX_AGE = 30 * 86_400
MAX_SIZE = 512 * 2**20

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_SYSTEM_FOLDERS = {"darwin": "~/Library/Caches", "win32": "~/AppData/Local"}
_PRUNING_INTERVAL = 86_400
_PRUNING_MARK = "pruned"
_ENTRY = r"[0-9a-f]{32}\.entry"


class Store:
    """Each name holds its latest value, so editing a file all day does not fill the disk."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def load(self, name: object, source: bytes = b"") -> Any:
        """What this very program stored for the same `source`, or else None."""
        path = self._path(name)
        try:
            with open(path, "rb") as file:
                seal, data = file.read(len(digest(b""))), file.read()
        except OSError:
            return None
        # `marshal` trusts its input, so it never sees a damaged entry.
        if seal != _seal(source, data):
            return None
        with suppress(OSError):
            os.utime(path)
        return marshal.loads(data)

    def save(self, name: object, value: Any, source: bytes = b"") -> None:
        from tflint_ckpt.core.writing import replace_file

        data = marshal.dumps(value)
        with suppress(OSError):
            os.makedirs(self._folder, mode=0o700, exist_ok=True)
            replace_file(self._path(name), _seal(source, data) + data, sync=False)
            self._prune_daily()

    def _path(self, name: object) -> str:
        # Two installations would otherwise keep replacing each other's entries.
        stem = digest(ascii((sys.prefix, name)).encode()).hex()
        return os.path.join(self._folder, f"{stem}.entry")

    def _prune_daily(self) -> None:
        mark, now = os.path.join(self._folder, _PRUNING_MARK), time.time()
        if os.path.exists(mark) and abs(now - os.path.getmtime(mark)) < _PRUNING_INTERVAL:
            return
        with open(mark, "wb"):
            pass
        total = 0
        for used, size, path in sorted(self._entries(), reverse=True):
            total += size
            if total > MAX_SIZE or now - used > MAX_AGE:
                with suppress(OSError):
                    os.remove(path)

    def _entries(self) -> Iterator[tuple[float, int, str]]:
        """The user may have named a folder that holds other things too."""
        from tflint_ckpt.core.writing import DRAFT_PATTERN

        for name in os.listdir(self._folder):
            if re.fullmatch(f"{_ENTRY}|{DRAFT_PATTERN}", name):
                with suppress(OSError):
                    status = os.stat(path := os.path.join(self._folder, name))
                    yield status.st_mtime, status.st_size, path


def cache_folder() -> str:
    """Importing platformdirs for this would add half to the time of a cached run."""
    if named := os.environ.get("TFLINT_CKPT_CACHE_DIR"):
        return os.path.abspath(os.path.expanduser(named))
    base = os.environ.get("XDG_CACHE_HOME", "")
    if not os.path.isabs(base):
        base = os.path.expanduser(_SYSTEM_FOLDERS.get(sys.platform, "~/.cache"))
    return os.path.abspath(os.path.join(base, "tflint-ckpt"))


def store_outside(projects: Iterable[StrPath]) -> Store | None:
    """None when the cache lies in one of these folders, whose author could have filled it."""
    folder = cache_folder()
    # A link in a project could lead out of it, to another folder that came with it.
    spellings = map(_as_prefix, (folder, os.path.realpath(folder)))
    bounds = tuple(_as_prefix(os.path.realpath(project)) for project in projects)
    if any(spelling.startswith(bounds) for spelling in spellings):
        return None
    _program()  # As early as can be: the sources may change while they run.
    return Store(folder)


def _as_prefix(folder: str) -> str:
    return os.path.join(os.path.normcase(folder), "")


def _seal(source: bytes, data: bytes) -> bytes:
    return digest(_program() + digest(source) + data)


@cache
def _program() -> bytes:
    """Changes with Python, with our sources, and when any library is installed beside us."""
    sites = [path for path in sys.path if path.endswith("-packages")]
    stamps = []
    for path in (*sites, *_own_files()):
        with suppress(OSError):
            stamps.append((path, stamp(os.stat(path))))
    return digest(ascii((__version__, sys.version, sorted(stamps))).encode())


def _own_files() -> Iterator[str]:
    for folder, below, names in os.walk(_PACKAGE):
        below[:] = set(below) - {"__pycache__"}
        yield from (os.path.join(folder, name) for name in names)
