"""Questions to the file system and the environment, whose answers can be noted and asked again.

A result holds for as long as every answer behind it does, so whatever leads to a result asks here
and not in `os.path`. A cached run starts with this module, which must therefore import little.
"""

import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from hashlib import blake2b
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from pathlib import Path

T = TypeVar("T")
StrPath = str | os.PathLike[str]
Answers = dict[tuple[str, str], object]
"""By the name of a question and its subject."""

_MAX_HASHED_SIZE = 2**20
_TIMESTAMP_GRAIN = 2 * 10**9
"""In nanoseconds, on the coarsest file system."""


class Observations:
    def __init__(self) -> None:
        self.answers: Answers = {}
        self.are_complete = True
        """Whether the same answers are sure to give the same result."""

    def add(self, question: tuple[str, str], answer: object) -> None:
        if self.answers.setdefault(question, answer) != answer:
            self.are_complete = False


_current: ContextVar[Observations | None] = ContextVar("observations", default=None)


@contextmanager
def observing() -> Iterator[Observations]:
    observations = Observations()
    token = _current.set(observations)
    try:
        yield observations
    finally:
        _current.reset(token)


def unrepeatable() -> None:
    """The result depends on something that cannot be asked again, such as another program."""
    if observations := _current.get():
        observations.are_complete = False


def is_repeatable() -> bool:
    """False once a file has changed between two reads, among other things."""
    observations = _current.get()
    return observations is None or observations.are_complete


def still_hold(answers: Answers) -> bool:
    return all(_QUESTIONS[name](subject) == old for (name, subject), old in answers.items())


def is_file(path: StrPath) -> bool:
    return _recorded("kind", path, _kind(path)) == stat.S_IFREG


def is_dir(path: StrPath) -> bool:
    return _recorded("kind", path, _kind(path)) == stat.S_IFDIR


def exists(path: StrPath) -> bool:
    return _recorded("kind", path, _kind(path)) is not None


def size(path: StrPath) -> int:
    """0 for what is absent."""
    return _recorded("size", path, _size(path))


def real_path(path: StrPath) -> str:
    return _recorded("real", path, os.path.realpath(path))


def resolved(path: "Path") -> "Path":
    return type(path)(real_path(path))


def expand_user(path: StrPath) -> str:
    return _recorded("user", path, os.path.expanduser(path))


def variable(name: str) -> str:
    return _recorded("variable", name, _variable(name))


def entries(folder: StrPath) -> list[os.DirEntry[str]]:
    """A folder's entries by name; none when it cannot be listed."""
    found = _entries(folder)
    if _current.get():
        _recorded("entries", folder, _listing_digest(found))
    return found


def read(path: StrPath) -> bytes:
    """All of a regular file, or raise `OSError`."""
    try:
        with open(path, "rb") as file:
            data = file.read()
    except OSError:
        _recorded("content", path, None)
        raise
    if _current.get():
        _recorded("content", path, digest(data))
    return data


def depend_on(path: StrPath) -> None:
    """Call this before reading a file in some other way. It may be too large to read whole."""
    if not _current.get():
        return
    version = _recorded("version", path, _version(path))
    # A second write within the same tick of the clock would leave the same timestamps.
    if isinstance(version, tuple) and max(version[:2]) > time.time_ns() - _TIMESTAMP_GRAIN:
        unrepeatable()


def git(folder: StrPath, *arguments: str) -> bytes | None:
    """What git prints, or None if it fails."""
    subject = "\0".join((os.fspath(folder), *arguments))
    return _recorded("git", subject, _git(subject))


def digest(data: bytes) -> bytes:
    return blake2b(data, digest_size=16).digest()


def file_signature(status: os.stat_result) -> tuple[int, ...]:
    """What changes when a file is written or replaced, the times first."""
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def _recorded(name: str, subject: StrPath, answer: T) -> T:
    if observations := _current.get():
        observations.add((name, os.fspath(subject)), answer)
    return answer


def _kind(path: StrPath) -> int | None:
    try:
        return stat.S_IFMT(os.stat(path).st_mode)
    except (OSError, ValueError):  # A program may compute a path that no system accepts.
        return None


def _size(path: StrPath) -> int:
    try:
        return os.path.getsize(path)
    except (OSError, ValueError):
        return 0


def _variable(name: str) -> str:
    return os.environ.get(name, "")


def _entries(folder: StrPath) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as found:
            return sorted(found, key=lambda entry: entry.name)
    except (OSError, ValueError):
        return []


def _listing_digest(found: list[os.DirEntry[str]]) -> bytes:
    kinds = [
        (e.name, e.is_symlink(), e.is_dir(follow_symlinks=False), e.is_file(follow_symlinks=False))
        for e in found
    ]
    return digest(ascii(kinds).encode())


def _content(path: StrPath) -> bytes | None:
    if _kind(path) != stat.S_IFREG:
        return None
    try:
        with open(path, "rb") as file:
            return digest(file.read())
    except OSError:
        return None


def _version(path: StrPath) -> bytes | tuple[int, ...] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return file_signature(status) if status.st_size > _MAX_HASHED_SIZE else _content(path)


def _git(subject: str) -> bytes | None:
    from tflint_ckpt.core.errors import UsageError
    from tflint_ckpt.core.git import run_git

    try:
        answer = run_git(*subject.split("\0"))
    except UsageError:
        return None
    return None if answer.returncode else answer.stdout


_QUESTIONS: dict[str, Callable[[str], object]] = {
    "content": _content,
    "entries": lambda folder: _listing_digest(_entries(folder)),
    "git": _git,
    "kind": _kind,
    "real": os.path.realpath,
    "size": _size,
    "user": os.path.expanduser,
    "variable": _variable,
    "version": _version,
}
