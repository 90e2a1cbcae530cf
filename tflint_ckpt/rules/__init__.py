"""The rules. Each is a module here that has a `RULE` and a `check(analysis)`.

Adding such a module is all it takes to add a rule. `unused_suppression` alone has no `check`,
because it judges what the others found. A rule that speaks once for each model also has a
`summary(places)`.
"""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import groupby
from types import ModuleType
from typing import TYPE_CHECKING

from tflint_ckpt.core.bugs import handle_bug
from tflint_ckpt.core.diagnostic import Diagnostic, Severity
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.rule import Rule
from tflint_ckpt.core.spelling import did_you_mean
from tflint_ckpt.rules import unused_suppression
from tflint_ckpt.rules.shared.joining import joined
from tflint_ckpt.rules.shared.suppression import suppressions_in

if TYPE_CHECKING:
    from tflint_ckpt.analysis.analysis import Analysis


def all_rules() -> list[Rule]:
    """Every rule, by code."""
    return sorted(_modules(), key=lambda rule: rule.code)


def matching(selector: str) -> list[Rule]:
    """The rules that a code, the start of a code, a name or `ALL` stands for."""
    rules = all_rules()
    if selector.upper() == "ALL":
        return rules
    if found := [rule for rule in rules if rule.answers_to(selector)]:
        return found
    hint = did_you_mean(selector, (word for rule in rules for word in (rule.code, rule.name)))
    raise UsageError(f"there is no rule '{selector}'{hint or '; `tflint-ckpt rule` lists them'}")


def selected(select: Iterable[str] | None, ignore: Iterable[str]) -> list[Rule]:
    def union(selectors: Iterable[str]) -> set[Rule]:
        return {rule for selector in selectors for rule in matching(selector)}

    chosen = union(["ALL"] if select is None else select) - union(ignore)
    return [rule for rule in all_rules() if rule in chosen]


def findings(rule: Rule, analysis: Analysis) -> Iterable[Diagnostic]:
    """All that it finds, whatever comments suppress."""
    found: Iterable[Diagnostic] = _modules()[rule].check(analysis)
    return found


def apply(rules: Collection[Rule], analysis: Analysis) -> list[Diagnostic]:
    """What the rules find, less what comments suppress."""
    found: list[Diagnostic] = []
    applied = list(rules)
    for rule in rules:
        if rule is not unused_suppression.RULE:
            try:
                its = findings(rule, analysis)
                found += _downgraded_if_locked(its, analysis) if rule.lockable else its
            except Exception as error:
                handle_bug(error, f"{analysis.name} for {rule.code}")
                applied.remove(rule)
    suppressions = suppressions_in(analysis, all_rules())
    if unused_suppression.RULE in rules:
        found += list(unused_suppression.judge(suppressions, found, applied, all_rules()))
    by_path = {path: list(its) for path, its in groupby(suppressions, lambda s: s.location.path)}
    return [
        finding
        for finding in found
        if not any(s.hides(finding) for at in finding.places for s in by_path.get(at.path, ()))
    ]


def once_per_model(findings: Collection[Diagnostic]) -> list[Diagnostic]:
    """The findings as a report shows them, in the order of their lines."""
    shown = [finding for finding in findings if not finding.group]
    for rule, module in _modules().items():
        if places := [each for each in findings if each.group and each.code == rule.code]:
            shown += joined(places, module.summary)
    return sorted(shown, key=lambda each: (each.location, each.code))


def _downgraded_if_locked(
    findings: Iterable[Diagnostic], analysis: Analysis
) -> Iterator[Diagnostic]:
    """A hazard is only a note where the lock guards its variables."""
    comparisons = (
        locked.comparison
        for locked in analysis.lock_checks
        if locked.comparison and not (locked.gap or locked.entry.revision)
    )
    guarded = {pair.wanted.key for c in comparisons for pair in c.difference.matched}
    for finding in findings:
        if guarded.isdisjoint(finding.keys):
            yield finding
        else:
            details = (*finding.details, "the lock guards these keys against edits")
            yield replace(finding, severity=Severity.INFO, details=details)


@cache
def _modules() -> dict[Rule, ModuleType]:
    names = (f"{__name__}.{module.name}" for module in pkgutil.iter_modules(__path__))
    modules = map(importlib.import_module, names)
    return {module.RULE: module for module in modules if hasattr(module, "RULE")}
