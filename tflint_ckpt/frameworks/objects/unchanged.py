"""Whether a walk over objects would still find the same."""

from collections.abc import Iterable
from itertools import chain

from tflint_ckpt.interpreter.heap import Readings, Reads, are_identical
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value


class WalkedState:
    """What a walk has read in the heap, and the fields of its objects, whose readers go unseen."""

    def __init__(self, rt: Runtime, reads: Reads, objects: Iterable[Value]) -> None:
        self._rt, self._env, self._readings = rt, rt.env, Readings(reads)
        self._views = [vars(each.unwrap()).values() for each in objects]
        self.accept_fields()

    def accept_fields(self) -> None:
        """After code that only looks at the objects, but may fill their caches."""
        self._fields = list(chain.from_iterable(self._views))

    def holds(self) -> bool:
        fields = list(chain.from_iterable(self._views))
        is_same = self._env is self._rt.env and are_identical(self._fields, fields)
        return is_same and self._readings.hold()
