"""The edits that an editor offers: safe fixes, and comments that suppress a finding."""

import ast
import re
from collections.abc import Iterable

from tflint_ckpt.commands.check.fixable import FIXABLE
from tflint_ckpt.commands.editing.sessions import CheckedProject
from tflint_ckpt.core.diagnostic import Diagnostic
from tflint_ckpt.core.fix import Edit
from tflint_ckpt.core.location import Location, is_notebook
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.repair.fixes import unverified_fixes, verified_fixes
from tflint_ckpt.rules import unused_suppression

_LISTED_RULES = re.compile(r"#\s*tflint-ckpt\s*:\s*ignore\s*\[[^\]]+(?=\])")


def fix_titles(check: CheckedProject, findings: Iterable[Diagnostic]) -> dict[Location, str]:
    """By the call that each would change. They are not proved safe yet, since that is slow."""
    fixable = {finding.location for finding in findings if finding.code in FIXABLE}
    fixes = (
        unverified_fixes(check.analysis, fixable, unsafe=False, in_cells=True) if fixable else {}
    )
    return {call: fix.title for call, fix in fixes.items()}


def safe_edits(check: CheckedProject, calls: set[Location]) -> list[Edit]:
    """The fixes of those calls that are proved to keep every key."""
    result = verified_fixes(check.analysis, calls, unsafe=False, in_cells=True)
    return [fix.edit for fix in result.fixes.values()]


def suppression_edit(project: Project, finding: Diagnostic) -> Edit | None:
    """On the first line of the finding that can take a comment."""
    span = finding.location
    module = project.sources.module(span.path)
    is_whole_notebook = is_notebook(span.path) and not span.by_cell().cell
    if module is None or is_whole_notebook or finding.code == unused_suppression.RULE.code:
        return None
    comments = {comment.location.line: comment for comment in module.comments}
    in_strings = {
        line
        for statement in module.body
        for node in ast.walk(statement)
        if isinstance(node, ast.Constant | ast.JoinedStr)
        for line in range(node.lineno, node.end_lineno or 0)
    }
    place = span.by_cell()
    lines = project.sources.lines(place.path, place.cell)
    lines = lines[place.line - 1 : max(place.line, place.end_line)]
    for number, line in enumerate(lines, span.line):
        comment = comments.get(number)
        if comment and (listed := _LISTED_RULES.search(comment.text)):
            column = comment.location.column + listed.end()
            return Edit(Location.point(span.path, number, column), f", {finding.rule}")
        if comment or not (number in in_strings or line.endswith("\\")):
            end = Location(span.path, number, len(line.rstrip()) + 1, number, len(line) + 1)
            return Edit(end, f"  # tflint-ckpt: ignore[{finding.rule}]")
    return None
