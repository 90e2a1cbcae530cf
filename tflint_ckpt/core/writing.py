"""Writing a file so that an interruption leaves the old content or the new, and nothing else."""

import errno
import os
import signal
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from tflint_ckpt.core.errors import UsageError

DRAFT_PATTERN = r"\.tflint-ckpt-[0-9a-f]{16}\.tmp"

_INTERRUPTIONS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")]
_IRREPLACEABLE = (errno.EPERM, errno.EACCES, errno.EINVAL, errno.ENOTSUP, errno.EBUSY, errno.EROFS)
"""The owner or an attribute cannot be given, the folder is closed, or the file is a mount."""
_OPEN_FILES = "/proc/self/fd"


def write_atomically(path: os.PathLike[str], data: bytes) -> None:
    """Write a user's file. One that exists keeps its owner, mode, attributes and links."""
    target = os.path.realpath(path)
    try:
        if not os.path.exists(path):
            replace_file(target, data)
        elif not os.path.isfile(path):
            # A pipe or a device must not be replaced.
            with open(path, "wb") as file:
                file.write(data)
        elif os.stat(target).st_nlink > 1:
            _overwrite(target, data)
        else:
            try:
                replace_file(target, data, inherit=True)
            except OSError as error:
                if error.errno not in _IRREPLACEABLE:
                    raise
                _overwrite(target, data)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from error


def replace_file(path: str, data: bytes, *, inherit: bool = False, sync: bool = True) -> None:
    """Put a new file at an absolute path. With `inherit`, it gets the metadata of the old one."""
    folder = os.path.dirname(path)
    draft = os.path.join(folder, f".tflint-ckpt-{os.urandom(8).hex()}.tmp")
    with uninterrupted():
        try:
            nameless = _open_nameless(folder)
            with open(draft, "xb") if nameless is None else open(nameless, "wb") as file:
                if inherit:
                    _copy_metadata(path, file.fileno())
                file.write(data)
                file.flush()
                if sync:
                    os.fsync(file.fileno())
                if nameless is not None:
                    # Only with a descriptor does Python make the call that follows the link.
                    os.link(f"{_OPEN_FILES}/{nameless}", draft, src_dir_fd=nameless)
            os.replace(draft, path)
        finally:
            with suppress(OSError):
                os.unlink(draft)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off any request to end until the block is over."""
    received = list[int]()
    try:
        with ExitStack() as stack:
            # Only the main thread may set handlers. A mask would not cover the other threads.
            with suppress(ValueError):
                for each in filter(lambda s: signal.getsignal(s) is not None, _INTERRUPTIONS):
                    handler = signal.signal(each, lambda number, _: received.append(number))
                    stack.callback(signal.signal, each, handler)
            yield
    finally:
        for number in received:
            signal.raise_signal(number)


def _open_nameless(folder: str) -> int | None:
    """A file that vanishes even with a killed process, where the system has such files."""
    if sys.platform == "linux" and os.path.isdir(_OPEN_FILES):
        with suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
    return None


def _copy_metadata(path: str, descriptor: int) -> None:
    if sys.platform != "linux":
        # Python can copy attributes and access lists only on Linux.
        raise OSError(errno.ENOTSUP, os.strerror(errno.ENOTSUP))
    status = os.stat(path)
    os.fchown(descriptor, status.st_uid, status.st_gid)
    # The folder may have handed down an access list that the old file lacks.
    for name in set(os.listxattr(descriptor)) - set(os.listxattr(path)):
        os.removexattr(descriptor, name)
    for name in os.listxattr(path):
        os.setxattr(descriptor, name, os.getxattr(path, name))
    os.fchmod(descriptor, stat.S_IMODE(status.st_mode))


def _overwrite(path: str, data: bytes) -> None:
    """Change the file itself, in one write, which is undone if it fails."""
    with uninterrupted(), open(path, "r+b", buffering=0) as file:
        old = file.readall()

        def put(content: bytes) -> None:
            file.seek(0)
            while content:
                content = content[file.write(content) :]
            file.truncate()
            os.fsync(file.fileno())

        try:
            put(data)
        except OSError:
            put(old)
            raise
