"""The `remap` command for a logged error, of whose file the log may be all that is known."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.commands.why.candidates import traceback_agreement
from tflint_ckpt.core.diagnostic import Diagnostic, Status
from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.discovery.files import relative_path
from tflint_ckpt.repair.remap.advice import Adviser, misfit_of, with_advice
from tflint_ckpt.repair.remap.advice.misfit import (
    OLD_MODEL,
    OLD_WEIGHTS,
    ONLY_RENAMED,
    Misfit,
    to_convert_if,
)
from tflint_ckpt.repair.remap.advice.spelling import FOLDER, PLACEHOLDER, remap_command, written_at
from tflint_ckpt.restore.errors import messages, refusal_messages
from tflint_ckpt.restore.errors.log import Log, LoggedError
from tflint_ckpt.restore.errors.symptoms import Symptom

_OF_WHOLE_MODELS = (refusal_messages.FROM_KERAS_2, refusal_messages.REFUSES_ARGUMENT)
_OF_RENAMES = (messages.LAYER_COUNT, messages.UNBOUND, messages.UNCLAIMED)


@dataclass(frozen=True)
class Conversions:
    analysis: Analysis
    log: Log
    frames: Sequence[Location]

    def advised(
        self,
        diagnostic: Diagnostic,
        errors: Sequence[LoggedError],
        predicted: Verdict | None = None,
    ) -> Diagnostic:
        """`predicted` is the verdict that expects these very errors."""
        if any(each.meaning.symptom is Symptom.SHAPE for each in self.log.errors) and not predicted:
            return diagnostic
        error = next(iter(errors), None)
        verdict = predicted or self._verdict
        if verdict is None:
            return with_advice(diagnostic, self._from_log_alone(error) if error else None)
        if predicted or (verdict.status is Status.FAILED and (verdict.source or not error)):
            return with_advice(diagnostic, self._adviser.for_failure(verdict))
        if error is None or verdict.restore.matching is Matching.NAME:
            return diagnostic
        return with_advice(diagnostic, self._adviser.for_misfit(self._misfit(verdict, error)))

    @cached_property
    def _adviser(self) -> Adviser:
        return Adviser(self.analysis)

    @cached_property
    def _verdict(self) -> Verdict | None:
        """On the restore that the traceback goes through, or else on the only one."""

        def is_passed(at: Location) -> bool:
            return any(f.path == at.path and at.line <= f.line <= at.end_line for f in self.frames)

        def rank(verdict: Verdict) -> tuple[object, ...]:
            agreement = traceback_agreement(verdict.run, verdict.restore, self.frames, project)
            return agreement, verdict.status is Status.FAILED

        project, verdicts = self.analysis.project, self.analysis.verdicts
        files = {frame.path for frame in self.frames}
        near = [each for each in verdicts if not files or each.restore.location.path in files]
        for found in (
            [each for each in verdicts if is_passed(each.restore.location)],
            [each for each in near if each.status is Status.FAILED],
            near,
        ):
            if len({each.restore.location for each in found}) == 1:
                return max(found, key=rank)
        return None

    def _misfit(self, verdict: Verdict, error: LoggedError) -> Misfit:
        """A save that fits is not what the failing run has read."""
        project, run, restore = self.analysis.project, verdict.run, verdict.restore
        known = misfit_of(verdict, project)
        path = written_at(restore) if known.save else known.path
        if error.paths and HOLE in restore.path and not project.checkpoint_for(run.command):
            path = relative_path(project.root / run.command.cwd / error.paths[-1], project.root)
        return Misfit(run, restore, path, condition=_condition(error, restore.loads_model))

    def _from_log_alone(self, error: LoggedError) -> str | None:
        """For the errors that only Keras 3 raises, since they tell the format that it reads."""
        is_whole = error.meaning is refusal_messages.FROM_KERAS_2
        if not (is_whole or _is_of_keras_3(error)):
            return None
        is_whole = is_whole or self.log.mentions_load_model
        path = error.paths[-1] if error.paths else PLACEHOLDER
        output = f"{FOLDER}model{'.keras' if is_whole else '.weights.h5'}"
        return to_convert_if(_condition(error, is_whole), remap_command([path, "SCRIPT"], output))


def _is_of_keras_3(error: LoggedError) -> bool:
    if error.meaning is messages.OTHER_FORMAT:
        return bool(error.paths)
    return error.meaning is messages.WEIGHT_COUNT and error.saved == "0"


def _condition(error: LoggedError, loads_model: bool) -> str:
    """Empty for an error that a conversion is not known to mend."""
    if error.meaning is messages.OTHER_FORMAT and error.paths:
        return OLD_MODEL if loads_model else OLD_WEIGHTS
    if loads_model:
        return OLD_MODEL * (error.meaning in _OF_WHOLE_MODELS or _is_of_keras_3(error))
    if _is_of_keras_3(error):
        return f"Keras 2 saved it, or {ONLY_RENAMED}"
    return ONLY_RENAMED * (error.meaning in _OF_RENAMES)
