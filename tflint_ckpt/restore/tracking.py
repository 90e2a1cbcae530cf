"""What object-based saving and Keras's files lose in silence."""

from collections.abc import Iterator
from dataclasses import replace

from tflint_ckpt.core.diagnostic import Cause, Related
from tflint_ckpt.core.events import Assign, Matching, Restore, Save, Train, Use
from tflint_ckpt.core.inventory import Role, Variable
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.core.text import display
from tflint_ckpt.restore.evidence import Diagnosis
from tflint_ckpt.restore.faults import Fault, Kind
from tflint_ckpt.restore.match import Difference
from tflint_ckpt.restore.refusals import Explain
from tflint_ckpt.restore.timeline import ancestors, descendants, touched, touched_by
from tflint_ckpt.restore.wording import count, some

NEARLY_NOTHING = 0.2
"""Fine-tuning leaves out some layers on purpose, but loads more than this share of a model."""


def untracked(run: Run) -> Iterator[Fault]:
    """Variables that a saved object holds and the run changes, but that the saving never sees."""
    saved = touched_by(run.events, Save)
    saves = {save.location: save for save in run.saves if save.matching is not Matching.NAME}
    for save in saves.values() if saved is not None else ():
        changes = (e for e in ancestors(save) if isinstance(e, Train | Assign))
        changed = {identity for event in changes for identity in event.variables or ()}
        lost = [
            variable
            for variable in save.omitted
            if variable.certain and variable.role not in (Role.COUNTER, Role.SLOT)
            if variable.identity in changed.difference(saved or ())
        ]
        if lost:
            diagnosis = Diagnosis(
                Cause.UNTRACKED,
                _UNSEEN[save.matching is Matching.OBJECT][0],
                _UNSEEN[save.matching is Matching.OBJECT][1],
                tuple(Related(v.location, "created here") for v in lost[:1] if v.location),
            )
            places = some(variable.location for variable in lost)
            message = f"the file will lack {count(len(lost), 'variable')} from {places}"
            yield Fault(Kind.NEVER_SAVED, save.location, message, diagnosis, tuple(lost))


_UNSEEN = {
    True: (
        "TensorFlow follows attributes, lists and dicts of trackable objects; it sees no sets, no "
        "plain objects, and no lists or dicts inside a Keras 3 layer",
        "hold them in attributes of a tf.Module or a Sequential, or use the model's save_weights",
    ),
    False: (
        "Keras 3 tracks only its own variables, and layers in attributes, lists and dicts",
        "create them with add_weight or keras.Variable, and keep layers in attributes",
    ),
}


def _needed(run: Run, restore: Restore, candidates: list[Variable]) -> list[Variable]:
    """Those that a result depends on, and that nothing else gives a value."""
    filled = _filled_elsewhere(run, restore)
    if filled is None:
        return []
    cold = [v for v in candidates if v.is_model_state and v.identity not in filled]
    later = descendants(run.events, restore)
    uses = [touched(event) for event in later if isinstance(event, Use | Train | Save)]
    read = frozenset[int]().union(*filter(None, uses))
    # A model that is loaded for a server is used out of sight.
    return [variable for variable in cold if variable.identity in read] if read else cold


def _filled_elsewhere(run: Run, restore: Restore) -> frozenset[int] | None:
    others = (e for e in run.events if not isinstance(e, Restore) or e.location != restore.location)
    return touched_by(others, Restore, Assign)


def unjudged(run: Run, restore: Restore, difference: Difference) -> list[Variable]:
    """The weights that the loader skips, where it is not known whether they get other values."""
    skipped = [variable for variable in difference.skipped if variable.is_model_state]
    return skipped if skipped and _filled_elsewhere(run, restore) is None else []


def left_initial(
    run: Run, restore: Restore, difference: Difference, explain: Explain
) -> Fault | None:
    """Weights that the loader skips, and that the run goes on to use."""
    cold = _needed(run, restore, [_as_state(v, difference) for v in difference.skipped])
    trained = touched_by(descendants(run.events, restore), Train)
    loaded = sum(wanted.is_model_state for wanted, _ in difference.matched) + len(difference.unsure)
    if loaded > NEARLY_NOTHING * (loaded + len(cold)):
        cold = [v for v in cold if trained is not None and not trained]
    return _cold(restore, cold, explain()) if cold else None


def _as_state(variable: Variable, difference: Difference) -> Variable:
    """A frozen float may be a mere constant, unless the file has its like under another key."""
    if variable.role is not Role.OTHER or "float" not in (variable.dtype or ""):
        return variable
    mould = Role.OTHER, variable.dtype, sizes_of(variable.shape)
    is_moved = any((v.role, v.dtype, sizes_of(v.shape)) == mould for v in difference.unused)
    return replace(variable, role=Role.STATISTIC) if is_moved else variable


def out_of_reach(run: Run, restore: Restore, saving: Run | None) -> Fault | None:
    """Weights that the restored object holds and computes with, but that the loader never sees."""
    later = descendants(run.events, restore)
    used = touched_by(later, Use) or frozenset()
    hidden = [v for v in restore.omitted if v.certain and v.identity in used]
    cold = _needed(run, restore, hidden)
    # When the saving side changes them, the save is blamed.
    if not cold or any(isinstance(e, Train) for e in later) or (saving and any(untracked(saving))):
        return None
    related = tuple(Related(v.location, "created here") for v in cold[:1] if v.location)
    reason, remedy = _UNSEEN[restore.matching is Matching.OBJECT]
    places = some(variable.location for variable in cold)
    message = f"the restore does not reach {count(len(cold), 'variable')} from {places}"
    diagnosis = Diagnosis(Cause.UNTRACKED, reason, remedy, related)
    return Fault(Kind.NOT_RESTORED, restore.location, message, diagnosis, tuple(cold))


def loaded_too_early(run: Run, restore: Restore) -> Fault | None:
    missed = [v for v in restore.inventory.variables if v.identity in restore.missed]
    if not (cold := _needed(run, restore, missed)):
        return None
    diagnosis = Diagnosis(
        Cause.UNBUILT,
        "they do not exist yet, and Keras 3 does not fill them in when they are created",
        "call the model once before restoring it",
    )
    return _cold(restore, cold, diagnosis)


def _cold(restore: Restore, cold: list[Variable], diagnosis: Diagnosis) -> Fault:
    message = f"the model runs with the initial values of {some(v.key for v in cold)}"
    return Fault(Kind.NOT_RESTORED, restore.location, message, diagnosis, tuple(cold))


def never_listed(restore: Restore, save: Save) -> Fault | None:
    """`latest_checkpoint` reads a state file, which neither `write` nor an HDF5 save keeps."""
    if save.listed or not restore.latest:
        return None
    writer, remedy = "Keras", "pass the name of the file itself"
    if save.matching is Matching.OBJECT:
        writer = "write()"
        remedy = "save with save() or a CheckpointManager, or restore from the prefix itself"
    diagnosis = Diagnosis(
        Cause.PATH,
        f"{writer} leaves no record of {display(save.path)}, so latest_checkpoint gives None",
        remedy,
        (Related(save.location, "written here"),),
    )
    weights = tuple(variable for variable in restore.inventory.variables if variable.is_model_state)
    message = "this never finds the checkpoint, and so restores nothing"
    return Fault(Kind.BAD_PATH, restore.location, message, diagnosis, weights, proved=True)
