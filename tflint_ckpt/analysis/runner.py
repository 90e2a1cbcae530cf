"""Interpreting a project's commands."""

import os
from collections.abc import Callable, Hashable, Mapping, Sequence, Set
from contextlib import AbstractContextManager
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, TypeVar

from tflint_ckpt.analysis.budget import Budget
from tflint_ckpt.analysis.tracing import Tracing
from tflint_ckpt.cache import observed
from tflint_ckpt.cache.runs import CachedRun, Question, RecordingFiles, RunCache, stored_cache
from tflint_ckpt.core.bugs import bug_was_logged
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.environment import Environment
from tflint_ckpt.core.events import ConfigRead, Save, Transfer
from tflint_ckpt.core.file_list import FileList
from tflint_ckpt.core.host import doing
from tflint_ckpt.core.inventory import Inventory
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Load, Overrides, Past, Run
from tflint_ckpt.discovery.documented import Cutoffs
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.python_versions import PythonVersions
from tflint_ckpt.frameworks.library import LIBRARY
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.context import ComputedTable, Effect, RunContext
from tflint_ckpt.interpreter.program import interpret
from tflint_ckpt.interpreter.unknown_arguments import unknown_argument
from tflint_ckpt.interpreter.unreached import interpret_unreached
from tflint_ckpt.syntax import ParsedFile

T = TypeVar("T")
_Presumed = tuple[tuple[Load, Run | None, Save | str], ...]
"""Without a run, it is a locked model."""


class _Key(NamedTuple):
    """What a run is made from, apart from its releases."""

    command: Command
    python: int | None
    overrides: str
    earlier: tuple[bytes, ...]
    presumed: Hashable


class _Provenance(NamedTuple):
    """How a run came about."""

    earlier: tuple[Run, ...]
    run_id: bytes
    """Stands for the run in cache keys, since its identity would not survive pickling."""
    allowance: int
    presumed: _Presumed = ()


class _History(NamedTuple):
    """What the runs of one script leave to its next."""

    speculations: frozenset[tuple[tuple[object, Hashable], Effect | None]] = frozenset()
    effort: int = 0

    def for_older(self, env: Environment) -> "_History":
        """An arm that saves or restores on the newest releases need not be looked into again."""
        arms = (((env.newest, place), effect) for (_, place), effect in self.speculations)
        return _History(frozenset(arm for arm in arms if arm[1] and arm[1].transfers))


@dataclass
class Runner:
    """Interprets each distinct run once, within its script's budget."""

    project: Project
    cache: RunCache = field(default_factory=RunCache)
    cutoffs: Cutoffs = field(default_factory=dict)
    budget: Budget = field(default_factory=Budget)
    _admitted: dict[str, bool] = field(default_factory=dict)
    _tables: dict[Hashable, ComputedTable | None] = field(default_factory=dict)
    _provenance: dict[Run, _Provenance] = field(default_factory=dict)
    _done: dict[_Key, list[tuple[Environment, Run]]] = field(default_factory=dict)
    """The readings of each run, each with the releases that it was made for."""
    _confirmed: dict[Run, Run] = field(default_factory=dict)
    _searched: dict[Hashable, Inventory | None] = field(default_factory=dict)
    _older: dict[Environment, "Runner"] = field(default_factory=dict)
    _narrowed: dict[Hashable, Environment] = field(default_factory=dict)
    """Where a command's APIs rule out the newest releases, its further readings start below."""
    _histories: dict[Hashable, _History] = field(default_factory=dict)
    _newer_histories: dict[Hashable, _History] = field(default_factory=dict)

    def __post_init__(self) -> None:
        project = self.project
        self._tracing = Tracing(project, project.trace) if project.trace else None
        if self._tracing:
            project = self.project = self._tracing.as_installed()
        self._python_versions = PythonVersions(project)
        self._file_list = FileList(project.source_paths, project.committed)
        self._answers: dict[Question, object] = {}
        checkpoints = project.checkpoint, project.run_checkpoints
        setup = project.import_paths, project.third_party, checkpoints
        self.cache.prepare(setup)

    def run(
        self, command: Command, overrides: Overrides | None = None, earlier: Sequence[Run] = ()
    ) -> Run:
        allowance = None
        if guard := command.guard:
            allowance = limits.GUARD_EFFORT if guard.trial.is_sparing else limits.RUN_EFFORT
        return self._run(command, overrides, tuple(earlier), allowance)

    def repeat(self, run: Run, earlier: Sequence[Run] | None = None) -> Run:
        """A run of another runner. Unless it is told otherwise, it follows the same runs."""
        if earlier is None:
            earlier = [self.repeat(each) for each in self.earlier(run)]
        # It is given room to come as far as it did, whatever else its script has spent.
        allowance = self._provenance[run].allowance if run.cutoff else limits.RUN_EFFORT
        return self._run(run.command, run.overrides, tuple(earlier), allowance)

    def earlier(self, run: Run) -> tuple[Run, ...]:
        """The runs whose files it saw."""
        return self._provenance[run].earlier

    def _run(
        self,
        command: Command,
        overrides: Overrides | None,
        earlier: tuple[Run, ...],
        allowance: int | None = None,
        presumed: _Presumed = (),
    ) -> Run:
        key = self._key(command, overrides, earlier, presumed)
        if done := self._known(key, earlier, allowance):
            return done
        origin = replace(command, detour=None), repr(overrides or {}), self.project.env
        start = self._narrowed.get(origin, self.project.env)

        def with_id(context: RunContext) -> tuple[Run, bytes, int]:
            past = _past(earlier, presumed)
            context = replace(context, env=start)
            run = interpret(context, command, overrides, past, speculate=not presumed)
            return run, os.urandom(16), context.allowance

        def is_discounted(result: tuple[Run, bytes, int]) -> bool:
            return command.location is not None and result[0].cutoff is None

        run, run_id, allowed = self._cached(
            command, (key, start), with_id, is_discounted, allowance
        )
        if run.env.newest != start.newest and not (command.detour or earlier or presumed):
            self._narrowed[origin] = run.env
        return self._keep(key, run, _Provenance(earlier, run_id, allowed, presumed))

    def _key(
        self,
        command: Command,
        overrides: Overrides | None,
        earlier: Sequence[Run],
        presumed: _Presumed,
    ) -> _Key:
        earlier_ids = tuple(self._provenance[run].run_id for run in earlier)
        files = tuple((load, self._file_key(by, file)) for load, by, file in presumed)
        return _Key(command, command.python, repr(overrides or {}), earlier_ids, files)

    def _file_key(self, by: Run | None, file: Save | str) -> Hashable:
        if by is None:
            assert isinstance(file, Save)
            variables = ((v.key, v.layer, v.certain) for v in file.inventory.variables)
            return repr((file.config, file.matching, *variables))
        return self._provenance[by].run_id, by.saves.index(file) if isinstance(file, Save) else file

    def _known(self, key: _Key, earlier: tuple[Run, ...], allowance: int | None) -> Run | None:
        """One that was made without the files of `earlier` serves, if they change nothing."""
        if done := self._reading(key, allowance):
            return done
        alone = self._reading(key._replace(earlier=()), allowance)
        if not alone or alone.cutoff or not alone.command.discovered:
            return None
        if any(map(alone.is_changed_by, earlier)):
            return None
        known = self._provenance[alone]
        run_id = b"".join((known.run_id, *key.earlier))
        return self._keep(key, replace(alone), known._replace(earlier=earlier, run_id=run_id))

    def _keep(self, key: _Key, run: Run, provenance: _Provenance) -> Run:
        self._done.setdefault(key, []).append((self.project.env, run))
        self._provenance[run] = provenance
        return run

    def _reading(self, key: _Key, allowance: int | None) -> Run | None:
        """One that was made for newer releases serves, if it assumed nothing that ours lack."""
        env = self.project.env
        for made_for, run in self._done.get(key, ()):
            is_short = run.cutoff and self._provenance[run].allowance < (allowance or 0)
            if (
                env.is_no_newer_than(made_for)
                and all(map(env.may_have, run.assumed))
                and not is_short
            ):
                return run
        return None

    def with_full_budget(self, run: Run) -> Run:
        """The same run with a whole budget, whatever its script has spent."""
        return self._run(run.command, run.overrides, self.earlier(run), limits.RUN_EFFORT)

    def presuming(self, run: Run, files: Mapping[Load, tuple[Run, Save | str]]) -> Run:
        """The same run, where some loads find another run's save, or its document at a path."""
        presumed = tuple((load, *file) for load, file in files.items())
        allowance = self._provenance[run].allowance
        return self._run(run.command, run.overrides, self.earlier(run), allowance, presumed)

    def with_locked(self, run: Run, at: ConfigRead, model: Save) -> Run:
        """The same run up to a call, which is given a locked model."""
        earlier, _, allowance, presumed = self._provenance[run]
        presumed = (*presumed, (Load(*at), None, model))
        return self._run(run.command, run.overrides, earlier, allowance, presumed)

    def has_made(self, run: Run) -> bool:
        """Whether it is the run of a command, which can be repeated."""
        return run in self._provenance

    def for_older(self, env: Environment) -> "Runner":
        """A runner for older versions. It shares the runs that assumed none of the newer ones."""
        if env not in self._older:
            older = self._older[env] = copy(self)
            older.project, older._histories = replace(self.project, env=env), {}
            older._newer_histories = self._histories
        return self._older[env]

    def with_own_budget(self) -> "Runner":
        """A runner that knows the runs so far, and on which our later ones have no effect."""
        other = copy(self)
        other.budget, other._older, other._narrowed = Budget(), {}, dict(self._narrowed)
        other._done = {key: list(readings) for key, readings in self._done.items()}
        other._histories = {key: each._replace(effort=0) for key, each in self._histories.items()}
        return other

    def edited(self, contents: Mapping[str, bytes]) -> "Runner":
        """A runner for other contents in some files, which can `repeat` our runs."""
        project = replace(self.project, trace=None, revision=None).edited(contents)
        return Runner(project, _provenance=dict(self._provenance))

    def traced(self, run: Run) -> Run:
        """The run as real TensorFlow shows it, if the user asked for that."""
        if self._tracing and run not in self._confirmed:
            self._confirmed[run] = self._tracing.confirm(run)
        confirmed = self._confirmed.get(run, run)
        self._provenance.setdefault(
            confirmed, self._provenance[run]._replace(run_id=os.urandom(16))
        )
        return confirmed

    def in_order(self, commands: Sequence[Command]) -> list[Run]:
        """Each run sees what the ones before it saved."""
        runs: list[Run] = []
        for command in commands:
            runs.append(self.traced(self.run(command, earlier=runs)))
        return runs

    def reinterpret(self, run: Run, transfer: Transfer, overrides: Overrides) -> Inventory | None:
        """What the same save or restore covers under other settings."""
        earlier, run_id, _, presumed = self._provenance[run]
        index = _at_the_same_call(run, transfer).index(transfer)
        settings = {**run.overrides, **overrides}

        def covered(changed: Run) -> Inventory | None:
            after = _at_the_same_call(changed, transfer)
            return after[min(index, len(after) - 1)].inventory if after else None

        def inventory(context: RunContext) -> Inventory | None:
            context, past = replace(context, env=run.env), _past(earlier, presumed)
            return covered(interpret(context, run.command, settings, past, speculate=False))

        mode = self._known(self._key(run.command, settings, earlier, presumed), earlier, None)
        if mode and not mode.cutoff and mode.env.newest == run.env.newest:
            return covered(mode)
        key = run_id, run.events.index(transfer), repr(overrides)
        # Releases on which it covers the same share one search.
        alike = run.key, transfer.location, index, transfer.inventory, repr(overrides)
        if alike not in self._searched:
            self._searched[alike] = self._cached(run.command, key, inventory)
        return self._searched[alike]

    def unreached(
        self, path: str, entered: Set[Location], idle: frozenset[str], *, imported: bool
    ) -> Run | None:
        """`entered` are the file's functions that have been called, and `idle` need not be."""
        return self._cached(
            Command(path),
            (path, frozenset(entered), idle, imported),
            lambda context: interpret_unreached(
                context, path, entered, idle, unknown_argument, imported=imported
            ),
            allowance=limits.SIDE_EFFORT if self.project.runs else None,
        )

    def _cached(
        self,
        command: Command,
        key: Hashable,
        work: Callable[[RunContext], T],
        is_discounted: Callable[[T], bool] = lambda result: False,
        allowance: int | None = None,
    ) -> T:
        """The result of `work`, from the cache if possible.

        With an `allowance` of its own, it neither draws on its script's history nor adds to it.
        """
        project, script = self.project, (command.cwd, command.script, bool(command.detour))
        histories = self._histories if allowance is None else {}
        inherited = self._newer_histories.get(script, _History()).for_older(project.env)
        speculations, effort = histories.get(script, inherited)
        left = max(min(limits.SCRIPT_EFFORT - effort, limits.RUN_EFFORT), limits.LEAST_EFFORT)
        allowance = allowance or min(left, self.budget.for_one_run())
        key = key, project.env, speculations, allowance
        if not (found := self.cache.lookup(key, self.answer)):
            files = RecordingFiles(project.files.root, self.answer, project.files.read)
            seen, efforts = dict(speculations), list[int]()
            shared = self._context(files)
            with doing(command.script):
                result = work(
                    replace(shared, speculations=seen, allowance=allowance, spend=efforts.append)
                )
            found = CachedRun((result, frozenset(seen.items()), sum(efforts)), files.answers)
            project.sources.release(of[0] for what, of in files.answers if what == "parses_as")
            # An internal error has to be met again in order to be reported again.
            if not bug_was_logged():
                self.cache.add(key, found)
        result, speculations, spent = found.result
        self.budget.spent += spent
        if is_discounted(result):
            spent //= limits.DOCUMENTED_DISCOUNT
        histories[script] = _History(speculations, effort + spent)
        return result

    def _context(self, files: RecordingFiles) -> RunContext:
        project = self.project

        def parse(path: str) -> ParsedFile | None:
            versions = self.answer(("digest", path)), self.answer(("code", path))
            files.ask("parses_as", (path, *versions))
            if (module := project.sources.module(path)) is None:
                # Asking again has the file reported again.
                files.ask("unreadable", path)
            return module

        return RunContext(
            files,
            parse,
            LIBRARY,
            project.env,
            project.import_paths,
            replace(self._file_list, note=partial(files.ask, "file_list")),
            project.checkpoint_for,
            project.third_party,
            python=lambda command: files.ask("python", (command, command.python)),
            admitted=self._admitted,
            tables=self._tables,
        )

    def answer(self, question: Question) -> object:
        """What the project says to something that a run has asked."""
        if question not in self._answers:
            answer: object
            match question:
                case "digest", path:
                    data = self.project.files.read(path)
                    answer = data if data is None else observed.digest(data)
                case "code", path:
                    answer = self.project.sources.code_digest(path)
                case "parses_as", (path, digest, code):
                    # Only a file that has changed is parsed for this.
                    is_same = self.answer(("digest", path)) == digest
                    answer = is_same or (code and self.answer(("code", path)) == code)
                case "unreadable", path:
                    answer = self.project.sources.module(path) is None
                case "python", (command, _):
                    answer = self._python_versions.of(command)
                case "file_list", (method, *arguments):
                    answer = getattr(self._file_list, method)(*arguments)
                case method, path:
                    answer = getattr(self.project.files, method)(path)
            self._answers[question] = answer
        return self._answers[question]


def cache_of(project: Project, commit: str = "") -> AbstractContextManager[RunCache]:
    """The one on disk: of today's runs, or of what a commit saved."""
    # Only the first run that imports an installed package notes what admitted that package.
    store = None if project.trace or project.third_party.sites else project.sources.store
    return stored_cache(store, ("runs", project.files.root, project.runs, commit))


def _past(earlier: Sequence[Run], presumed: _Presumed) -> Past:
    saves = tuple(save for run in earlier for save in run.saves)
    documents = {path: d for run in earlier for path, d in run.documents.items()}
    files = {at: f if isinstance(f, Save) else by.documents[f] for at, by, f in presumed if by}
    locked = {
        ConfigRead(at[0], at[1]): f for at, by, f in presumed if isinstance(f, Save) and not by
    }
    sketches = {path: o for run in earlier if run.saves for path, o in run.sketches.items()}
    return Past(saves, documents, files, sketches, locked)


def _at_the_same_call(run: Run, transfer: Transfer) -> list[Transfer]:
    alike = (event for event in run.events if isinstance(event, type(transfer)))
    return [event for event in alike if event.location == transfer.location]
