"""Finding what an overlay cannot copy for itself.

Before a write, an overlay copies the file and the folders above it to the scratch layer. In an
ordinary user's namespace it refuses any that has another owner or group, such as `/var/tmp` or a
team's folder, so those are copied beforehand. A write to one that is missed fails with an error.
"""

import os
import stat
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from tflint_ckpt.trace.sandbox.view import DEVICES, KERNEL, small_files

_MAX_ENTRIES = 20_000
_MAX_FOLDER_ENTRIES = 1_000
_SYSTEM = {*KERNEL, DEVICES, Path("/usr")}


def paths_to_copy(places: Iterable[Path]) -> set[Path]:
    """What the user may write to near `places` or near the root, with the folders above that."""
    found = {*places, *_writable(places, whole=True), *_writable([Path("/")], whole=False)}
    folders = {above for path in found for above in path.parents}
    folders.update(filter(os.path.isdir, found))
    files = small_files(path for path in found - folders if _is_foreign(path))
    foreign = {*files, *filter(_is_foreign, folders)}
    return foreign | {above for path in foreign for above in path.parents}


def _writable(starts: Iterable[Path], whole: bool) -> Iterator[Path]:
    """Nearest first. Unless `whole`, the search ends at each folder that is the user's own."""
    waiting = deque(starts)
    seen = {*waiting, *_SYSTEM}
    while waiting and len(seen) < _MAX_ENTRIES:
        with suppress(OSError), os.scandir(waiting.popleft()) as entries:
            for entry in islice(entries, _MAX_FOLDER_ENTRIES):
                path = Path(os.path.realpath(entry) if entry.is_symlink() else entry)
                if path in seen:
                    continue
                seen.add(path)
                if os.access(path, os.W_OK):
                    yield path
                if os.path.isdir(path) and (whole or _is_foreign(path)):
                    waiting.append(path)


def _is_foreign(path: Path) -> bool:
    try:
        status = path.stat()
    except OSError:
        return False
    is_ours = (status.st_uid, status.st_gid) == (os.geteuid(), os.getegid())
    return not is_ours and (stat.S_ISDIR(status.st_mode) or stat.S_ISREG(status.st_mode))
