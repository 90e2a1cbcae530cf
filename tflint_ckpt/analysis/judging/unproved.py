"""Why a failure falls short of a proof."""

from dataclasses import replace

from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.core.events import Restore
from tflint_ckpt.core.origin import Source
from tflint_ckpt.core.run import Run, Setting
from tflint_ckpt.restore.causes.evidence import Diagnosis
from tflint_ckpt.restore.wording import some


def why_unproved(verdict: Verdict, diagnosis: Diagnosis) -> str | None:
    run, source, difference = verdict.run, verdict.source, verdict.difference
    assert source is not None and difference is not None
    if not source.by_path:
        return "no run is known to write this path, so it is compared with the closest save"
    if verdict.restore.in_extra_iteration:
        return "this holds once the loop repeats"
    other = source.run
    if not run.command.discovered:
        return None
    if other is None:
        assumed = (s.origin.name for s in diagnosis.settings if _is_assumed(s, run))
        names = some(assumed)
        return f"the value of {names} is only assumed" if names else None
    if run.inputs.isdisjoint(other.inputs) and not difference.matched and not difference.reshaped:
        return "the run that writes this path may be an unrelated program"
    adjustable = (Source.FLAG, Source.ENVIRONMENT)
    if (run.command.location is None) != (other.command.location is None) and any(
        setting.origin.source in adjustable for setting in diagnosis.settings
    ):
        return "only one of the two commands is documented; the other's defaults are assumed"
    return None


def _is_assumed(setting: Setting, run: Run) -> bool:
    """Whether a user may well run it with another value. A committed config file is no guess."""
    if setting.origin.source is Source.CONFIG:
        return False
    return run.command.location is None or not setting.given


def allowing_for_reruns(verdict: Verdict) -> Verdict:
    by_hand = any(run.command.is_run_by_hand for run in verdict.runs)
    if not by_hand or not verdict.is_proved:
        return verdict
    fault = verdict.fault and replace(verdict.fault, proved=False)
    unproved_because = "this holds if the notebook's cells run once each, in order, in one kernel"
    return replace(verdict, fault=fault, unproved_because=unproved_because)


def path_is_guessed(restore: Restore, run: Run) -> bool:
    return run.command.discovered and bool(restore.path_origins)
