"""A plan in words."""

from collections.abc import Iterator, Sequence

from tflint_ckpt.core.shape import format_shape
from tflint_ckpt.repair.remap.keys import shadow_suffix
from tflint_ckpt.repair.remap.plan import Copy, Plan
from tflint_ckpt.restore.wording import count, some


def summary(plan: Plan) -> Iterator[str]:
    changed = [copy for copy in plan.asked if copy.changes]
    moved = [copy for copy in plan.carried if copy.changes]
    kept = [copy.key for copy in plan.carried if not copy.changes]
    yield from _table([*changed, *moved])
    yield ""
    yield f"{count(len(plan.asked), 'variable')} asked for: {len(changed)} changed."
    if moved:
        yield f"Not asked for, and renamed: {some(copy.source.key for copy in moved)}."
    if kept:
        yield f"Not asked for, and copied as they are: {some(kept)}."
    if plan.dropped:
        keys = some((variable.key for variable in plan.dropped), len(plan.dropped))
        yield f"Not asked for, and left out since others take their keys: {keys}."


def _table(copies: Sequence[Copy]) -> Iterator[str]:
    old = max((len(copy.source.key) for copy in copies), default=0)
    new = max((len(copy.key) for copy in copies), default=0)
    for copy in copies:
        yield f"  {copy.source.key:{old}} -> {copy.key:{new}}  {', '.join(_remarks(copy))}"


def _remarks(copy: Copy) -> Iterator[str]:
    yield format_shape(copy.source.shape)
    if copy.dtype != copy.source.dtype:
        yield f"{copy.source.dtype} to {copy.dtype}" + " if its value fits" * (not copy.is_sure)
    was_average, is_average = (bool(shadow_suffix(key)) for key in (copy.source.key, copy.key))
    if was_average != is_average:
        yield "the average as the weight" if was_average else "the weight as its average"
