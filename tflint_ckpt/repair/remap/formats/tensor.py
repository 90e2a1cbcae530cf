"""A value on its way into a file."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from tflint_ckpt.checkpoints.arrays import Array, numpy_dtype, slabs
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.inventory import Variable


class OutgoingTensor(NamedTuple):
    variable: Variable
    array: Array
    """It may be any view, and of another type than the file is to hold."""
    dtype: str

    @property
    def is_text(self) -> bool:
        return self.array.dtype.kind in "OSU"

    def texts(self) -> list[bytes]:
        return [each.encode() if isinstance(each, str) else bytes(each) for each in self.array.flat]

    def slabs(self) -> Iterator[tuple[tuple[Any, ...], Array]]:
        """The numbers in C order and in the file's type, each slab with its index."""
        dtype = numpy_dtype(self.dtype)
        for index in slabs(self.array.shape, max(dtype.itemsize, self.array.itemsize)):
            slab = self.array[index]
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                converted = slab.astype(dtype, order="C", copy=False)
                if slab.dtype != dtype and not _holds(converted, slab):
                    key = self.variable.key
                    raise UsageError(f"{self.dtype} cannot hold the value of {key}")
            yield index, converted


Add = Callable[[OutgoingTensor], None]
"""What a writer gives, to be called with each tensor."""


def _holds(converted: Array, slab: Array) -> bool:
    """Between floating types a value may be rounded, if the plan says so, but never overflow."""
    if {converted.dtype.kind, slab.dtype.kind} <= {"f", "V"}:
        return np.array_equal(np.isfinite(converted), np.isfinite(slab))
    is_same = (converted.astype(slab.dtype) == slab) & (converted == slab)
    return bool((is_same | ((slab != slab) & (converted != converted))).all())
