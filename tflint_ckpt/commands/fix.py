"""`--fix` and `--diff`: fix what the rules find, until nothing is left to fix."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from tflint_ckpt.analysis.analysis import Analysis, analyse
from tflint_ckpt.commands.check.findings import findings
from tflint_ckpt.commands.check.projects import sparing_shared_files
from tflint_ckpt.commands.paths import from_current_folder
from tflint_ckpt.core.diagnostic import Diagnostic
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.writing import uninterrupted, write_atomically
from tflint_ckpt.discovery.focus import Focus
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.repair.fixes import key_maps, verified_fixes
from tflint_ckpt.repair.keymap import Renaming, write_maps
from tflint_ckpt.repair.patch import file_patch, patch_folder
from tflint_ckpt.rules import unnamed_layer, unnamed_variable

FIXABLE = (unnamed_variable.RULE.code, unnamed_layer.RULE.code)


class _Change(NamedTuple):
    path: str
    old: bytes
    new: bytes


@dataclass(frozen=True)
class Repair:
    project: Project
    """As it is on disk."""
    count: int
    contents: Mapping[str, bytes]
    maps: Sequence[Renaming]


def apply_all(repairs: Sequence[Repair]) -> list[Path]:
    """Write all the files or none, and return the key maps of the projects whose keys change."""
    changes = _changes(repairs)
    for file, change in changes.items():
        if change.old != _on_disk(file):
            raise UsageError(f"{change.path} changed while it was being fixed; nothing was written")
        if not _is_writable(file):
            raise UsageError(f"{change.path} is read-only; nothing was written")
    maps, written = list[Path](), list[Path]()
    with uninterrupted():
        try:
            # The maps come first and go last, so that new keys are never left without them.
            maps.extend(write_maps(each.project.root, each.maps) for each in repairs if each.maps)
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


def patch(repairs: Sequence[Repair]) -> tuple[Path, list[bytes]]:
    """The folder in which `git apply` takes the patch, and its lines."""
    changes = _changes(repairs)
    folder, lines = patch_folder(changes), list[bytes]()
    for file, change in changes.items():
        lines += file_patch(file, change.old, change.new, folder)
    return folder, lines


def _changes(repairs: Sequence[Repair]) -> dict[Path, _Change]:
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


def repair_all(projects: Sequence[Project], *, unsafe: bool) -> list[Repair]:
    return [repair(project, unsafe=unsafe) for project in sparing_shared_files(projects)]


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
