"""Files for the readers' tests: those that TensorFlow wrote, and tables that it never would."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import google_crc32c

from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.shape import sizes_of

FIXTURES = Path(__file__).with_name("fixtures")
BUNDLE = FIXTURES / "tf1/bundle"
INDEX = BUNDLE / "model.ckpt-7.index"
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"

BUNDLE_HEADER = (b"", b"\x08\x01\x1a\x02\x08\x01")
FLOAT_SCALAR = b"\x08\x01\x12\x00"


def recorded(folder: Path) -> dict[Path, Any]:
    """TensorFlow's listing of each path that `writer.py` wrote in a folder."""
    listings = json.loads((folder / "listings.json").read_text())
    return {folder / path: listing for path, listing in listings.items()}


def listed(checkpoint: Checkpoint) -> dict[str, Any]:
    return {
        variable.key: {"shape": list(sizes_of(variable.shape) or ()), "dtype": variable.dtype}
        for variable in checkpoint.inventory.variables
    }


def varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def block(entries: Iterable[tuple[bytes, bytes]]) -> bytes:
    body = b"".join(b"\0" + varint(len(k)) + varint(len(v)) + k + v for k, v in entries)
    return body + bytes(4) + (1).to_bytes(4, "little")


def sealed(content: bytes, compression: int = 0) -> bytes:
    content += bytes([compression])
    crc = google_crc32c.value(content)
    return content + (((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32).to_bytes(4, "little")


def ending(start: int, sizes: Iterable[int]) -> bytes:
    """The index block and footer, at `start`, of a table whose blocks claim these sizes."""
    handles, offset = [], 0
    for size in sizes:
        handles.append((b"\xff" * (len(handles) + 1), varint(offset) + varint(size)))
        offset += size + 5
    index = block(handles)
    footer = (b"\0\0" + varint(start) + varint(len(index))).ljust(40, b"\0")
    return sealed(index) + footer + bytes.fromhex("57fb808b247547db")


def table(*blocks: bytes, compression: int = 0) -> bytes:
    """A table whose checksums are right, whatever its blocks hold."""
    body = b"".join(sealed(each, compression) for each in blocks)
    return body + ending(len(body), map(len, blocks))
