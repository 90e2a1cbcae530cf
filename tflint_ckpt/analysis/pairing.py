"""Which saves a restore is checked against."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tflint_ckpt.analysis.runs import related
from tflint_ckpt.core.checkpoint import Checkpoint, Format
from tflint_ckpt.core.events import Event, FileChange, Matching, Purpose, Restore, Save
from tflint_ckpt.core.inventory import Gap, Inventory, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.text import HOLE, may_equal, same_checkpoint
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.restore.faults.lost_files import delivers
from tflint_ckpt.restore.faults.paths import Written, differs_in_format, names_a_file
from tflint_ckpt.restore.matching.layouts import reads
from tflint_ckpt.restore.timeline import ancestors

RESEMBLANCE = 1 / 3
"""The share of its weights that a restore has in common with a save that resembles it."""
_SAVING = re.compile(
    rb"Checkpoint|Saver|Supervisor|Estimator|TrainingSession"
    rb"|\.save_(weights|model)\(|(?i:model|net|saver)\w*\.save\("
)


@dataclass(frozen=True)
class CheckpointSource:
    """What a restore may read."""

    label: str
    inventory: Inventory
    run: Run | None = None
    save: Save | None = None
    by_path: bool = True
    """False when it only resembles the restore, which proves nothing."""
    file: Checkpoint | None = None
    copy: FileChange | None = None
    path: str | None = None
    """Where `copy` puts the save."""
    rivals: tuple["CheckpointSource", ...] = ()
    """Other saves to the path that may be the last, as in the other arm of an unknown test."""

    @classmethod
    def of_file(cls, file: Checkpoint) -> "CheckpointSource":
        return cls(file.path, file.inventory, file=file)

    def as_read_by(self, restore: Restore) -> Inventory:
        source = self.save or self.file
        falls_back = source and (restore.matching, source.matching) == (
            Matching.OBJECT,
            Matching.NAME,
        )
        if source and not falls_back and not reads(restore.matching, source.matching):
            ours, theirs = restore.matching.value, source.matching.value
            message = f"it matches by {ours}, and {self.label} is laid out by {theirs}"
        elif source and restore.config is not None and restore.config != source.config:
            message = f"the model is built from the config of another file than {self.label}"
        else:
            return self.inventory
        return Inventory((), (Gap(restore.location, message),))


def main_restores(run: Run, checkpoint: Checkpoint) -> list[Restore]:
    """The restores that a checkpoint from the user stands in for."""
    restores = [restore for restore in run.restores if not _own_saves(restore, run)] or run.restores
    restores = [r for r in restores if r.purpose is not Purpose.WARM_START] or restores

    def likeness(restore: Restore) -> tuple[int, int]:
        keys = restore.inventory.by_key.keys()
        return len(keys & checkpoint.inventory.by_key.keys()), len(keys)

    main = max(restores, key=likeness, default=None)
    return [restore for restore in restores if main and restore.path == main.path]


def file_at(project: Project, prefix: str, run: Run) -> Checkpoint | None:
    """Discovered runs skip ignored checkpoints, so that a laptop and CI agree."""
    spellings = {prefix, f"{prefix}.index", f"{prefix}/saved_model.pb"}
    hidden = run.command.discovered and spellings.isdisjoint(project.committed)
    found = None if HOLE in prefix or hidden else project.files.checkpoint(prefix)
    return found if found and found.format is not Format.GRAPH else None


def written_near(project: Project, restore: Restore, run: Run, runs: Sequence[Run]) -> Written:
    """The checkpoints that the run may find, on disk around its path or from saves."""
    written: dict[str, Location | None] = {}
    for folder in (
        restore.path,
        posixpath.dirname(restore.path),
        posixpath.join(restore.path, "../.."),
    ):
        folder = posixpath.normpath(folder)
        for name in () if HOLE in folder else project.files.listing(folder):
            prefix = posixpath.normpath(posixpath.join(folder, name)).removesuffix(".index")
            if name.endswith(".index") and file_at(project, prefix, run):
                written[prefix] = None
    saves = (save for other in (*partners(run, runs), run) for save in reversed(other.saves))
    for save in saves:
        fits = reads(restore.matching, save.matching) or differs_in_format(restore.path, save.path)
        if fits and HOLE not in posixpath.dirname(save.path):
            written.setdefault(save.path, save.location)
    return written


def is_copied_to(restore: Restore, run: Run, runs: Sequence[Run]) -> bool:
    """Whether a run may put a checkpoint at its path by copying, as a keeper of the best does."""
    copies = (change.written or change.touched for change in _changes(run, runs))
    return any(
        may_equal(f"{path}/{HOLE}", restore.path) or may_equal(path, restore.path + HOLE)
        for path in filter(None, copies)
    )


def is_copied_whole(restore: Restore, save: Save, run: Run, runs: Sequence[Run]) -> bool:
    """Whether each of the save's files may be copied to the restore's path."""
    copies = [change for change in _changes(run, runs) if change.written]
    return all(
        any(_may_bring(change, file) for change in copies)
        for file in replace(save, path=restore.path).files
    )


def _may_bring(change: FileChange, file: str) -> bool:
    target = change.written or ""
    # A hole in the target's name cannot turn one part of a checkpoint into another.
    part = re.search(r"\.(index$|meta$|data-)", posixpath.basename(change.source or ""))
    if part and f".{part[1]}" not in posixpath.basename(file):
        return False
    return may_equal(target, file) or may_equal(f"{target}/{HOLE}", file)


def _changes(run: Run, runs: Sequence[Run]) -> Iterator[FileChange]:
    return (each for other in (*partners(run, runs), run) for each in other.file_changes)


def partners(run: Run, runs: Sequence[Run]) -> list[Run]:
    if run.command.discovered:
        return [other for other in runs if related(run, other)]
    return list(runs[: runs.index(run)])


def _own_saves(restore: Restore, run: Run) -> list[Save]:
    before = ancestors(restore)
    return [save for save in run.saves if save in before and _writes(save, restore, same_run=True)]


def checkpoint_sources(restore: Restore, run: Run, runs: Sequence[Run]) -> list[CheckpointSource]:
    """The saves that it may read, of which one has to fit."""
    # A save that it never gets is taken only for want of another, and then is blamed for that.
    for only_delivered in (True, False):
        if found := _writers(restore, run, runs, only_delivered=only_delivered):
            return found
    if restore.purpose is Purpose.WARM_START:
        return []
    return [
        _source_of(other, save, by_path=False)
        for other in dict.fromkeys((*partners(run, runs), run))
        for save in {save.location: save for save in other.saves}.values()
        if reads(restore.matching, save.matching)
        if resemblance(restore.inventory, save.inventory) >= RESEMBLANCE
        if not _is_backbone(restore, run, save)
    ]


def _writers(
    restore: Restore, run: Run, runs: Sequence[Run], *, only_delivered: bool
) -> list[CheckpointSource]:
    def last(other: Run, events: Sequence[Event]) -> list[CheckpointSource]:
        found = [
            source
            for source, save in _written(other, events, run, runs)
            if _writes(save, restore, same_run=other is run)
            if delivers(save, restore) or not only_delivered
        ]
        return _the_one_read(found, restore)

    before = ancestors(restore)
    if own := last(run, [event for event in run.events if event in before]):
        return own
    if writers := [each for other in partners(run, runs) for each in last(other, other.events)]:
        return writers if run.command.discovered else writers[-1:]
    return last(run, run.events)


def _the_one_read(found: list[CheckpointSource], restore: Restore) -> list[CheckpointSource]:
    """The last, unless later saves only may have the step that the restore names."""
    if HOLE in restore.path or restore.state_file or not found:
        return _with_rivals(found, restore)
    exact = [each for each in found if each.save and HOLE not in (each.path or each.save.path)]
    # Of one Saver's numbered saves, the first is the soonest deleted.
    alike = [each for each in found if each.inventory == found[-1].inventory]
    return _with_rivals(exact, restore) or alike[:1]


def _with_rivals(found: list[CheckpointSource], restore: Restore) -> list[CheckpointSource]:
    if len(found) < 2:
        return found
    *earlier, last = found
    writes: list[Event | None] = [each.copy or each.save for each in found]
    if writes[-1] in ancestors(restore):
        may_be_last = ancestors(restore, until=set(writes))
        earlier = [each for each in earlier if (each.copy or each.save) in may_be_last]
    else:
        earlier = earlier[max((i for i, e in enumerate(writes) if e and e.is_sure), default=0) :]
    rivals = [last]
    for each in earlier:
        if all(each.inventory != other.inventory for other in rivals):
            rivals.append(each)
    return [replace(last, rivals=tuple(rivals[1:]))]


def _written(
    saver: Run, events: Sequence[Event], run: Run, runs: Sequence[Run]
) -> Iterator[tuple[CheckpointSource, Save]]:
    """The saves among some events, and the copies of saves, each with the path that it gets."""
    is_named = not run.command.discovered and saver in runs
    earlier = partners(saver, runs) if is_named and saver.file_changes else []
    seen = [(_source_of(other, save), save) for other in earlier for save in other.saves]
    for event in events:
        new = []
        if isinstance(event, Save) and not event.rejection:
            new = [(_source_of(saver, event), event)]
        elif isinstance(event, FileChange):
            new = [
                (replace(source, copy=event, path=path), replace(save, path=path))
                for source, save in seen
                if (path := _copied(save, event))
            ]
        seen += new
        yield from new


def _copied(save: Save, change: FileChange) -> str | None:
    """The path that a save gets when its one file, or a folder above it, is copied."""
    source, target = change.source, change.written
    if source is None or target is None or HOLE in source:
        return None
    is_prefix = save.matching in (Matching.NAME, Matching.OBJECT) and not save.path_exists
    if save.path.startswith(f"{source}/") or (save.path == source and not is_prefix):
        return target + save.path.removeprefix(source)
    return None


def _is_backbone(restore: Restore, run: Run, save: Save) -> bool:
    """Whether it fills a part of a model from another file than the save's, as from outside."""
    if restore.matching is Matching.NAME:
        return False
    is_fixed = not restore.path_origins and not may_equal(restore.path, save.path)
    if is_fixed and _weights(restore.inventory.variables) < _weights(run.made):
        return True
    earlier = (e for e in ancestors(save) if isinstance(e, Restore))
    return any(
        _weights(each.inventory.variables) < _weights(save.inventory.variables)
        for each in earlier
        if each.location == restore.location
    )


def _weights(variables: Sequence[Variable]) -> set[int]:
    return {variable.serial for variable in variables if variable.is_model_state}


def prefer_own_project(
    project: Project, run: Run, saves: list[CheckpointSource]
) -> list[CheckpointSource]:
    """Two projects may each write out/model, and each then reads its own."""
    if not project.nested:
        return saves
    homes = project.nested_holding(run.command)
    own = [save for save in saves if save.run and project.nested_holding(save.run.command) == homes]
    return own or saves


def unseen_saver(project: Project, run: Run, runs: Sequence[Run]) -> Gap | None:
    """Code that was not followed, and that may hold the save which a run really reads."""
    for path, error in project.sources.unreadable.items():
        if not project.third_party.owns(path) and _SAVING.search(project.sources.code(path)):
            return Gap(error.location, "its checkpoint may be saved by this unreadable file")
    for other in partners(run, runs):
        if other is run or (other.restores and not other.saves):
            continue
        gaps = [gap for save in other.saves for gap in save.inventory.gaps]
        if not other.saves and any(
            _SAVING.search(project.sources.code(path)) for path in other.inputs
        ):
            gaps = list(filter(None, (other.stopped, *other.gaps)))
        for location, message in gaps:
            return Gap(location, f"its checkpoint may be saved by {other.label}, where {message}")
    return None


def _source_of(run: Run, save: Save, *, by_path: bool = True) -> CheckpointSource:
    return CheckpointSource(run.label, save.inventory, run, save, by_path)


def _writes(save: Save, restore: Restore, *, same_run: bool) -> bool:
    # The unknown number that ends a prefix never stands for the suffix of one of its files.
    if save.path.endswith(f"-{HOLE}") and names_a_file(restore):
        return False
    # Within one run, a path that is not known is still the same when it has the same source.
    alike = same_run and save.path == restore.path and save.path_origins == restore.path_origins
    return (alike and bool(save.path_origins)) or same_checkpoint(save.path, restore.path)


def resemblance(wanted: Inventory, saved: Inventory) -> float:
    """The share of the wanted weights that were saved under their key, or made by their line."""
    weights = [variable for variable in wanted.variables if variable.is_model_state]
    lines = {variable.stack[:2] for variable in saved.variables}
    shared = sum(v.key in saved.by_key or v.stack[:2] in lines for v in weights)
    return shared / len(weights) if weights else 0.0
