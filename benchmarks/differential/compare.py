"""Our reading of a program, held against what TensorFlow did with it."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from benchmarks.differential.oracle import Truth
from tflint_ckpt.core.diagnostic import Report, Severity, Status
from tflint_ckpt.core.inventory import Inventory
from tflint_ckpt.core.shape import conflict, format_shape, is_known, shape_of
from tflint_ckpt.pipeline import check_project, list_variables
from tflint_ckpt.project.project import open_project


class Kind(Enum):
    WRONG_KEY = "certain keys that were not saved"
    MISSED_KEY = "saved keys missed without a gap"
    WRONG_DIMENSION = "wrong dimensions"
    WRONG_DTYPE = "wrong dtypes"
    FALSE_ERROR = "false errors"
    FALSE_PASS = "verified, although it failed"
    MISS = "failed, and reported as less than an error"
    UNKNOWN_SHAPE = "shapes not fully known"
    UNVERIFIED = "restored, and not verified"

    @property
    def is_wrong(self) -> bool:
        """The other kinds are admissions that the analysis lost track."""
        return self not in (Kind.MISS, Kind.UNKNOWN_SHAPE, Kind.UNVERIFIED)


class Disagreement(NamedTuple):
    kind: Kind
    detail: str


@dataclass(frozen=True)
class Prediction:
    saved: Inventory
    report: Report


def predict(folder: Path) -> Prediction:
    """The folder must hold no checkpoint, or the analysis would read it."""
    project = open_project(cwd=folder)
    listings = list_variables(project, project.runs[0])
    saved = next((each.inventory for each in listings if each.kind == "save"), Inventory())
    return Prediction(saved, check_project(project))


def compare(prediction: Prediction, truth: Truth) -> list[Disagreement]:
    return [*_inventory(prediction.saved, truth), *_verdict(prediction.report, truth)]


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


def _verdict(report: Report, truth: Truth) -> Iterator[Disagreement]:
    errors = [each for each in report.diagnostics if each.severity is Severity.ERROR]
    statuses = {restore.status for restore in report.restores}
    if truth.failure and not errors:
        kind = Kind.FALSE_PASS if statuses == {Status.VERIFIED} else Kind.MISS
        yield Disagreement(kind, truth.failure)
    elif errors and not truth.failure:
        yield Disagreement(Kind.FALSE_ERROR, f"{errors[0].code} {errors[0].message}")
    elif not truth.failure and statuses <= {Status.UNVERIFIED}:
        gaps = [gap.message for restore in report.restores for gap in restore.gaps]
        yield Disagreement(Kind.UNVERIFIED, "; ".join(gaps))
