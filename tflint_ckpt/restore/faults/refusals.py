"""Loaders that raise although no key or shape is at fault, and assertions that fail."""

from collections.abc import Callable, Iterator, Sequence

from tflint_ckpt.core.diagnostic import Cause
from tflint_ckpt.core.events import Assertion, Restore, Save, StatusCheck, Transfer
from tflint_ckpt.core.inventory import Role, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.routes import SLOT, VALUE
from tflint_ckpt.core.run import Run
from tflint_ckpt.restore.causes.evidence import Diagnosis
from tflint_ckpt.restore.faults.fault import Fault, FaultKind
from tflint_ckpt.restore.matching.difference import Difference
from tflint_ckpt.restore.wording import count, scopes, some

Explain = Callable[[], Diagnosis]
"""Why the variables that the loader skips have no saved value."""


def refused_saves(run: Run) -> Iterator[Fault]:
    saves = (event for event in run.events if isinstance(event, Save))
    return filter(None, map(rejected, saves))


def rejected(transfer: Transfer) -> Fault | None:
    if (rejection := transfer.rejection) is None:
        return None
    diagnosis = Diagnosis(rejection.cause, rejection.reason, rejection.help)
    return Fault(FaultKind.REFUSED, transfer.location, rejection.message, diagnosis, proved=True)


def refused(restore: Restore, difference: Difference, explain: Explain) -> Fault | None:
    faults = (_broken(check, difference, explain) for check in restore.checks)
    return (
        surplus(restore.location, difference)
        or _legacy_optimizer(restore, difference)
        or next(filter(None, faults), None)
    )


def surplus(location: Location, difference: Difference) -> Fault | None:
    extra = difference.surplus
    if not extra:
        return None
    whole_layers = {v.layer for v in extra}.isdisjoint(b.layer for _, b in difference.matched)
    diagnosis = Diagnosis(
        Cause.DIFFERENT_MODEL if whole_layers else Cause.CONFIG,
        f"the file also has {some(v.key for v in extra)}, and this format demands equal counts",
        "build the model that was saved, and take the layers that you need from it",
    )
    message = f"the file has {count(len(extra), 'weight')} too many for this model"
    return Fault(FaultKind.REFUSED, location, message, diagnosis, extra, proved=True)


def _legacy_optimizer(restore: Restore, difference: Difference) -> Fault | None:
    """Keras 2's new optimizers raise when they meet the step counter of a legacy one."""
    for variable in difference.skipped:
        owner, found, rest = variable.key.partition("_iterations/")
        if found and restore.refuses_legacy and f"{owner}iter/{rest}" in difference.saved.by_key:
            state = tuple(v for v in difference.unused if not v.is_model_state)
            diagnosis = Diagnosis(
                Cause.OPTIMIZER_STATE,
                "the checkpoint has the state of a legacy optimizer, and this one is a new one",
                "use the class from keras.optimizers.legacy, or load before compiling",
            )
            message = "the optimizer will refuse the saved state"
            return Fault(
                FaultKind.REFUSED, restore.location, message, diagnosis, state, proved=True
            )
    return None


def _broken(check: StatusCheck, difference: Difference, explain: Explain) -> Fault | None:
    unbound = [v for v in difference.skipped if v.serial in check.existing]
    if check.assertion is Assertion.NONTRIVIAL:
        # Any object that matches will do, so only unrelated roots prove a failure.
        roots = {_root(path) for v in difference.wanted.variables for path in (v.key, *v.aliases)}
        others = {_root(path) for v in difference.saved.variables for path in (v.key, *v.aliases)}
        if not unbound or difference.unsure or roots & others:
            return None
        return _failed(check, "nothing in the checkpoint matches", explain(), unbound)
    if unbound:
        message = f"{count(len(unbound), 'variable')} will find no saved value"
        return _failed(check, message, explain(), unbound)
    if check.assertion is not Assertion.CONSUMED or difference.unsure or difference.wanted.gaps:
        return None
    left = _unconsumed(check, difference)
    if not left:
        return None
    message = f"{count(len(left), 'saved value')} will be left over"
    return _failed(check, message, _left_over(left, difference), left)


def _unconsumed(check: StatusCheck, difference: Difference) -> list[Variable]:
    """A saved value is consumed by any variable at any of its paths, or by a slot made for it."""
    existing = (v for v in difference.wanted.variables if v.serial in check.existing)
    paths = {path for v in existing for path in (v.key, *v.aliases)}
    paths |= {saved.key for wanted, saved in difference.matched if wanted.serial in check.existing}

    def is_consumed(path: str) -> bool:
        primary, _, slot = path.partition(SLOT)
        is_made = primary + VALUE in paths and slot.startswith(tuple(check.slot_makers))
        return path in paths or is_made

    saved = (v for v in difference.saved.variables if v.certain)
    return [v for v in saved if not any(map(is_consumed, (v.key, *v.aliases)))]


def _root(path: str) -> str:
    return path.partition("/")[0]


def _left_over(left: Sequence[Variable], difference: Difference) -> Diagnosis:
    relax = "call expect_partial() and assert_existing_objects_matched() instead"
    if not any(variable.is_model_state for variable in left):
        only = "optimizer state" if any(v.role is Role.SLOT for v in left) else "counters"
        reason = f"only {only} under {scopes(left)}, which this side does not create"
        return Diagnosis(Cause.OPTIMIZER_STATE, reason, relax)
    if {v.key for v in left} & {saved.key for _, saved in difference.matched}:
        reason = "the assertion comes before the model has created its variables"
        return Diagnosis(Cause.UNBUILT, reason, "call or build the model before the assertion")
    reason = f"the checkpoint also holds {scopes(left)}, which this side lacks"
    return Diagnosis(Cause.DIFFERENT_MODEL, reason, f"restore all of it, or {relax}")


def _failed(
    check: StatusCheck, why: str, diagnosis: Diagnosis, variables: Sequence[Variable]
) -> Fault:
    message = f"{check.assertion.value} will fail: {why}"
    return Fault(
        FaultKind.REFUSED, check.location, message, diagnosis, tuple(variables), proved=True
    )
