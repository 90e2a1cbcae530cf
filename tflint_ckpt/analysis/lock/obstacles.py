"""Which entries today's code cannot replace, since it shows less than the code that was locked.

`lock` leaves a script's entries as they are when it cannot recompute one, and says why on standard
error:

- A file that the run reads has a syntax error or a merge conflict, or cannot be read. A conflict in
  the requirements, or in a README or launch script that names the script, counts too, and so does
  an unclosed quote in such a launch script.
- The run does not reach its save, or loses variables to a module that is missing.
- The save has a new gap, or a key, shape or dtype that was known is unknown.
"""

from collections.abc import Iterator, Sequence

from tflint_ckpt.analysis.incomplete_runs import (
    broken_launchers,
    damaged_inputs,
    missing_imports,
    unknown_part,
)
from tflint_ckpt.analysis.lock.checking import closest, taken_saves
from tflint_ckpt.analysis.lock.gaps import new_gaps, without_new_observers
from tflint_ckpt.analysis.lock.locked_runs import name_of
from tflint_ckpt.core.events import Restore, Save
from tflint_ckpt.core.inventory import Gap, Inventory
from tflint_ckpt.core.run import Run
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.lock.entries import Basis, LockEntry, contents


def obstacle(project: Project, entry: LockEntry, runs: Sequence[Run]) -> Gap | None:
    """Why the entry cannot be recomputed from its runs, if it cannot."""
    return next(_obstacles(project, entry, runs), None)


def _obstacles(project: Project, entry: LockEntry, runs: Sequence[Run]) -> Iterator[Gap]:
    comparison = closest(entry, runs, taken=taken_saves(entry, project.lock, runs))
    kind = Restore if entry.restored else Save
    save = comparison.transfer if comparison and isinstance(comparison.transfer, kind) else None
    is_same = save is not None and contents(save.inventory) == contents(entry.inventory)
    for run in () if is_same else runs:
        yield from damaged_inputs(project, run)
    if comparison and entry.basis is Basis.RUN and entry.settings:
        # Only the entry's own settings give this run, so the command that it came from is gone.
        command = comparison.run.command
        if command.discovered and command.location is None:
            yield from broken_launchers(project, comparison.run)
    if save is None or not (is_same or name_of(save) == entry.checkpoint):
        # Its save may lie in the code that was not followed.
        yield from (gap for run in runs for gap in (run.stopped, *run.gaps) if gap)
        yield from (gap for run in runs for gap in missing_imports(project, run))
    if comparison and save:
        has_lost = any(variable.is_model_state for variable in comparison.difference.unused)
        today = save.inventory if has_lost else without_new_observers(entry, save.inventory)
        yield from new_gaps(entry, today)
        yield from _new_unknowns(entry.inventory, save.inventory)
        if entry.inventory.by_key.keys() > save.inventory.by_key.keys():
            yield from filter(None, [comparison.run.stopped])
            yield from missing_imports(project, comparison.run)


def _new_unknowns(locked: Inventory, today: Inventory) -> Iterator[Gap]:
    """What is not known of today's variables, where that may cost a variable that was known."""
    known = {variable.key for variable in locked.variables if not unknown_part(variable)}
    is_any_gone = not known <= today.by_key.keys()
    for variable in today.variables:
        is_replacement = is_any_gone and variable.key not in locked.by_key
        if (variable.key in known or is_replacement) and (gap := unknown_part(variable)):
            yield gap
