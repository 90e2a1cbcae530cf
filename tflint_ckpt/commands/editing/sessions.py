"""The projects of the open documents, each analysed again only when its inputs have changed."""

import codecs
import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tflint_ckpt.analysis.analysis import Analysis, analyse, unreadable_files
from tflint_ckpt.cache.runs import RunCache
from tflint_ckpt.commands.check.findings import new_findings
from tflint_ckpt.commands.editing.restores import RestoreCall, calls_of
from tflint_ckpt.commands.editing.watching import Watch, WatchedFiles, real_path
from tflint_ckpt.core.bugs import request_for_report
from tflint_ckpt.core.diagnostic import Diagnostic
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.discovery.buffers import with_buffers
from tflint_ckpt.discovery.files import relative_path
from tflint_ckpt.discovery.old_project import commit_of, with_revision
from tflint_ckpt.discovery.opening import open_project
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.roots import find_root, nested_projects
from tflint_ckpt.discovery.sources import Sources
from tflint_ckpt.rules import unreadable_source
from tflint_ckpt.syntax import ParsedFile
from tflint_ckpt.syntax.decoding import encoding_of


@dataclass(frozen=True, eq=False)
class CheckedProject:
    analysis: Analysis
    """Of the last text that parsed, so that findings do not flicker while code is half typed."""
    findings: list[Diagnostic]
    typed: Project
    """The project with the text that the editor shows."""
    syntax_errors: list[Diagnostic]
    """Of the files whose older text was analysed. They are located in `typed`."""
    omission: str | None = None
    """Why it was not checked against the revision in its settings."""

    @property
    def project(self) -> Project:
        return self.analysis.project

    @cached_property
    def restores(self) -> list[RestoreCall]:
        return calls_of(self.analysis)


class CheckFailure(NamedTuple):
    """Why a project could not be checked."""

    message: str

    @classmethod
    def of(cls, error: Exception) -> "CheckFailure":
        return cls(str(error) if isinstance(error, UsageError) else request_for_report(error))


Outcomes = Mapping[Path, CheckedProject | CheckFailure]
"""The outcome of each open document's project, and by its root, of each project inside those."""


def checks_of(outcomes: Outcomes) -> list[CheckedProject]:
    """A project that lies inside another comes before it, to have the first word on a file."""
    checks = {each for each in outcomes.values() if isinstance(each, CheckedProject)}
    return sorted(checks, key=lambda check: check.project.root, reverse=True)


@dataclass
class OpenProjects:
    _by_root: dict[Path, "_Session"] = field(default_factory=dict)

    def check(self, documents: Mapping[Path, str], folders: Collection[Path]) -> Outcomes:
        """`folders` are the workspace's, innermost first. It costs little when nothing changed."""
        _leave_deleted_folder()
        outcomes: dict[Path, CheckedProject | CheckFailure] = {}
        roots = {}
        for path in documents:
            folder = next(filter(path.is_relative_to, folders), path.parent)
            try:
                roots[path] = find_root(path.parent) or folder
            except Exception as error:
                outcomes[path] = CheckFailure.of(error)
        by_root: dict[Path, CheckedProject | CheckFailure] = {}
        pending = set(roots.values())
        while pending:
            root = min(pending)
            outcome = by_root[root] = self._by_root.setdefault(root, _Session(root)).check(
                documents
            )
            if isinstance(outcome, CheckedProject):
                # It leaves their runs to them, though those may import its files.
                roots |= {root / each.root: root / each.root for each in outcome.project.nested}
            pending = set(roots.values()).difference(by_root)
        self._by_root = {root: self._by_root[root] for root in by_root}
        return outcomes | {path: by_root[root] for path, root in roots.items()}


class _Session:
    """One project, and what is kept from one of its analyses to the next."""

    def __init__(self, root: Path) -> None:
        self._root, self._watch = root, Watch(root)
        self._on_disk: Project | None = None
        self._commit: str | None = None
        """Where the revision in the settings pointed when it was opened, or what was wrong."""
        self._omission: str | None = None
        self._buffers: Mapping[str, bytes] = {}
        self._last_good: dict[str, bytes] = {}
        self._cache = RunCache()
        self._parsed: dict[str, ParsedFile] = {}
        self._outcome: CheckedProject | CheckFailure | None = None

    def check(self, documents: Mapping[Path, str]) -> CheckedProject | CheckFailure:
        while True:
            outcome = self._check(buffers := self._buffers_of(documents))
            # Only an analysis shows under which other names it reads an open document.
            if self._buffers_of(documents) == buffers:
                return outcome

    def _buffers_of(self, documents: Mapping[Path, str]) -> dict[str, bytes]:
        by_file = {real_path(path): text for path, text in documents.items()}
        texts = {
            path: by_file[file]
            for path in self._watch.indirect
            if (file := real_path(self._root / path)) in by_file
        }
        inside = (path for path in documents if path.is_relative_to(self._root))
        texts |= {relative_path(path, self._root): documents[path] for path in inside}
        return {path: _encoded(text) for path, text in texts.items()}

    def _check(self, buffers: Mapping[str, bytes]) -> CheckedProject | CheckFailure:
        changed = self._watch.take_changed()
        if changed or (self._on_disk and _commit_or_error(self._on_disk) != self._commit):
            self._on_disk = None
        changed |= self._edited(buffers)
        self._buffers = buffers
        # A project that fails to open is tried each time, since what it waits for is not known.
        if changed or self._outcome is None or self._on_disk is None:
            # No outcome stands while the work goes on, since it may be cancelled.
            self._outcome = None
            self._parsed = {path: m for path, m in self._parsed.items() if path not in changed}
            try:
                self._outcome = self._analyse()
            except Exception as error:
                self._outcome = CheckFailure.of(error)
        if isinstance(self._outcome, CheckedProject):
            self._last_good = _code_in_use(self._outcome.analysis, buffers)
        return self._outcome

    def _edited(self, buffers: Mapping[str, bytes]) -> set[str]:
        """Merely opening or closing a file does not count."""
        differing = {path for path, _ in buffers.items() ^ self._buffers.items()}
        if self._on_disk is None:
            return differing
        saved = {path: self._on_disk.files.read(path) for path in buffers.keys() ^ self._buffers}
        old, new = saved | dict(self._buffers), saved | dict(buffers)
        return {path for path in differing if old[path] != new[path]}

    def _analyse(self) -> CheckedProject:
        self._on_disk = self._on_disk or self._open()
        typed = with_buffers(self._on_disk, self._buffers)
        typed.sources.parsed = self._parsed
        last_good = {
            path: data
            for path, data in self._last_good.items()
            if path in self._buffers and typed.sources.module(path) is None
        }
        analysis = analyse(typed.edited(last_good) if last_good else typed, self._cache)
        as_typed = replace(analysis, unreadable=unreadable_files(typed))
        errors = unreadable_source.check(as_typed) if last_good else ()
        return CheckedProject(analysis, new_findings(analysis), typed, list(errors), self._omission)

    def _open(self) -> Project:
        with self._watch.adding_reads():
            project = open_project(cwd=self._root)
            project = replace(project, nested=nested_projects(self._root, project.paths))
        for name, checkpoint in project.run_checkpoints.items():
            self._watch.add_checkpoint(name)
            self._watch.add_checkpoint(checkpoint.path)
        files = WatchedFiles(project.files, self._watch)
        project = replace(project, sources=Sources(files, project.sources.store))
        self._commit, self._omission = _commit_or_error(project), None
        try:
            return with_revision(project)
        except UsageError as error:
            self._omission = str(error)
            return project


def _leave_deleted_folder() -> None:
    """A server may outlive the folder that it started in, without which `relpath` fails."""
    try:
        os.getcwd()
    except FileNotFoundError:
        # Not into a project, where some systems would look for programs such as git.
        os.chdir(Path(__file__).parent)


def _commit_or_error(project: Project) -> str | None:
    try:
        return commit_of(project)
    except UsageError as error:
        return str(error)


def _code_in_use(analysis: Analysis, paths: Iterable[str]) -> dict[str, bytes]:
    """A syntax error in any other file is none of our business."""
    project = analysis.project
    return {
        path: project.files.read(path) or b""
        for path in paths
        if path in project.source_paths
        and path not in project.sources.unreadable
        and any(path in run.inputs for run in analysis.all_runs)
    }


def _encoded(text: str) -> bytes:
    data = text.encode(errors="replace")
    # The editor has obeyed the coding declaration already, and a byte order mark overrules it.
    is_misread = not data.isascii() and not encoding_of(data).startswith("utf-8")
    return codecs.BOM_UTF8 + data if is_misread else data
