"""Comparing two sources, and saying why they differ."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.runs import documented_runs
from tflint_ckpt.analysis.sides import Side, restoring_side
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.core.comparison import ComparedKey, Comparison, Fit
from tflint_ckpt.core.diagnostic import Cause, Diagnostic, RestoreResult, Severity, Status
from tflint_ckpt.core.events import Restore
from tflint_ckpt.core.inventory import Gap, Inventory
from tflint_ckpt.core.run import Overrides
from tflint_ckpt.restore.causes.diagnose import diagnose
from tflint_ckpt.restore.causes.evidence import Diagnosis, Evidence
from tflint_ckpt.restore.causes.settings_search import Reinterpret
from tflint_ckpt.restore.errors.symptoms import Symptom
from tflint_ckpt.restore.faults.fault import Fault
from tflint_ckpt.restore.faults.refusals import surplus
from tflint_ckpt.restore.matching.difference import Difference, Loader, compare
from tflint_ckpt.restore.matching.gaps import gaps_by_kind
from tflint_ckpt.restore.matching.layouts import reads
from tflint_ckpt.restore.wording import one_per_place, sorted_keys, where_created

_PREDICATES = {
    Symptom.MISSING: "cannot be restored",
    Symptom.SHAPE: "will not fit the checkpoint",
    Symptom.DTYPE: "were saved with another dtype",
}


def diff(
    saved: Side, restored: Side, runner: Runner | None, verdict: Verdict | None
) -> tuple[Comparison, RestoreResult, Diagnostic | None]:
    """The diagnostic is about the keys. Where those fit, the `verdict` on the restore decides."""
    comparable = reads(restored.matching, saved.matching)
    # What a lenient loader would skip in silence is what the user wants to see.
    loader = Loader(restored.matching, skips_nothing=True) if comparable else Loader()
    difference = compare(restored.inventory, saved.inventory, loader)
    caveats = () if comparable else (_caveat(saved, restored),)
    comparison = Comparison(
        f"{saved.label} ({saved.kind})",
        f"{restored.label} ({restored.kind})",
        tuple(sorted(_entries(difference), key=lambda entry: entry.key)),
        caveats,
    )
    gaps = (
        *chain.from_iterable(gaps_by_kind(difference, restored.location)),
        *(Gap(restored.location, each) for each in caveats),
    )
    status = Status.UNVERIFIED if gaps else Status.VERIFIED
    result = RestoreResult(
        location=restored.location,
        run=restored.label,
        against=saved.label,
        status=Status.FAILED if difference.fails and comparable else status,
        gaps=gaps,
    )
    if not difference.fails:
        if fault := surplus(restored.location, difference):
            return comparison, replace(result, status=Status.FAILED), _refusal(fault)
        if verdict and (comparable or verdict.fault):
            result = replace(verdict.result, against=saved.label)
        return comparison, result, None
    symptom, failing = Symptom.of(difference), difference.failing
    raises = compare(restored.inventory, saved.inventory, Loader(restored.matching)).fails
    is_proved = comparable and raises and (verdict is None or verdict.is_proved)
    diagnosis = _diagnose(difference, saved, restored, runner)
    diagnostic = symptom.diagnostic(
        severity=Severity.ERROR if is_proved else Severity.WARNING,
        message=f"{len(failing)} of {len(difference.wanted.variables)} variables "
        + ("differ in key or shape" if caveats else _PREDICATES[symptom]),
        location=restored.location,
        keys=sorted_keys(failing),
        cause=diagnosis.cause,
        reason=diagnosis.reason,
        help=diagnosis.help,
        related=one_per_place((*diagnosis.related, *where_created(failing))),
    )
    return comparison, result, diagnostic


def _refusal(fault: Fault) -> Diagnostic:
    return Symptom.REFUSED.diagnostic(
        message=fault.message,
        location=fault.location,
        keys=sorted_keys(fault.variables),
        cause=fault.diagnosis.cause,
        reason=fault.diagnosis.reason,
        help=fault.diagnosis.help,
    )


def _caveat(saved: Side, restored: Side) -> str:
    return (
        f"the two match by different rules, so their keys are not comparable: {saved.label} "
        f"{saved.rule}, and {restored.label} {restored.rule}"
    )


def _entries(difference: Difference) -> Iterator[ComparedKey]:
    pairs = {
        Fit.MATCHED: difference.matched,
        Fit.RESHAPED: difference.reshaped,
        Fit.RETYPED: difference.retyped,
    }
    for fit, found in pairs.items():
        yield from (ComparedKey(wanted.key, fit, saved, wanted) for wanted, saved in found)
    held = difference.saved.by_key
    yield from (ComparedKey(v.key, Fit.MISSING, None, v) for v in difference.missing)
    yield from (ComparedKey(v.key, Fit.UNSURE, held.get(v.key), v) for v in difference.unsure)
    # A restore that was not followed in full may ask for these too.
    left = Fit.UNSURE if difference.wanted.gaps else Fit.UNUSED
    yield from (ComparedKey(v.key, left, v, None) for v in difference.unused)


def _diagnose(
    difference: Difference, saved: Side, restored: Side, runner: Runner | None
) -> Diagnosis:
    if not reads(restored.matching, saved.matching):
        return Diagnosis(
            Cause.UNKNOWN,
            f"one side matches {saved.rule} and the other {restored.rule}",
            "compare sources of one kind, or load the weights with the API that saved them",
        )
    again = _reinterpreter(restored, runner) if runner else None
    # A file does not say how it was trained, but the project's documented commands may.
    documented = documented_runs(runner) if runner and again and not saved.run else []
    trainers = [run for run in documented if run.saves]
    return diagnose(Evidence(difference, restored.run, saved.run, trainers, again))


def _reinterpreter(side: Side, runner: Runner) -> Reinterpret | None:
    run = side.run
    if run is None:
        return None
    if isinstance(side.transfer, Restore):
        return partial(runner.reinterpret, run, side.transfer)

    def again(overrides: Overrides) -> Inventory | None:
        changed = runner.run(run.command, overrides)
        return restoring_side(changed, side.location.path).inventory if changed.made else None

    return again
