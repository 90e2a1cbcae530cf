"""Overlays, and the scratch space that takes their writes."""

import itertools
import os
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tflint_ckpt.trace.sandbox import linux

_OPTIONS = (
    # Only real root may have these, with which renaming a folder or a file copies nothing.
    "redirect_dir=on,metacopy=on,index=off,volatile",
    "userxattr,index=off,volatile",
    # Kernels before 5.10 know neither `volatile` nor `userxattr`.
    "redirect_dir=on,index=off",
)


class Overlays:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._numbers = itertools.count()
        try:
            self._options = self._working_options()
        except OSError:
            # Some file systems, such as NFS and a container's own overlay, cannot hold a layer.
            linux.mount("tmpfs", folder, options="mode=700")
            self._options = self._working_options()

    def new_folder(self) -> Path:
        folder = self._folder / str(next(self._numbers))
        folder.mkdir()
        return folder

    def overlay(self, source: Path, target: Path, copied: Iterable[Path] = ()) -> None:
        """Show `source` at `target`. The paths in `copied` start out in the scratch layer."""
        upper = self.new_folder()
        copy_entry(source, upper)
        for path in sorted(copied):
            with suppress(OSError):
                copy_entry(path, upper / path.relative_to(source))
        self._mount(source, upper, target, self._options)

    def _mount(self, lower: Path, upper: Path, target: Path, options: str) -> None:
        # The options give a meaning to commas and colons, so no path is spelled in them.
        folders = {"lowerdir": lower, "upperdir": upper, "workdir": self.new_folder()}
        handles = {name: os.open(path, os.O_PATH) for name, path in folders.items()}
        try:
            named = [f"{name}=/proc/self/fd/{handle}" for name, handle in handles.items()]
            linux.mount("overlay", target, options=",".join([*named, options]))
        finally:
            for handle in handles.values():
                os.close(handle)

    def _working_options(self) -> str:
        for options in _OPTIONS[:-1]:
            with suppress(OSError):
                return self._tried(options)
        return self._tried(_OPTIONS[-1])

    def _tried(self, options: str) -> str:
        """An overlay may mount, and yet be unable to replace a folder."""
        lower, target = self.new_folder(), self.new_folder()
        (lower / "outer" / "inner").mkdir(parents=True)
        self._mount(lower, self.new_folder(), target, options)
        try:
            shutil.rmtree(target / "outer")
            (target / "outer").mkdir()
        finally:
            linux.unmount(target)
        return options


def copy_entry(source: Path, target: Path) -> None:
    """Copy a file, or a folder without its contents."""
    status = source.stat()
    if stat.S_ISDIR(status.st_mode):
        target.mkdir(exist_ok=True)
    else:
        shutil.copyfile(source, target)
    mode = stat.S_IMODE(status.st_mode)
    try:
        os.chown(target, status.st_uid, status.st_gid)
    except OSError:
        # The copy stays ours, so its owner gets the rights that we have to the original.
        rights = sum(right for right in (os.R_OK, os.W_OK, os.X_OK) if os.access(source, right))
        mode = mode & ~stat.S_IRWXU | rights << 6
    target.chmod(mode)
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
