"""The runs of a project that names none: documented commands, then each script's modes."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.workers import each
from tflint_ckpt.core.bugs import handle_bug
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Origins, Source
from tflint_ckpt.core.run import Overrides, Run, Setting
from tflint_ckpt.core.text import same_checkpoint, same_file
from tflint_ckpt.discovery.documented import documented_commands, with_iterations
from tflint_ckpt.discovery.scripts import Survey, home_of

MAX_MODES = 256
"""Combinations of selecting settings that are tried for one script."""
_ADVISING_COMMANDS = 12

Sites = frozenset[object]


def discover(runner: Runner, survey: Survey) -> list[Run]:
    project = runner.project
    documented: dict[str | None, list[Command]] = defaultdict(list)
    iterations = with_iterations(project)
    for command in iterations:
        documented[project.script_of(command)].append(command)

    def runs_of(script: str) -> list[Run]:
        commands: dict[Command, Command] = {}
        for command in documented[script]:
            is_vague = not command.is_fully_known and _model_is_open(runner.run(command))
            for exact in iterations[command] if is_vague else [command]:
                commands.setdefault(replace(exact, location=None), exact)
        known = [runner.run(command) for command in commands.values()]
        home = known[0].command.cwd if known else home_of(project, script)
        python = known[0].command.python if known else None
        default = Command(posixpath.relpath(script, home), cwd=home, python=python, discovered=True)
        try:
            return known + _undocumented(runner, default, known)
        except Exception as error:
            handle_bug(error, script)
            return [*known, runner.run(default)]

    scripts = [path for path in survey.relevant if documented[path] or path in survey.scripts]
    found = each("Reading scripts", project.memory, runs_of, scripts)
    return _completed(runner, [run for runs in found for run in runs])


def repeated(runner: Runner, runs: Sequence[Run]) -> list[Run]:
    """The same runs under another runner, without searching for modes again."""
    if runner.project.runs:
        return runner.in_order(runner.project.runs)

    def anew(run: Run) -> Run:
        return runner.run(run.command, run.overrides)

    return _completed(runner, each("Trying older versions", runner.project.memory, anew, runs))


def _completed(runner: Runner, runs: Sequence[Run]) -> list[Run]:
    circle = Circles(runs)

    def informed(run: Run) -> Run:
        return _informed(runner, run, circle(run)) if run.sought else run

    runs = each("Following saves", runner.project.memory, informed, runs)
    # Those that save are traced first, so that the others can look up what they would write.
    traced = {run: runner.traced(run) for run in sorted(runs, key=lambda run: not run.saves)}
    return [traced[run] for run in runs]


def documented_runs(runner: Runner) -> list[Run]:
    """The most prominent ones, whose settings may explain a failure. No verdict rests on them."""
    return [runner.run(each) for each in documented_commands(runner.project)[:_ADVISING_COMMANDS]]


def _model_is_open(run: Run) -> bool:
    """Whether a value that its command leaves open matters. A seed, for one, does not."""
    given = {origin for origin, s in run.settings.items() if s.given and not s.known}
    used = (
        *(decision.origins for decision in run.decisions),
        *(variable.name_origins for variable in run.made),
        *(dim.origins for variable in run.made for dim in variable.shape or ()),
    )
    return any(not given.isdisjoint(origins) for origins in used)


def _sites(run: Run) -> Sites:
    return frozenset((type(e), e.location) for e in run.transfers)


def _undocumented(runner: Runner, default: Command, documented: Sequence[Run]) -> list[Run]:
    """The script under its defaults, and under each value that makes it save or restore anew."""
    same = (run for run in documented if not run.command.args and not run.command.env)
    base = next(same, None) or runner.run(default)
    candidates = _modes(runner, default, base)
    # Where the mode is not known, one run mixes all modes, and those of single modes are sharper.
    unset = any(not base.settings[o].known for o in base.selectors if o in base.settings)
    if unset and candidates[1:] and _sites(base) <= Sites().union(*map(_sites, candidates[1:])):
        del candidates[0]
    covered = {_sites(run) for run in documented}
    return [
        run
        for run in candidates
        if _sites(run) not in covered or (run.cutoff and run not in documented)
    ]


def _modes(runner: Runner, default: Command, base: Run) -> list[Run]:
    """The base run, and each mode that saves or restores anew, or may do so beyond a limit."""
    found = [base]
    pending: list[Overrides] = []

    def add(modes: Iterable[Overrides]) -> None:
        pending.extend(mode for mode in modes if mode not in pending)

    add(_other_modes(base, frozenset()))
    for overrides in islice(pending, MAX_MODES):
        run = runner.run(default, overrides)
        add(_further_values(run, base))
        is_new = _sites(run) and _sites(run) not in map(_sites, found)
        if is_new or run.cutoff:
            found.append(run)
        if is_new:
            # Only a setting that a mode brings to light is combined with that mode.
            add(_other_modes(run, base.selectors | base.unexplored))
    if len(pending) > MAX_MODES:
        script = runner.project.script_of(default) or default.script
        message = f"only {MAX_MODES} modes of {script} are tried, which is the limit"
        runner.project.cutoffs[Gap(Location(script), message)] = script
    return found


def _further_values(run: Run, base: Run) -> Iterator[Overrides]:
    """A speculation ends at a save or restore, so a chain of `elif` shows its values one by one."""
    name = next(reversed(list(run.overrides)))
    setting, default = run.setting(name), base.setting(name)
    for value in setting.alternatives if setting else ():
        if default is None or value != default.value:
            yield {**run.overrides, name: value}


def _other_modes(run: Run, tried: Origins) -> Iterator[Overrides]:
    selecting = run.selectors | run.modes | run.unexplored
    origins = sorted(selecting - tried, key=lambda o: (o not in run.modes, o))
    for setting in filter(None, map(run.settings.get, origins)):
        if _only_names_the_file(setting, run):
            continue
        name = setting.origin.name
        if setting.origin.source in (Source.FLAG, Source.ENVIRONMENT) and name not in run.overrides:
            yield from ({**run.overrides, name: value} for value in _other_values(setting, run))


def _only_names_the_file(setting: Setting, run: Run) -> bool:
    """Whether it selects merely through `if exists(path)`, of which both arms are taken anyway."""
    origin = setting.origin
    return (
        setting.known
        and origin not in run.modes | run.unexplored
        and any(origin in restore.path_origins for restore in run.restores)
        and all(d.forked for d in run.decisions if origin in d.origins and any(d.transfers))
    )


def _other_values(setting: Setting, run: Run) -> list[object]:
    if isinstance(setting.value, bool):
        return [not setting.value]
    if setting.switch is not None:
        return [True, False]
    values = [value for value in setting.alternatives if value != setting.value]
    # `if mode == "train": ... else: ...` never spells the other mode.
    if setting.origin in run.modes and all(v in ("train", None) for v in (setting.value, *values)):
        values.append("test")
    return values


def _informed(runner: Runner, run: Run, runs: Sequence[Run]) -> Run:
    """Interpret a run again when it looked for a file that another one writes."""

    def supplies(other: Run) -> bool:
        documents = other.documents if other is not run and other.saves else ()
        return any(
            any(same_checkpoint(save.path, path) for save in other.saves)
            or any(same_file(written, path) for written in documents)
            for path in run.sought
        )

    sources = [other for other in runs if supplies(other)]
    return runner.run(run.command, run.overrides, sources) if sources else run


def related(a: Run, b: Run) -> bool:
    """Whether two runs belong together, unlike two examples that merely share a repository."""
    return not a.inputs.isdisjoint(b.inputs) or a.folder == b.folder


class Circles:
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
