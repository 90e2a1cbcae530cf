"""The verdict on a restore, for the save, file or lock that the user compares it with."""

from collections.abc import Sequence

from tflint_ckpt.analysis.judging.judge import verdict_at
from tflint_ckpt.analysis.judging.outside_files import verdicts
from tflint_ckpt.analysis.pairing import CheckpointSource
from tflint_ckpt.analysis.releases import Releases
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.sides import Side, transfer_side
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.analysis.versions import reconciled
from tflint_ckpt.core.events import Restore, Save
from tflint_ckpt.core.run import Load, Run


def judge_pair(
    saved: Side, restored: Side, runner: Runner, runs: Sequence[Run], releases: Releases
) -> tuple[Side, Verdict | None]:
    """Of a run's saves, the side becomes the one that is read. No verdict without a restore."""
    run, restore = restored.run, restored.transfer
    if run is None or not isinstance(restore, Restore):
        return saved, None
    (newest,) = verdicts(runner, run, [restore.location], runs, runs)
    source = newest.source
    if source and source.save and saved.run and source.run is saved.run:
        is_paired = source.by_path or restore.lacks_model
        saved = transfer_side(saved.run, source.save) if is_paired else saved
    else:
        is_paired = bool(source and source.file and source.file is runner.project.checkpoint)
    if is_paired or restore.rejection:
        (verdict,) = reconciled(runner, [newest], releases)
        return saved, verdict
    save = saved.transfer if isinstance(saved.transfer, Save) else None
    given = CheckpointSource(saved.label, saved.inventory, saved.run, save)
    load = Load(restore.location, restore.path, restore.path_origins)
    return saved, verdict_at(runner, run, restore.location, runs, {load: given})
