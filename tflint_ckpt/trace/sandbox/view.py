"""Building a copy-on-write view of every mount.

The view starts empty. Apart from the kernel's own file systems, whatever is put in it is an
overlay, a copy or read-only. A failure may leave a file out, but never leaves it writable.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tflint_ckpt.trace.sandbox import linux
from tflint_ckpt.trace.sandbox.layers import Overlays, copy_entry

KERNEL = (Path("/proc"), Path("/sys"))
DEVICES = Path("/dev")

_MAX_COPIED_BYTES = 64 * 2**20
_TERMINALS, _NEW_TERMINAL = DEVICES / "pts", DEVICES / "ptmx"


class View:
    def __init__(self, folder: Path, places: Iterable[Path], copied: set[Path]) -> None:
        """`places` are shown even beneath a folder that cannot be listed."""
        self._mounts = linux.mount_points()
        self._known = {*self._mounts, *places}
        self._copied = copied
        self._layers = Overlays(folder)
        self.root = self._layers.new_folder()
        self._show_folder(Path("/"))

    def inside(self, path: Path) -> Path:
        return self.root / path.relative_to("/")

    def _show_folder(self, folder: Path) -> None:
        nested = {mount for mount in self._mounts if folder in mount.parents}
        if folder in KERNEL:
            linux.bind(folder, self.inside(folder), linux.RECURSIVE)
        elif folder == _TERMINALS:
            linux.mount("devpts", self.inside(folder), options="newinstance,ptmxmode=666")
        elif folder == DEVICES:
            # Device files do not work through an overlay.
            self._rebuild(folder)
        elif self._overlay(folder):
            outermost = {mount for mount in nested if nested.isdisjoint(mount.parents)}
            self._show_all(outermost)
        elif nested:
            # A user namespace may not overlay a folder that has mounts beneath it.
            self._rebuild(folder)
        else:
            self._show_read_only(folder)

    def _overlay(self, folder: Path) -> bool:
        prefix = os.path.join(folder, "")
        copied = [path for path in self._copied if str(path).startswith(prefix)]
        try:
            self._layers.overlay(folder, self.inside(folder), copied)
        except OSError:
            return False
        return True

    def _rebuild(self, folder: Path) -> None:
        """Make a scratch folder with the same entries, and show each of them separately."""
        target = self.inside(folder)
        linux.bind(self._layers.new_folder(), target)
        entries = {p for known in self._known for p in (known, *known.parents) if p != folder}
        entries = {path for path in entries if path.parent == folder}
        with suppress(OSError):
            entries.update(folder.iterdir())
        self._show_all(entries)
        copy_entry(folder, target)

    def _show_all(self, paths: set[Path]) -> None:
        files = {path for path in paths if os.path.isfile(path) and not os.path.islink(path)}
        small = small_files(path for path in files if os.access(path, os.R_OK | os.W_OK))
        for path in sorted(paths):
            # It may be out of reach, on a server that is gone, or deleted by now.
            with suppress(OSError):
                self._show(path, path in small)

    def _show(self, path: Path, is_copied: bool) -> None:
        target = self.inside(path)
        if os.path.realpath(path.parent) != str(path.parent):
            # A later mount has hidden this one behind a link, which could lead out of the view.
            return
        if path == _NEW_TERMINAL:
            target.symlink_to(_TERMINALS / path.name)
        elif path.is_symlink():
            target.symlink_to(path.readlink())
        elif path.is_dir():
            target.mkdir(exist_ok=True)
            self._show_folder(path)
        elif is_copied:
            copy_entry(path, target)
        elif path.is_file() or path.is_char_device():
            if not target.exists():
                target.touch()
            self._show_read_only(path)

    def _show_read_only(self, path: Path) -> None:
        # It enters the view only once it is read-only. Its copy inherits that.
        stage = self._layers.new_folder()
        if not path.is_dir():
            stage /= "file"
            stage.touch()
        linux.bind(path, stage)
        linux.make_read_only(stage)
        linux.bind(stage, self.inside(path))


def small_files(files: Iterable[Path]) -> set[Path]:
    """As many as are cheap to copy."""
    sizes = {}
    for path in files:
        with suppress(OSError):
            sizes[path] = path.stat().st_size
    chosen, total = set(), 0
    for path in sorted(sizes, key=sizes.__getitem__):
        total += sizes[path]
        if total <= _MAX_COPIED_BYTES:
            chosen.add(path)
    return chosen
