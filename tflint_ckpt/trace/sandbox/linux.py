"""The system calls that `os` lacks."""

import ctypes
import os
import re
import signal
from pathlib import Path

NEW_MOUNTS, NEW_USERS, NEW_PIDS = 0x20000, 0x10000000, 0x20000000
READ_ONLY, REMOUNT, BIND, RECURSIVE, PRIVATE = 0x1, 0x20, 0x1000, 0x4000, 0x40000
NO_SUID_DEV_EXEC = 0x2 | 0x4 | 0x8

_DETACH = 2
_PR_SET_PDEATHSIG, _PR_CAPBSET_DROP = 1, 24
_CAP_SYS_ADMIN = 21
_OCTAL_ESCAPE = re.compile(rb"\\([0-7]{3})")
_LIBC = ctypes.CDLL(None, use_errno=True)


def unshare(kinds: int) -> None:
    _call("unshare", kinds)


def join(namespace: int) -> None:
    _call("setns", namespace, 0)


def mount(kind: str, target: Path, flags: int = 0, options: str = "") -> None:
    _call("mount", kind, target, kind, flags, options)


def bind(source: Path, target: Path, flags: int = 0) -> None:
    _call("mount", source, target, 0, BIND | flags, 0)


def unmount(target: Path) -> None:
    _call("umount2", target, _DETACH)


def make_read_only(target: Path) -> None:
    # A user namespace may not lift the restrictions that it inherited.
    kept = os.statvfs(target).f_flag & NO_SUID_DEV_EXEC
    mount("none", target, REMOUNT | BIND | READ_ONLY | kept)


def change_root(folder: Path) -> None:
    """The old root is detached, so that no path leads back to it."""
    os.chdir(folder)
    _call("pivot_root", ".", ".")
    unmount(Path())
    os.chdir("/")


def mount_points() -> set[Path]:
    fields = (line.split(b" ") for line in Path("/proc/self/mountinfo").read_bytes().splitlines())
    names = (_OCTAL_ESCAPE.sub(lambda code: bytes([int(code[1], 8)]), each[4]) for each in fields)
    return {Path(os.fsdecode(name)) for name in names}


def die_with_parent() -> None:
    _call("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)


def give_up_mounting() -> None:
    """For the programs that this process goes on to execute, even as root."""
    _call("prctl", _PR_CAPBSET_DROP, _CAP_SYS_ADMIN, 0, 0, 0)


def _call(name: str, *arguments: int | str | Path) -> None:
    values = (ctypes.c_ulong(a) if isinstance(a, int) else os.fsencode(a) for a in arguments)
    if getattr(_LIBC, name)(*values) != 0:
        code = ctypes.get_errno()
        raise OSError(code, f"{name}: {os.strerror(code)}")
