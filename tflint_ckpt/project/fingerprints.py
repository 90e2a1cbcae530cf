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

from tflint_ckpt.core.diagnostic import Diagnostic
from tflint_ckpt.core.location import Location, is_notebook
from tflint_ckpt.project.files import relative_path
from tflint_ckpt.project.project import Project

_STRING_OR_COMMENT = re.compile(
    r"""(?:\b[bfru]{1,2})?("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|#.*"""
)
_NUMBER_OR_NAME = re.compile(r"((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)|(\w+)")


def fingerprinted(project: Project, findings: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
    """`findings` are in the order of their lines, which is all that tells twins apart."""
    statements = cache(partial(_statements, project))
    seen = Counter[str]()
    for finding in findings:
        place = finding.location
        parts = [finding.code, finding.cause.value if finding.cause else ""]
        if finding.subject:
            parts.append(finding.subject)
        else:
            parts.append(stored_path(project, place))
            for span in _spans(place, statements(place.path)):
                parts += _words(project.text_at(span))
        content = "\0".join(parts)
        seen[content] += 1
        digest = hashlib.sha256(f"{content}\0{seen[content]}".encode(errors="replace"))
        yield replace(finding, fingerprint=digest.hexdigest()[:32])


def stored_path(project: Project, place: Location) -> str:
    """Never absolute, since the next checkout lies elsewhere."""
    return relative_path(project.root / place.path, project.root)


def _statements(project: Project, path: str) -> list[ast.stmt]:
    module = project.module(path) if path.endswith(".py") or is_notebook(path) else None
    nodes = (node for top in (module.body if module else ()) for node in ast.walk(top))
    return [node for node in nodes if isinstance(node, ast.stmt)]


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
