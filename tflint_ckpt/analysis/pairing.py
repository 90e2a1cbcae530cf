"""Which saves a restore is checked against.

Where no known path leads to a save, the first of these that applies picks one, and the verdict says
what that assumes.

- It is the one committed checkpoint with the same distinctive name, and it fits. It holds if
  cache/tagger.h5 is a copy of models/tagger.h5.
- Its path is made in the same way from the same setting, also through `latest_checkpoint` or a
  manager. It holds if both runs get the same `--out`.
- It shares a third of the restore's weights, by key or by source line. It holds if the file at
  `--weights` was saved by train.py:88.
- It is any other save in that format, and it fits, on the same assumption.

No assumption mends a slip in the code. The restore is unverified if it reads another name from the
same folder, lacks the step or has another suffix, or names a folder for a prefix. It is also
unverified if the save is deleted, or is not in the state file that the restore reads, or if the
restoring run names the folder by the present time.

A failure is a warning where the two sides are evidently one model, and is otherwise unverified, as
when `--data cars` saves to `out/cars`, and the restore reads `out/pets`. Weights from outside stay
unverified until you pass `--checkpoint`. These are a warm start, a backbone, a model or starting
weights with a name such as `facenet.h5` that the saving run knows nothing of, and weights that do
not fit and have such a name, are downloaded, or have a path or flag that says `pretrained`,
`imagenet` or the like. They share one note.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tflint_ckpt.analysis import kinship
from tflint_ckpt.analysis.runs import related
from tflint_ckpt.core.checkpoint import Checkpoint, Format
from tflint_ckpt.core.events import Event, FileChange, Matching, Purpose, Restore, Save
from tflint_ckpt.core.identity import CLOCK
from tflint_ckpt.core.inventory import Gap, Inventory
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.text import HOLE, may_equal, same_checkpoint
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.restore.faults.lost_files import delivers
from tflint_ckpt.restore.faults.paths import Written, differs_in_format, names_a_file
from tflint_ckpt.restore.matching.layouts import reads
from tflint_ckpt.restore.timeline import ancestors

NO_SAVE = "no run saves"
"""Starts the gap of a restore whose file comes from outside the project."""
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
    """False when it is only assumed that the restore reads it."""
    file: Checkpoint | None = None
    copy: FileChange | None = None
    path: str | None = None
    """Where `copy` puts the save."""
    rivals: tuple["CheckpointSource", ...] = ()
    """Other saves to the path that may be the last, as in the other arm of an unknown test."""
    assumes: tuple[str, ...] = ()
    """What it takes for the restore to read it, each a clause that can follow "if"."""
    is_evident: bool = True
    """The two sides are evidently meant to be one model, so that a misfit is worth a warning."""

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


def committed_namesake(project: Project, restore: Restore, run: Run) -> CheckpointSource | None:
    """The one committed checkpoint with the same telling name, which it may read a copy of."""
    name = posixpath.basename(restore.path)
    if HOLE in name or not kinship.telling_words(name) or not run.command.discovered:
        return None
    prefixes = {path.removesuffix(".index") for path in project.committed if name in path}
    named = [path for path in prefixes if posixpath.basename(path) == name]
    if len(named) != 1 or not (file := file_at(project, named[0], run)):
        return None
    assumes = (f"{kinship.file_of(restore, run)} is a copy of {file.path}",)
    return replace(CheckpointSource.of_file(file), by_path=False, assumes=assumes, is_evident=False)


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


def starts_empty(restore: Restore, run: Run) -> bool:
    """Whether it reads from a new folder, before its own run has saved there."""
    return restore.in_new_folder and not any(
        save in ancestors(restore) and may_equal(save.path, restore.path) for save in run.saves
    )


def checkpoint_sources(restore: Restore, run: Run, runs: Sequence[Run]) -> list[CheckpointSource]:
    """The saves that it may read, of which one has to fit."""
    # A save that it never gets is taken only for want of another, and then is blamed for that.
    for only_delivered in (True, False):
        if found := _writers(restore, run, runs, only_delivered=only_delivered):
            return found
    if restore.purpose is Purpose.WARM_START or restore.demands is not None:
        return []
    return _assumed_sources(restore, run, runs)


def _assumed_sources(restore: Restore, run: Run, runs: Sequence[Run]) -> list[CheckpointSource]:
    """Saves whose path is made like its own, or else whose model is, or else any of its kind."""
    before = ancestors(restore)
    saves = [
        (saver, save)
        for saver in dict.fromkeys((*partners(run, runs), run))
        for save in {(save.location, save.path): save for save in saver.saves}.values()
        if reads(restore.matching, save.matching)
        if save in before or not kinship.is_overwritten(save, saver)
    ]
    alike = [(by, save) for by, save in saves if kinship.made_alike(restore, run, save, by)]
    alike = [(by, save) for by, save in alike if save in before] or alike
    others = [
        (by, save)
        for by, save in saves
        if not kinship.is_backbone(restore, run, save)
        if not kinship.is_starting_point(restore, save, by)
        # A state file never leads to a model that is exported afterwards.
        if not (restore.state_file and by is run and not save.listed and save not in before)
    ]
    for group in (alike, list({(by, s.location): (by, s) for by, s in others}.values())):
        if similar := [
            assumed_source(
                restore,
                run,
                save,
                by,
                is_evident=group is alike or kinship.is_meant(restore, save, by),
            )
            for by, save in group
            if kinship.resemblance(restore.described or restore.inventory, save.inventory)
            >= kinship.RESEMBLANCE
        ]:
            return similar
    # Names play no part in a Keras file, and a model that is not known may have none.
    is_nameless = restore.matching in (Matching.ORDER, Matching.PATH) or restore.inventory.gaps
    rest = alike or (others if is_nameless and not kinship.sounds_pretrained(restore) else [])
    return [assumed_source(restore, run, save, by, is_evident=False) for by, save in rest]


def assumed_source(
    restore: Restore, run: Run, save: Save, saver: Run, *, is_evident: bool
) -> CheckpointSource:
    """A save that no known path leads to."""
    assumes = kinship.same_settings(restore, run)
    if not assumes or not kinship.made_alike(restore, run, save, saver):
        assumes = (kinship.saved_by(restore, run, [save]),)
    elif save in ancestors(restore):
        assumes = ()
    elif CLOCK in restore.path_premises:
        assumes = (kinship.saved_by(restore, run, [save]),)
    return replace(_source_of(saver, save), by_path=False, assumes=assumes, is_evident=is_evident)


def _writers(
    restore: Restore, run: Run, runs: Sequence[Run], *, only_delivered: bool
) -> list[CheckpointSource]:
    def last(other: Run, events: Sequence[Event]) -> list[CheckpointSource]:
        found = [
            source
            for source, save in _written(other, events, run, runs)
            if _writes(save, restore, same_run=other is run)
            if delivers(save, restore) or (not only_delivered and _is_to_blame(save, restore, run))
        ]
        return _the_one_read(found, restore)

    before = ancestors(restore)
    if own := last(run, [event for event in run.events if event in before]):
        return own
    if writers := [each for other in partners(run, runs) for each in last(other, other.events)]:
        if run.command.discovered:
            return [_named_by_results(restore, run, source) for source in writers]
        return writers[-1:]
    return [_resumed(restore, run, source) for source in last(run, run.events)]


def _is_to_blame(save: Save, restore: Restore, run: Run) -> bool:
    """A run that resumes may save its checkpoints where it is not followed, beside other files."""
    is_lost = run.stopped or run.cutoff or run.gaps
    return restore.is_sure or not is_lost or reads(restore.matching, save.matching)


def _named_by_results(restore: Restore, run: Run, source: CheckpointSource) -> CheckpointSource:
    """Nobody can foresee a name with a loss in it, so the user has taken it from a real file."""
    save = source.save
    if save is None or source.copy or HOLE in restore.path or save.path.count(HOLE) < 2:
        return source
    return replace(source, assumes=(kinship.saved_by(restore, run, [save]),))


def _resumed(restore: Restore, run: Run, source: CheckpointSource) -> CheckpointSource:
    """A save of the same command, from the last time that it ran."""
    is_open = HOLE in posixpath.dirname(restore.path) or restore.path.startswith(HOLE)
    return replace(source, assumes=kinship.same_settings(restore, run)) if is_open else source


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


def no_save(restore: Restore, run: Run) -> str:
    """Why weights from outside are not verified."""
    return f"{NO_SAVE} {kinship.file_of(restore, run)}, or anything like it"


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


def _source_of(run: Run, save: Save) -> CheckpointSource:
    return CheckpointSource(run.label, save.inventory, run, save)


def _writes(save: Save, restore: Restore, *, same_run: bool) -> bool:
    # The unknown number that ends a prefix never stands for the suffix of one of its files.
    if save.path.endswith(f"-{HOLE}") and names_a_file(restore):
        return False
    # Within one run, a path that is not known is still the same when it has the same source.
    alike = same_run and save.path == restore.path and save.path_origins == restore.path_origins
    return (alike and bool(save.path_origins)) or same_checkpoint(save.path, restore.path)
