"""What object-based saving and Keras's files lose in silence."""

from collections.abc import Iterator
from dataclasses import replace

from tflint_ckpt.core.diagnostic import Cause
from tflint_ckpt.core.events import Assign, Matching, Restore, Save, Train, Transfer, Use
from tflint_ckpt.core.inventory import Role, Variable
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.restore.causes.evidence import NEARLY_NOTHING, Diagnosis
from tflint_ckpt.restore.faults.fault import Fault, FaultKind, left_at_initial_values
from tflint_ckpt.restore.faults.refusals import Explain
from tflint_ckpt.restore.matching.difference import Difference
from tflint_ckpt.restore.timeline import (
    ancestors,
    descendants,
    surely_touched_by,
    touched,
    touched_by,
)
from tflint_ckpt.restore.wording import count, some, where_created


def untracked(run: Run) -> Iterator[Fault]:
    """Variables that a saved object holds and the run changes, but that the saving never sees."""
    saved = touched_by(run.events, Save)
    saves = {save.location: save for save in run.saves if save.matching is not Matching.NAME}
    for save in saves.values() if saved is not None else ():
        changed = surely_touched_by(ancestors(save), Train, Assign)
        lost = [
            variable
            for variable in save.omitted
            if variable.certain and variable.role not in (Role.COUNTER, Role.SLOT)
            if variable.serial in changed.difference(saved or ())
        ]
        if lost:
            places = some(variable.location for variable in lost)
            message = f"the file will lack {count(len(lost), 'variable')} from {places}"
            yield Fault(
                FaultKind.NEVER_SAVED, save.location, message, _unseen(save, lost), tuple(lost)
            )


def _unseen(transfer: Transfer, variables: list[Variable]) -> Diagnosis:
    if transfer.matching is Matching.OBJECT:
        reason = (
            "TensorFlow follows attributes, lists and dicts of trackable objects; it sees no sets, "
            "no plain objects, and no lists or dicts inside a Keras 3 layer"
        )
        remedy = (
            "hold them in attributes of a tf.Module or a Sequential, "
            "or use the model's save_weights"
        )
    else:
        reason = "Keras 3 tracks only its own variables, and layers in attributes, lists and dicts"
        remedy = "create them with add_weight or keras.Variable, and keep layers in attributes"
    return Diagnosis(Cause.UNTRACKED, reason, remedy, where_created(variables, "created here"))


def _needed(run: Run, restore: Restore, candidates: list[Variable]) -> list[Variable]:
    """Those that a result depends on, and that nothing else gives a value."""
    filled = _filled_elsewhere(run, restore)
    if filled is None:
        return []
    state = (variable for variable in candidates if variable.is_model_state or variable.random)
    unrestored = [variable for variable in state if variable.serial not in filled]
    later = descendants(run.events, restore)
    uses = [touched(event) for event in later if isinstance(event, Use | Train | Save)]
    read = frozenset[int]().union(*filter(None, uses))
    # A model that is loaded for a server is used out of sight.
    return [variable for variable in unrestored if variable.serial in read] if read else unrestored


def _filled_elsewhere(run: Run, restore: Restore) -> frozenset[int] | None:
    others = (e for e in run.events if not isinstance(e, Restore) or e.location != restore.location)
    return touched_by(others, Restore, Assign)


def skipped_with_unknown_effect(
    run: Run, restore: Restore, difference: Difference
) -> list[Variable]:
    """The weights that the loader skips, where it is not known whether they get other values."""
    skipped = [variable for variable in difference.skipped if variable.is_model_state]
    return skipped if skipped and _filled_elsewhere(run, restore) is None else []


def skipped_but_used(
    run: Run, restore: Restore, difference: Difference, explain: Explain
) -> Fault | None:
    """Weights that the loader skips, and that the run goes on to use."""
    unrestored = _needed(run, restore, [_as_state(v, difference) for v in difference.skipped])
    trained = touched_by(descendants(run.events, restore), Train)
    loaded = sum(wanted.is_model_state for wanted, _ in difference.matched) + len(difference.unsure)
    if loaded > NEARLY_NOTHING * (loaded + len(unrestored)):
        unrestored = [v for v in unrestored if trained is not None and not trained]
    return left_at_initial_values(restore.location, unrestored, explain()) if unrestored else None


def _as_state(variable: Variable, difference: Difference) -> Variable:
    """A frozen float may be a mere constant, unless the file has its like under another key."""
    if variable.role is not Role.OTHER or "float" not in (variable.dtype or ""):
        return variable
    form = Role.OTHER, variable.dtype, sizes_of(variable.shape)
    is_moved = any((v.role, v.dtype, sizes_of(v.shape)) == form for v in difference.unused)
    return replace(variable, role=Role.STATISTIC) if is_moved else variable


def out_of_reach(run: Run, restore: Restore, saving: Run | None) -> Fault | None:
    """Weights that the restored object holds and computes with, but that the loader never sees."""
    later = descendants(run.events, restore)
    used = touched_by(later, Use) or frozenset()
    hidden = [v for v in restore.omitted if v.certain and v.serial in used]
    unrestored = _needed(run, restore, hidden)
    # When the saving side changes them, the save is blamed.
    if (
        not unrestored
        or any(isinstance(e, Train) for e in later)
        or (saving and any(untracked(saving)))
    ):
        return None
    places = some(variable.location for variable in unrestored)
    message = f"the restore does not reach {count(len(unrestored), 'variable')} from {places}"
    return Fault(
        FaultKind.NOT_RESTORED,
        restore.location,
        message,
        _unseen(restore, unrestored),
        tuple(unrestored),
    )


def altered(restore: Restore) -> Fault | None:
    if (change := restore.alteration) is None:
        return None
    diagnosis = Diagnosis(change.cause, change.reason, change.help)
    return Fault(FaultKind.NOT_RESTORED, restore.location, change.message, diagnosis)


def loaded_too_early(run: Run, restore: Restore) -> Fault | None:
    held = (*restore.inventory.variables, *restore.omitted)
    missed = [variable for variable in held if variable.serial in restore.missed]
    if not (unrestored := _needed(run, restore, missed)):
        return None
    diagnosis = Diagnosis(
        Cause.UNBUILT,
        "they do not exist yet, and this load does not fill them in when they are created",
        "call the model once before restoring it",
    )
    return left_at_initial_values(restore.location, unrestored, diagnosis)
