"""A diagnostic for each kind of error in a log."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.commands.why.candidates import best_candidate, project_frames, traceback_agreement
from tflint_ckpt.commands.why.conversions import Conversions
from tflint_ckpt.commands.why.diagnosis import diagnose_candidate
from tflint_ckpt.commands.why.predictions import Predictions, as_logged, predicted_failures
from tflint_ckpt.core.diagnostic import Cause, Diagnostic, Related
from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.shape import format_shape
from tflint_ckpt.core.text import may_equal
from tflint_ckpt.restore.errors import messages
from tflint_ckpt.restore.errors.kind import ErrorKind
from tflint_ckpt.restore.errors.log import Log, LoggedError
from tflint_ckpt.restore.errors.symptoms import Symptom
from tflint_ckpt.restore.matching.difference import unnumbered
from tflint_ckpt.restore.wording import some

_PART_OF_CHECKPOINT = re.compile(r"(.+)(\.index|\.meta|\.data-\d+-of-\d+)")
_MAX_NEAREST = 3


def explain(log: Log, log_path: str, analysis: Analysis) -> Iterator[Diagnostic]:
    frames = project_frames(log.frames, analysis.project)
    predictions = Predictions(analysis, frames, predicted_failures(analysis))
    conversions = Conversions(analysis, log, frames)
    if not log.errors and (found := predictions.for_unknown_error(log.last_exception)):
        yield conversions.advised(found, ())
    explainer = _Explainer(analysis, frames, log_path, predictions)
    kinds: dict[ErrorKind, list[LoggedError]] = defaultdict(list)
    for error in log.errors:
        kinds[error.meaning].append(error)
    for meaning, errors in kinds.items():
        if meaning.symptom is Symptom.PATH:
            found = explainer.bad_path(errors[0])
            yield conversions.advised(found, errors) if meaning.cause is Cause.FORMAT else found
            continue
        candidate = best_candidate(analysis, errors, frames) if meaning.in_code else None
        if candidate is None:
            same = predictions.same_as(errors[0])
            found = same or predictions.added_to(explainer.variable_not_found(errors))
        elif candidate.verdict and candidate.verdict.diagnosis:
            found = diagnose_candidate(analysis, candidate, errors)
        else:
            found = predictions.added_to(diagnose_candidate(analysis, candidate, errors))
        yield conversions.advised(found, errors, candidate.verdict if candidate else None)


@dataclass(frozen=True)
class _Explainer:
    """Explains the errors that lead to no variable."""

    analysis: Analysis
    frames: Sequence[Location]
    log_path: str
    predictions: Predictions

    def bad_path(self, error: LoggedError) -> Diagnostic:
        files = {frame.path for frame in self.frames}
        predicted = [each for each in self.predictions.failures if each.code == Symptom.PATH.code]
        for finding in predicted:
            if finding.location.path in files or (not files and len(predicted) == 1):
                return as_logged(finding, error.summary())
        return self.predictions.added_to(self._at_restore(error, files))

    def _at_restore(self, error: LoggedError, files: set[str]) -> Diagnostic:
        basic = self._from_log_alone([error])
        parts = filter(None, map(_PART_OF_CHECKPOINT.fullmatch, error.paths))
        if part := next(parts, None):
            basic = replace(
                basic,
                message=error.summary(part[0]),
                reason="a checkpoint is several files, and a restore takes their common prefix",
                help=f"pass {part[1]}, without {part[2]}",
            )
        restores = [(run, restore) for run in self.analysis.runs for restore in run.restores]
        if not restores:
            return basic
        run, restore = max(
            restores,
            key=lambda pair: (
                traceback_agreement(pair[0], pair[1], self.frames, self.analysis.project),
                any(may_equal(pair[1].path, path.removeprefix("./")) for path in error.paths),
                not pair[0].saves,
            ),
        )
        if files and files.isdisjoint(run.inputs):
            return basic
        origins = sorted(restore.path_origins)
        saves = (save for other in self.analysis.runs for save in other.saves)
        return replace(
            basic,
            location=restore.location,
            details=(
                f"run: {run.label}",
                *[f"the path comes from {some(origins)}"] * bool(origins),
            ),
            related=(
                *(Related(o.location, f"{o.name} is defined here") for o in origins),
                *{
                    s.location: Related(s.location, f"{s.path} is saved here") for s in saves
                }.values(),
            ),
        )

    def variable_not_found(self, errors: Sequence[LoggedError]) -> Diagnostic:
        basic, first = self._from_log_alone(errors), errors[0]
        if not first.meaning.in_code or not (first.key or first.meaning.symptom is Symptom.SHAPE):
            return basic
        runs = self.analysis.all_runs
        known = {variable.key: variable for run in runs for variable in run.variables}
        subject = first.key or f"a variable of shape {first.wanted}"
        nearest = _nearest(first.key, known) if first.key else []
        gaps = [gap for run in self.analysis.runs for gap in (*run.gaps, run.stopped) if gap]
        details = [f"nearest: {v.key}   {format_shape(v.shape)}   {v.location}" for v in nearest]
        details += [f"not followed: {gap.location}: {gap.message}" for gap in gaps[:1]]
        related = [Related(v.location, f"{v.key} is created here") for v in nearest if v.location]
        basic = replace(basic, details=tuple(details), related=tuple(related))
        reason = f"no code that was followed creates {subject}"
        renumbered = next((v for v in nearest if unnumbered(v.key) == unnumbered(first.key)), None)
        if (
            renumbered
            and renumbered.location
            and renumbered.auto_names
            and first.meaning is messages.ABSENT
        ):
            return replace(
                basic,
                location=renumbered.location,
                cause=Cause.AUTO_NAME,
                reason=f"{reason}, but this line creates {renumbered.key}, and the numbers go on "
                "when a model is built again in one process, as by a notebook cell that is rerun",
                help="call tf.reset_default_graph() before building the model, or restart",
            )
        return replace(
            basic,
            reason="; ".join(filter(None, (reason, basic.reason))),
            help=basic.help
            or "give the command that failed with --run, in the project that it was run in",
        )

    def _from_log_alone(self, errors: Sequence[LoggedError]) -> Diagnostic:
        """What the log says by itself, at the transfer or else the last line that it names."""
        first, meaning = errors[0], errors[0].meaning
        keys = tuple(dict.fromkeys(each.key for each in errors if each.key))
        in_log = Location.point(self.log_path, first.line)
        last = next((frame for frame in reversed(self.frames) if frame.line), in_log)
        several = meaning.symptom is Symptom.MISSING and not first.wanted
        return meaning.symptom.diagnostic(
            message=first.summary(some(keys, 2) if several else ""),
            location=self.predictions.transfer or last,
            keys=keys,
            cause=meaning.cause,
            reason=meaning.reason,
            help=meaning.help,
        )


def _nearest(key: str, known: dict[str, Variable]) -> list[Variable]:
    stem = unnumbered(key)
    renumbered = [each for each in known if unnumbered(each) == stem]
    rescoped = [each for each in known if each.endswith(f"/{key}") or key.endswith(f"/{each}")]
    alike = get_close_matches(key, known, _MAX_NEAREST, cutoff=0.4)
    closest = dict.fromkeys((*renumbered[:1], *rescoped[:1], *alike))
    return [known[each] for each in closest][:_MAX_NEAREST]
