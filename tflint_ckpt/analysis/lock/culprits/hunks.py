"""The smallest changes between two versions of a file that can each be put back alone.

Comments, inner docstrings, layout and the order of definitions make none.
"""

import keyword
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate

from tflint_ckpt.analysis.lock.culprits.moves import in_order_of
from tflint_ckpt.analysis.lock.culprits.tokens import NESTING, DiffToken, FileVersion, LogicalLine
from tflint_ckpt.core.location import Location
from tflint_ckpt.discovery.sources import is_source

_LONGEST_DIFF = 5_000
"""Items between the first and the last difference. More count as one change."""
_LONGEST_PAIRING = 40
"""Lines of one changed block, among which each looks for its old self."""
_SAME_LINE = 0.6
_SEPARATORS = {",", *NESTING}

_Span = tuple[slice, slice]


@dataclass(frozen=True, eq=False)
class Hunk:
    file: FileVersion
    start: int
    end: int
    old_text: str
    """What stood in place of today's `file.text[start:end]`."""
    old: tuple[DiffToken, ...]
    new: tuple[DiffToken, ...]
    lead: tuple[DiffToken, ...] = ()
    """The tokens before it in its logical line."""

    @cached_property
    def location(self) -> Location:
        if items := [token for token in self.new if token.text != ","]:
            return self.file.location(items[0].start, items[-1].end)
        at = self.end if self.lead else self.start
        return self.file.location(at, at)

    @cached_property
    def words(self) -> tuple[set[str], set[str]]:
        """Those that it removes, and those that it adds."""
        old, new = (words_in(t.text for t in tokens) for tokens in (self.old, self.new))
        return old - new, new - old

    @property
    def renames(self) -> tuple[str, str] | None:
        if len(self.old) != 1 or len(self.new) != 1 or any(len(each) != 1 for each in self.words):
            return None
        (old,), (new,) = self.words
        is_name = all(word.isidentifier() and not keyword.iskeyword(word) for word in (old, new))
        return (old, new) if is_name else None

    @property
    def content(self) -> tuple[tuple[str, ...], ...]:
        """What it was and what it is, wherever that stands in a list."""
        sides = (self.old, self.new)
        return tuple(tuple(t.meaning for t in side if t.text != ",") for side in sides)


Hunks = tuple[Hunk, ...]
"""One edit: a single hunk, all those of a rename, or the two ends of a move or an exchange."""


def words_in(texts: Iterable[str]) -> set[str]:
    return set(re.findall(r"\d+\.\d*|\w+", " ".join(texts)))


def as_edits(hunks: Sequence[Hunk]) -> list[Hunks]:
    contents = {hunk.content for hunk in hunks}
    edits = defaultdict[Hashable, list[Hunk]](list)
    for hunk in hunks:
        has_moved = any(hunk.content) and hunk.content[::-1] in contents
        edits[frozenset(hunk.content) if has_moved else hunk.renames or hunk].append(hunk)
    return list(map(tuple, edits.values()))


def put_back(hunks: Iterable[Hunk]) -> dict[str, bytes]:
    """The files as they are without these changes."""
    texts: dict[FileVersion, str] = {}
    for hunk in sorted(hunks, key=lambda hunk: (hunk.start, hunk.end), reverse=True):
        text = texts.get(hunk.file, hunk.file.text)
        texts[hunk.file] = text[: hunk.start] + hunk.old_text + text[hunk.end :]
    return {file.path: file.encoded(text) for file, text in texts.items()}


def hunks_between(old: FileVersion, new: FileVersion) -> Iterator[Hunk]:
    old_lines = in_order_of(new.lines, old.lines) if is_source(new.path) else old.lines
    meanings = ([(line.indent, line.meaning) for line in side] for side in (old_lines, new.lines))
    for theirs, ours in _differences(*meanings):
        before, after = old_lines[theirs], new.lines[ours]
        at = new.lines[ours.start - 1].end if ours.start else 0
        i = j = 0
        for next_i, next_j in (*_paired(before, after), (len(before), len(after))):
            if (i, j) != (next_i, next_j):
                yield _of_lines(old, before[i:next_i], new, after[j:next_j], at)
            if next_i < len(before):
                yield from _within_line(old, before[next_i], new, after[next_j])
                at = after[next_j].end
            i, j = next_i + 1, next_j + 1


def _differences(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[_Span]:
    head = _common_start(old, new)
    tail = _common_start(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if len(old) + len(new) > _LONGEST_DIFF:
        return [(slice(head, head + len(old)), slice(head, head + len(new)))]
    return [
        (slice(head + a, head + b), slice(head + c, head + d))
        for tag, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes()
        if tag != "equal"
    ]


def _common_start(old: Sequence[Hashable], new: Sequence[Hashable]) -> int:
    differing = (i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))


def _paired(old: Sequence[LogicalLine], new: Sequence[LogicalLine]) -> list[tuple[int, int]]:
    """The indices of each old line and of what has become of it, in order."""
    if [line.indent for line in old] == [line.indent for line in new]:
        return [(i, i) for i in range(len(old))]
    if not old or not new or max(len(old), len(new)) > _LONGEST_PAIRING:
        return []
    likeness, i, j = max(
        (SequenceMatcher(None, a.meaning, b.meaning).quick_ratio() * (a.indent == b.indent), i, j)
        for i, a in enumerate(old)
        for j, b in enumerate(new)
    )
    if likeness < _SAME_LINE:
        return []
    later = ((i + 1 + a, j + 1 + b) for a, b in _paired(old[i + 1 :], new[j + 1 :]))
    return [*_paired(old[:i], new[:j]), (i, j), *later]


def _of_lines(
    old: FileVersion,
    before: Sequence[LogicalLine],
    new: FileVersion,
    after: Sequence[LogicalLine],
    at: int,
) -> Hunk:
    old_text = "".join(old.text[line.start : line.end] for line in before)
    start, end = (after[0].start, after[-1].end) if after else (at, at)
    # Lines that are only indented under a new one are not what has changed.
    kept = {line.meaning for line in before} & {line.meaning for line in after}
    if all(line.meaning in kept for line in (*before, *after)):
        kept = set()
    theirs, ours = (
        tuple(token for line in lines if line.meaning not in kept for token in line.tokens)
        for lines in (before, after)
    )
    return Hunk(new, start, end, old_text, theirs, ours)


def _within_line(
    old: FileVersion, before: LogicalLine, new: FileVersion, after: LogicalLine
) -> Iterator[Hunk]:
    """One for each argument or item that has changed."""
    spans: list[_Span] = []
    for theirs, ours in _token_differences(before.meaning, after.meaning):
        if spans and not _is_complete(before, after, spans[-1], ours.start):
            first_theirs, first_ours = spans.pop()
            theirs, ours = (
                slice(first_theirs.start, theirs.stop),
                slice(first_ours.start, ours.stop),
            )
        spans.append((theirs, ours))
    for theirs, ours in spans:
        old_text = old.text[slice(*_extent(before, theirs))]
        tokens = before.tokens[theirs], after.tokens[ours]
        yield Hunk(new, *_extent(after, ours), old_text, *tokens, after.tokens[: ours.start])


def _token_differences(old: Sequence[str], new: Sequence[str]) -> Iterator[_Span]:
    """A diff is free to take `[8, 16]` to `[16, 32]` for a shift, and to cut through a call."""
    if len(old) == len(new) and all(
        a == b or _SEPARATORS.isdisjoint((a, b)) for a, b in zip(old, new, strict=True)
    ):
        yield from ((slice(i, i + 1),) * 2 for i in range(len(old)) if old[i] != new[i])
        return
    for span in _differences(old, new):
        theirs, ours = span
        side, place = (old, theirs) if ours.start == ours.stop else (new, ours)
        if theirs.start == theirs.stop or ours.start == ours.stop:
            back = _back_to_separator(side, place)
            theirs, ours = (slice(each.start - back, each.stop - back) for each in span)
        yield theirs, ours


def _back_to_separator(tokens: Sequence[str], place: slice) -> int:
    """How far an insertion or deletion can be moved left, so that it starts with an item."""
    for back in range(place.start):
        start, stop = place.start - back, place.stop - back
        is_item = tokens[start - 1] in _SEPARATORS or tokens[start] == ","
        if is_item and _is_balanced(tokens[start:stop]):
            return back
        if tokens[start - 1] != tokens[stop - 1]:
            break
    return 0


def _is_complete(before: LogicalLine, after: LogicalLine, span: _Span, next_start: int) -> bool:
    theirs, ours = span
    is_apart = not _SEPARATORS.isdisjoint(after.meaning[ours.stop : next_start])
    return is_apart and _is_balanced(before.meaning[theirs]) and _is_balanced(after.meaning[ours])


def _is_balanced(tokens: Sequence[str]) -> bool:
    depths = [0, *accumulate(NESTING.get(token, 0) for token in tokens)]
    return min(depths) == depths[-1] == 0


def _extent(line: LogicalLine, place: slice) -> tuple[int, int]:
    """With the space on both sides, which keeps words apart when other text takes its place."""
    start = line.tokens[place.start - 1].end if place.start else line.start
    return start, line.tokens[place.stop].start if place.stop < len(line.tokens) else line.end - 1
