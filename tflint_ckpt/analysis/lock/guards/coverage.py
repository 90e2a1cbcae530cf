"""Which code makes variables that a save already holds, so that a change to it shows there."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from tflint_ckpt.analysis.lock.guards.trials import is_measured
from tflint_ckpt.core.events import Matching, Save
from tflint_ckpt.core.run import Run
from tflint_ckpt.discovery.definitions import TopDefinition
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.reach import SAVES
from tflint_ckpt.restore.matching.difference import is_settled


@dataclass
class Coverage:
    has_trainer: bool
    """A script may save, so that the project is an application unless it is packaged."""
    is_partial: bool = False
    """A script is damaged, so that the models which it saves would pass for unsaved."""
    lines: dict[str, list[dict[int, bool]]] = field(default_factory=dict)
    """By file and save, the lines that lead to its variables, and whether all of those show."""

    @classmethod
    def of(cls, project: Project, runs: Sequence[Run]) -> "Coverage":
        scripts = filter(None, (project.script_of(run.command) for run in runs))
        saves = [save for run in runs for save in run.saves]
        found = cls(bool(saves) or any(SAVES.search(project.sources.code(s)) for s in scripts))
        for save in saves:
            found.add(save)
        return found

    def add(self, save: Save) -> None:
        inventory, files = save.inventory, defaultdict[str, dict[int, bool]](dict)
        is_in_line = not (save.matching is Matching.ORDER and inventory.gaps)
        for variable in (each for each in inventory.variables if each.is_model_state):
            shows = is_in_line and is_measured(variable) and is_settled(variable, inventory)
            for at in (site.location for site in variable.stack):
                files[at.path][at.line] = shows and files[at.path].get(at.line, True)
        for path, lines in files.items():
            self.lines[path] = [*self.lines.get(path, ()), lines]

    def covers(self, definition: TopDefinition) -> bool:
        return any(
            {shows for line, shows in save.items() if line in definition.lines} == {True}
            for save in self.lines.get(definition.path, ())
        )
