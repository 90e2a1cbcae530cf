"""A plan in words."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from tflint_ckpt.core.shape import format_shape
from tflint_ckpt.repair.remap.keys import shadow_suffix
from tflint_ckpt.repair.remap.plan import Copy, Plan
from tflint_ckpt.restore.wording import count, some

_WIDEST = 48


def summary(plan: Plan, *, in_full: bool) -> Iterator[str]:
    yield from _of_layers(plan, in_full) if plan.pairs else _of_keys(plan)
    yield from plan.notes


def _of_layers(plan: Plan, in_full: bool) -> Iterator[str]:
    """Unless it is `in_full`, only the layers whose values change have a line."""
    shown = [pair for pair in plan.pairs if in_full or pair.conversions]
    old = _width(pair.old for pair in shown)
    new = _width(pair.new for pair in shown)
    for pair in shown:
        remarks = "; ".join((pair.evidence, *pair.conversions))
        yield f"  {pair.old:{old}} -> {pair.new:{new}}  {remarks}"
    yield from [""] * bool(shown)
    reasons = Counter(pair.evidence for pair in plan.pairs if pair.old).most_common()
    yield f"{count(len(plan.asked), 'variable')} asked for. The evidence for the pairs:"
    yield from (f"  {number:{len(str(reasons[0][1]))}} by {why}" for why, number in reasons)
    if plan.dropped:
        keys = some((variable.key for variable in plan.dropped), 10 if not in_full else 1000)
        yield f"Saved, and left out since nothing takes them: {keys}."


def _width(cells: Iterable[str]) -> int:
    """One long name must not push all the lines apart."""
    return max((len(cell) for cell in cells if len(cell) <= _WIDEST), default=0)


def _of_keys(plan: Plan) -> Iterator[str]:
    changed = [copy for copy in plan.asked if copy.changes and copy.sources]
    moved = [copy for copy in plan.carried if copy.changes]
    kept = [copy.key for copy in plan.carried if not copy.changes]
    yield from _table([*changed, *moved])
    yield ""
    yield f"{count(len(plan.asked), 'variable')} asked for: {len(changed)} changed."
    yield from (f"{copy.key} is {copy.conversion}." for copy in plan.asked if not copy.sources)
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
