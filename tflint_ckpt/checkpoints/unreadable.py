"""Saying why a file cannot be read, and what it is instead."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from tflint_ckpt.cache import observed
from tflint_ckpt.core.errors import UsageError

_HEAD_SIZE = 1024
_UNPACK = "unpack it, and give the checkpoint inside"
_PYTORCH = "is a PyTorch file, not a TensorFlow checkpoint"
_WRONG_TYPES = (
    (rb"\Z", "is empty; the save or the download was cut short"),
    (
        rb"version https://git-lfs",
        "is a Git LFS pointer; run `git lfs pull` to fetch the real file",
    ),
    (rb"[./]*(git/)?annex/objects/", "is a git-annex pointer; run `git annex get` to fetch it"),
    (
        rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|!--|html|head|\?xml)",
        "is a web page (HTML); the download saved the page instead of the raw file",
    ),
    (rb"PK\x03\x04.{26}[^\0]*?(data|constants)\.pkl", _PYTORCH),
    (rb"\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19", _PYTORCH),
    (rb"PK\x03\x04.{26}[^\0]*?\.npy", "is a NumPy archive, not a TensorFlow checkpoint"),
    (rb"PK\x03\x04|PK\x05\x06", f"is a zip archive; {_UNPACK}"),
    (rb"\x1f\x8b\x08", f"is a gzip archive; {_UNPACK}"),
    (rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd", f"is a compressed archive; {_UNPACK}"),
    (rb".{257}ustar", f"is a tar archive; {_UNPACK}"),
    (rb"\x80[\x02-\x05]", "is a Python pickle, not a TensorFlow checkpoint"),
    (rb"\x93NUMPY", "is a NumPy array, not a TensorFlow checkpoint"),
    (rb'.{4}\0{4}\{"', "is a safetensors file, not a TensorFlow checkpoint"),
    (rb".{4}TFL3", "is a TensorFlow Lite model, whose weights are constants"),
)


class Unreadable(Exception):
    """What is wrong with a file, worded to follow its path."""


def corrupt(detail: str) -> Unreadable:
    return Unreadable(f"is truncated or corrupt: {detail}")


@contextmanager
def reading(path: str, *, is_recognized: bool = False) -> Iterator[BinaryIO]:
    """Open a regular file, and turn whatever stops its reader into a `UsageError`."""
    # Opening a pipe would block, and a device may never end.
    if not observed.is_file(path):
        raise UsageError(f"{path} is not a regular file")
    observed.depend_on(path)
    try:
        with open(path, "rb") as file:
            yield file
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}") from error
    except Unreadable as error:
        other_type = None if is_recognized else wrong_file_type(head_of(path))
        raise UsageError(f"{path} {other_type or error}") from error


def head_of(path: str) -> bytes:
    """Enough of a file's start to tell its kind."""
    with reading(path) as file:
        return file.read(_HEAD_SIZE)


def wrong_file_type(head: bytes) -> str | None:
    """What a file is, if it starts like one that people mistake for a checkpoint."""
    return next((cause for start, cause in _WRONG_TYPES if re.match(start, head, re.DOTALL)), None)
