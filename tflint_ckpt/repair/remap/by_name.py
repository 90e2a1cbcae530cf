"""Plans between name-based checkpoints, where a key is all that there is to a variable."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

from tflint_ckpt.analysis.sides import Side
from tflint_ckpt.core.checkpoint import Format
from tflint_ckpt.core.inventory import Inventory, Variable
from tflint_ckpt.core.outline import HeldWeight, Outline
from tflint_ckpt.core.shape import format_shape
from tflint_ckpt.repair.remap.derive import derive
from tflint_ckpt.repair.remap.dtypes import may_convert
from tflint_ckpt.repair.remap.initial import initial_copy, is_allowed
from tflint_ckpt.repair.remap.keys import KeyStructure
from tflint_ckpt.repair.remap.plan import CannotRemap, Copy, Plan, plan_under_one
from tflint_ckpt.restore.matching.difference import compare
from tflint_ckpt.restore.wording import some

CONVERTIBLE = (Format.BUNDLE, Format.SINGLE_FILE)

_LOG = logging.getLogger(__name__)


def plan_by_name(
    saved: Inventory,
    restored: Side,
    maps: Sequence[Mapping[str, str]] | None,
    allowed: Sequence[str] = (),
) -> Plan:
    """A variable that is `allowed` starts afresh, unless it is saved under its own key."""
    fitting = {pair.wanted.key for pair in compare(restored.inventory, saved).matched}
    fitting |= {key for renames in maps or () for key in renames.values()}
    fresh = [
        variable
        for variable in restored.inventory.variables
        if variable.key not in fitting and is_allowed(_scopes(variable.key), allowed)
    ]
    rest = tuple(variable for variable in restored.inventory.variables if variable not in fresh)
    wanted = replace(restored.inventory, variables=rest)
    plan = derived_plan(wanted, saved) if maps is None else given_plan(wanted, saved, maps)
    doubts = [
        *(f"{gap.location}: {gap.message}" for gap in wanted.gaps),
        *(f"{v.key} may be asked for" for v in compare(wanted, plan.inventory).unsure),
    ]
    if doubts:
        _LOG.warning("%s is not fully known, so it may not fit: %s", restored.label, some(doubts))
    return _with_fresh(plan, fresh)


def _scopes(key: str) -> list[str]:
    return list(accumulate(key.split("/"), lambda scope, part: f"{scope}/{part}"))


def _with_fresh(plan: Plan, fresh: Sequence[Variable]) -> Plan:
    """A Saver raises on a key that is not there."""
    first = {v.key: initial_copy(HeldWeight(v, v.key.rpartition("/")[2]), Outline()) for v in fresh}
    return replace(
        plan,
        asked=(*plan.asked, *first.values()),
        carried=tuple(copy for copy in plan.carried if copy.key not in first),
        dropped=(*plan.dropped, *(copy.source for copy in plan.carried if copy.key in first)),
    )


def derived_plan(wanted: Inventory, saved: Inventory) -> Plan:
    if unsure := [v for v in compare(wanted, saved).unsure if v.key not in saved.by_key]:
        raise CannotRemap(
            "it is not certain which keys are asked for; pass --map, or name a .meta file of the "
            "new code as RESTORED",
            [
                *(f"{variable.key}: may not exist under this key" for variable in unsure),
                *(f"{gap.location}: {gap.message}" for gap in wanted.gaps),
            ],
        )
    found = derive(wanted, saved)
    sources = {key: saved.by_key[source] for key, source in found.sources.items()}
    guessed = [
        f"{key}: only its shape suggests the saved {source}"
        for key, source in sorted(found.guesses.items())
    ]
    if lost := [variable for variable in wanted.by_key.values() if variable.key not in sources]:
        advice = "; pass --map to say which key is which" * bool(found.rivals)
        raise CannotRemap(
            f"not every variable has one sure source{advice}",
            [*_unmatched(lost, saved, set(found.sources.values()), found.rivals), *guessed],
        )
    plan = _with_unasked(wanted, saved, sources)
    if guessed:
        raise CannotRemap(
            "a new variable cannot be told from a renamed one", guessed, _as_map(plan)
        )
    return plan


def _as_map(plan: Plan) -> dict[str, str] | None:
    """None when one saved value fills two keys, which a map cannot say."""
    keys = {copy.source.key: copy.key for copy in plan.copies}
    if len(keys) < len(plan.copies):
        return None
    # A map leaves nothing out, so what loses its key needs another.
    keys |= {variable.key: f"unused/{variable.key}" for variable in plan.dropped}
    return {old: new for old, new in sorted(keys.items()) if old != new}


def _with_unasked(wanted: Inventory, saved: Inventory, sources: dict[str, Variable]) -> Plan:
    taken = {source.key: key for key, source in sources.items()}
    # A slot that stayed behind would be read for whichever variable takes its owner's key.
    moved = {
        each.variable.key: each.prefix + taken[each.owner] + each.suffix
        for each in KeyStructure.of(saved).followers
        if each.owner in taken and each.variable.key != taken[each.owner]
    }
    unasked = [variable for variable in saved.variables if variable.key not in taken]
    dropped = []
    for variable in sorted(unasked, key=lambda variable: variable.key not in moved):
        if sources.setdefault(moved.get(variable.key, variable.key), variable) is not variable:
            dropped.append(variable)
    return replace(_fitted(wanted, sources), dropped=tuple(dropped))


def given_plan(wanted: Inventory, saved: Inventory, maps: Sequence[Mapping[str, str]]) -> Plan:
    def plan_under(renames: Mapping[str, str]) -> Plan:
        try:
            return _fitted(wanted, _renamed(saved, renames))
        except CannotRemap as refusal:
            unknown = some(key for key in renames if key not in saved.by_key)
            aside = f"; it names {unknown}, which the checkpoint lacks" * bool(unknown)
            raise CannotRemap(f"under the map, {refusal}{aside}", refusal.lines) from None

    return plan_under_one(maps, plan_under)


def _renamed(saved: Inventory, renames: Mapping[str, str]) -> dict[str, Variable]:
    by_key = defaultdict[str, list[Variable]](list)
    for variable in saved.variables:
        by_key[renames.get(variable.key, variable.key)].append(variable)
    if shared := {key: each for key, each in by_key.items() if each[1:]}:
        raise CannotRemap(
            "several variables would get one key",
            (f"{key}: from {some(v.key for v in each)}" for key, each in shared.items()),
        )
    return {key: each[0] for key, each in by_key.items()}


def _fitted(wanted: Inventory, sources: Mapping[str, Variable]) -> Plan:
    """The plan that puts each source under its key, if the restore then succeeds."""
    asked, carried = list[Copy](), list[Copy]()
    for key, source in sorted(sources.items()):
        variable = wanted.by_key.get(key)
        dtype = variable and variable.dtype
        dtype = dtype if dtype and may_convert(source, dtype) else source.dtype
        (asked if variable else carried).append(Copy(key, dtype, (source,)))
    plan = Plan(tuple(asked), tuple(carried))
    difference = compare(wanted, plan.inventory)
    if difference.fails:
        problems = [
            *(_absent(variable) for variable in difference.missing),
            *(_reshaped(ours, sources[ours.key]) for ours, _ in difference.reshaped),
            *(
                f"{ours.key}: {ours.dtype} cannot hold every value of the saved {theirs.dtype}"
                for ours, theirs in difference.retyped
            ),
        ]
        raise CannotRemap("the checkpoint would still not fit", problems)
    if unnamed := [copy.source.key for copy in plan.copies if copy.dtype is None]:
        raise CannotRemap(f"the dtype of {some(unnamed)} is newer than this release of tflint-ckpt")
    return plan


def _unmatched(
    lost: Sequence[Variable], saved: Inventory, taken: set[str], rivals: Mapping[str, list[str]]
) -> Iterator[str]:
    """Those that would find their own key are only in doubt because of the others."""
    fitting = {v.key for v, _ in compare(Inventory(tuple(lost)), saved).matched} - taken
    for variable in [v for v in lost if v.key not in fitting] or lost:
        key, namesake = variable.key, saved.by_key.get(variable.key)
        candidates = rivals.get(key, [])
        if candidates[1:]:
            yield f"{key}: {some(candidates)} match it equally well"
        elif candidates:
            yield f"{key}: {candidates[0]} matches another variable equally well"
        elif namesake and key not in taken and key not in fitting:
            yield _reshaped(variable, namesake)
        else:
            yield _absent(variable)


def _absent(variable: Variable) -> str:
    return f"{variable.key}: no saved value of shape {format_shape(variable.shape)} is known for it"


def _reshaped(wanted: Variable, saved: Variable) -> str:
    shapes = format_shape(wanted.shape), format_shape(saved.shape)
    return f"{wanted.key}: its shape is {shapes[0]}, and {saved.key} was saved as {shapes[1]}"
