"""Summarizing loops of data early, on the bet that no checkpoint depends on their results.

A speculation bets from its start, and a run once it has used, trained or saved a model.
Whichever loses the bet is done again without haste.
"""

import ast
from collections.abc import Sequence

from tflint_ckpt.core.events import (
    Assign,
    Event,
    FileChange,
    Initialize,
    Restore,
    Save,
    Train,
    Transfer,
    Use,
)
from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.evaluation.exposure import Exposure, exposure_of
from tflint_ckpt.interpreter.evaluation.record import Bet
from tflint_ckpt.interpreter.evaluation.state import RunState


def bet_on_loop(rt: RunState, statement: ast.stmt, *, in_batch: bool) -> bool:
    """Whether the loop in a statement is to be summarized without further ado.

    One `in_batch` handles the results of a step, and is never followed far. That takes no bet.
    """
    record = rt.record
    if not record.may_hurry:
        return False
    is_aside = rt.speculating_on is not None
    # A loop around it may well go on to a save.
    is_late = record.bet or (
        not record.work_before and rt.effort < limits.BETTING_EFFORT and _has_results(record.events)
    )
    if not (is_aside or is_late or in_batch):
        return False
    has_model = not is_aside or len(record.made) > record.made_before_speculation
    if has_model and not handles_only_data(rt, statement):
        return False
    if not record.bet and (is_aside or not in_batch):
        record.bet = Bet(len(record.made), len(record.events), len(record.gaps), _stored(rt))
    return True


def is_lost(rt: RunState) -> bool:
    """Whether the run's saves and restores may be less well known for its haste."""
    record, bet = rt.record, rt.record.bet
    if bet is None:
        return False
    earlier, later = record.events[: bet.events], record.events[bet.events :]
    if any(isinstance(event, Restore) for event in later):
        return True
    if any(isinstance(event, Save) for event in record.events) and (
        _stored(rt) != bet.stored or any(map(_moves_unknown_file, later))
    ):
        return True
    if bet.fork is not None and _decides_restores(record.events[bet.fork :], record.events):
        return True
    inventories = (event.inventory for event in earlier if isinstance(event, Transfer))
    old_gaps = set(record.gaps[: bet.gaps]).union(*(each.gaps for each in inventories))
    new = {variable.serial for variable in record.made[bet.variables :]}
    return any(
        HOLE in event.path
        or not old_gaps.issuperset(event.inventory.gaps)
        or any(v.serial in new and not _is_known(v) for v in event.inventory.variables)
        for event in later
        if isinstance(event, Save)
    )


def _decides_restores(doubtful: Sequence[Event], events: Sequence[Event]) -> bool:
    """Whether a verdict may turn on which of the `doubtful` events happen."""
    restores = [event for event in events if isinstance(event, Restore)]
    restored = {variable.serial for each in restores for variable in each.inventory.variables}
    omitted = {variable.serial for each in restores for variable in each.omitted}

    def decides(event: Event) -> bool:
        match event:
            case Initialize(variables=written) | Assign(variables=written):
                return not restored.isdisjoint(restored if written is None else written)
            case Use(variables=read):
                return not omitted.isdisjoint(read or ())
            case FileChange():
                return any(isinstance(each, Save) for each in events)
        return isinstance(event, Save)

    return any(map(decides, doubtful))


def handles_only_data(rt: RunState, statement: ast.stmt) -> bool:
    others = rt.record.model_loops
    if statement not in others and exposure_of(rt, code=[statement]) is Exposure.FRAMEWORK:
        others.add(statement)
    return statement not in others


def _has_results(events: Sequence[Event]) -> bool:
    return any(isinstance(event, Use | Train | Save) for event in reversed(events))


def _stored(rt: RunState) -> tuple[object, ...]:
    """What other runs may read beside a checkpoint."""
    return *rt.disk.documents.items(), *rt.disk.sketches.items()


def _moves_unknown_file(event: Event) -> bool:
    return isinstance(event, FileChange) and HOLE in f"{event.removed}{event.source}"


def _is_known(variable: Variable) -> bool:
    sizes = sizes_of(variable.shape)
    is_named = variable.certain and HOLE not in variable.key
    return is_named and variable.dtype is not None and sizes is not None and None not in sizes
