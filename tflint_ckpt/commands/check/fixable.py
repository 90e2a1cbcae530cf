"""The findings that have a fix."""

from dataclasses import replace

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.diagnostic import Diagnostic
from tflint_ckpt.repair.fixes import verified_fixes
from tflint_ckpt.rules import unnamed_layer, unnamed_variable

FIXABLE = (unnamed_variable.RULE.code, unnamed_layer.RULE.code)


def with_fixes(analysis: Analysis, found: list[Diagnostic]) -> list[Diagnostic]:
    """The findings, each with its safe fix if it has one."""
    places = {finding.location for finding in found if finding.code in FIXABLE}
    fixes = verified_fixes(analysis, places, unsafe=False).fixes
    return [
        replace(finding, fix=fixes.get(finding.location)) if finding.code in FIXABLE else finding
        for finding in found
    ]
