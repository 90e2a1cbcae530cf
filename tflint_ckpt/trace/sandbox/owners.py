"""Finding what an overlay cannot copy for itself.

Before a write, an overlay copies the file and the folders above it to the scratch layer. In an
ordinary user's namespace it refuses any that has another owner or group, such as `/var/tmp` or a
team's folder, so those are copied beforehand. A write to one that is missed fails with an error.
"""

import os
import stat
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from tflint_ckpt.trace.sandbox.view import DEVICES, KERNEL, small_files

_MAX_ENTRIES = 10_000
_MAX_FOLDER_ENTRIES = 1_000
_SYSTEM = {*KERNEL, DEVICES, Path("/usr")}


def paths_to_copy(places: Sequence[Path]) -> set[Path]:
    """What the user may write to in and around `places`, with the folders above that."""
    around = dict.fromkeys(above for place in places for above in place.parents)
    found = {*places, *_writable(around, whole=False)}
    for place in places:
        found.update(_writable([place], whole=True))
    folders = {above for path in found for above in path.parents}
    folders.update(filter(os.path.isdir, found))
    files = small_files(path for path in found - folders if _is_foreign(path))
    foreign = {*files, *filter(_is_foreign, folders)}
    return foreign | {above for path in foreign for above in path.parents}


def _writable(starts: Iterable[Path], whole: bool) -> Iterator[Path]:
    """Those that may be foreign or lie in a foreign folder, nearest first.

    Unless `whole`, the search ends at each folder that is the user's own.
    """
    waiting = deque(map(str, starts))
    seen = {*waiting, *map(str, _SYSTEM)}
    while waiting and len(seen) < _MAX_ENTRIES:
        folder = waiting.popleft()
        in_foreign = _is_foreign(folder)
        with suppress(OSError), os.scandir(folder) as entries:
            may_delete = os.access(folder, os.W_OK) and not os.stat(folder).st_mode & stat.S_ISVTX
            for entry in islice(entries, _MAX_FOLDER_ENTRIES):
                path = os.path.realpath(entry) if entry.is_symlink() else entry.path
                if path in seen:
                    continue
                seen.add(path)
                is_foreign = _is_foreign(path)
                is_suspect = is_foreign or in_foreign or entry.is_symlink()
                if is_suspect and (may_delete or os.access(path, os.W_OK)):
                    yield Path(path)
                if (whole or is_foreign) and os.path.isdir(path):
                    waiting.append(path)


def _is_foreign(path: str | Path) -> bool:
    try:
        status = os.stat(path)
    except OSError:
        return False
    is_ours = (status.st_uid, status.st_gid) == (os.geteuid(), os.getegid())
    return not is_ours and (stat.S_ISDIR(status.st_mode) or stat.S_ISREG(status.st_mode))
