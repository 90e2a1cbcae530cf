"""Running a program in a view. Whatever it starts, daemons included, ends when it does."""

import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from tflint_ckpt.trace.sandbox import linux

_CANNOT_RUN = 127


def main(linter: str, holder: str, folder: str, *words: str) -> None:
    _join(holder)
    linux.die_with_parent()
    if os.getppid() != int(linter):
        return
    linux.unshare(linux.NEW_MOUNTS | linux.NEW_PIDS)
    init = _start_init()
    program = os.fork()
    if program == 0:
        _execute(folder, words)
    code = os.waitstatus_to_exitcode(os.waitpid(program, 0)[1])
    os.kill(init, signal.SIGKILL)
    os.waitpid(init, 0)
    if code < 0:
        if -code != signal.SIGKILL:
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    sys.exit(code)


def _join(holder: str) -> None:
    users, mounts = (os.open(f"/proc/{holder}/ns/{kind}", os.O_RDONLY) for kind in ("user", "mnt"))
    if not os.path.samestat(os.fstat(users), os.stat("/proc/self/ns/user")):
        linux.join(users)
    linux.join(mounts)


def _start_init() -> int:
    """The first process of a namespace takes all the others with it. It ends with this one."""
    reading, writing = os.pipe()
    init = os.fork()
    if init == 0:
        os.close(writing)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        os.read(reading, 1)
        os._exit(0)
    return init


def _execute(folder: str, words: Sequence[str]) -> NoReturn:
    try:
        # A container that masks parts of /proc allows no new one.
        with suppress(PermissionError):
            linux.mount("proc", Path("/proc"), linux.NO_SUID_DEV_EXEC)
        linux.give_up_mounting()
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.chdir(folder)
        os.execv(words[0], list(words))
    except OSError as error:
        print(f"cannot run {words[0]}: {error}", file=sys.stderr, flush=True)
    os._exit(_CANNOT_RUN)
