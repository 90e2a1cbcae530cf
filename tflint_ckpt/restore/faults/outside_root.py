"""Weights that lie outside the object that is saved or restored."""

from collections import Counter
from collections.abc import Iterable, Iterator

from tflint_ckpt.core.diagnostic import Cause
from tflint_ckpt.core.events import Assign, Duplicate, Matching, Restore, Save, Train, Use
from tflint_ckpt.core.inventory import Gap, Role, Variable
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.restore.causes.evidence import Diagnosis
from tflint_ckpt.restore.faults.fault import Fault, FaultKind
from tflint_ckpt.restore.faults.tracking import untracked
from tflint_ckpt.restore.matching.difference import twin_key
from tflint_ckpt.restore.timeline import ancestors, descendants, surely_touched_by, touched_by
from tflint_ckpt.restore.wording import count, some, where_created


def _weights(run: Run, serials: Iterable[int] | None) -> list[Variable]:
    chosen = frozenset(serials or ())
    return [v for v in run.made if v.serial in chosen and v.certain and v.role is Role.WEIGHT]


def left_outside(run: Run, restore: Restore, saving: Run | None) -> Fault | None:
    """An inference run computes with restored weights, and with others that no restore covers."""
    filled = touched_by(run.events, Restore, Assign, Train)
    if saving is None or filled is None or run.gaps or any(untracked(saving)):
        return None
    if any(isinstance(event, Train) for event in run.events):
        return None
    used = touched_by(descendants(run.events, restore), Use) or frozenset()
    if used.isdisjoint(variable.serial for variable in restore.inventory.variables):
        return None
    # A second instance of the restored model may be an untrained baseline.
    twins = Counter(map(twin_key, _weights(run, filled)))
    unrestored = _weights(run, used - filled)
    saved = _weights(saving, touched_by(saving.events, Save))
    learned = set(map(twin_key, _weights(saving, touched_by(saving.events, Train))))
    unloaded = Counter(map(twin_key, saved)) - twins
    needed = learned.difference(twins).union(unloaded)
    if lost := [variable for variable in unrestored if twin_key(variable) in needed]:
        if set(map(twin_key, saved)).issuperset(map(twin_key, lost)):
            cause, reason = Cause.SAVER_SCOPE, "training saves them, and this run leaves them out"
            remedy = "restore the object that holds them too"
        else:
            cause, reason = Cause.UNTRACKED, "training learns them, but nothing saved holds them"
            remedy = "add the object that holds them to the checkpoint, on both sides"
    elif lost := _made_per_call(unrestored, max(filled), saving, saved):
        cause, reason = Cause.UNTRACKED, "each call creates them anew, so they are never saved"
        remedy = "create their layer once, in __init__ or build, and keep it in an attribute"
    else:
        return None
    places = some(variable.location for variable in lost)
    message = f"the restore does not cover {count(len(lost), 'weight')} from {places}"
    diagnosis = Diagnosis(cause, reason, remedy, where_created(lost, "created here"))
    return Fault(FaultKind.NOT_RESTORED, restore.location, message, diagnosis, tuple(lost))


def _made_per_call(
    unrestored: list[Variable], last_filled: int, saving: Run, saved: list[Variable]
) -> list[Variable]:
    """Those that come after the model's own, from a line that training runs again and again."""
    times = Counter(variable.location for variable in saving.made if variable.role is Role.WEIGHT)
    once = Counter(variable.location for variable in unrestored)
    kept = {variable.location for variable in saved}
    late = (v for v in unrestored if v.serial > last_filled and v.location not in kept)
    return [v for v in late if times[v.location] > once[v.location]]


def replaced(run: Run, restore: Restore) -> Gap | None:
    """A run may compute with copies or fresh weights, and not with the restored ones."""
    before = ancestors(restore)
    if copy := next((e for e in run.events if isinstance(e, Duplicate) and e in before), None):
        return Gap(copy.location, "this copy is taken before the restore, which does not fill it")
    filled = touched_by(run.events, Restore, Assign)
    if filled is None or any(isinstance(event, Train) for event in run.events):
        return None
    uses = [event for event in descendants(run.events, restore) if isinstance(event, Use)]
    used = surely_touched_by(uses, Use)
    restored = _weights(run, (variable.serial for variable in restore.inventory.variables))
    idle, fresh = any(v.serial not in used for v in restored), _weights(run, used - filled)
    last = (uses[-1].latest or uses[-1].variables) if uses else None
    is_rebuilt = {sizes_of(v.shape) for v in restored} <= {sizes_of(v.shape) for v in fresh}
    if fresh and (idle or (is_rebuilt and last and last.isdisjoint(filled))):
        places = some(variable.location for variable in fresh)
        return Gap(restore.location, f"weights from {places} may take the place of restored ones")
    return None


def missing_from_save(run: Run, restore: Restore, save: Save, saving: Run) -> Fault | None:
    """What is wrong with the save, where that concerns weights which this run goes on to use."""
    faults = [
        f for f in (*untracked(saving), *untrained_copies(saving)) if f.location == save.location
    ]
    used = surely_touched_by(descendants(run.events, restore), Use)
    # A model that is loaded for a server is used out of sight.
    held = (*restore.inventory.variables, *restore.omitted)
    filled = surely_touched_by(run.events, Assign) if run is not saving else set()
    needed = [v for v in run.made if v.serial in used] if used else held
    keys = {twin_key(variable) for variable in needed if variable.serial not in filled}
    return next((f for f in faults if not keys.isdisjoint(map(twin_key, f.variables))), None)


def empty_vocabulary(run: Run, restore: Restore) -> Fault | None:
    """Lookup layers of the restored model that get no vocabulary, from the file or otherwise."""
    filled = touched_by(run.events, Assign)
    if filled is None or run.gaps or not touched_by(descendants(run.events, restore), Use):
        return None
    empty = [v for v in restore.omitted if v.role is Role.VOCABULARY and v.serial not in filled]
    if not empty:
        return None
    diagnosis = Diagnosis(
        Cause.UNTRACKED,
        "a weights file does not hold the vocabulary of a lookup layer",
        "save and load the whole model, or store the vocabulary and call set_vocabulary",
        where_created(empty, "this layer stays empty"),
    )
    message = "the model runs without its vocabulary, so every token is unknown"
    return Fault(FaultKind.NOT_RESTORED, restore.location, message, diagnosis)


def untrained_copies(run: Run) -> Iterator[Fault]:
    """Saves of a model that nothing ever changes, while another instance of it is trained."""
    changed, saved = touched_by(run.events, Train, Assign, Restore), touched_by(run.events, Save)
    if changed is None or saved is None or run.gaps or not changed.isdisjoint(saved):
        return
    for save in {s.location: s for s in run.saves if s.matching is not Matching.NAME}.values():
        idle = _weights(run, touched_by([save], Save))
        trained = _weights(run, touched_by(ancestors(save), Train))
        if idle and set(map(twin_key, idle)) == set(map(twin_key, trained)):
            diagnosis = Diagnosis(
                Cause.UNTRACKED,
                "the model that is trained is another instance than the one that is saved",
                "save the trained model; make a Checkpoint after the model's last assignment",
                where_created(trained, "the instance that is trained"),
            )
            message = "the file will hold only initial values"
            yield Fault(FaultKind.NEVER_SAVED, save.location, message, diagnosis, tuple(trained))
