"""`--fix` and `--diff`: fix what the rules find, until nothing is left to fix.

An unsafe fix's name is the `name=` that was handed to the initial value by mistake, which is moved;
else the Python name or dict key that the result is bound to; else today's. A fix is left out when a
run could no longer restore what another saves, as when two scripts use other Python names. A name
that a string such as `"dense/BiasAdd:0"` refers to stays. Look for other uses of the old names
yourself, as in a test on `v.name`.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from tflint_ckpt.analysis.analysis import Analysis, analyse
from tflint_ckpt.commands.check.findings import new_findings
from tflint_ckpt.commands.check.fixable import FIXABLE
from tflint_ckpt.commands.check.projects import without_shared_files
from tflint_ckpt.commands.paths import from_current_folder
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.writing import uninterrupted, write_atomically
from tflint_ckpt.discovery.path_filter import PathFilter
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.repair.fixes import key_maps, verified_fixes
from tflint_ckpt.repair.keymap import Renaming, write_maps
from tflint_ckpt.repair.patch import file_patch, patch_folder


class _Change(NamedTuple):
    path: str
    old: bytes
    new: bytes


@dataclass(frozen=True)
class _ProjectFixes:
    project: Project
    """As it is on disk."""
    count: int
    contents: Mapping[str, bytes]
    maps: Sequence[Renaming]


@dataclass(frozen=True)
class FixPlan:
    repairs: Sequence[_ProjectFixes]

    @property
    def finding_count(self) -> int:
        return sum(each.count for each in self.repairs)

    @property
    def file_count(self) -> int:
        return sum(len(each.contents) for each in self.repairs)

    def patch(self) -> tuple[Path, list[bytes]]:
        """The folder in which `git apply` takes the patch, and its lines."""
        changes = _changes(self.repairs)
        folder, lines = patch_folder(changes), list[bytes]()
        for file, change in changes.items():
            lines += file_patch(file, change.old, change.new, folder)
        return folder, lines

    def applied_to(self, projects: Sequence[Project]) -> list[Project]:
        """The projects that were planned for, with the fixes in memory."""
        return [p.edited(each.contents) for p, each in zip(projects, self.repairs, strict=True)]

    def write(self) -> list[Path]:
        """Write all the files or none, and return the key maps that were needed."""
        changes = _changes(self.repairs)
        for file, change in changes.items():
            if change.old != _on_disk(file):
                raise UsageError(
                    f"{change.path} changed while it was being fixed; nothing was written"
                )
            if not _is_writable(file):
                raise UsageError(f"{change.path} is read-only; nothing was written")
        maps, written = list[Path](), list[Path]()
        with uninterrupted():
            try:
                # The maps come first and go last, so that new keys are never left without them.
                maps.extend(
                    write_maps(each.project.root, each.maps) for each in self.repairs if each.maps
                )
                for file, change in changes.items():
                    write_atomically(file, change.new)
                    written.append(file)
            except UsageError as error:
                for file in reversed(written):
                    write_atomically(file, changes[file].old)
                for path in maps:
                    path.unlink()
                raise UsageError(f"{error}; nothing was changed") from error
        return maps


def fix(projects: Sequence[Project], *, unsafe: bool) -> FixPlan:
    """Work out the fixes. Nothing is written yet."""
    return FixPlan([_repair(project, unsafe=unsafe) for project in without_shared_files(projects)])


def _changes(repairs: Sequence[_ProjectFixes]) -> dict[Path, _Change]:
    """By the file that holds the text, which is not the link that leads to it."""
    changes: dict[Path, _Change] = {}
    for each in repairs:
        project, rewrite_path = each.project, from_current_folder(each.project)
        for path, new in sorted(each.contents.items()):
            old = project.files.read(path) or b""
            changes[(project.root / path).resolve()] = _Change(rewrite_path(path), old, new)
    return changes


def _on_disk(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _is_writable(path: Path) -> bool:
    """Replacing a file takes only its folder's permission, and would override the file's own."""
    has_write_bit = bool(path.stat().st_mode & 0o222)
    return has_write_bit and os.access(path, os.W_OK)


def _repair(project: Project, *, unsafe: bool) -> _ProjectFixes:
    first = analysis = analyse(replace(project, trace=None))
    count, originals, contents = 0, dict[str, bytes](), dict[str, bytes]()
    # Each round names at least one call, which may bring another within reach.
    while (outcome := verified_fixes(analysis, _fixable(analysis), unsafe=unsafe)).fixes:
        for path in outcome.contents:
            originals.setdefault(path, project.files.read(path) or b"")
        analysis, count = outcome.analysis, count + len(outcome.fixes)
        contents |= outcome.contents
    return _ProjectFixes(project.edited(originals), count, contents, key_maps(first, analysis))


def _fixable(analysis: Analysis) -> set[Location]:
    """Only files that the user asked about are changed."""
    path_filter = PathFilter(analysis.project)
    places = (finding.location for finding in new_findings(analysis) if finding.code in FIXABLE)
    return {place for place in places if path_filter.covers(place.path)}
