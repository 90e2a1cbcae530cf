"""One diagnostic for each restore that goes wrong, under the rule that its fault belongs to."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from operator import attrgetter

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.analysis.versions import ADVICE, on_fresh_install, spanned
from tflint_ckpt.core.diagnostic import Diagnostic, Related, Severity
from tflint_ckpt.core.environment import Environment
from tflint_ckpt.core.rule import Rule
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.shape import format_shape
from tflint_ckpt.restore import failing_keys
from tflint_ckpt.restore.faults.fault import Fault, FaultKind
from tflint_ckpt.restore.matching.difference import Difference
from tflint_ckpt.restore.wording import one_per_place, sorted_keys, where_created


def failures(
    analysis: Analysis, rule: Rule, applies: Callable[[Difference], object], predicate: str
) -> Iterator[Diagnostic]:
    """Runs that fail at one line for one cause share a diagnostic, and a proved one leads."""
    found = (
        _diagnostic(analysis, rule, verdict, predicate)
        for verdict in sorted(
            analysis.verdicts, key=lambda verdict: verdict.unproved_because is not None
        )
        if verdict.diagnosis and verdict.difference and applies(verdict.difference)
    )
    return folded(found, lambda each: (each.location, each.cause))


def folded(
    found: Iterable[Diagnostic], place: Callable[[Diagnostic], object] = attrgetter("location")
) -> Iterator[Diagnostic]:
    """The first at each place. It carries the others, which a baseline may not have accepted."""
    groups = defaultdict(list)
    for diagnostic in found:
        groups[place(diagnostic)].append(diagnostic)
    return (replace(first, others=tuple(others)) for first, *others in groups.values())


def _diagnostic(analysis: Analysis, rule: Rule, verdict: Verdict, predicate: str) -> Diagnostic:
    difference, diagnosis, source = verdict.difference, verdict.diagnosis, verdict.source
    assert difference and diagnosis and source
    failing = difference.failing
    related = [*diagnosis.related, *where_created(failing)]
    if source.save:
        related.append(Related(source.save.location, "saved here"))
    details = [*evidence(difference), f"run: {verdict.run.label}", f"against: {source.label}"]
    details += _assumed(verdict)
    return rule.diagnostic(
        verdict.restore.location,
        f"{len(failing)} of {len(difference.wanted.variables)} variables {predicate}",
        severity=Severity.WARNING if verdict.unproved_because else Severity.ERROR,
        help=diagnosis.help,
        keys=sorted_keys(failing),
        cause=diagnosis.cause,
        reason=diagnosis.reason,
        details=details
        + [f"not proved: {verdict.unproved_because}"] * bool(verdict.unproved_because),
        related=one_per_place(related),
        inputs=verdict.inputs,
        source=analysis.source_key(verdict),
        failures=failing_keys.of_difference(difference),
    )


def _assumed(verdict: Verdict) -> list[str]:
    return [f"assumed: {clause}" for clause in verdict.assumptions]


def faults(
    analysis: Analysis,
    rule: Rule,
    kind: FaultKind,
    of_run: Callable[[Run], Iterable[Fault]] = lambda run: (),
) -> Iterator[Diagnostic]:
    """One diagnostic for each line with a fault of this kind, in a verdict or in a run alone."""

    def spared(fault: Fault, run: Run) -> list[Environment]:
        """The older versions that do not have it."""
        return [
            versions
            for versions, other in analysis.releases.older_runs(run)
            if other is not run and fault.location not in {each.location for each in of_run(other)}
        ]

    found = [(v.fault, v.run, v.inputs, list[Environment]()) for v in analysis.verdicts if v.fault]
    sources = {id(v.fault): analysis.source_key(v) for v in analysis.verdicts if v.fault}
    assumed = {id(v.fault): _assumed(v) for v in analysis.verdicts if v.fault}
    for run in analysis.runs:
        found += [(fault, run, run.inputs, spared(fault, run)) for fault in of_run(run)]
    found.sort(key=lambda each: (bool(each[3]), not each[0].proved))

    def diagnostic(
        fault: Fault, run: Run, inputs: frozenset[str], older: list[Environment]
    ) -> Diagnostic:
        if older and fault.proved and run.env.is_open:
            repeated = (versions for versions, _ in analysis.releases.older_runs(run))
            newest = run.env.having_all(run.assumed)
            failing = spanned([newest, *(each for each in repeated if each not in older)])
            fault, older = on_fresh_install(fault, failing, older), []
        is_proved = fault.proved and not run.command.is_run_by_hand
        severity = Severity.ERROR if is_proved else Severity.WARNING
        caveat = [f"not so on {spanned(older)}; {ADVICE}"] if older else []
        return rule.diagnostic(
            fault.location,
            fault.message,
            severity=Severity.INFO if older else severity,
            help=fault.diagnosis.help,
            keys=sorted_keys(fault.variables),
            cause=fault.diagnosis.cause,
            reason=fault.diagnosis.reason,
            details=[f"run: {run.label}", *assumed.get(id(fault), ()), *caveat],
            related=[r for r in fault.diagnosis.related if r.location != fault.location],
            inputs=inputs,
            source=sources.get(id(fault)) or analysis.script_key(run.command),
            failures=failing_keys.of_fault(fault),
        )

    return folded(diagnostic(*each) for each in found if each[0].kind is kind)


def evidence(difference: Difference) -> Iterator[str]:
    groups = (
        [
            f"{v.key}   code {format_shape(v.shape)}   not in the checkpoint"
            for v in difference.missing
        ],
        [
            f"{a.key}   code {format_shape(a.shape)}   checkpoint {format_shape(b.shape)}"
            for a, b in difference.reshaped
        ],
        [f"{a.key}   code {a.dtype}   checkpoint {b.dtype}" for a, b in difference.retyped],
    )
    for lines in groups:
        yield from lines[:2]
        if len(lines) > 2:
            yield lines[2] + f"   (and {len(lines) - 3} more)" * (len(lines) > 3)
