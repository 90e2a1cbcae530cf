"""The verdict on a restore."""

from dataclasses import dataclass

from tflint_ckpt.analysis.pairing import CheckpointSource
from tflint_ckpt.core.diagnostic import RestoreResult, Status
from tflint_ckpt.core.events import Restore
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.run import Run
from tflint_ckpt.interpreter.disclosure import without_words
from tflint_ckpt.restore.causes.evidence import Diagnosis
from tflint_ckpt.restore.faults.fault import Fault
from tflint_ckpt.restore.matching.difference import Difference


@dataclass(frozen=True)
class Verdict:
    run: Run
    restore: Restore
    source: CheckpointSource | None = None
    difference: Difference | None = None
    diagnosis: Diagnosis | None = None
    """Set when the two sides do not fit."""
    unproved_because: str | None = None
    """Why the failure is not proved."""
    fault: Fault | None = None
    """What else goes wrong, when the two sides fit or never meet."""
    gaps: tuple[Gap, ...] = ()
    assumes: tuple[str, ...] = ()
    """What it rests on, each a clause that can follow "if"."""
    other_savers: tuple[Run, ...] = ()
    """The further runs whose files it is taken to read."""

    @property
    def status(self) -> Status:
        if self.diagnosis or self.fault:
            return Status.FAILED
        return Status.UNVERIFIED if self.gaps else Status.VERIFIED

    @property
    def is_proved(self) -> bool:
        return (
            self.fault.proved
            if self.fault
            else bool(self.diagnosis and self.unproved_because is None)
        )

    @property
    def reason(self) -> str:
        diagnosis = self.fault.diagnosis if self.fault else self.diagnosis
        return diagnosis.reason if diagnosis else ""

    @property
    def assumptions(self) -> tuple[str, ...]:
        """Those of its pairing, and its own."""
        of_source = self.source.assumes if self.source else ()
        is_fit = self.status is Status.VERIFIED
        of_unknowns = self.difference.assumes if self.difference and is_fit else ()
        clauses = (*of_source, *self.assumes, *of_unknowns, *self._premises)
        return tuple(dict.fromkeys(map(self._public, clauses)))

    def _public(self, text: str) -> str:
        return without_words(text, set[str]().union(*(run.withheld for run in self.runs)))

    @property
    def _premises(self) -> tuple[str, ...]:
        """What the two runs took for granted on their ways to the save and the restore."""
        save = self.source.save if self.source else None
        return (*(save.premises if save else ()), *self.restore.premises)

    @property
    def saving_run(self) -> Run | None:
        return self.source.run if self.source else None

    @property
    def runs(self) -> list[Run]:
        return [run for run in (self.run, self.saving_run, *self.other_savers) if run]

    @property
    def inputs(self) -> frozenset[str]:
        """The files that it rests on."""
        return frozenset(
            path
            for run in self.runs
            for path in (*run.inputs, *(at.path for at in [run.command.location] if at))
        )

    @property
    def result(self) -> RestoreResult:
        return RestoreResult(
            location=self.restore.location,
            run=self.run.label,
            against=self.source.label if self.source else None,
            status=self.status,
            gaps=self.gaps,
            assumes=() if self.status is Status.UNVERIFIED else self.assumptions,
            inputs=self.inputs,
        )
