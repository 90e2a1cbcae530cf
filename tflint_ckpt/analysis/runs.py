"""The runs of a project that names none: documented commands, then each script's modes.

In a discovered run, shell variables and required arguments are unknown, and so are path flags that
default to `None`, unless a documented command passes other arguments. A script runs in the root, or
in its own folder when its relative paths belong there.

Where a documented command picks its model by an item of `sys.argv`, that command is repeated with
each value that the code compares the item with, and takes the place of the run with unknown
arguments. Where it picks a subcommand that decides what is saved or restored, each subcommand gets
a run of its own.
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from itertools import islice

from tflint_ckpt.analysis.agenda import Agenda
from tflint_ckpt.analysis.modes import Attempt, undocumented
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.stand_ins import leave_nothing_open, repeats
from tflint_ckpt.analysis.workers import map_jobs
from tflint_ckpt.core.bugs import handle_bug
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.events import Save
from tflint_ckpt.core.run import Overrides, Run
from tflint_ckpt.core.text import HOLE, same_checkpoint, same_file
from tflint_ckpt.discovery.documented import documented_commands
from tflint_ckpt.discovery.entry_points import entry_points
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.reach import CodeMap
from tflint_ckpt.discovery.scripts import RelevantFiles, has_main_guard, working_folder

_MAX_DOCUMENTED_RUNS = 12
_PROMINENT_COMMANDS = 6
"""A script's first ones are read even where its saves and restores have all been seen to fit."""
_COMPARED_COMMANDS = 16


class Starts:
    """The ways in which a project's scripts are started."""

    def __init__(self, project: Project, files: RelevantFiles, code: CodeMap) -> None:
        self._project, self._code = project, code
        self.documented: dict[str | None, dict[Command, list[Command]]] = defaultdict(dict)
        commands, self.cutoffs = documented_commands(project)
        for command, iterations in commands.items():
            self.documented[project.script_of(command)][command] = iterations
        self._installed: dict[str | None, list[Command]] = defaultdict(list)
        for command in dict.fromkeys(command for _, command in entry_points(project)):
            if (path := project.script_of(command)) and not has_main_guard(project, path):
                self._installed[path].append(command)
        started = files.scripts.union(self.documented, self._installed)
        self.scripts = [path for path in files.relevant if path in started]

    def runs(self, runner: Runner, script: str, attempt: Attempt) -> list[Run]:
        known = _distinct_runs(runner, self.documented.get(script, {}), attempt)
        installed = self._installed.get(script)
        if not installed and leave_nothing_open(known, self._code.of_script(script)):
            return known
        home = known[0].command.cwd if known else working_folder(self._project, script)
        python = known[0].command.python if known else None
        default = Command(posixpath.relpath(script, home), cwd=home, python=python, discovered=True)
        try:
            others = (undocumented(runner, each, known, attempt) for each in installed or [default])
            return known + [run for runs in others for run in runs]
        except Exception as error:
            handle_bug(error, script)
            return [*known, runner.run(default)]


def discover(runner: Runner, starts: Starts, code: CodeMap) -> list[Run]:
    agenda = Agenda(runner, code)
    runner.cutoffs.update(starts.cutoffs)

    def runs_of(script: str) -> list[Run]:
        tried: list[Run] = []

        def attempt(command: Command, overrides: Overrides) -> Run | None:
            is_new = command.location is not None and len(tried) < _PROMINENT_COMMANDS
            if tried and not agenda.admits(script, is_new=is_new):
                if command.location is not None:
                    runner.budget.unseen_commands.add(script)
                return None
            tried.append(runner.run(command, overrides))
            return agenda.note(tried[-1])

        return starts.runs(runner, script, attempt)

    return _linked(runner, agenda.runs(starts.scripts, starts.documented, runs_of))


def _distinct_runs(
    runner: Runner, commands: Mapping[Command, list[Command]], attempt: Attempt
) -> list[Run]:
    """Of a script's documented commands, each with its iterations, those that repeat no other."""
    found: dict[Command, Run] = {}

    def run_of(command: Command) -> Run | None:
        earlier = () if runner.budget.is_unlimited else islice(found.values(), _COMPARED_COMMANDS)
        is_repeat = any(repeats(runner.project, command, run) for run in earlier)
        return None if is_repeat else attempt(command, {})

    for command, iterations in commands.items():
        vague = None if command.is_fully_known else run_of(command)
        for exact in iterations if vague and _has_unknown_model(vague) else [command]:
            if (plain := replace(exact, location=None)) in found:
                continue
            if run := (vague if vague and exact is command else run_of(exact)):
                found[plain] = run
    return list(found.values())


def repeat_runs(runner: Runner, runs: Sequence[Run]) -> list[Run]:
    """The same discovered runs under another runner. They see the files of no others."""

    def repeat(run: Run, sought: Set[str]) -> Run:
        others = (other for other in runs if other is not run and may_save(other))
        savers = [runner.repeat(other, ()) for other in others] if sought else []
        older = runner.repeat(run, suppliers(sought, savers))
        return older if older.sought <= sought else repeat(run, older.sought | sought)

    return [repeat(run, run.sought) for run in runs]


def by_script(run: Run) -> object:
    """The runs of one script share a budget, and what they saw in arms that they did not take."""
    return run.command.cwd, run.command.script


def may_save(run: Run) -> bool:
    """Whether it may write what a restore reads. On this release it may be refused, or raise."""
    raises = run.stopped is not None and run.cutoff is None
    return raises or bool(run.documents) or any(isinstance(e, Save) for e in run.transfers)


def _linked(runner: Runner, runs: Sequence[Run]) -> list[Run]:
    related_to = RelatedRuns(runs)

    def with_files(run: Run) -> Run:
        return rerun_with_files(runner, run, related_to(run)) if run.sought else run

    runs = map_jobs("Following saves", runner.cache, with_files, runs, by_script)
    # Those that save are traced first, so that the others can look up what they would write.
    traced = {run: runner.traced(run) for run in sorted(runs, key=lambda run: not run.saves)}
    return [traced[run] for run in runs]


def documented_runs(runner: Runner) -> list[Run]:
    """The most prominent ones, whose settings may explain a failure. No verdict rests on them."""
    commands, _ = documented_commands(runner.project)
    return list(map(runner.run, islice(commands, _MAX_DOCUMENTED_RUNS)))


def _has_unknown_model(run: Run) -> bool:
    """Whether a value that its command leaves open matters. A seed, for one, does not."""
    given = {origin for origin, s in run.settings.items() if s.given and not s.known}
    used = (
        *(decision.origins for decision in run.decisions),
        *(variable.name_origins for variable in run.made),
        *(dim.origins for variable in run.made for dim in variable.shape or ()),
    )
    return any(not given.isdisjoint(origins) for origins in used)


def rerun_with_files(runner: Runner, run: Run, runs: Sequence[Run]) -> Run:
    """Interpret a run again when it looked for a file that another one writes."""
    sources = suppliers(run.sought, (other for other in runs if other is not run))
    return runner.run(run.command, run.overrides, sources) if sources else run


def suppliers(sought: Set[str], runs: Iterable[Run]) -> list[Run]:
    """Those that write what a run looks for. A run that only writes settings must hit the path."""

    def supplies(run: Run, path: str) -> bool:
        if not run.saves:
            return HOLE not in path and path in run.documents
        return any(same_checkpoint(save.path, path) for save in run.saves) or any(
            same_file(written, path) for written in (*run.documents, *run.sketches)
        )

    return [run for run in runs if any(supplies(run, path) for path in sought)]


def related(a: Run, b: Run) -> bool:
    """Whether two runs belong together, unlike two examples that merely share a repository."""
    return not a.inputs.isdisjoint(b.inputs) or a.folder == b.folder


class RelatedRuns:
    """Finds the runs that are `related` to one, in their order, without trying them all."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self._runs = runs
        self._sharers: dict[str, set[int]] = defaultdict(set)
        for index, run in enumerate(runs):
            for path in (*run.inputs, run.folder):
                self._sharers[path].add(index)

    def __call__(self, run: Run) -> list[Run]:
        found = set[int]().union(*(self._sharers[path] for path in (*run.inputs, run.folder)))
        return [self._runs[index] for index in sorted(found)]
