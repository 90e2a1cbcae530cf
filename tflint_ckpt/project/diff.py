"""Comparing two sources, and saying why they differ."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from tflint_ckpt.core.comparison import Comparison, Entry, Fit
from tflint_ckpt.core.diagnostic import Cause, Diagnostic, Related, RestoreResult, Severity, Status
from tflint_ckpt.core.events import Restore
from tflint_ckpt.core.inventory import Gap, Inventory
from tflint_ckpt.core.run import Overrides
from tflint_ckpt.project.discovery import documented_runs
from tflint_ckpt.project.runner import Runner
from tflint_ckpt.project.sides import BY_NAME, BY_ORDER, Side, restoring_side
from tflint_ckpt.restore.diagnose import diagnose
from tflint_ckpt.restore.evidence import Diagnosis, Evidence
from tflint_ckpt.restore.match import Difference, compare
from tflint_ckpt.restore.refusal import Refusal
from tflint_ckpt.restore.search import Reinterpret
from tflint_ckpt.restore.wording import some

_PREDICATES = {
    Refusal.MISSING: "cannot be restored",
    Refusal.SHAPE: "will not fit the checkpoint",
    Refusal.DTYPE: "were saved with another dtype",
}


def diff(
    saved: Side, restored: Side, runner: Runner | None
) -> tuple[Comparison, RestoreResult, Diagnostic | None]:
    difference = compare(restored.inventory, saved.inventory)
    caveats = tuple(_caveats(saved, restored))
    comparison = Comparison(
        f"{saved.label} ({saved.kind})",
        f"{restored.label} ({restored.kind})",
        tuple(sorted(_entries(difference), key=lambda entry: entry.key)),
        caveats,
    )
    gaps = (*_gaps(difference, restored), *(Gap(restored.location, each) for each in caveats))
    status = Status.UNVERIFIED if gaps else Status.VERIFIED
    result = RestoreResult(
        location=restored.location,
        run=restored.label,
        against=saved.label,
        status=Status.FAILED if difference.fails and saved.rule == restored.rule else status,
        gaps=gaps,
    )
    if not difference.fails:
        return comparison, result, None
    refusal, failing = Refusal.of(difference), difference.failing
    diagnosis = _diagnose(difference, saved, restored, runner)
    related = [Related(v.location, f"{v.key} is created here") for v in failing[:1] if v.location]
    diagnostic = refusal.diagnostic(
        # A loader that goes by order may not mind that the keys differ.
        severity=Severity.WARNING if caveats else Severity.ERROR,
        message=f"{len(failing)} of {len(difference.wanted.variables)} variables "
        + ("differ in key or shape" if caveats else _PREDICATES[refusal]),
        location=restored.location,
        keys=tuple(sorted(variable.key for variable in failing)),
        cause=diagnosis.cause,
        reason=diagnosis.reason,
        help=diagnosis.help,
        related=tuple({each.location: each for each in (*diagnosis.related, *related)}.values()),
    )
    return comparison, result, diagnostic


def _caveats(saved: Side, restored: Side) -> Iterator[str]:
    if saved.rule != restored.rule:
        yield (
            f"the two match by different rules, so their keys are not comparable: {saved.label} "
            f"{saved.rule}, and {restored.label} {restored.rule}"
        )
    elif saved.rule == BY_ORDER:
        yield f"keys are compared here, while Keras loads such a file {BY_ORDER} by default"


def _entries(difference: Difference) -> Iterator[Entry]:
    pairs = {
        Fit.MATCHED: difference.matched,
        Fit.RESHAPED: difference.reshaped,
        Fit.RETYPED: difference.retyped,
    }
    for fit, found in pairs.items():
        yield from (Entry(wanted.key, fit, saved, wanted) for wanted, saved in found)
    held = difference.saved.by_key
    yield from (Entry(v.key, Fit.MISSING, None, v) for v in difference.missing)
    yield from (Entry(v.key, Fit.UNSURE, held.get(v.key), v) for v in difference.unsure)
    yield from (Entry(v.key, Fit.UNUSED, v, None) for v in difference.unused)


def _gaps(difference: Difference, restored: Side) -> Iterator[Gap]:
    yield from dict.fromkeys((*difference.wanted.gaps, *difference.saved.gaps))
    for variables, doubt in (
        (difference.unsure, "it is not certain that both sides have {}"),
        (difference.unmeasured, "the shape of {} is not fully known"),
    ):
        if variables:
            where = variables[0].location or restored.location
            yield Gap(where, doubt.format(some(variable.key for variable in variables)))


def _diagnose(
    difference: Difference, saved: Side, restored: Side, runner: Runner | None
) -> Diagnosis:
    if saved.rule != restored.rule:
        return Diagnosis(
            Cause.UNKNOWN,
            f"one side matches {saved.rule} and the other {restored.rule}",
            "compare sources of one kind, or load the weights with the API that saved them",
        )
    again = _reinterpreter(restored, runner) if runner else None
    # A file does not say how it was trained, but the project's documented commands may.
    documented = documented_runs(runner) if runner and again and not saved.run else []
    trainers = [run for run in documented if run.saves]
    diagnosis = diagnose(Evidence(difference, restored.run, saved.run, trainers, again))
    if saved.rule == BY_NAME or not difference.missing:
        return diagnosis
    # The usual remedies speak of scopes and Savers, which play no part here.
    remedy = "build the same layers, in the same order and under the same names, on both sides"
    return replace(diagnosis, help=remedy)


def _reinterpreter(side: Side, runner: Runner) -> Reinterpret | None:
    run = side.run
    if run is None:
        return None
    if isinstance(side.transfer, Restore):
        return partial(runner.again, run, side.transfer)

    def again(overrides: Overrides) -> Inventory | None:
        changed = runner.run(run.command, overrides)
        return restoring_side(changed, side.location.path).inventory if changed.made else None

    return again
