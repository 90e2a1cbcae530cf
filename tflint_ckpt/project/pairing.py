"""Which saves a restore is checked against."""

from collections.abc import Sequence
from dataclasses import dataclass

from tflint_ckpt.core.events import Matching, Purpose, Restore, Save
from tflint_ckpt.core.inventory import Inventory
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.text import same_checkpoint
from tflint_ckpt.project.discovery import related
from tflint_ckpt.restore.timeline import ancestors

RESEMBLANCE = 1 / 3
"""The share of its weights that a restore has in common with a save that resembles it."""


@dataclass(frozen=True)
class Counterpart:
    """What a restore may read."""

    label: str
    inventory: Inventory
    run: Run | None = None
    save: Save | None = None
    by_path: bool = True
    """False when it only resembles the restore, which proves nothing."""


def counterparts(restore: Restore, run: Run, runs: Sequence[Run]) -> list[Counterpart]:
    """The alternatives, of which one has to fit."""
    before = ancestors(restore)
    own = [save for save in run.saves if save in before and _writes(save, restore, same_run=True)]
    if own:
        return [_counterpart(run, own[-1])]
    if run.command.discovered:
        others = [other for other in runs if related(run, other)]
    else:
        others = list(runs[: runs.index(run)])
    writers = [
        _counterpart(other, saves[-1])
        for other in others
        if (saves := [s for s in other.saves if _writes(s, restore, same_run=other is run)])
    ]
    if writers:
        return writers if run.command.discovered else writers[-1:]
    if later := [save for save in run.saves if _writes(save, restore, same_run=True)]:
        return [_counterpart(run, later[-1])]
    if restore.purpose is Purpose.WARM_START:
        return []
    return [
        _counterpart(other, save, by_path=False)
        for other in dict.fromkeys((*others, run))
        for save in {save.location: save for save in other.saves}.values()
        if resemblance(restore.inventory, save.inventory) >= RESEMBLANCE
    ]


def _counterpart(run: Run, save: Save, *, by_path: bool = True) -> Counterpart:
    return Counterpart(run.label, save.inventory, run, save, by_path)


def _writes(save: Save, restore: Restore, *, same_run: bool) -> bool:
    if save.matching is not Matching.NAME:
        return False
    # Within one run, a path that is not known is still the same when it has the same source.
    alike = same_run and save.path == restore.path and save.path_origins == restore.path_origins
    return (alike and bool(save.path_origins)) or same_checkpoint(save.path, restore.path)


def resemblance(wanted: Inventory, saved: Inventory) -> float:
    """The share of the wanted weights that were saved under their key, or made by their line."""
    weights = [variable for variable in wanted.variables if variable.is_model_state]
    lines = {variable.stack[:2] for variable in saved.variables}
    shared = sum(v.key in saved.by_key or v.stack[:2] in lines for v in weights)
    return shared / len(weights) if weights else 0.0
