"""`bisect` and `heapq`. Python's own run on a list of known values."""

import bisect
import heapq
from collections.abc import Callable

from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.handover import hand_over
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.signature import Model
from tflint_ckpt.interpreter.values import (
    Const,
    Elements,
    Value,
    contents,
    join_all,
    opaque,
    origins_of,
)
from tflint_ckpt.libraries.adapters import pure

models = Models()


def _in_place(function: Callable[..., object]) -> Model:
    def model(rt: Runtime, target: Value, /, *args: Value, **kwargs: Value) -> Value:
        inputs = (target, *args, *kwargs.values())
        if not isinstance(target, List):
            hand_over(rt, [target], may_change=True)
            return opaque(*inputs)
        held = contents((*target.content.all, *args))
        try:
            if not all(isinstance(value, Const | Tuple) for value in held):
                raise NotKnown  # A copy would not be the object that the program holds.
            items, *plain = (value.plain() for value in (target, *args))
            result = function(items, *plain, **{k: v.plain() for k, v in kwargs.items()})
        except (NotKnown, IndexError, TypeError, ValueError):
            member = join_all((*target.content.all, *args[:1]))
            target.replace(rt, Elements((), member, origins_of(*inputs)))
            rt.may_raise()
            return member
        target.replace(rt, lift(items, origins_of(*inputs)).elements(rt))
        return lift(result, origins_of(*inputs))

    return model


for _name in ("bisect", "bisect_left", "bisect_right"):
    models.function(f"bisect.{_name}")(pure(getattr(bisect, _name)))
for _name in ("insort", "insort_left", "insort_right"):
    models.function(f"bisect.{_name}")(_in_place(getattr(bisect, _name)))
for _name in ("heapify", "heappop", "heappush", "heappushpop", "heapreplace"):
    models.function(f"heapq.{_name}")(_in_place(getattr(heapq, _name)))
