"""Giving a script that no document shows how to run the flags of the command that trained."""

from collections.abc import Sequence
from dataclasses import replace

from tflint_ckpt.analysis.judging.outside_files import verdicts
from tflint_ckpt.analysis.releases import Releases
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.analysis.versions import reconciled
from tflint_ckpt.core.diagnostic import Status
from tflint_ckpt.core.origin import Source
from tflint_ckpt.core.run import Run, Setting


def with_flags_of_training(
    runner: Runner, runs: Sequence[Run], judged: Sequence[Verdict]
) -> list[Verdict]:
    """A restore that its defaults leave open is verified if it fits with those flags."""
    decided = {each.restore.location for each in judged if each.status is not Status.UNVERIFIED}
    releases, is_over = Releases(runner, runs), runner.budget.stage()

    def improved(old: Verdict) -> Verdict:
        run, at = releases.newest(old.run), old.restore.location
        if at in decided or run not in runs or not (flags := _left_out(old)) or is_over():
            return old
        overrides = {**run.overrides, **{each.origin.name: each.value for each in flags}}
        mirror = runner.run(run.command, overrides, runner.earlier(run))
        among = [mirror if each is run else each for each in releases.around(run)]
        newest = verdicts(runner, mirror, [at], among, runs)
        fitting = [each for each in newest if each.status is Status.VERIFIED]
        for new in reconciled(runner, fitting, releases):
            if new.status is Status.VERIFIED:
                decided.add(at)
                clauses = (f"both runs get the same `{each.origin.name}`" for each in flags)
                return replace(new, assumes=(*clauses, *new.assumes))
        return old

    return list(map(improved, judged))


def _left_out(verdict: Verdict) -> list[Setting]:
    """The saving command's flags that the restoring script also takes, with another default."""
    run, saver = verdict.run, verdict.saving_run
    if saver is None or run.command.location is not None:
        return []
    given = (s for s in saver.settings.values() if s.origin.source is Source.FLAG and s.given)
    return [
        theirs
        for theirs in given
        if (ours := run.setting(theirs.origin.name)) and ours.known and not ours.given
        if theirs.known and theirs.value != ours.value
        if ours.origin not in run.modes | verdict.restore.path_origins
    ]
