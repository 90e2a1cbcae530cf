"""State that a model uses, and that a save or a restore leaves out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tflint_ckpt.core.diagnostic import Cause, Related
from tflint_ckpt.core.events import (
    Assign,
    Initialize,
    Matching,
    Purpose,
    Restore,
    Save,
    Train,
    Transfer,
    Use,
)
from tflint_ckpt.core.inventory import Inventory, Role, Variable
from tflint_ckpt.core.routes import VALUE
from tflint_ckpt.core.run import Run
from tflint_ckpt.restore.causes.diagnose import diagnose
from tflint_ckpt.restore.causes.evidence import NEARLY_NOTHING, RENAMINGS, Diagnosis, Evidence
from tflint_ckpt.restore.faults.fault import Fault, FaultKind, left_at_initial_values
from tflint_ckpt.restore.matching.difference import Difference, compare
from tflint_ckpt.restore.timeline import ancestors, descendants, surely_touched_by, touched_by
from tflint_ckpt.restore.wording import count, some, where_created

_LAYER_PARTS = frozenset(
    """
    kernel weights bias biases w W b gamma beta moving_mean moving_variance recurrent_kernel
    depthwise_kernel pointwise_kernel depthwise_weights pointwise_weights
    """.split()  # noqa: SIM905
)
_EARLY_SAVER = (
    "a Saver covers the variables that exist when it is made, and these come later",
    "make the Saver after the whole model is built",
)


def _layer(variable: Variable) -> str:
    return variable.key.removesuffix(f"/{VALUE}").rpartition("/")[0]


def _forgotten_statistics(left_out: Sequence[Variable], covered: Inventory) -> list[Variable]:
    """The statistics of layers whose weights are covered, which nobody leaves out on purpose."""
    layers = {v.name.rpartition("/")[0] for v in covered.variables if v.role is Role.WEIGHT}
    return [v for v in left_out if v.role is Role.STATISTIC and _layer(v) in layers]


def never_saved(run: Run) -> Iterator[Fault]:
    """What training changes and its Savers leave out, as far as that alone shows a mistake."""
    saved = touched_by(run.events, Save)
    if saved is None:
        return
    for save in {s.saver: s for s in run.saves if s.matching is Matching.NAME}.values():
        before = ancestors(save)
        trained = surely_touched_by(before, Train)
        moved = surely_touched_by(before, Train, Assign)
        left_out = [v for v in save.omitted if v.certain and v.serial not in saved]
        if save.covers_all:
            lost = [v for v in left_out if v.is_model_state and v.serial in trained]
        else:
            lost = [v for v in _forgotten_statistics(left_out, save.inventory) if v.serial in moved]
        if lost:
            yield _unsaved(save, lost)


def _unsaved(save: Save, lost: Sequence[Variable]) -> Fault:
    if save.covers_all:
        reason, remedy = _EARLY_SAVER
    else:
        statistics = all(variable.role is Role.STATISTIC for variable in lost)
        reason = "var_list leaves them out" + "; statistics are not trainable" * statistics
        remedy = "leave out var_list, or add these variables to it"
    message = f"the checkpoint will lack {some(variable.key for variable in lost)}"
    diagnosis = Diagnosis(Cause.SAVER_SCOPE, reason, remedy, where_created(lost))
    return Fault(
        FaultKind.NEVER_SAVED, save.saver or save.location, message, diagnosis, tuple(lost)
    )


def not_restored(
    run: Run, restore: Restore, saved: Inventory | None, save: Save | None, saving_run: Run | None
) -> Fault | None:
    """Weights and statistics that keep their initial values, or have none, when they are read."""
    later = descendants(run.events, restore)
    # A resume that follows a warm start finds nothing the first time.
    others = [e for e in later if not (isinstance(e, Restore) and e.purpose is Purpose.RESUME)]
    filled = touched_by((*ancestors(restore), restore, *others), Restore, Assign)
    if filled is None:
        return None
    uses = [e for e in later if isinstance(e, Use) and e.session in (restore.session, None)]
    uses = uses or [event for event in later if isinstance(event, Use) and restore.session is None]
    read = surely_touched_by(uses, Use)
    trained = surely_touched_by(run.events, Train)
    everything = {v.serial: v for v in run.made if v.certain}
    unrestored = [everything[i] for i in sorted(read - filled) if i in everything]
    initialized = touched_by(run.events, Initialize)
    # Outside a session, a variable has a value from the start.
    in_session = any(event.session is not None for event in uses)
    if initialized is not None and not run.gaps and in_session:
        blank = [v for v in unrestored if v.serial not in initialized and not v.local]
        if blank:
            return _uninitialized(restore, blank, saved, saving_run)
    changing = _changed_by_training(save, saving_run) if save and saving_run else {}
    unrestored = [
        variable for variable in unrestored if variable.is_model_state or variable.key in changing
    ]
    if not unrestored:
        return None

    if any(v.role is Role.WEIGHT for v in everything.values() if v.serial in trained & read):
        # Fine-tuning leaves out layers on purpose, but neither their statistics nor nearly all.
        loaded = sum(variable.is_model_state for variable in restore.inventory.variables)
        deliberate = bool(restore.inventory.variables) and not restore.tolerant
        if loaded > NEARLY_NOTHING * (loaded + len(unrestored)) or deliberate:
            untrained = [v for v in unrestored if v.serial not in trained]
            unrestored = _forgotten_statistics(untrained, restore.inventory)
    if saved is None:
        unrestored = _forgotten_statistics(unrestored, restore.inventory)
        return (
            left_at_initial_values(restore.location, unrestored, _left_out(restore, unrestored))
            if unrestored
            else None
        )

    if save is not None and saving_run is not None:
        learned = touched_by(saving_run.events, Train)
        if unsaved := [changing[v.key] for v in unrestored if changing.get(v.key) in save.omitted]:
            return _unsaved(save, unsaved)
        # What training never changed, such as a pretrained embedding, starts out right.
        constant = {v.name for v in (*save.inventory.variables, *save.omitted)} - changing.keys()
        unrestored = [v for v in unrestored if v.key not in constant or not learned]
    difference = compare(Inventory(tuple(unrestored)), _spare(saved, restore))
    if available := [variable for variable, _ in difference.matched]:
        return left_at_initial_values(restore.location, available, _left_out(restore, available))
    if not difference.fails:
        return None
    if _forgotten_statistics(unrestored, restore.inventory) == unrestored and not restore.tolerant:
        return left_at_initial_values(restore.location, unrestored, _left_out(restore, unrestored))
    diagnosis = _explain(restore, unrestored, saved, saving_run)
    if diagnosis.cause not in RENAMINGS and not restore.tolerant:
        return None
    if restore.tolerant:
        diagnosis = diagnosis.as_skipped()
    return left_at_initial_values(restore.location, difference.failing, diagnosis)


def _changed_by_training(save: Save, run: Run) -> dict[str, Variable]:
    """By name. It includes what the program assigns, such as a target network or an input mean."""
    moved = surely_touched_by(run.events, Train, Assign)
    return {
        v.name: v
        for v in (*save.inventory.variables, *save.omitted)
        if v.role is Role.STATISTIC
        or (v.serial in moved and (v.role is Role.WEIGHT or (v.role is Role.OTHER and v.shape)))
    }


def _spare(saved: Inventory, restore: Restore) -> Inventory:
    unused = tuple(v for v in saved.variables if v.key not in restore.inventory.by_key)
    return replace(saved, variables=unused)


def _explain(
    restore: Restore, absent: Sequence[Variable], saved: Inventory, saving_run: Run | None
) -> Diagnosis:
    """Why the restore would fail if it asked for these variables too."""
    wanted = Inventory((*restore.inventory.variables, *absent))
    return diagnose(Evidence(compare(wanted, saved), saving_run=saving_run))


def _left_out(restore: Restore, unrestored: Sequence[Variable]) -> Diagnosis:
    if restore.covers_all:
        reason, remedy = _EARLY_SAVER
    elif not restore.inventory.variables:
        reason, remedy = "the selection matches no variable", "check it against their names"
    elif all(variable.role is Role.STATISTIC for variable in unrestored):
        reason = "the restore covers trainable variables only, and statistics are not trainable"
        remedy = "choose from tf.global_variables(); for a warm start, pass a list of patterns"
    else:
        reason, remedy = "the restore leaves them out", "add them to the variables to restore"
    related = (Related(restore.saver, "the variables are chosen here"),) if restore.saver else ()
    return Diagnosis(Cause.SAVER_SCOPE, reason, remedy, related)


def _uninitialized(
    restore: Restore, blank: Sequence[Variable], saved: Inventory | None, saving_run: Run | None
) -> Fault:
    diagnosis = _left_out(restore, blank)
    if saved is not None and compare(Inventory(tuple(blank)), saved).fails:
        explained = _explain(restore, blank, saved, saving_run)
        if explained.cause in RENAMINGS or restore.tolerant:
            diagnosis = explained
    message = f"{some(v.key for v in blank)} will be read, but neither restored nor initialized"
    return Fault(
        FaultKind.NOT_RESTORED, restore.location, message, diagnosis, tuple(blank), proved=True
    )


def unused_weights(restore: Transfer, difference: Difference) -> Fault | None:
    """Saved weights of a restored layer, which the code no longer gives that layer."""
    if difference.wanted.gaps or difference.unsure:
        return None
    built = {variable.name for variable in (*restore.omitted, *restore.inventory.variables)}
    restored = {
        _layer(saved): wanted for wanted, saved in difference.matched if wanted.is_model_state
    }
    by_object = restore.matching is Matching.OBJECT
    unusual = {_layer(v) for v in difference.saved.variables if _leaf(v) not in _LAYER_PARTS}
    dropped = [
        variable
        for variable in difference.unused
        if variable.certain and variable.is_model_state and variable.key not in built
        if _layer(variable) in restored.keys() - unusual - {""}
        if by_object or restored[_layer(variable)].key == restored[_layer(variable)].name
    ]
    if not dropped:
        return None
    layer = restored[_layer(dropped[0])]
    diagnosis = Diagnosis(
        Cause.CONFIG,
        f"{_layer(layer)} was trained with {_leaf(dropped[0])} and is built without it",
        "build the layer with the arguments that it was trained with, such as use_bias or scale",
        where_created([layer], "built here"),
    )
    message = f"{count(len(dropped), 'saved weight')} of restored layers will go unused"
    return Fault(FaultKind.UNUSED, restore.location, message, diagnosis, tuple(dropped))


def _leaf(variable: Variable) -> str:
    return variable.key.removesuffix(f"/{VALUE}").rpartition("/")[2].removeprefix("_")
