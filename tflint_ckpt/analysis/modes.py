"""The settings under which a script saves or restores something else."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.stand_ins import stand_in
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Origin, Origins, Source, names_a_mode
from tflint_ckpt.core.run import Overrides, Run, Setting

MAX_MODES = 256
"""Combinations of selecting settings that are tried for one script."""

Sites = frozenset[object]
Attempt = Callable[[Command, Overrides], Run | None]
"""Makes a run, unless the project's budget is too tight for it."""


def _sites(run: Run) -> Sites:
    return frozenset((type(e), e.location) for e in run.transfers)


def undocumented(
    runner: Runner, default: Command, documented: Sequence[Run], attempt: Attempt
) -> list[Run]:
    """The script under its defaults, and under each value that makes it save or restore anew."""
    for run in documented:
        # It has no defaults, and with unknown arguments one run would mix all its models.
        if choosing := _positions_of_models(run):
            command, others = replace(run.command, location=None), run.settings.keys() - choosing
            found = _modes(runner, command, run, {}, documented, attempt, frozenset(others))
            return [each for each in found if _sites(each) not in map(_sites, documented)]
    candidates: list[Run] = []
    same = next((run for run in documented if not run.command.args and not run.command.env), None)
    for start in [{}] if same else _starts(default, documented):
        base = same or stand_in(documented, default, start) or attempt(default, start)
        if base is None:
            continue
        if base.cutoff or not base.transfers or _sites(base) not in map(_sites, candidates):
            found = _sharpest(_modes(runner, default, base, start, documented, attempt))
            candidates += (run for run in found if run.transfers or run.cutoff or not start)
    covered = {_sites(run) for run in documented}
    return [
        run
        for run in candidates
        if _sites(run) not in covered or (run.cutoff and run not in documented)
    ]


def _starts(default: Command, documented: Sequence[Run]) -> list[Overrides]:
    """The defaults, or else each subcommand. Without one, a run would mix them all."""
    for run in documented:
        for setting in run.settings.values():
            starts: list[Overrides] = [{setting.origin.name: value} for value in setting.one_of]
            missing = [start for start in starts if not stand_in(documented, default, start)]
            if starts and (setting.origin in run.selectors or len(missing) < 2):
                return starts
    return [{}]


def _sharpest(found: list[Run]) -> list[Run]:
    """Where the mode is not known, the first run mixes all modes, which the others show singly."""
    base, *modes = found
    unset = any(not base.settings[o].known for o in base.selectors if o in base.settings)
    is_covered = unset and modes and _sites(base) <= Sites().union(*map(_sites, modes))
    return modes if is_covered else found


def _positions_of_models(run: Run) -> Origins:
    """The items of `sys.argv` for which another value builds and saves another model."""
    lines = {variable.location for variable in run.made}
    return frozenset(
        origin
        for decision in run.decisions
        if any(decision.transfers) and not decision.forked
        if any(variable.location not in lines for arm in decision.arms for variable in arm)
        for origin in decision.origins
        if origin.is_position
    )


def _modes(
    runner: Runner,
    default: Command,
    base: Run,
    start: Overrides,
    documented: Sequence[Run],
    attempt: Attempt,
    fixed: Origins = frozenset(),
) -> list[Run]:
    """The base run, and each mode that saves or restores anew, or may do so beyond a limit.

    `start` is what the base run sets.
    """
    found = [base]
    pending: list[Overrides] = []

    def add(modes: Iterable[Overrides]) -> None:
        pending.extend(mode for mode in modes if mode not in pending)

    add(_other_modes(base, start, fixed, documented))
    for overrides in islice(pending, MAX_MODES):
        run = stand_in(documented, default, overrides, base) or attempt(default, overrides)
        if run is None:
            return found
        add(_further_values(run, overrides, base))
        is_new = _sites(run) and _sites(run) not in map(_sites, found)
        if is_new:
            # Only a setting that a mode brings to light is combined with that mode.
            tried = base.selectors | base.unexplored | fixed
            if len(overrides) > len(start) + 1:
                tried |= _familiar(run, found)
            add(_other_modes(run, overrides, tried, documented))
        if is_new or run.cutoff:
            found.append(run)
    if len(pending) > MAX_MODES:
        script = runner.project.script_of(default) or default.script
        message = f"only {MAX_MODES} modes of {script} are tried, which is the limit"
        runner.cutoffs[Gap(Location(script), message)] = script
    return found


def _familiar(run: Run, earlier: Sequence[Run]) -> Origins:
    """For a run that comes to no new line, the settings that select only where they did before."""
    if not _sites(run) <= Sites().union(*map(_sites, earlier)):
        return frozenset()
    new = _selections(run).difference(*map(_selections, earlier))
    return (run.selectors | run.modes) - run.unexplored - {origin for origin, _ in new}


def _selections(run: Run) -> set[tuple[Origin, Location]]:
    return {(o, d.location) for d in run.decisions if any(d.transfers) for o in d.origins}


def _further_values(run: Run, overrides: Overrides, base: Run) -> Iterator[Overrides]:
    """A speculation ends at a save or restore, so a chain of `elif` shows its values one by one."""
    name = next(reversed(list(overrides)))
    setting, default = run.setting(name), base.setting(name)
    for value in setting.alternatives if setting else ():
        if default is None or value != default.value:
            yield {**overrides, name: value}


def _other_modes(
    run: Run, overrides: Overrides, tried: Origins, documented: Sequence[Run]
) -> Iterator[Overrides]:
    selecting = run.selectors | run.modes | run.unexplored
    origins = sorted(selecting - tried, key=lambda o: (o not in run.modes, o))
    for setting in filter(None, map(run.settings.get, origins)):
        if _only_names_the_file(setting, run) or _is_only_passed_on(setting, run):
            continue
        name = setting.origin.name
        if setting.origin.source in (Source.FLAG, Source.ENVIRONMENT) and name not in overrides:
            values = _other_values(_with_all_alternatives(setting, documented), run)
            yield from ({**overrides, name: value} for value in values)


def other_models(run: Run) -> Iterator[tuple[str, str | bool]]:
    """The settings, each with another value, under which a run may build other variables."""
    for origin, setting in sorted(run.settings.items(), key=lambda pair: pair[0]):
        if origin.source not in (Source.FLAG, Source.ENVIRONMENT) or origin in run.modes:
            continue
        arms = [each.arms for each in run.decisions if origin in each.origins]
        for value in _other_values(setting, run):
            # The arm that a switch takes has been seen. That of a text may be one of many.
            unseen = (each[isinstance(value, bool) :] for each in arms)
            if isinstance(value, str | bool) and (
                any(map(any, unseen)) or origin in run.unexplored
            ):
                yield origin.name, value


def _with_all_alternatives(setting: Setting, others: Sequence[Run]) -> Setting:
    """A run does not look into an arm that an earlier one has seen, and so misses its values."""
    values = list(setting.alternatives)
    for other in filter(None, (run.settings.get(setting.origin) for run in others)):
        values += [value for value in other.alternatives if value not in values]
    return replace(setting, alternatives=tuple(values))


def _is_only_passed_on(setting: Setting, run: Run) -> bool:
    """Whether it is a switch that no condition tests, such as an `is_training` for the layers.

    So is a `--mode` of `cpu` or `gpu` that is left open, since the run has taken all its arms.
    """
    if run.stopped or setting.origin in run.selectors | run.unexplored:
        return False
    if setting.known:
        return isinstance(setting.value, bool) and not setting.tested
    names_phase = any(names_a_mode("mode", value) for value in setting.one_of)
    return bool(run.transfers and setting.one_of) and not names_phase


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
