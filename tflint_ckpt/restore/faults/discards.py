"""Restores whose values never reach a result."""

from collections.abc import Iterable

from tflint_ckpt.core.diagnostic import Cause, Related
from tflint_ckpt.core.events import (
    Access,
    Assign,
    Event,
    Fetch,
    Initialize,
    Matching,
    Restore,
    Save,
    Train,
    Use,
)
from tflint_ckpt.core.inventory import Gap, Role, Variable
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.restore.causes.evidence import Diagnosis
from tflint_ckpt.restore.faults.fault import Fault, FaultKind
from tflint_ckpt.restore.matching.difference import twin_key
from tflint_ckpt.restore.timeline import (
    ancestors,
    descendants,
    surely_touched_by,
    touched,
    touched_by,
)
from tflint_ckpt.restore.wording import count, where_created


def discarded(run: Run, restore: Restore) -> Fault | None:
    restored = {v.serial: v for v in restore.inventory.variables if v.is_model_state}
    later = descendants(run.events, restore)
    if restore.deferred and _is_applied(restored, later):
        return None
    return (
        _initialized_again(run, restore, restored, later)
        or _never_applied(restore, restored, later)
        or _other_session(restore, restored, later)
        or _other_copy(run, restore, restored, later)
    )


def shares_session(a: Event, b: Event) -> bool:
    return a.session is None or b.session is None or a.session == b.session


def _initialized_again(
    run: Run, restore: Restore, restored: dict[int, Variable], later: list[Event]
) -> Fault | None:
    """On every path, initial values come back between the restore and the first use."""
    # For each event that a path reaches before using the values: what is lost on all such paths.
    lost: dict[Event, frozenset[int]] = {restore: frozenset()}
    first_uses: list[frozenset[int]] = []
    culprit: Event | None = None
    for event in later:
        before = [lost[earlier] for earlier in event.after if earlier in lost]
        if not before:
            continue
        gone = frozenset.intersection(*before)
        # It is not known which variables lie behind the tensors of an imported graph.
        variables = None if restore.imported and isinstance(event, Use) else touched(event)
        concerned = frozenset(restored if variables is None else variables & restored.keys())
        if not concerned or not shares_session(event, restore):
            lost[event] = gone
        elif isinstance(event, Initialize):
            lost[event] = gone if variables is None else gone | concerned
            culprit = culprit or event
        elif isinstance(event, Assign) and (reset := concerned & given_initial_values(run, event)):
            lost[event] = (gone - concerned) | reset
            culprit = culprit or event
        elif isinstance(event, Assign | Restore):
            if concerned != restored.keys():
                lost[event] = gone - concerned
        else:
            first_uses.append(gone if gone & concerned else frozenset())
    wiped = frozenset.intersection(*first_uses) if first_uses else frozenset()
    if not wiped or culprit is None or _is_retrained_part(wiped, restored, later):
        return None
    remedy = "run the initializer before the restore, not after it"
    if restore.session is None:
        remedy = "create and run the initializer after this call, or before a plain restore"
    diagnosis = Diagnosis(
        Cause.REINITIALIZED,
        f"the initializer runs afterwards, at {culprit.location}",
        remedy,
        (Related(culprit.location, "initialized again here"),),
    )
    if isinstance(culprit, Assign):
        diagnosis = Diagnosis(
            Cause.REINITIALIZED,
            f"initial values are copied over them at {culprit.location}",
            "copy from the restored variables, not into them, or restore after the copy",
            (Related(culprit.location, "overwritten here"),),
        )
    variables_lost = tuple(restored[serial] for serial in sorted(wiped))
    message = f"{count(len(wiped), 'restored variable')} will be overwritten before any use"
    # The op that carries out a deferred restore may run in code that was not followed.
    proved = not restore.deferred and all(variable.certain for variable in variables_lost)
    # What is copied may have been given its values when it was made.
    proved &= not isinstance(culprit, Assign)
    return Fault(FaultKind.DISCARDED, restore.location, message, diagnosis, variables_lost, proved)


def given_initial_values(run: Run, assign: Assign) -> set[int]:
    """The variables that become copies of weights which nothing has changed."""
    copies = [each for each in assign.overwrites if each.source is not None]
    if not copies or run.gaps:
        return set()
    weights = {variable.serial for variable in run.made if variable.is_model_state}
    unchanged = {}
    for moment in {each.moment for each in copies}:
        before = run.events[: run.events.index(assign) if moment is None else moment]
        changed = touched_by(before, Restore, Assign, Train)
        unchanged[moment] = set() if changed is None else weights - changed
    return {each.target for each in copies if each.source in unchanged[each.moment]}


def given_blank_values(assign: Assign) -> set[int]:
    """The variables that get values which owe nothing to any weight."""
    blank = {each.target for each in assign.overwrites if each.is_blank}
    return set() if blank and any(isinstance(e, Fetch) for e in ancestors(assign)) else blank


def overwritten_unread(run: Run, restore: Restore) -> Gap | None:
    """Every restored weight is given some other value before anything reads one."""
    weights = {v.serial for v in restore.inventory.variables if v.role is Role.WEIGHT}
    restored = {variable.serial for variable in restore.inventory.variables}
    for event in descendants(run.events, restore) if weights else ():
        if isinstance(event, Assign):
            weights -= {each.target for each in event.overwrites}
            if not weights:
                return Gap(event.location, "the restored weights are replaced here, unread")
        elif _consumers([event], restored):
            break
    return None


def _is_retrained_part(
    wiped: frozenset[int], restored: dict[int, Variable], later: list[Event]
) -> bool:
    """Fine-tuning may restore everything, and then initialize the layers that it trains anew."""
    keeps_weights = any(v.role is Role.WEIGHT and i not in wiped for i, v in restored.items())
    return keeps_weights and any(isinstance(e, Train) for e in _consumers(later, wiped))


def _is_applied(restored: dict[int, Variable], later: list[Event]) -> bool:
    """Whether some later step may carry out a deferred restore."""
    return any(
        (variables := touched(event)) is None
        or (isinstance(event, Assign | Restore) and not variables.isdisjoint(restored))
        for event in later
    )


def _never_applied(
    restore: Restore, restored: dict[int, Variable], later: list[Event]
) -> Fault | None:
    """The values wait for an op that does not run before the variables are used."""
    users = _consumers(later, restored)
    if not restore.deferred or not users:
        return None
    diagnosis = Diagnosis(
        Cause.REINITIALIZED,
        "this call only prepares the load, and nothing that runs afterwards carries it out",
        "create and run the initializer after init_from_checkpoint; run an op that slim returns",
        (Related(users[0].location, "used with their initial values here"),),
    )
    message = "the checkpoint's values never reach the variables"
    return Fault(
        FaultKind.DISCARDED, restore.location, message, diagnosis, tuple(restored.values())
    )


def _consumers(later: Iterable[Event], serials: Iterable[int]) -> list[Event]:
    wanted = frozenset(serials)
    return [
        event
        for event in later
        if isinstance(event, Use | Train | Save)
        and ((variables := touched(event)) is None or variables & wanted)
    ]


def _other_session(
    restore: Restore, restored: dict[int, Variable], later: list[Event]
) -> Fault | None:
    users = _consumers(later, restored)
    if not users or any(shares_session(event, restore) for event in users):
        return None
    if any(isinstance(event, Assign | Restore) for event in later) or touched(users[0]) is None:
        return None
    diagnosis = Diagnosis(
        Cause.REINITIALIZED,
        "variables hold their values per session, and the model runs in another one",
        "restore in the session that runs the model",
        (Related(users[0].location, "run in another session here"),),
    )
    message = "the restored values are never used"
    return Fault(
        FaultKind.DISCARDED, restore.location, message, diagnosis, tuple(restored.values()), True
    )


def _other_copy(
    run: Run, restore: Restore, restored: dict[int, Variable], later: list[Event]
) -> Fault | None:
    """The restored variables go unused, while twins of theirs that nothing fills are used."""
    if _consumers(later, restored) or any(
        isinstance(event, Assign | Restore) and _fills_others(run, event, restored)
        for event in run.events
        if event is not restore
    ):
        return None
    used = surely_touched_by(later, Use)
    twin_keys = set(map(twin_key, restored.values()))
    twins = {v.serial: v for v in run.made if v.serial in used and twin_key(v) in twin_keys}
    if not twins and restore.matching is not Matching.NAME:
        return _made_again(run, restore, restored, used)
    if not twins:
        return None
    cause = Cause.BUILT_TWICE if restore.matching is Matching.NAME else Cause.REINITIALIZED
    if restore.matching is not Matching.NAME:
        reason = "the model that runs is a clone or another instance, which has fresh weights"
        remedy = "load into that model, or copy the values with set_weights(get_weights())"
    elif restore.imported:
        reason = "import_meta_graph adds a second copy of the model, and its Saver fills that one"
        remedy = (
            "either build the model and use tf.train.Saver(), or take all tensors from the import"
        )
    else:
        reason = "the model is built twice, and the Saver covers the copy that is not run"
        remedy = "build the model once, or share its variables with reuse=True"
    diagnosis = Diagnosis(
        cause, reason, remedy, where_created([*twins.values()], "the copy that is used")
    )
    message = "the restored variables are not the ones that the model uses"
    return Fault(
        FaultKind.DISCARDED, restore.location, message, diagnosis, tuple(twins.values()), True
    )


def _made_again(
    run: Run, restore: Restore, restored: dict[int, Variable], used: set[int]
) -> Fault | None:
    """The lines that made the restored variables make others, under other names, which are used."""
    forms = {(variable.location, sizes_of(variable.shape)) for variable in restored.values()}
    later = [v for v in run.made if v.serial in used and v.serial > max(restored, default=0)]
    again = [v for v in later if v.is_model_state and (v.location, sizes_of(v.shape)) in forms]
    if not again or {(v.location, sizes_of(v.shape)) for v in again} != forms:
        return None
    diagnosis = Diagnosis(
        Cause.REINITIALIZED,
        "the weights are created again, as by a second call of build, and the new ones are used",
        "build the model once, before the restore",
        where_created(again, "created again here"),
    )
    message = "the restored variables are not the ones that the model uses"
    return Fault(FaultKind.DISCARDED, restore.location, message, diagnosis, tuple(again))


def _fills_others(run: Run, event: Access | Restore, restored: dict[int, Variable]) -> bool:
    variables = touched(event)
    others = (v for v in run.made if v.is_model_state and v.serial not in restored)
    return variables is None or any(variable.serial in variables for variable in others)
