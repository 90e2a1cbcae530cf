"""Comments that hide a finding.

A bare `noqa` hides nothing of ours. It was written for another tool, most often for a long line,
and should not cost the user a warning about a checkpoint.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from tflint_ckpt.core.diagnostic import Diagnostic
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.rule import Rule

if TYPE_CHECKING:
    from tflint_ckpt.analysis.analysis import Analysis

_NOQA = re.compile(r"#\s*noqa\s*:\s*((?:[A-Z]+\d+[\s,]*)+)", re.IGNORECASE)
_OUR_CODE = re.compile(r"\bCKP\d+", re.IGNORECASE)
_IGNORE = re.compile(r"#\s*tflint-ckpt\s*:\s*ignore(?:\s*\[([^\]]*)\]?|(?![\w-]))")
_MENTION = re.compile(rb"CKP\d|tflint-ckpt\s*:", re.IGNORECASE)


class Suppression(NamedTuple):
    """One entry in a comment."""

    location: Location
    selector: str | None
    """As typed. None in an `ignore` without brackets, which stands for every rule."""
    rules: frozenset[Rule]

    def hides(self, diagnostic: Diagnostic) -> bool:
        is_named = any(rule.code == diagnostic.code for rule in self.rules)
        return is_named and any(map(self._covers, diagnostic.places))

    def _covers(self, span: Location) -> bool:
        return (
            self.location.path == span.path
            and span.line <= self.location.line <= max(span.line, span.end_line)
            # A blanket suppression must not hide the news that it is unused.
            and (self.selector is not None or span != self.location)
        )


def suppressions_in(analysis: Analysis, rules: Sequence[Rule]) -> list[Suppression]:
    return [
        Suppression(
            comment.location,
            selector,
            frozenset(rule for rule in rules if selector is None or rule.answers_to(selector)),
        )
        for comment in analysis.comments(_MENTION)
        for selector in _selectors(comment.text)
    ]


def _selectors(comment: str) -> Iterator[str | None]:
    for noqa in _NOQA.finditer(comment):
        yield from _OUR_CODE.findall(noqa[1])
    for ignore in _IGNORE.finditer(comment):
        yield from [None] if ignore[1] is None else ignore[1].replace(",", " ").split()
