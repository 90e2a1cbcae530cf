"""The process that owns a view, and outlives the linter to remove its scratch folder.

A child of it builds the view in new namespaces, and holds them open. The linter is told that
child's pid, or else what went wrong, in one line.
"""

import os
import shutil
import signal
import stat
import sys
import time
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path

from tflint_ckpt.trace.sandbox import linux
from tflint_ckpt.trace.sandbox.owners import paths_to_copy
from tflint_ckpt.trace.sandbox.view import View

_REMOVAL_ATTEMPTS = 20


def main(scratch: str, shared: str, shared_inside: str, *places: str) -> None:
    # A job runner signals every process, and this one has yet to clean up after the others.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    ours, theirs = Pipe()
    holder = os.fork()
    if holder == 0:
        try:
            ours.close()
            resolved = [Path(os.path.realpath(place)) for place in places if os.path.exists(place)]
            _build(theirs, Path(scratch), Path(shared), Path(shared_inside), resolved)
            print(theirs.recv(), flush=True)
            theirs.poll(None)
        except OSError as error:
            print(str(error).removeprefix(f"[Errno {error.errno}] "), flush=True)
        os._exit(0)
    theirs.close()
    os.close(sys.stdout.fileno())
    try:
        with suppress(EOFError, OSError):
            if ours.recv():
                _map_ids(holder)
            ours.send("mapped")
            ours.send(holder)
        # A line comes when the linter is done, and the end of the file when it is killed.
        sys.stdin.readline()
    finally:
        os.kill(holder, signal.SIGKILL)
        os.waitpid(holder, 0)
        _remove(scratch)
    os._exit(0)


def _build(
    keeper: Connection, scratch: Path, shared: Path, shared_inside: Path, places: list[Path]
) -> None:
    copied = set() if os.geteuid() == 0 else paths_to_copy(places)
    keeper.send(_unshare())
    keeper.recv()
    # Otherwise, these mounts would appear outside, and later ones would appear here, writable.
    linux.mount("none", Path("/"), linux.RECURSIVE | linux.PRIVATE)
    (scratch / "layers").mkdir()
    view = View(scratch / "layers", places, copied)
    linux.mount("tmpfs", view.inside(scratch), linux.READ_ONLY)
    view.inside(shared_inside).mkdir(exist_ok=True)
    linux.bind(shared, view.inside(shared_inside))
    linux.change_root(view.root)


def _unshare() -> bool:
    """Whether it took a user namespace, in which overlays can do less."""
    try:
        linux.unshare(linux.NEW_MOUNTS)
    except PermissionError:
        linux.unshare(linux.NEW_USERS | linux.NEW_MOUNTS)
        return True
    return False


def _map_ids(holder: int) -> None:
    """Each id stands for itself. Root may map them all, and anyone else only their own."""
    process = Path("/proc", str(holder))
    for name, own in (("uid_map", os.geteuid()), ("gid_map", os.getegid())):
        ranges = map(str.split, Path("/proc/self", name).read_text().splitlines())
        try:
            (process / name).write_text("".join(f"{at} {at} {size}\n" for at, _, size in ranges))
        except PermissionError:
            (process / "setgroups").write_text("deny")
            (process / name).write_text(f"{own} {own} 1")


def _remove(scratch: str) -> None:
    """A program that is being killed may still write for a moment."""
    for _ in range(_REMOVAL_ATTEMPTS):
        for parent, folders, _ in os.walk(scratch):
            for folder in (os.path.join(parent, name) for name in folders):
                if not os.path.islink(folder):
                    with suppress(OSError):
                        os.chmod(folder, stat.S_IRWXU)
        shutil.rmtree(scratch, ignore_errors=True)
        if not os.path.exists(scratch):
            return
        time.sleep(0.1)
