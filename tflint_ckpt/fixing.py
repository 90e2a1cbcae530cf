"""`--fix` and `--diff`: fix what the rules find, until nothing is left to fix."""

import difflib
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tflint_ckpt.core.diagnostic import Diagnostic
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.writing import write_atomically
from tflint_ckpt.pipeline.check import findings
from tflint_ckpt.project.analysis import Analysis, analyse
from tflint_ckpt.project.files import relative_path
from tflint_ckpt.project.focus import Focus
from tflint_ckpt.project.project import Project
from tflint_ckpt.repair.fixes import key_maps, verified_fixes
from tflint_ckpt.repair.keymap import Renaming, write_maps
from tflint_ckpt.rules import unnamed_layer, unnamed_variable

FIXABLE = (unnamed_variable.RULE.code, unnamed_layer.RULE.code)


@dataclass(frozen=True)
class Repair:
    project: Project
    """As it is on disk."""
    count: int
    contents: Mapping[str, bytes]
    maps: Sequence[Renaming]

    def apply(self) -> Path | None:
        """Write the files, and return the key map's path if keys change."""
        project = self.project
        for path in self.contents:
            if project.files.read(path) != _on_disk(project.root / path):
                raise UsageError(f"{path} changed while it was being fixed; nothing was written")
            if not _is_writable((project.root / path).resolve()):
                raise UsageError(f"{path} is read-only; nothing was written")
        # The map goes first, so that an interruption never leaves new keys without it.
        map_path = write_maps(project.root, self.maps) if self.maps else None
        for path, data in self.contents.items():
            write_atomically(project.root / path, data)
        return map_path

    def patch(self) -> Iterator[bytes]:
        """A unified diff, in the files' own bytes, that applies from the current folder."""
        for path, data in sorted(self.contents.items()):
            name = relative_path(self.project.root / path, Path.cwd().resolve()).encode()
            old, new = (
                each.splitlines(True) for each in (self.project.files.read(path) or b"", data)
            )
            for line in difflib.diff_bytes(
                difflib.unified_diff, old, new, b"a/" + name, b"b/" + name
            ):
                is_ended = line.endswith((b"\n", b"\r"))
                yield line if is_ended else line + b"\n\\ No newline at end of file\n"


def _on_disk(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _is_writable(path: Path) -> bool:
    """Replacing a file takes only its folder's permission, and would override the file's own."""
    has_write_bit = bool(path.stat().st_mode & 0o222)
    return has_write_bit and os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)


def repair(project: Project, *, unsafe: bool) -> Repair:
    first = analysis = analyse(replace(project, trace=None))
    count, originals, contents = 0, dict[str, bytes](), dict[str, bytes]()
    # Each round names at least one call, which may bring another within reach.
    while (outcome := verified_fixes(analysis, _fixable(analysis), unsafe=unsafe)).fixes:
        for path in outcome.contents:
            originals.setdefault(path, project.files.read(path) or b"")
        analysis, count = outcome.analysis, count + len(outcome.fixes)
        contents |= outcome.contents
    return Repair(project.edited(originals), count, contents, key_maps(first, analysis))


def _fixable(analysis: Analysis) -> set[Location]:
    """Only files that the user asked about are changed."""
    focus = Focus(analysis.project)
    places = (finding.location for finding in findings(analysis) if finding.code in FIXABLE)
    return {place for place in places if focus.covers(place.path)}


def with_fixes(analysis: Analysis, found: list[Diagnostic]) -> list[Diagnostic]:
    """The findings, each with its safe fix if it has one."""
    places = {finding.location for finding in found if finding.code in FIXABLE}
    fixes = verified_fixes(analysis, places, unsafe=False).fixes
    return [
        replace(finding, fix=fixes.get(finding.location)) if finding.code in FIXABLE else finding
        for finding in found
    ]
