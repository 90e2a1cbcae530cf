"""Our reading of a program, held against what TensorFlow did with it."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.differential.oracle import Truth
from benchmarks.differential.program import Program
from tflint_ckpt.commands.check import check
from tflint_ckpt.commands.sources import list_variables
from tflint_ckpt.core.diagnostic import Report, Severity, Status
from tflint_ckpt.core.inventory import Inventory
from tflint_ckpt.core.shape import conflict, format_shape, is_known, shape_of
from tflint_ckpt.discovery.opening import open_project


class Kind(Enum):
    WRONG_KEY = "certain keys that were not saved"
    MISSED_KEY = "saved keys missed without a gap"
    WRONG_DIMENSION = "wrong dimensions"
    WRONG_DTYPE = "wrong dtypes"
    FALSE_ERROR = "false errors"
    FALSE_PASS = "verified, although it failed"
    MISS = "failed, and reported too weakly"
    MOVED_KEY = "numbered keys that unknown parts moved"
    UNKNOWN_SHAPE = "shapes not fully known"
    UNVERIFIED = "restored, and not verified"
    WARNED = "restored, with a warning"

    @property
    def is_wrong(self) -> bool:
        """The other kinds claim no proof."""
        weak = (Kind.MISS, Kind.MOVED_KEY, Kind.UNKNOWN_SHAPE, Kind.UNVERIFIED, Kind.WARNED)
        return self not in weak


class Disagreement(NamedTuple):
    kind: Kind
    detail: str


@dataclass(frozen=True)
class Prediction:
    saved: Inventory
    report: Report

    @property
    def is_verified(self) -> bool:
        return {restore.status for restore in self.report.restores} == {Status.VERIFIED}


def predict(program: Program) -> Prediction:
    """In a folder of its own, so that the analysis never sees the checkpoint."""
    with TemporaryDirectory() as folder:
        program.write(Path(folder))
        project = open_project(cwd=Path(folder))
        listings = list_variables(project, project.runs[0])
        saved = next((each.inventory for each in listings if each.kind == "save"), Inventory())
        return Prediction(saved, check([project]).report)


def compare(prediction: Prediction, truth: Truth) -> list[Disagreement]:
    return [*_inventory(prediction.saved, truth), *_verdict(prediction, truth)]


def _inventory(ours: Inventory, truth: Truth) -> Iterator[Disagreement]:
    for variable in ours.variables:
        if variable.certain and variable.key not in truth.saved:
            yield Disagreement(Kind.WRONG_KEY, variable.key)
    admits_doubt = ours.gaps or not all(variable.certain for variable in ours.variables)
    for key, (sizes, dtype) in truth.saved.items():
        found = ours.by_key.get(key)
        if found is None or not found.certain:
            yield Disagreement(Kind.UNKNOWN_SHAPE, f"{key} is not listed as certain")
            if not admits_doubt:
                yield Disagreement(Kind.MISSED_KEY, key)
            continue
        shapes = f"{key} is {sizes}, not {format_shape(found.shape)}"
        if conflict(found.shape, shape_of(sizes)):
            yield Disagreement(Kind.WRONG_DIMENSION, shapes)
        if not is_known(found.shape):
            yield Disagreement(Kind.UNKNOWN_SHAPE, shapes)
        if found.dtype not in (None, dtype):
            yield Disagreement(Kind.WRONG_DTYPE, f"{key} is {dtype}, not {found.dtype}")


def _verdict(prediction: Prediction, truth: Truth) -> Iterator[Disagreement]:
    report, verified = prediction.report, prediction.is_verified
    findings = [each for each in report.diagnostics if each.cause]
    errors = [each for each in report.diagnostics if each.severity is Severity.ERROR]
    gaps = "; ".join(gap.message for restore in report.restores for gap in restore.gaps)
    if not truth.failure:
        if said := errors or findings:
            kind = Kind.FALSE_ERROR if errors else Kind.WARNED
            yield Disagreement(kind, f"{said[0].code} {said[0].message}")
        elif not verified:
            yield Disagreement(Kind.UNVERIFIED, gaps)
    # A warning is all that a silent failure calls for.
    elif not (findings if truth.silent else errors):
        kind = Kind.FALSE_PASS if verified else Kind.MISS
        yield Disagreement(kind, f"{truth.failure} [{gaps}]")
