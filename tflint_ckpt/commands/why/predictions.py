"""What `check` knows at the lines of a traceback."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tflint_ckpt import rules
from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.commands.why.candidates import traceback_agreement
from tflint_ckpt.core.diagnostic import Cause, Diagnostic, Related, Severity
from tflint_ckpt.core.location import Location
from tflint_ckpt.restore.errors.log import LoggedError
from tflint_ckpt.restore.errors.symptoms import Symptom

_FAILURES = "CKP2"
_MAX_GAPS = 2
_MAX_FINDINGS = 2


def predicted_failures(analysis: Analysis) -> list[Diagnostic]:
    """The rules' findings on saves and restores, errors first."""
    found = rules.apply(rules.matching(_FAILURES), analysis)
    return sorted(found, key=lambda finding: finding.severity is not Severity.ERROR)


def as_logged(finding: Diagnostic, logged: str) -> Diagnostic:
    details = (*[f"logged: {logged}"] * bool(logged), *finding.details)
    return replace(finding, severity=Severity.ERROR, details=details)


@dataclass(frozen=True)
class Predictions:
    analysis: Analysis
    frames: Sequence[Location]
    failures: Sequence[Diagnostic]

    def _is_passed(self, at: Location) -> bool:
        return any(f.path == at.path and at.line <= f.line <= at.end_line for f in self.frames)

    @property
    def on_traceback(self) -> list[Diagnostic]:
        return [finding for finding in self.failures if self._is_passed(finding.location)]

    @property
    def transfer(self) -> Location | None:
        """The save or restore that the traceback goes through."""
        places = (each.location for run in self.analysis.all_runs for each in run.transfers)
        return next(filter(self._is_passed, places), None)

    def same_as(self, error: LoggedError) -> Diagnostic | None:
        """The finding about the very class, function or argument that the error names."""
        for finding in self.on_traceback if self.frames else self.failures:
            quoted = re.findall(r"`(\w+)`", f"{finding.message} {finding.reason}")
            if finding.code == error.meaning.symptom.code and set(quoted) & set(error.names):
                return as_logged(finding, error.summary())
        return None

    def added_to(self, diagnostic: Diagnostic) -> Diagnostic:
        """Findings at the traceback's lines, or else anywhere. They may not be the logged error."""
        by_likeness = sorted(self.failures, key=lambda each: each.code != diagnostic.code)
        findings = self.on_traceback if self.frames else by_likeness[:_MAX_FINDINGS]
        found = (f"check finds: {each.message}; {each.reason}" for each in findings)
        places = (Related(each.location, f"check reports {each.code} here") for each in findings)
        return replace(
            diagnostic,
            details=(*diagnostic.details, *dict.fromkeys(found)),
            related=(*diagnostic.related, *(() if self.frames else places)),
        )

    def _at_save(self, logged: str) -> Diagnostic | None:
        saves = (save for run in self.analysis.all_runs for save in run.saves)
        save = next((each for each in saves if self._is_passed(each.location)), None)
        if save is None:
            return None
        gaps = save.inventory.gaps[:_MAX_GAPS]
        diagnostic = Symptom.REFUSED.diagnostic(
            message="the traceback leads to this save, with an error that is not a known one",
            location=save.location,
            cause=Cause.UNKNOWN,
            reason="the source alone does not show why it fails",
            help="for a whole model, see that each get_config runs and returns plain data",
            details=tuple(f"not followed: {gap.location}: {gap.message}" for gap in gaps),
        )
        return as_logged(diagnostic, logged)

    def for_unknown_error(self, logged: str) -> Diagnostic | None:
        """None unless the traceback goes through a transfer, or a line that is known to fail."""
        if found := self.on_traceback:
            return as_logged(found[0], logged)
        verdict = max(
            (each for each in self.analysis.verdicts if self._is_passed(each.restore.location)),
            key=lambda v: traceback_agreement(v.run, v.restore, self.frames, self.analysis.project),
            default=None,
        )
        if verdict is None:
            return self._at_save(logged)
        source = verdict.source
        diagnostic = Symptom.REFUSED.diagnostic(
            message="the traceback leads to this restore, with an error that is not a known one",
            location=verdict.restore.location,
            cause=Cause.UNKNOWN,
            reason=verdict.reason or f"by the source alone, the restore is {verdict.status.value}",
            help="give the file that it read with --checkpoint, and the command with --run",
            details=(
                f"run: {verdict.run.label}",
                *([f"against: {source.label}"] if source else []),
                *(f"not followed: {g.location}: {g.message}" for g in verdict.gaps[:_MAX_GAPS]),
                *(f"assumed: {clause}" for clause in verdict.result.assumes),
            ),
            related=(Related(source.save.location, "saved here"),)
            if source and source.save
            else (),
        )
        return as_logged(diagnostic, logged)
