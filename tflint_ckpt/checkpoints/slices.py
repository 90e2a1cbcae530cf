"""The parts in which a checkpoint stores a partitioned variable, or in V1 any variable."""

import math
import re
from collections.abc import Sequence
from itertools import combinations
from typing import Any

from tflint_ckpt.checkpoints.unreadable import corrupt

_WHOLE = -1


def slice_key(name: bytes, part: Any) -> bytes:
    """The table's key for a `TensorSlice`, in the encoding that sorts as the numbers do."""
    escaped = re.sub(rb"[\0\xff]", lambda byte: byte[0] + bytes([byte[0][0] ^ 0xFF]), name)
    rank = bytes([1, len(part.extent)]) if part.extent else b"\0"
    numbers = (number for each in part.extent for number in (each.start, _length(each)))
    return b"\0" + escaped + b"\0\1" + rank + b"".join(map(_ordered, numbers))


def regions(key: str, shape: Sequence[int], parts: Sequence[Any]) -> list[tuple[Any, ...]]:
    """The index of each part's view in the whole, of which they must hold each element once."""
    boxes = [_box(shape, part) for part in parts]
    if (
        any(len(part.extent) != len(shape) for part in parts)
        or any(r.start < 0 or r.stop > n for box in boxes for r, n in zip(box, shape, strict=True))
        or sum(math.prod(map(len, box)) for box in boxes) != math.prod(shape)
        or any(all(map(_overlap, *pair)) for pair in combinations(boxes, 2))
    ):
        raise corrupt(f"the saved parts of {key} do not make up the whole")
    return [(*(slice(each.start, each.stop) for each in box), ...) for box in boxes]


def _box(shape: Sequence[int], part: Any) -> list[range]:
    return [
        range(size) if _length(each) == _WHOLE else range(each.start, each.start + _length(each))
        for size, each in zip(shape, part.extent, strict=False)
    ]


def _overlap(one: range, other: range) -> bool:
    return max(one.start, other.start) < min(one.stop, other.stop)


def _length(extent: Any) -> int:
    # It is declared as repeated, so that an absent length differs from zero.
    return int(extent.length[0]) if extent.length else _WHOLE


def _ordered(number: int) -> bytes:
    """Two's complement, with a leading bit flipped for each byte that it takes."""
    size = max(number, ~number).bit_length() // 7 + 1
    return (number % (1 << 8 * size) ^ ((1 << size) - 1) << 7 * size).to_bytes(size, "big")
