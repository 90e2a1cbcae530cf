"""Fixes that are shown to do what they say, by interpreting their result."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from tflint_ckpt.analysis.analysis import Analysis, analyse
from tflint_ckpt.analysis.lock.locked_runs import run_key
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.core.diagnostic import Status
from tflint_ckpt.core.events import Transfer
from tflint_ckpt.core.fix import Edit, Fix
from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.location import Location, is_notebook
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.repair.keymap import KeyMap, Renaming
from tflint_ckpt.repair.proposals import proposals
from tflint_ckpt.repair.splicing import spliced, spliced_cells

MAX_TRIALS = 32
"""How often the project is interpreted again in search of the fixes that hold."""


@dataclass(frozen=True)
class FixResult:
    analysis: Analysis
    """Of the project with the fixes applied."""
    fixes: Mapping[Location, Fix] = field(default_factory=dict)
    contents: Mapping[str, bytes] = field(default_factory=dict)
    """The files that they change."""


def unverified_fixes(
    analysis: Analysis, places: Collection[Location], *, unsafe: bool, in_cells: bool = False
) -> dict[Location, Fix]:
    """Only an editor can apply a fix `in_cells` of a notebook."""
    project = analysis.project
    calls = {
        place: project.sources.text_at(place)
        for place in places
        if in_cells or not is_notebook(place.path)
    }
    sources = (project.files.read(path) or b"" for path in project.source_paths)
    return proposals(analysis.runs, analysis.unreached, calls, sources, unsafe=unsafe)


def verified_fixes(
    analysis: Analysis, places: Collection[Location], *, unsafe: bool, in_cells: bool = False
) -> FixResult:
    """The fixes, for the calls at these places, that hold when they are applied together."""
    best = FixResult(analysis)
    proposed = unverified_fixes(analysis, places, unsafe=unsafe, in_cells=in_cells)
    pending = [list(_non_overlapping(proposed))]
    for _ in range(MAX_TRIALS):
        if not pending or not (batch := pending.pop()):
            break
        if outcome := _try_fixes(analysis, {**best.fixes, **dict(batch)}):
            best = outcome
        elif len(batch) > 1:
            # The later half goes first, since naming a call cannot shift the numbers before it.
            pending += batch[: len(batch) // 2], batch[len(batch) // 2 :]
    return best


def _non_overlapping(fixes: Mapping[Location, Fix]) -> Iterator[tuple[Location, Fix]]:
    """Without the fixes whose edit touches an earlier one's."""
    taken: dict[str, list[Location]] = defaultdict(list)
    for place, fix in fixes.items():
        span = fix.edit.location
        if all(span[3:5] < other[1:3] or other[3:5] < span[1:3] for other in taken[span.path]):
            taken[span.path].append(span)
            yield place, fix


def _try_fixes(before: Analysis, fixes: Mapping[Location, Fix]) -> FixResult | None:
    edits: dict[str, list[Edit]] = defaultdict(list)
    for fix in fixes.values():
        edits[fix.edit.location.path].append(fix.edit)
    contents: dict[str, bytes] = {}
    links = _links(before, edits)
    for path, own in edits.items():
        splice = spliced_cells if is_notebook(path) else spliced
        data = splice(before.project.files.read(path) or b"", own)
        if data is None or any(contents.setdefault(each, data) != data for each in links[path]):
            return None
    named = {place._replace(path=each) for place in fixes for each in links[place.path]}
    after = analyse(
        replace(before.project, trace=None, revision=None).edited(contents), before.cache
    )
    keep_keys = all(fix.safe for fix in fixes.values())
    holds = (
        _invariants(before, named, keep_keys) == _invariants(after, (), keep_keys)
        and after.project.sources.unreadable.keys() == before.project.sources.unreadable.keys()
        and _restores_hold(before, after)
    )
    return FixResult(after, fixes, contents) if holds else None


def _links(analysis: Analysis, paths: Collection[str]) -> dict[str, set[str]]:
    """An edit shows under every link by which a run reads the file."""
    root, by_file = analysis.project.root, defaultdict[object, set[str]](set)
    for path in {*paths, *(path for run in analysis.all_runs for path in run.inputs)}:
        by_file[_identity(root / path)].add(path)
    return {path: links for links in by_file.values() for path in links}


def _identity(path: Path) -> object:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return path
    return (status.st_dev, status.st_ino) if status.st_ino else path


def _invariants(analysis: Analysis, named: Collection[Location], keep_keys: bool) -> object:
    """What must not change, given that the calls at `named` no longer leave their name open."""

    def describe(variable: Variable, is_reached: bool) -> object:
        automatic = sum(name.location not in named for name in variable.auto_names)
        # Code that no run reaches starts from an empty graph, so its numbers mean nothing.
        key = (variable.key, variable.certain) if keep_keys and is_reached else None
        return key, sizes_of(variable.shape), variable.dtype, automatic

    older = (each for run in analysis.runs for _, each in analysis.releases.older_runs(run))
    reached = [*analysis.runs, *older]
    return [
        (
            run.key,
            len(run.gaps),
            [[describe(v, run in reached) for v in each] for each in _variable_lists(run)],
        )
        for run in (*reached, *analysis.unreached)
    ]


def _variable_lists(run: Run) -> Iterator[Iterable[Variable]]:
    """All of a run's variables, then those of each save and restore, in the order of creation."""
    yield run.variables
    order = {variable.serial: index for index, variable in enumerate(run.made)}
    for event in run.events:
        if isinstance(event, Transfer):
            yield sorted(event.inventory.variables, key=lambda v: order.get(v.serial, -1))


def _restores_hold(before: Analysis, after: Analysis) -> bool:
    """No restore newly fails, but against a file from before, which the key map converts."""
    failures = _failures(after)
    stale = {at for at, v in failures.items() if v.source and v.source.file}
    if not failures.keys() - stale <= _failures(before).keys():
        return False
    # Such a file hides whether its readers still agree with the runs that save.
    return not stale or _is_renamed_alike(before, after)


def _failures(analysis: Analysis) -> dict[tuple[object, int], Verdict]:
    failed = (verdict for verdict in analysis.verdicts if verdict.status is Status.FAILED)
    return {(verdict.run.key, verdict.restore.location.line): verdict for verdict in failed}


def _is_renamed_alike(before: Analysis, after: Analysis) -> bool:
    """Whether each old key becomes the same new key in every save and restore."""
    keys: KeyMap = {}
    for old, new in zip(before.runs, after.runs, strict=True):
        _, *transferred = zip(_variable_lists(old), _variable_lists(new), strict=True)
        for lists in transferred:
            if any(keys.setdefault(a.key, b.key) != b.key for a, b in zip(*lists, strict=True)):
                return False
    return True


def key_maps(before: Analysis, after: Analysis) -> list[Renaming]:
    """The old keys and the new. A run has several maps where its checkpoints disagree on a key."""
    found: list[Renaming] = []
    for old, new in zip(before.all_runs, after.all_runs, strict=True):
        everything, *transferred = zip(_variable_lists(old), _variable_lists(new), strict=True)
        maps: list[KeyMap] = []
        for lists in transferred or [everything]:
            keys = {a.key: b.key for a, b in zip(*lists, strict=True)}
            if (agreeing := next((each for each in maps if _agree(each, keys)), None)) is None:
                maps.append(keys)
            else:
                agreeing.update(keys)
        is_reached = old in before.runs
        is_sure = is_reached and not old.gaps and all(v.certain for v in old.variables)
        for keys in maps:
            changed = {a: b for a, b in keys.items() if a != b}
            renaming = Renaming(run_key(before.project, old.command), changed, not is_sure)
            # Code that no run reaches only earns a map for checkpoints of its own.
            is_idle = not is_reached and any(
                not transferred or changed.items() <= each.keys.items() for each in found
            )
            if changed and not is_idle and renaming not in found:
                found.append(renaming)
    return found


def _agree(a: KeyMap, b: KeyMap) -> bool:
    return all(a[key] == b[key] for key in a.keys() & b.keys())
