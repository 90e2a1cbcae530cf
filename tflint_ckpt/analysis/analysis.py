"""One analysis of a project, from which all rules read."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import partial

from tflint_ckpt.analysis.detours.verdicts import with_detours
from tflint_ckpt.analysis.lock.against import check_revision
from tflint_ckpt.analysis.lock.checking import LockCheck, check_lock
from tflint_ckpt.analysis.lock.culprits.blaming import with_culprits
from tflint_ckpt.analysis.lock.locked_runs import script_key, stepless
from tflint_ckpt.analysis.lock.readers import as_read
from tflint_ckpt.analysis.lock.survey import survey_of
from tflint_ckpt.analysis.lock.traced import check_traced
from tflint_ckpt.analysis.releases import Releases
from tflint_ckpt.analysis.runner import Runner, cache_of
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.analysis.versions import newest_verdicts, reconciled
from tflint_ckpt.analysis.workers import map_jobs
from tflint_ckpt.cache.runs import RunCache
from tflint_ckpt.core.behaviours import Product
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.diagnostic import RestoreResult
from tflint_ckpt.core.environment import Environment
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.events import Restore, Save
from tflint_ckpt.core.host import doing
from tflint_ckpt.core.identity import START
from tflint_ckpt.core.inventory import Gap, Inventory, Listing, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.revision_result import RevisionResult
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.text import HOLE, display, without_credentials
from tflint_ckpt.discovery.files import is_within
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.reach import CodeMap
from tflint_ckpt.discovery.scripts import RelevantFiles
from tflint_ckpt.lock.entries import LockEntry
from tflint_ckpt.restore.faults.paths import skipping_guards
from tflint_ckpt.restore.matching.difference import is_settled
from tflint_ckpt.syntax import Comment

AGAINST = " against "


@dataclass(frozen=True, eq=False)
class Analysis:
    project: Project
    cache: RunCache
    """These two let a command try further runs. A rule reads only the other members."""
    runs: tuple[Run, ...]
    unreached: tuple[Run, ...]
    """For each file with code that no run reaches, that code under unknown arguments."""
    verdicts: tuple[Verdict, ...]
    releases: Releases
    lock_checks: tuple[LockCheck, ...]
    paths: tuple[str, ...]
    """The project's files."""
    unreadable: Mapping[str, Gap]
    """Those of them that matter and could not be parsed."""
    cutoffs: tuple[Gap, ...]
    """The limits that kept runs from being discovered."""
    against: RevisionResult | None = None

    @property
    def name(self) -> str:
        return self.project.root.name

    def script_key(self, command: Command) -> str:
        return script_key(self.project, command)

    def source_key(self, verdict: Verdict) -> str:
        """What a baseline knows a failure by: its script, and the checkpoint that it reads."""
        script, other = self.script_key(verdict.run.command), verdict.source
        if other is None:
            return script
        path = other.save.path if other.save else other.label
        folder, name = posixpath.split(display(without_credentials(path)))
        # The folder of a file outside the project differs from one machine to the next.
        path = posixpath.join(folder * (not other.file or is_within(path, ".")), stepless(name))
        saver = f" of {self.script_key(other.run.command)}" if other.run else ""
        return f"{script}{AGAINST}{path}{saver}"

    def comments(self, mention: re.Pattern[bytes]) -> list[Comment]:
        """The comments in the files that hold `mention`, whether or not they use TensorFlow."""
        sources = self.project.sources
        read = (path for run in self.all_runs for path in run.inputs if path.endswith(".py"))
        paths = sorted({*self.project.source_paths, *read})
        modules = (sources.module(path) for path in paths if mention.search(sources.code(path)))
        return [comment for module in modules if module for comment in module.comments]

    @property
    def all_runs(self) -> tuple[Run, ...]:
        return self.runs + self.unreached

    @property
    def restores(self) -> tuple[RestoreResult, ...]:
        return tuple(verdict.result for verdict in self.verdicts)

    @property
    def env(self) -> Environment:
        """The project's ranges, narrowed by the APIs that it uses."""
        whole = env = self.project.env
        for run in self.all_runs:
            for product, (low, high, source), wide in (
                (Product.TENSORFLOW, run.env.tensorflow, whole.tensorflow),
                (Product.KERAS, run.env.keras, whole.keras),
            ):
                env = env.within(product, low, high, source.removeprefix(f"{wide.source}, "))
        return env


def analyse(project: Project, cache: RunCache | None = None) -> Analysis:
    """Without the `cache` of an earlier analysis, it uses and updates the one on disk."""
    if cache is not None:
        with doing("Analysing"):
            return _analyse(Runner(project, cache), project)
    with cache_of(project) as cache:
        return analyse(project, cache)


def _analyse(runner: Runner, project: Project) -> Analysis:
    for path in sorted(set(project.requested).intersection(project.source_paths)):
        project.sources.module(path)

    # A damaged lock is refused before the work, not after it.
    lock = project.lock
    survey = survey_of(runner, is_unlimited=bool(project.checkpoint))
    runs, files, code = survey.runs, survey.files, survey.code
    releases = Releases(runner, runs)
    newest = newest_verdicts(runner, runs, releases)
    judged = reconciled(runner, newest, releases)
    _require_restores(project, runs)
    if not project.runs and not project.checkpoint:
        judged = with_detours(runner, files, code, runs, judged)
    unreached = _unreached(runner, files, code, runs)
    judged += _beyond_cutoffs(runs)
    if not project.runs:
        judged += _unreached_restores(
            runs, unreached, {verdict.restore.location for verdict in judged}
        )

    def check(entries: Sequence[LockEntry]) -> Iterator[LockCheck]:
        as_saved = partial(check_lock, runner, survey=survey, verdicts=newest, releases=releases)
        found = check_traced(as_saved, entries, is_tracing=project.trace is not None)
        return as_read(runner, found, entries, runs, judged)

    locked = tuple(check(lock))
    of_revision, compared = check_revision(runner, check)
    checks = tuple(with_culprits(runner, [*locked, *of_revision], newest))
    runner.cache.evict_unused()
    return Analysis(
        project,
        runner.cache,
        tuple(runs),
        tuple(unreached),
        tuple(judged),
        releases,
        checks,
        project.paths,
        unreadable_files(project),
        (*(() if project.runs else runner.cutoffs), *filter(None, [runner.budget.cutoff()])),
        compared,
    )


def unreadable_files(project: Project) -> dict[str, Gap]:
    errors = project.sources.unreadable.items()
    return {p: Gap(e.location, e.message) for p, e in errors if not project.third_party.owns(p)}


def _unreached(
    runner: Runner, files: RelevantFiles, code: CodeMap, runs: Sequence[Run]
) -> list[Run]:
    budget, is_over = runner.budget, runner.budget.stage()
    imported = {path for run in runs for path in run.inputs}
    entered: dict[str, set[Location]] = defaultdict(set)

    def note(run: Run) -> None:
        for function in run.entered:
            entered[function.path].add(function)

    def rest_of(path: str) -> Run | None:
        idle, is_seen = code.idle_definitions(path), path in imported or code.is_idle(path)
        if run := runner.unreached(path, entered[path], idle, imported=is_seen):
            note(run)
        return run

    for run in runs:
        note(run)
    # Scripts go first, since they call into the other files with real arguments.
    # The functions of a trainer that was left out would cost as much as its run.
    left_out = budget.unseen_savers.keys() - imported
    scripts = [path for path in files.relevant if path in files.scripts and path not in left_out]
    others = [path for path in files.relevant if path not in files.scripts]
    found: list[Run | None] = []
    read = partial(map_jobs, "Reading unreached code", runner.cache, rest_of)
    for paths in (scripts, others):
        aside = [path for path in paths if runner.project.runs and path not in imported]
        due = [path for path in paths if path not in aside]
        done = read(due, until=is_over)
        budget.left_out.update(due[len(done) :])
        found += (*done, *read(aside, until=budget.side_stage()))
    return list(filter(None, found))


def _beyond_cutoffs(runs: Sequence[Run]) -> Iterator[Verdict]:
    """The restores that a script's other runs reach, for each run that met a limit before any."""
    for run in runs:
        if run.cutoff and not run.restores:
            script = run.command.cwd, run.command.script
            alike = (other for other in runs if (other.command.cwd, other.command.script) == script)
            for location in sorted({event.location for other in alike for event in other.restores}):
                restore = Restore(location=location, inventory=Inventory(), path=HOLE)
                yield Verdict(run, restore, gaps=(run.cutoff,))


def _unreached_restores(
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
        yield Listing(kind, run.label, event.location, _with_moved_keys(event.inventory))
    if not run.transfers:
        yield Listing("graph", run.label, Location(script), _with_moved_keys(run.graph))


def _with_moved_keys(inventory: Inventory) -> Inventory:
    """A part that is not known may have used up the automatic numbers of those after it."""
    sealed = tuple(seal.place for seal in inventory.seals)

    def may_have_moved(variable: Variable) -> bool:
        if "layer_with_weights-" in variable.key:
            return variable.key.startswith(sealed)
        return variable.course != START and not is_settled(variable, inventory)

    listed = (v.in_doubt() if may_have_moved(v) else v for v in inventory.variables)
    return replace(inventory, variables=tuple(listed))
