"""Whether what training learned is what the restoring run computes with.

Keys and shapes that fit are not enough. The path has to select a save of the trained state,
nothing may replace the restored values, and results have to be computed from them.

Unless the restoring run goes on to train, it is unverified when:

- Is the trained state saved? The save comes before all training, or after a reset of the weights.
  Training changes none of the weights that are used. Moving averages that are never updated are a
  failure.
- Does the path select it? A listing is unsorted, its oldest entry or that with the greatest loss is
  taken, or `9` sorts after `10`. `max_to_keep` may have deleted a path that the run remembers.
- Do the values last? A restored weight is initialized, assigned or fed before a use, other than
  with a copy of a restored value. A thread that restores is not waited for.
- Are they used? Results come from a new model, from a copy, an output or a frozen graph made before
  the restore, or from a `tf.function` that was traced with other variables.
"""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.core.diagnostic import Status
from tflint_ckpt.core.events import ANY_LISTED, Matching, Save, Use
from tflint_ckpt.core.inventory import Gap, Variable
from tflint_ckpt.core.origin import Source
from tflint_ckpt.core.text import HOLE, may_equal
from tflint_ckpt.restore.faults.fault import Fault
from tflint_ckpt.restore.faults.lost_files import Loss, delivers
from tflint_ckpt.restore.faults.named_steps import saved_files
from tflint_ckpt.restore.faults.outside_root import replaced
from tflint_ckpt.restore.faults.picks import wrong_pick
from tflint_ckpt.restore.faults.replacements import replacements, unknown_initializers
from tflint_ckpt.restore.faults.untrained_saves import untrained
from tflint_ckpt.restore.timeline import ancestors, descendants, touched_by, training


def allowing_for_values(verdict: Verdict) -> Verdict:
    if verdict.status is not Status.VERIFIED:
        return verdict
    saves = _readable_saves(verdict)
    loss = next(_losses(verdict, saves), None)
    if isinstance(loss, Fault):
        return replace(verdict, fault=loss)
    if isinstance(loss, Gap):
        return replace(verdict, gaps=(loss,))
    assumes = (*verdict.assumes, *_assumptions(verdict, saves))
    return replace(verdict, assumes=tuple(dict.fromkeys(assumes)))


def _readable_saves(verdict: Verdict) -> list[Save]:
    """The save that it was compared with, and those of the same run that it may read instead."""
    source, restore = verdict.source, verdict.restore
    if source is None or source.save is None or source.run is None:
        return []
    if source.copy:
        return [source.save]
    before = ancestors(restore)
    path = restore.path if source.by_path else source.save.path
    if any(origin.name == ANY_LISTED for origin in restore.path_origins):
        path = posixpath.join(posixpath.dirname(path), HOLE)
    return [
        save
        for save in source.run.saves
        if save in before or source.save not in before
        if save is source.save or (_may_write(save, path) and delivers(save, restore))
    ]


def _may_write(save: Save, path: str) -> bool:
    if HOLE not in path and save.schedule and save.schedule.path:
        return any(may_equal(file.path, path) for file in saved_files([save]))
    return may_equal(save.path, path)


def _losses(verdict: Verdict, saves: Sequence[Save]) -> Iterator[Loss]:
    run, restore, saving = verdict.run, verdict.restore, verdict.saving_run
    yield from replacements(run, restore)
    if restore.matching is not Matching.NAME and (gap := replaced(run, restore)):
        yield gap
    # Training may well start from early or initial values.
    goes_on = training(run, descendants(run.events, restore))
    if saving and saves and not goes_on:
        yield from wrong_pick(restore, saves, saving)
        if saving is not run or saves[-1] in ancestors(restore):
            yield from untrained(saves, saving, _needed(verdict))


def _needed(verdict: Verdict) -> list[Variable]:
    """The saved variables behind the weights that the run uses, or behind all if it shows none."""
    pairs = verdict.difference.matched if verdict.difference else ()
    saved = {wanted.serial: saved for wanted, saved in pairs if wanted.is_model_state}
    used = touched_by(descendants(verdict.run.events, verdict.restore), Use)
    return [saved[serial] for serial in saved if serial in (used or saved)]


def _assumptions(verdict: Verdict, saves: Sequence[Save]) -> Iterator[str]:
    restore, saving = verdict.restore, verdict.saving_run
    yield from unknown_initializers(verdict.run, restore)
    if saving and saves and not any(map(_is_reached, saves)):
        yield "training got as far as saving it"
    is_choice = len(saves) > 1 or any(save.schedule or save.repeats for save in saves)
    if is_choice and any(origin.source is Source.PICK for origin in restore.path_origins):
        yield "the checkpoint that it picks is the one that is meant"


def _is_reached(save: Save) -> bool:
    return save.is_sure or bool(save.schedule and save.schedule.is_surely_due)
