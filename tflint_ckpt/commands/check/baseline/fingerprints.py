"""What a finding is known by while the code around it changes.

Baselines store fingerprints, so this recipe is part of their format. Messages play no part: they
hold line numbers, and automatic keys that shift.
"""

import ast
import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from tflint_ckpt.core.diagnostic import Diagnostic
from tflint_ckpt.core.location import Location
from tflint_ckpt.discovery.files import relative_path
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.sources import is_source

_STRING_OR_COMMENT = re.compile(
    r"""(?:\b[bfru]{1,2})?("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|#.*"""
)
_NUMBER_OR_NAME = re.compile(r"((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)|(\w+)")


class Anchor(NamedTuple):
    fingerprint: str
    """Shared by twins, which are findings that read the same. It is that of the first."""
    function: str
    """The function that it lies in, which tells twins apart. Empty for one with a subject."""


def fingerprinted(project: Project, findings: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
    """`findings` are in the order of their lines, by which twins are numbered."""
    statements = cache(partial(_statements, project))
    seen = Counter[str]()
    for finding in findings:
        nodes = [] if finding.subject else statements(finding.lasting_location.path)
        content = _content(project, finding, nodes)
        seen[content] += 1
        yield replace(finding, fingerprint=_digest(content, seen[content]))


def version_1_fingerprint(project: Project, finding: Diagnostic) -> str:
    if not finding.version_1_subject:
        return finding.fingerprint
    return _digest(_content(project, replace(finding, subject=finding.version_1_subject), ()), 1)


def anchors(project: Project, findings: Iterable[Diagnostic]) -> Iterator[Anchor]:
    statements = cache(partial(_statements, project))
    for finding in findings:
        place = finding.lasting_location
        nodes = [] if finding.subject else statements(place.path)
        around = (
            name
            for name, node in _functions(nodes)
            if node.lineno <= place.line <= (node.end_lineno or 0)
        )
        yield Anchor(_digest(_content(project, finding, nodes), 1), ".".join(around))


def defines(project: Project, path: str, function: str) -> bool:
    """Whether the function of an `Anchor` is still there."""
    return {name for name, _ in _functions(_statements(project, path))} >= {*function.split(".")}


def _functions(statements: Iterable[ast.stmt]) -> Iterator[tuple[str, ast.stmt]]:
    for node in statements:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name, node


def _content(project: Project, finding: Diagnostic, statements: Iterable[ast.stmt]) -> str:
    parts = [finding.code, finding.cause.value if finding.cause else ""]
    if finding.subject:
        parts.append(finding.subject)
    else:
        parts.append(stored_path(project, finding.lasting_location))
        for span in _spans(finding.lasting_location, statements):
            parts += _words(project.sources.text_at(span))
    return "\0".join(parts)


def _digest(content: str, number: int) -> str:
    return hashlib.sha256(f"{content}\0{number}".encode(errors="replace")).hexdigest()[:32]


def stored_path(project: Project, place: Location) -> str:
    """Never absolute, since the next checkout lies elsewhere."""
    return relative_path(project.root / place.path, project.root)


def _statements(project: Project, path: str) -> list[ast.stmt]:
    module = project.sources.module(path) if is_source(path) else None
    nodes = (node for top in (module.body if module else ()) for node in _outside_expressions(top))
    return [node for node in nodes if isinstance(node, ast.stmt)]


def _outside_expressions(top: ast.AST) -> list[ast.AST]:
    """In the order of `ast.walk`."""
    nodes = [top]
    for node in nodes:
        nodes += (each for each in ast.iter_child_nodes(node) if not isinstance(each, ast.expr))
    return nodes


def _spans(place: Location, statements: Iterable[ast.stmt]) -> list[Location]:
    """The code that stands for a place."""
    if place[1:3] == place[3:5]:
        return [place._replace(column=1, end_column=2**31)]
    for node in (s for s in statements if s.lineno <= place.line <= (s.end_lineno or 0)):
        whole = _span(place.path, node)
        if isinstance(node, ast.If | ast.While) and whole[1:3] == place[1:3]:
            # Editing its body leaves a condition the same finding.
            return [_span(place.path, node.test)]
        if isinstance(node, ast.For) and whole[1:3] == place[1:3]:
            return [_span(place.path, node.iter)]
        if isinstance(node, ast.Assign | ast.AnnAssign) and whole[1:3] < place[1:3] < whole[3:5]:
            # What a call is assigned to tells it from calls that read the same.
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            return [_span(place.path, target), place]
    return [place]


def _span(path: str, node: ast.stmt | ast.expr) -> Location:
    end = node.end_lineno or node.lineno, (node.end_col_offset or 0) + 1
    return Location(path, node.lineno, node.col_offset + 1, *end)


def _words(code: str) -> list[str]:
    """Its names and numbers. A formatter changes the rest: spaces, quotes, commas and brackets."""
    code = code.lower()
    # A finding about a comment has no other text.
    if not code.startswith("#"):
        code = _STRING_OR_COMMENT.sub(r" \1 ", code)
    return [name or repr(float(number)) for number, name in _NUMBER_OR_NAME.findall(code)]
