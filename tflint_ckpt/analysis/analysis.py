"""One analysis of a project, from which all rules read."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import reduce

from tflint_ckpt.analysis.lock.checking import Guard, guards
from tflint_ckpt.analysis.lock.sources import script_key
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.runs import discover
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.analysis.versions import Reading, readings, throughout
from tflint_ckpt.analysis.workers import each
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.diagnostic import RestoreResult
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.events import Restore, Save
from tflint_ckpt.core.inventory import Gap, Inventory, Listing
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.target import Target
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.scripts import Survey, survey
from tflint_ckpt.restore.faults.paths import skipping_guards
from tflint_ckpt.syntax import Comment


@dataclass(frozen=True, eq=False)
class Analysis:
    project: Project
    """For the commands. A rule reads only the other members."""
    runs: tuple[Run, ...]
    unreached: tuple[Run, ...]
    """For each file with code that no run reaches, that code under unknown arguments."""
    verdicts: tuple[Verdict, ...]
    readings: tuple[Reading, ...]
    guards: tuple[Guard, ...]
    paths: tuple[str, ...]
    """The project's files."""
    unreadable: Mapping[str, Gap]
    """Those of them that matter and could not be parsed."""
    cutoffs: tuple[Gap, ...]
    """The limits that kept runs from being discovered."""

    @property
    def name(self) -> str:
        return self.project.root.name

    def script_key(self, command: Command) -> str:
        return script_key(self.project, command)

    def comments(self, mention: re.Pattern[bytes]) -> list[Comment]:
        """The comments in the files that hold `mention`, whether or not they use TensorFlow."""
        project = self.project
        read = (path for run in self.all_runs for path in run.inputs if path.endswith(".py"))
        paths = sorted({*project.sources, *read})
        modules = (project.module(path) for path in paths if mention.search(project.code(path)))
        return [comment for module in modules if module for comment in module.comments]

    @property
    def all_runs(self) -> tuple[Run, ...]:
        return self.runs + self.unreached

    @property
    def restores(self) -> tuple[RestoreResult, ...]:
        return tuple(verdict.result for verdict in self.verdicts)

    @property
    def target(self) -> Target:
        """The project's range, narrowed by the APIs that it uses."""

        def narrow(target: Target, run: Run) -> Target:
            source = run.target.source.removeprefix(f"{self.project.target.source}, ")
            return target.narrow(run.target.low, run.target.high, source)

        return reduce(narrow, self.all_runs, self.project.target)


def analyse(project: Project) -> Analysis:
    runner, files = Runner(project), survey(project)
    for path in sorted(set(project.requested).intersection(project.sources)):
        project.module(path)

    # A damaged lock is refused before the work, not after it.
    lock = project.lock
    by_version = tuple(readings(runner, find_runs(runner, files)))
    runs = by_version[0].runs
    _require_restores(project, runs)
    unreached = _unreached(runner, files, runs)
    judged = [throughout(verdict, by_version) for verdict in by_version[0].verdicts]
    judged += _beyond_cutoffs(runs)
    if not project.runs:
        judged += _out_of_reach(runs, unreached, {verdict.restore.location for verdict in judged})
    guarded = tuple(guards(runner, lock, by_version))
    project.memory.age()
    return Analysis(
        project,
        tuple(runs),
        tuple(unreached),
        tuple(judged),
        by_version,
        guarded,
        project.paths,
        {
            path: Gap(error.location, error.message)
            for path, error in project.unreadable.items()
            if not project.third_party.owns(path)
        },
        () if project.runs else tuple(project.cutoffs),
    )


def find_runs(runner: Runner, files: Survey) -> list[Run]:
    named = runner.project.runs
    return runner.in_order(named) if named else discover(runner, files)


def _unreached(runner: Runner, files: Survey, runs: Sequence[Run]) -> list[Run]:
    imported = {path for run in runs for path in run.inputs}
    entered: dict[str, set[Location]] = defaultdict(set)

    def note(run: Run) -> None:
        for function in run.entered:
            entered[function.path].add(function)

    def rest_of(path: str) -> Run | None:
        if run := runner.unreached(path, entered[path], imported=path in imported):
            note(run)
        return run

    for run in runs:
        note(run)
    # Scripts go first, since they call into the other files with real arguments.
    scripts = [path for path in files.relevant if path in files.scripts]
    others = [path for path in files.relevant if path not in files.scripts]
    memory = runner.project.memory
    found = (each("Reading unreached code", memory, rest_of, paths) for paths in (scripts, others))
    return [run for of_stage in found for run in of_stage if run]


def _beyond_cutoffs(runs: Sequence[Run]) -> Iterator[Verdict]:
    """The restores that a script's other runs reach, for each run that met a limit before any."""
    for run in runs:
        if run.cutoff and not run.restores:
            script = run.command.cwd, run.command.script
            alike = (other for other in runs if (other.command.cwd, other.command.script) == script)
            for location in sorted({event.location for other in alike for event in other.restores}):
                restore = Restore(location=location, inventory=Inventory(), path=HOLE)
                yield Verdict(run, restore, gaps=(run.cutoff,))


def _out_of_reach(
    runs: Sequence[Run], unreached: Sequence[Run], judged: Set[Location]
) -> list[Verdict]:
    """The restores that no run reaches, such as in a web handler or behind an unusual flag."""
    found = {
        location: (run, Restore(location=location, inventory=Inventory(), path=HOLE))
        for run in runs
        for location in sorted(run.passed_over)
    }
    found |= {restore.location: (run, restore) for run in unreached for restore in run.restores}
    return [
        Verdict(run, restore, gaps=(Gap(location, "no run reaches it"),))
        for location, (run, restore) in found.items()
        if location not in judged
    ]


def _require_restores(project: Project, runs: Sequence[Run]) -> None:
    """A checkpoint that nothing reads would pass for verified."""
    given = filter(None, (project.checkpoint_for(run.command) for run in runs))
    for checkpoint in {id(checkpoint): checkpoint for checkpoint in given}.values():
        users = [run for run in runs if project.checkpoint_for(run.command) is checkpoint]
        if not any(user.restores or any(skipping_guards(user)) for user in users):
            stops = [(user.label, *user.stopped) for user in users if user.stopped]
            why = "; {} stops at {}: {}".format(*stops[0]) if stops else ""
            raise UsageError(f"no run restores anything, so {checkpoint.path} is not used{why}")
    if project.checkpoint and not runs:
        raise UsageError(f"no run was found, so {project.checkpoint.path} is not used; pass --run")


def listings(project: Project, command: Command) -> tuple[Listing, ...]:
    """The inventory of each save and restore of a run, or of its graph when it has none."""
    script = project.script_of(command) or command.script
    return tuple(dict.fromkeys(_listings(Runner(project).in_order([command])[0], script)))


def _listings(run: Run, script: str) -> Iterator[Listing]:
    for event in run.transfers:
        kind = "save" if isinstance(event, Save) else "restore"
        yield Listing(kind, run.label, event.location, event.inventory)
    if not run.transfers:
        yield Listing("graph", run.label, Location(script), run.graph)
