"""Plans between name-based checkpoints, where a key is all that there is to a variable."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from tflint_ckpt.analysis.sides import Side
from tflint_ckpt.core.checkpoint import Checkpoint, Format
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.inventory import Inventory, Variable
from tflint_ckpt.core.shape import format_shape
from tflint_ckpt.repair.remap.derive import derive
from tflint_ckpt.repair.remap.dtypes import may_convert
from tflint_ckpt.repair.remap.keys import KeyStructure
from tflint_ckpt.repair.remap.plan import CannotRemap, Copy, Plan
from tflint_ckpt.restore.matching.difference import compare
from tflint_ckpt.restore.wording import some

CONVERTIBLE = (Format.BUNDLE, Format.SINGLE_FILE)

_LOG = logging.getLogger(__name__)
_NAME_BASED = "remap converts only the name-based checkpoints of tf.train.Saver and Estimators"


def require_values(checkpoint: Checkpoint) -> None:
    path, kind = checkpoint.path, checkpoint.format
    if kind is Format.GRAPH:
        raise UsageError(f"{path} is a graph, which holds no values; name a checkpoint")
    if kind not in CONVERTIBLE:
        raise UsageError(f"{_NAME_BASED}, and not the {kind.value} {path}")


def make_plan(saved: Inventory, restored: Side, maps: Sequence[Mapping[str, str]] | None) -> Plan:
    if restored.matching is not Matching.NAME:
        raise UsageError(f"{_NAME_BASED}, and {restored.label} matches {restored.rule}")
    wanted = restored.inventory
    plan = derived_plan(wanted, saved) if maps is None else given_plan(wanted, saved, maps)
    doubts = [
        *(f"{gap.location}: {gap.message}" for gap in wanted.gaps),
        *(f"{v.key} may be asked for" for v in compare(wanted, plan.inventory).unsure),
    ]
    if doubts:
        _LOG.warning("%s is not fully known, so it may not fit: %s", restored.label, some(doubts))
    if not any(copy.changes for copy in plan.copies):
        raise UsageError(f"there is nothing to remap: {restored.label} needs no key changed")
    return plan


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
    plans, refusals = set(), []
    for renames in maps or [{}]:
        try:
            plans.add(_fitted(wanted, _renamed(saved, renames)))
        except CannotRemap as refusal:
            unknown = some(key for key in renames if key not in saved.by_key)
            aside = f"; it names {unknown}, which the checkpoint lacks" * bool(unknown)
            refusals.append(CannotRemap(f"under the map, {refusal}{aside}", refusal.lines))
    if len(plans) > 1:
        raise CannotRemap(
            f"the checkpoint fits under {len(plans)} maps that differ; "
            "pass a file with only the map of the run that saved it"
        )
    if not plans:
        raise min(refusals, key=lambda refusal: len(refusal.lines))
    return plans.pop()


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
