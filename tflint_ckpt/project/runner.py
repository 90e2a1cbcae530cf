"""Interpreting a project's commands."""

from collections.abc import Hashable, Sequence, Set
from dataclasses import dataclass, field, replace

from tflint_ckpt import frameworks
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.events import Transfer
from tflint_ckpt.core.inventory import Inventory
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Overrides, Past, Run
from tflint_ckpt.core.target import Version
from tflint_ckpt.interpreter import library
from tflint_ckpt.interpreter.program import interpret
from tflint_ckpt.interpreter.registry import Library
from tflint_ckpt.interpreter.runtime import Environment
from tflint_ckpt.interpreter.unreached import interpret_unreached
from tflint_ckpt.project.dialects import Dialects
from tflint_ckpt.project.project import Project
from tflint_ckpt.project.tracing import Tracing, as_installed

_LIBRARY = Library(library.INDEX | frameworks.INDEX)


@dataclass
class Runner:
    project: Project
    _pasts: dict[Run, Past] = field(default_factory=dict)
    _done: dict[Hashable, Run] = field(default_factory=dict)

    def __post_init__(self) -> None:
        project = self.project = as_installed(self.project)
        self._tracing = Tracing(project, project.trace) if project.trace else None
        self._environment = Environment(
            project.files,
            project.module,
            _LIBRARY,
            project.target,
            project.import_paths,
            project.sources,
            frozenset(project.paths),
            project.checkpoint_for,
            project.third_party,
            python=Dialects(project).of,
        )

    def run(
        self, command: Command, overrides: Overrides | None = None, earlier: Sequence[Run] = ()
    ) -> Run:
        key = command, command.python, repr(overrides or {}), tuple(earlier)
        if key not in self._done:
            saves = tuple(save for run in earlier for save in run.saves)
            past = Past(saves, {path: d for run in earlier for path, d in run.documents.items()})
            self._done[key] = interpret(self._environment, command, overrides, past)
            self._pasts[self._done[key]] = past
        return self._done[key]

    def up_to(self, high: Version) -> "Runner":
        """A runner for older versions. It keeps the runs that assumed none of the newer ones."""
        kept = {
            key: run for key, run in self._done.items() if max(run.assumed, default=high) <= high
        }
        project = replace(self.project, target=self.project.target._replace(high=high))
        return Runner(project, self._pasts, kept)

    def traced(self, run: Run) -> Run:
        """The run as real TensorFlow shows it, if the user asked for that."""
        confirmed = self._tracing.confirm(run) if self._tracing else run
        self._pasts[confirmed] = self._pasts[run]
        return confirmed

    def in_order(self, commands: Sequence[Command]) -> list[Run]:
        """Each run sees what the ones before it saved."""
        runs: list[Run] = []
        for command in commands:
            runs.append(self.traced(self.run(command, earlier=runs)))
        return runs

    def again(self, run: Run, transfer: Transfer, overrides: Overrides) -> Inventory | None:
        """What the same save or restore covers under other settings."""
        settings = {**run.overrides, **overrides}
        environment = replace(self._environment, target=run.target)
        changed = interpret(environment, run.command, settings, self._pasts[run], glances=False)
        before, after = (
            [
                e
                for e in each.events
                if isinstance(e, type(transfer)) and e.location == transfer.location
            ]
            for each in (run, changed)
        )
        return after[min(before.index(transfer), len(after) - 1)].inventory if after else None

    def unreached(self, path: str, entered: Set[Location], *, imported: bool) -> Run | None:
        return interpret_unreached(self._environment, path, entered, imported=imported)
