"""Interpreting a project's commands."""

import os
from collections.abc import Callable, Hashable, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

from tflint_ckpt.analysis.tracing import Tracing
from tflint_ckpt.cache import observed
from tflint_ckpt.cache.runs import Question, Recollection, Witness
from tflint_ckpt.core.bugs import bug_was_logged
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.events import Transfer
from tflint_ckpt.core.inventory import Inventory
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Overrides, Past, Run
from tflint_ckpt.core.target import Version
from tflint_ckpt.discovery.dialects import Dialects
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.frameworks.base.unknown_arguments import unknown_argument
from tflint_ckpt.frameworks.library import LIBRARY
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.context import Effect, RunContext
from tflint_ckpt.interpreter.program import interpret
from tflint_ckpt.interpreter.unreached import interpret_unreached
from tflint_ckpt.syntax import ParsedFile

T = TypeVar("T")


class _Making(NamedTuple):
    """How a run came about."""

    past: Past
    stamp: bytes
    """It stands for the run in memory, where its identity would not survive a worker's pickle."""


class _History(NamedTuple):
    """What the runs of one script leave to its next."""

    speculations: frozenset[tuple[Hashable, Effect | None]] = frozenset()
    effort: int = 0


@dataclass
class Runner:
    project: Project
    _makings: dict[Run, _Making] = field(default_factory=dict)
    _done: dict[Hashable, Run] = field(default_factory=dict)
    _histories: dict[Hashable, _History] = field(default_factory=dict)

    def __post_init__(self) -> None:
        project = self.project
        self._tracing = Tracing(project, project.trace) if project.trace else None
        if self._tracing:
            project = self.project = self._tracing.as_installed()
        self._dialects = Dialects(project)
        self._answers: dict[Question, object] = {}
        checkpoints = project.checkpoint, project.run_checkpoints
        setup = project.paths, project.import_paths, project.third_party, checkpoints
        project.memory.prepare(setup)

    def run(
        self, command: Command, overrides: Overrides | None = None, earlier: Sequence[Run] = ()
    ) -> Run:
        stamps = tuple(self._makings[run].stamp for run in earlier)
        key = command, command.python, repr(overrides or {}), stamps
        if key not in self._done:
            saves = tuple(save for run in earlier for save in run.saves)
            past = Past(saves, {path: d for run in earlier for path, d in run.documents.items()})

            def stamped(context: RunContext) -> tuple[Run, bytes]:
                return interpret(context, command, overrides, past), os.urandom(16)

            def is_discounted(result: tuple[Run, bytes]) -> bool:
                return command.location is not None and result[0].cutoff is None

            run, stamp = self._recalled(command, key, stamped, is_discounted)
            self._done[key], self._makings[run] = run, _Making(past, stamp)
        return self._done[key]

    def afresh(self, run: Run) -> Run:
        """The same run with a whole budget, whatever its script has spent."""
        past, stamp = self._makings[run]
        key = "afresh", stamp

        def whole(context: RunContext) -> Run:
            context = replace(context, allowance=limits.RUN_EFFORT, spend=lambda _: None)
            return interpret(context, run.command, run.overrides, past)

        if key not in self._done:
            self._done[key] = self._recalled(run.command, key, whole)
        return self._done[key]

    def up_to(self, high: Version) -> "Runner":
        """A runner for older versions. It keeps the runs that assumed none of the newer ones."""
        kept = {
            key: run for key, run in self._done.items() if max(run.assumed, default=high) <= high
        }
        project = replace(self.project, target=self.project.target._replace(high=high))
        # Each version gets a new share of the budget, but a smaller one after much was spent.
        histories = {
            script: _History(effort=h.effort // 2) for script, h in self._histories.items()
        }
        return Runner(project, self._makings, kept, histories)

    def traced(self, run: Run) -> Run:
        """The run as real TensorFlow shows it, if the user asked for that."""
        confirmed = self._tracing.confirm(run) if self._tracing else run
        self._makings.setdefault(confirmed, self._makings[run]._replace(stamp=os.urandom(16)))
        return confirmed

    def in_order(self, commands: Sequence[Command]) -> list[Run]:
        """Each run sees what the ones before it saved."""
        runs: list[Run] = []
        for command in commands:
            runs.append(self.traced(self.run(command, earlier=runs)))
        return runs

    def again(self, run: Run, transfer: Transfer, overrides: Overrides) -> Inventory | None:
        """What the same save or restore covers under other settings."""
        past, stamp = self._makings[run]
        index = _at_the_same_call(run, transfer).index(transfer)

        def inventory(context: RunContext) -> Inventory | None:
            context = replace(context, target=run.target)
            settings = {**run.overrides, **overrides}
            changed = interpret(context, run.command, settings, past, speculate=False)
            after = _at_the_same_call(changed, transfer)
            return after[min(index, len(after) - 1)].inventory if after else None

        key = stamp, run.events.index(transfer), repr(overrides)
        return self._recalled(run.command, key, inventory)

    def unreached(self, path: str, entered: Set[Location], *, imported: bool) -> Run | None:
        """`entered` are the file's functions that have been called."""
        return self._recalled(
            Command(path),
            (path, frozenset(entered), imported),
            lambda context: interpret_unreached(
                context, path, entered, unknown_argument, imported=imported
            ),
        )

    def _recalled(
        self,
        command: Command,
        key: Hashable,
        work: Callable[[RunContext], T],
        is_discounted: Callable[[T], bool] = lambda result: False,
    ) -> T:
        """The result of `work`, from memory if possible."""
        project, script = self.project, (command.cwd, command.script)
        speculations, effort = self._histories.get(script, _History())
        allowance = max(min(limits.SCRIPT_EFFORT - effort, limits.RUN_EFFORT), limits.LEAST_EFFORT)
        key = key, project.target, speculations, allowance
        if not (found := project.memory.recall(key, self._answer)):
            witness = Witness(project.files.root, self._answer, project.files.read)
            seen, efforts = dict(speculations), list[int]()
            shared = self._context(witness)
            result = work(
                replace(shared, speculations=seen, allowance=allowance, spend=efforts.append)
            )
            found = Recollection((result, frozenset(seen.items()), sum(efforts)), witness.answers)
            project.release(path for what, path in witness.answers if what == "digest")
            # An internal error has to be met again in order to be reported again.
            if not bug_was_logged():
                project.memory.keep(key, found)
        result, speculations, spent = found.result
        if is_discounted(result):
            spent //= limits.DOCUMENTED_DISCOUNT
        self._histories[script] = _History(speculations, effort + spent)
        return result

    def _context(self, witness: Witness) -> RunContext:
        project = self.project

        def parse(path: str) -> ParsedFile | None:
            witness.ask("digest", path)
            if (module := project.module(path)) is None:
                # Asking again has the file reported again.
                witness.ask("unreadable", path)
            return module

        return RunContext(
            witness,
            parse,
            LIBRARY,
            project.target,
            project.import_paths,
            project.sources,
            project.committed,
            project.checkpoint_for,
            project.third_party,
            python=lambda command: witness.ask("python", (command, command.python)),
        )

    def _answer(self, question: Question) -> object:
        if question not in self._answers:
            answer: object
            match question:
                case "digest", path:
                    data = self.project.files.read(path)
                    answer = data if data is None else observed.digest(data)
                case "unreadable", path:
                    answer = self.project.module(path) is None
                case "python", (command, _):
                    answer = self._dialects.of(command)
                case method, path:
                    answer = getattr(self.project.files, method)(path)
            self._answers[question] = answer
        return self._answers[question]


def _at_the_same_call(run: Run, transfer: Transfer) -> list[Transfer]:
    alike = (event for event in run.events if isinstance(event, type(transfer)))
    return [event for event in alike if event.location == transfer.location]
