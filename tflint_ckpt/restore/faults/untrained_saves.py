"""Whether a save holds what its run has learned."""

from collections.abc import Iterator, Sequence
from itertools import filterfalse

from tflint_ckpt.core.diagnostic import Cause
from tflint_ckpt.core.events import Assign, Event, Initialize, Restore, Save, Train
from tflint_ckpt.core.inventory import Gap, Role, Variable
from tflint_ckpt.core.run import Run
from tflint_ckpt.restore.causes.evidence import Diagnosis
from tflint_ckpt.restore.faults.discards import given_blank_values, given_initial_values
from tflint_ckpt.restore.faults.fault import Fault, FaultKind
from tflint_ckpt.restore.faults.lost_files import Loss
from tflint_ckpt.restore.timeline import ancestors, descendants, surely_touched_by, touched_by
from tflint_ckpt.restore.wording import some, where_created


def untrained(saves: Sequence[Save], saving: Run, needed: Sequence[Variable]) -> Iterator[Loss]:
    """`saves` are those that a restore may read, in order, and `needed` what it uses of them."""
    last = saves[-1]
    if not needed or not any(isinstance(event, Train) for event in saving.events):
        return
    changed = touched_by(filterfalse(_is_early_copy, saving.events), Train, Assign, Restore)
    if changed is not None and not (saving.stopped or saving.cutoff or saving.gaps):
        idle = [variable for variable in needed if variable.serial not in changed]
        if averages := [variable for variable in idle if variable.role is Role.SHADOW]:
            yield _never_averaged(last, averages)
        elif len(idle) == len(needed):
            yield Gap(last.location, "training changes none of the weights that are used from this")
    if not saving.stopped and not saving.cutoff and all(is_early(s, saving) for s in saves):
        yield Gap(last.location, "this saves before training, which is kept elsewhere or nowhere")
    sources = {variable.serial for variable in needed}
    if any(variable.role is Role.SHADOW for variable in needed):
        sources |= {v.serial for v in last.inventory.variables if v.role is Role.WEIGHT}
    if reset := _reset(last, saving, sources):
        yield Gap(reset.location, "trained weights may be reset here, before they are saved")


def is_early(save: Save, saving: Run) -> bool:
    """Whether all training of its variables comes after it."""
    if save.repeats or save.schedule or any(isinstance(e, Train) for e in ancestors(save)):
        return False
    trained = surely_touched_by(descendants(saving.events, save), Train)
    return any(v.serial in trained for v in save.inventory.variables if v.is_model_state)


def _is_early_copy(event: Event) -> bool:
    """Such as the first values of a target network, which are no more trained than its own."""
    copies = event.overwrites if isinstance(event, Assign) else ()
    if not copies or any(copy.source is None for copy in copies):
        return False
    return not any(isinstance(earlier, Train | Restore) for earlier in ancestors(event))


def _never_averaged(save: Save, averages: Sequence[Variable]) -> Fault:
    diagnosis = Diagnosis(
        Cause.REINITIALIZED,
        "training never runs the op that updates the moving averages",
        "run the result of apply() with each step, or restore the weights themselves",
        where_created(averages),
    )
    message = f"the file will hold the initial values of {some(v.key for v in averages)}"
    return Fault(FaultKind.NEVER_SAVED, save.location, message, diagnosis, tuple(averages))


def _reset(save: Save, saving: Run, needed: set[int]) -> Event | None:
    """What takes a variable back to an untrained value, between its training and the save."""
    before, trained = ancestors(save), set[int]()
    resets: dict[int, Event] = {}
    for event in filter(before.__contains__, saving.events):
        if isinstance(event, Train | Restore):
            changed = touched_by([event], Train, Restore)
            trained |= needed if changed is None else needed & changed
            resets = {i: e for i, e in resets.items() if changed is not None and i not in changed}
        elif isinstance(event, Initialize):
            resets |= dict.fromkeys(trained.intersection(event.variables or ()), event)
        elif isinstance(event, Assign):
            resets = {i: e for i, e in resets.items() if i not in (event.variables or needed)}
            if not trained.isdisjoint(each.target for each in event.overwrites):
                blank = given_blank_values(event) | given_initial_values(saving, event)
                resets |= dict.fromkeys(trained & blank, event)
    return next((e for e in resets.values() if _follows_training(e)), None)


def _follows_training(event: Event) -> bool:
    """An initializer may be the other arm of a restore, as in "resume, or start afresh"."""
    return any(isinstance(earlier, Train) for earlier in ancestors(event))
