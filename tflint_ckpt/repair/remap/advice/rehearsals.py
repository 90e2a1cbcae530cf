"""Planning a conversion as `remap` would, to learn whether its command is worth printing."""

import json
import shlex
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from tflint_ckpt.analysis.budget import Budget
from tflint_ckpt.analysis.outlines import OutlinedSide, format_of, restoring_outline, saving_outline
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.sides import Side, file_side
from tflint_ckpt.cache import observed
from tflint_ckpt.checkpoints import open_checkpoint
from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.checkpoint import Checkpoint, Format
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.events import Matching, Restore, Transfer
from tflint_ckpt.core.inventory import Inventory
from tflint_ckpt.core.origin import Source
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.discovery.files import relative_path
from tflint_ckpt.discovery.old_project import project_at
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.interpreter import limits
from tflint_ckpt.repair.remap.advice.misfit import Misfit, to_convert, to_convert_if
from tflint_ckpt.repair.remap.advice.spelling import FOLDER, can_be_typed, run_command
from tflint_ckpt.repair.remap.by_outline import Planner
from tflint_ckpt.repair.remap.output import stem_of
from tflint_ckpt.repair.remap.plan import CannotRemap, Plan
from tflint_ckpt.repair.remap.planning import NothingToRemap, plan_conversion, plan_whole
from tflint_ckpt.repair.remap.whole import ModelLoad
from tflint_ckpt.restore.matching.difference import Loader, compare

MOST_REHEARSALS = 6
_MOST_VARIABLES = 5000
_SUFFIXES = {
    Format.KERAS_WEIGHTS: ".weights.h5",
    Format.KERAS_H5: ".h5",
    Format.KERAS_ARCHIVE: ".keras",
}
_LOAD = ", and load its output"
_CONFIRM = ", and confirm the map that it prints"
_MAY_CONFIRM = ", and confirm the map if it prints one"


@dataclass
class Rehearsals:
    """The first few misfits of a project get one each, while a shared effort lasts."""

    project: Project
    _budget: Budget = field(default_factory=Budget)
    _made: int = 0
    _outputs: dict[Path, Hashable] = field(default_factory=dict)

    def advice(self, misfit: Misfit) -> str | None:
        run, project = misfit.run, self.project
        is_spent = self._made >= MOST_REHEARSALS or self._budget.spent >= limits.TRIAL_EFFORT
        if is_spent or not _has_command(project, run):
            return None
        if len(misfit.transfer.inventory.variables) > _MOST_VARIABLES:
            return None
        self._made += 1
        with suppress(UsageError):
            if file := _file_at(project, misfit.path):
                try:
                    return _Rehearsal(project, misfit, self._budget, self._outputs).of_file(file)
                except NothingToRemap:
                    # Today's code has saved over it.
                    if misfit.entry is None:
                        raise
                    misfit = replace(misfit, path=None)
            return _Rehearsal(project, misfit, self._budget, self._outputs).without_file()
        return None


@dataclass(frozen=True)
class _Rehearsal:
    """Its methods raise a `UsageError` where `remap` would not mend the failure."""

    project: Project
    misfit: Misfit
    budget: Budget
    outputs: dict[Path, Hashable]
    """Those that advice has named so far, each with what it is for."""

    def of_file(self, file: Checkpoint) -> str:
        restored = self._restored(file)
        if load := ModelLoad.of(restored):
            return self._advice(self._whole(file, load))
        # The old code comes first, since a file does not show that two layers have changed places.
        with suppress(UsageError):
            if old := self._old_code(file):
                code = saving_outline(old.project, old.command, old.command.script, file)
                self._check(plan_conversion(file, restored, code, None).plan)
                return self._advice(_LOAD, old.options)
        try:
            self._check(plan_conversion(file, restored, None, None).plan)
            return self._advice(_LOAD)
        except CannotRemap as refusal:
            if refusal.key_map is None:
                raise
            self._check(plan_conversion(file, restored, None, [dict(refusal.key_map)]).plan)
            return self._advice(_CONFIRM)

    def without_file(self) -> str | None:
        misfit = self.misfit
        described = misfit.entry or misfit.save
        if described is None or _loads_model(misfit.transfer):
            return self._conditional()
        matching = described.matching
        stand_in = Checkpoint(
            misfit.path or "", format_of(matching), described.inventory, matching is Matching.NAME
        )
        restored = self._restored(stand_in)
        if (old := self._old_code(stand_in)) is None:
            is_renamed = _has_the_same_sizes(restored.side, stand_in.inventory)
            return self._advice(_MAY_CONFIRM) if is_renamed else None
        code = saving_outline(old.project, old.command, old.command.script, stand_in)
        planner = Planner.of((code, restored.outline), file_side(stand_in), restored.side)
        try:
            plan, then = planner.plan({}), _LOAD
        except CannotRemap as refusal:
            if refusal.key_map is None:
                raise
            plan, then = planner.plan(refusal.key_map), _CONFIRM
        self._check(plan)
        return self._advice(then, old.options)

    def _conditional(self) -> str | None:
        misfit = self.misfit
        if not misfit.condition:
            return None
        unknown = Checkpoint(misfit.path or "", Format.OBJECT_GRAPH, Inventory(), by_name=False)
        restored = self._restored(unknown)
        is_known = not any(each.gaps for each in restored.outline.walk())
        if not (ModelLoad.of(restored) or (is_known and _sizes(restored.side.inventory))):
            return None
        command = run_command(self.project, misfit.path, misfit.run, self._output)
        return to_convert_if(misfit.condition, command)

    def _whole(self, file: Checkpoint, load: ModelLoad) -> str:
        renames: Mapping[str, str] = {}
        try:
            conversion = plan_whole(file, load, None, renames)
        except CannotRemap as refusal:
            if not (renames := refusal.key_map or {}):
                raise
            conversion = plan_whole(file, load, None, renames)
        if load.refuses(json.loads(conversion.documents["config.json"])):
            raise CannotRemap("the code would refuse the new file too")
        return _CONFIRM if renames else _LOAD

    def _restored(self, saved: Checkpoint) -> OutlinedSide:
        """What `remap` will see, which must be the very transfer that fails."""
        project, run, transfer = self.project, self.misfit.run, self.misfit.transfer
        command = _typed(run)
        listed = replace(saved, path=relative_path(project.root / saved.path, project.root))
        given = listed if saved.inventory.variables else None
        runner = Runner(replace(project, checkpoint=given, revision=None), budget=self.budget)
        output = relative_path(project.root / command.cwd / self._output, project.root)
        restored = restoring_outline(runner, command, command.script, listed, output)
        side = restored.side
        if isinstance(transfer, Restore):
            is_meant = side.location == transfer.location
        else:
            is_meant = _keys(side.inventory) == _keys(transfer.inventory)
        has_doubts = isinstance(side.transfer, Restore) and side.transfer.doubts
        is_suited = _SUFFIXES.get(restored.format, "") == self._suffix and not has_doubts
        if not (is_meant and (ModelLoad.of(restored) if restored.builds_model else is_suited)):
            raise CannotRemap("the output would not be for this restore")
        return restored

    def _old_code(self, saved: Checkpoint) -> "_OldCode | None":
        misfit, project = self.misfit, self.project
        saver, entry = misfit.saver, misfit.entry
        if not saver or saver.command.cwd != misfit.run.command.cwd:
            return None
        if not _has_command(project, saver) or len(saved.inventory.variables) > _MOST_VARIABLES:
            return None
        is_named = entry is None or saver.spelled != misfit.run.spelled
        options = ["--saved-by", saver.spelled] * is_named
        today = replace(project, runs=(replace(_typed(saver), name=None),), checkpoint=None)
        if entry is None:
            return _OldCode(today, options)
        old = entry.revision and project.revision and project_at(today, project.revision)
        return _OldCode(old, [*options, "--against", entry.revision]) if old else None

    def _check(self, plan: Plan) -> None:
        """The file must change. A model that has lost layers would load, but is another model."""
        if not any(copy.changes for copy in plan.copies):
            raise NothingToRemap("the new file would be as the old one")
        takes_part = self.misfit.transfer.matching is Matching.OBJECT
        if _sizes(Inventory(plan.dropped)) and not takes_part:
            raise CannotRemap("trained weights would be left behind")

    def _advice(self, then: str, options: Sequence[str] = ()) -> str:
        misfit = self.misfit
        command = run_command(self.project, misfit.path, misfit.run, self._output, options)
        return to_convert(command, then)

    @property
    def _suffix(self) -> str:
        run, transfer = self.misfit.run, self.misfit.transfer
        if _loads_model(transfer):
            return ".keras"
        form = format_of(transfer.matching)
        if form is Format.KERAS_H5 and run.env.may_have(Behaviour.IS_KERAS_3):
            return ".weights.h5"
        return _SUFFIXES.get(form, "")

    @property
    def _output(self) -> str:
        """From the run's folder. `remap` overwrites nothing, not even what other advice makes."""
        path, root = self.misfit.path, self.project.root
        name = (stem_of(str(root / path)) if path else "") or "model"
        folder = root / self.misfit.run.command.cwd
        purpose = path, self.misfit.run.spelled
        outputs = (f"{FOLDER}{name}{f'_{n}' * (n > 1)}{self._suffix}" for n in count(1))
        return next(
            each
            for each in outputs
            if not any(observed.exists(folder / f"{each}{end}") for end in ("", ".index"))
            and self.outputs.setdefault(folder / each, purpose) == purpose
        )


@dataclass(frozen=True)
class _OldCode:
    project: Project
    """Its only run saved the file."""
    options: Sequence[str]

    @property
    def command(self) -> Command:
        return self.project.runs[0]


def _has_command(project: Project, run: Run) -> bool:
    """No command line gives a detour or a guarded call."""
    return can_be_typed(project, run) and not (run.command.detour or run.command.guard)


def _typed(run: Run) -> Command:
    """The advice has only the words that may be shown, and must hold with those."""
    command = replace(run.shown or run.command, discovered=False, checkpoint=None)
    for setting in filter(None, map(run.setting, run.overrides)):
        words = shlex.split(setting.spell(setting.public))
        if setting.origin.source is Source.ENVIRONMENT:
            pairs = (word.partition("=")[::2] for word in words)
            command = replace(command, env=(*command.env, *pairs))
        else:
            command = replace(command, args=(*command.args, *words))
    return command


def _file_at(project: Project, path: str | None) -> Checkpoint | None:
    if path is None or "://" in path:
        return None
    with suppress(UsageError):
        file = open_checkpoint(str(project.root / path))
        return None if file.format is Format.GRAPH else file
    if observed.is_file(project.root / path):
        raise CannotRemap(f"{path} is no checkpoint")
    return None


def _loads_model(transfer: Transfer) -> bool:
    return isinstance(transfer, Restore) and transfer.loads_model


def _keys(inventory: Inventory) -> set[str]:
    return {each.key for each in inventory.variables if each.is_model_state}


def _sizes(inventory: Inventory) -> Counter[object]:
    learned = (each for each in inventory.variables if each.is_model_state)
    return Counter(sizes for each in learned if (sizes := sizes_of(each.shape)) != ())


def _has_the_same_sizes(restored: Side, saved: Inventory) -> bool:
    """All that keys and shapes alone can tell of a rename."""
    wanted = restored.inventory
    if wanted.gaps or saved.gaps or compare(wanted, saved, Loader(restored.matching)).reshaped:
        return False
    return _sizes(wanted) == _sizes(saved)
