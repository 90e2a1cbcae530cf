"""Changes to files as a patch for `git apply`."""

import difflib
import io
import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from tflint_ckpt.core.roots import REPOSITORY

_NEEDS_ESCAPE = re.compile(rb'[^ -~]|["\\]')


def patch_folder(files: Collection[Path]) -> Path:
    """Where the patch applies: here, unless a file lies outside, which git would pass over."""
    here = Path.cwd().resolve()
    if all(file.is_relative_to(here) for file in files):
        return here
    return _top(Path(os.path.commonpath([file.parent for file in files])))


def file_patch(file: Path, old: bytes, new: bytes, folder: Path) -> Iterator[bytes]:
    """The lines, in the file's own bytes. They apply in `folder`, and in its repository's top."""
    name = os.fsencode(file.relative_to(_top(folder)).as_posix())
    names = _quoted(b"a/" + name), _quoted(b"b/" + name)
    yield b"diff --git %b %b\n" % names
    # For git, only LF ends a line.
    before, after = (io.BytesIO(data).readlines() for data in (old, new))
    for line in difflib.diff_bytes(difflib.unified_diff, before, after, *names):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _top(folder: Path) -> Path:
    """Git reads names from the top of the repository, or from the folder if it is in none."""
    return next((top for top in (folder, *folder.parents) if (top / REPOSITORY).exists()), folder)


def _quoted(name: bytes) -> bytes:
    escaped = _NEEDS_ESCAPE.sub(lambda found: b"\\%03o" % found[0][0], name)
    return b'"%b"' % escaped if escaped != name or b" " in name else name
