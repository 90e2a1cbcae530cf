"""`--update-baseline`. A finding that the analysis cannot see is not thereby resolved."""

import hashlib
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from operator import contains, eq
from typing import NamedTuple

from tflint_ckpt.analysis.analysis import AGAINST, Analysis, analyse
from tflint_ckpt.analysis.incomplete_runs import (
    damage,
    damaged_inputs,
    may_read,
    missing_imports,
    unknown_part,
)
from tflint_ckpt.analysis.lock.locked_runs import default_command, script_key
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.commands.check.baseline.file import (
    Accepted,
    Baseline,
    baseline_of,
    render_baseline,
)
from tflint_ckpt.commands.check.baseline.fingerprints import version_1_fingerprint
from tflint_ckpt.commands.check.baseline.matching import covers, entries_for, merged, pair
from tflint_ckpt.commands.check.findings import (
    all_findings,
    new_findings,
    selected_rules,
    validate_and_analyse,
)
from tflint_ckpt.commands.check.projects import assign_checkpoint
from tflint_ckpt.commands.paths import root_name
from tflint_ckpt.core.diagnostic import Diagnostic
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.writing import write_atomically
from tflint_ckpt.discovery.old_project import with_revision
from tflint_ckpt.discovery.path_filter import PathFilter
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.lock.entries import stored_gap
from tflint_ckpt.restore.wording import count

_LOG = logging.getLogger("tflint_ckpt")


class _Obstacle(NamedTuple):
    gap: Gap
    concerns: Callable[[str], bool]
    """Whether it may hide findings in a file."""
    source: str
    """The script or locked checkpoint that meets it."""

    @property
    def digest(self) -> str:
        text = "\0".join((self.source, self.gap.location.path, stored_gap(self.gap.message)))
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]

    def hides(self, entry: Accepted) -> bool:
        return self.source in _sources(entry) or self.concerns(entry.path)


def _sources(entry: Accepted) -> list[str]:
    return [source.partition(AGAINST)[0] for source in entry.failures]


def update_baselines(projects: Sequence[Project]) -> int:
    """Write today's findings to each project's baseline, and count the entries."""
    if not any(project.settings.baseline for project in projects):
        raise UsageError("--update-baseline needs --baseline FILE, or `baseline` in the settings")
    accepted = 0
    for project in assign_checkpoint(projects):
        if project.settings.baseline:
            accepted += _write_baseline(project, project.settings.baseline)
        elif new_findings(validate_and_analyse(project)):
            _LOG.warning(f"{root_name(project)} has no `baseline` setting, so its findings stay")
    return accepted


def _write_baseline(project: Project, name: str) -> int:
    path_filter, codes = PathFilter(project), {rule.code for rule in selected_rules(project)}
    path = project.root / name
    old = baseline_of(project) if path.exists() else Baseline()
    analysis = analyse(with_revision(project))

    def was_checked(entry: Accepted) -> bool:
        return entry.code in codes and path_filter.covers(entry.path) and not project.runs_are_given

    new = _updated(analysis, old, all_findings(analysis), was_checked)
    write_atomically(path, render_baseline(new))
    return len(new.entries)


def _updated(
    analysis: Analysis,
    old: Baseline,
    findings: Sequence[Diagnostic],
    was_checked: Callable[[Accepted], bool],
) -> Baseline:
    """Today's findings, and the entries that were left out or that a new obstacle may hide."""
    project = analysis.project
    entries = entries_for(project, findings)
    obstacles = list(_obstacles(analysis, old))
    new = [each for each in obstacles if each.digest not in old.gaps]
    hiding: set[str] = set()
    kept = Counter[tuple[str, Gap]]()

    for entry, index in _not_found_again(analysis, old, findings, entries):
        reasons = [each for each in new if each.hides(entry)]
        hiding.update(each.digest for each in reasons)
        if was_checked(entry):
            if not (gap := damage(project, entry.path) or (reasons[0].gap if reasons else None)):
                continue
            kept[entry.path, gap] += 1
        if index is None:
            entries.append(entry)
        else:
            entries[index] = merged(entries[index], entry)

    for (path, gap), number in kept.items():
        what = f"{count(number, 'accepted finding')} in {path}"
        _LOG.warning("kept %s, which cannot be recomputed: %s: %s", what, *gap)
    for error in project.sources.unreadable.values() if kept else ():
        _LOG.warning("nothing is checked in %s", error)
    # An obstacle stays new for as long as it may hide an entry.
    gaps = frozenset(each.digest for each in obstacles) - hiding
    return Baseline(tuple(entries), gaps | old.gaps if project.runs_are_given else gaps)


def _not_found_again(
    analysis: Analysis, old: Baseline, findings: Sequence[Diagnostic], today: Sequence[Accepted]
) -> list[tuple[Accepted, int | None]]:
    """The entries that accept more than today's findings, each with the index of what remains."""
    paired = pair(analysis.project, old.entries, today)
    indices = {id(entry): index for index, entry in enumerate(paired)}
    by_fingerprint = {version_1_fingerprint(analysis.project, each): each for each in findings}
    lost: list[tuple[Accepted, int | None]] = []
    for entry in old.entries:
        if entry.keys is not None:
            finding = by_fingerprint.get(entry.fingerprint)
            if finding is None or len(finding.keys) < entry.keys:
                lost.append((entry, None))
        elif (index := indices.get(id(entry))) is None or not covers(today[index], entry):
            lost.append((entry, index))
    return lost


def _obstacles(analysis: Analysis, old: Baseline) -> Iterator[_Obstacle]:
    """The likeliest causes come first."""
    project = analysis.project
    runs = [*analysis.all_runs, *_undiscovered_runs(analysis, old)]

    read = {path for run in runs for path in run.inputs}
    named = cache(partial(may_read, project))

    def of(run: Run, gaps: Iterable[Gap | None]) -> Iterator[_Obstacle]:
        def concerns(path: str) -> bool:
            is_unread = path not in read and project.files.is_file(path)
            readers = (each for each in analysis.verdicts if each.saving_run is run)
            return is_unread or named(run)(path) or any(path in each.inputs for each in readers)

        return (_Obstacle(gap, concerns, script_key(project, run.command)) for gap in gaps if gap)

    for run in runs:
        yield from of(run, damaged_inputs(project, run))
    for run in runs:
        yield from of(run, (run.stopped, *run.gaps, *missing_imports(project, run)))
    for run in analysis.runs:
        yield from of(run, map(unknown_part, run.made))
    for verdict in analysis.verdicts:
        source = script_key(project, verdict.run.command)
        is_its_file = partial(eq, verdict.restore.location.path)
        yield from (_Obstacle(gap, is_its_file, source) for gap in verdict.gaps)
    for locked in analysis.lock_checks:
        if locked.gap:
            yield _Obstacle(locked.gap, partial(contains, locked.inputs), locked.entry.label)


def _undiscovered_runs(analysis: Analysis, old: Baseline) -> Iterator[Run]:
    """A script is not discovered when the module through which it uses TensorFlow is missing."""
    project = analysis.project
    read = {path for run in analysis.all_runs for path in run.inputs}
    paths = {path for entry in old.entries for path in (entry.path, *_sources(entry))}
    runner = Runner(project)
    for path in sorted(paths.intersection(project.source_paths) - read):
        yield runner.run(default_command(project, path))
