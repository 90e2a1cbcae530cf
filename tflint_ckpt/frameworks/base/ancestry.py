"""Walks from a tensor to those that a gradient surely reaches from it."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tflint_ckpt.frameworks.base.tensors import Tensor


def upstream(start: Tensor, is_end: Callable[[Tensor], bool]) -> Iterator[Tensor]:
    """The nearest tensors at which the walk ends, `start` included."""
    pending, seen = [start], {start}
    while pending:
        if is_end(current := pending.pop()):
            yield current
            continue
        for value in current.input_tensors:
            if value not in seen:
                seen.add(value)
                pending.append(value)


def shared_inputs(a: Tensor, b: Tensor) -> Iterator[Tensor]:
    """The nearest tensors that are reached from both."""
    return upstream(b, _Ancestry(a).includes)


class _Ancestry:
    """A tensor is younger than its inputs, so the walk need go no further back than it is asked."""

    def __init__(self, start: Tensor) -> None:
        self._variables = start.variable_bits
        self._seen = {start}
        self._youngest = [(-start.birth, id(start), start)]

    def includes(self, tensor: Tensor) -> bool:
        if tensor.serial >= 0:
            return bool(self._variables >> tensor.serial & 1)
        seen, youngest, age = self._seen, self._youngest, -tensor.birth
        while tensor not in seen and youngest and youngest[0][0] <= age:
            for value in heapq.heappop(youngest)[2].input_tensors:
                if value not in seen:
                    seen.add(value)
                    if value.input_tensors:
                        heapq.heappush(youngest, (-value.birth, id(value), value))
        return tensor in seen
