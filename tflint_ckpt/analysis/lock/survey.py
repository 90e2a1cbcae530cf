"""The runs that a lock rests on: those of a check, and further ones of each script that may save.

A script is read on a budget of its own. So a check finds again what was recorded, whatever else it
has or has not read.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from tflint_ckpt.analysis.budget import Budget
from tflint_ckpt.analysis.detours.configs import under_config_files
from tflint_ckpt.analysis.detours.fresh_starts import fresh_starts
from tflint_ckpt.analysis.detours.search import find_saves
from tflint_ckpt.analysis.incomplete_runs import unknown_part
from tflint_ckpt.analysis.lock.locked_runs import replay, runs_for, runs_under, script_key
from tflint_ckpt.analysis.modes import other_models
from tflint_ckpt.analysis.releases import Releases
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.runs import RelatedRuns, Starts, discover, may_save, rerun_with_files
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.run import Overrides, Run
from tflint_ckpt.discovery.call_sites import CallSites
from tflint_ckpt.discovery.reach import CodeMap
from tflint_ckpt.discovery.scripts import RelevantFiles, relevant_files
from tflint_ckpt.frameworks.base.other_libraries import LAYER_LIBRARIES
from tflint_ckpt.interpreter import limits
from tflint_ckpt.lock.entries import Basis, LockEntry

FRAMEWORKS = LAYER_LIBRARIES | {"tensorflow", "keras", "tf_keras", "tf_slim"}

_MAX_VARIANTS = 12
"""The other models that are recorded for one script."""


@dataclass
class _ScriptRuns:
    runner: Runner
    runs: list[Run] = field(default_factory=list)
    is_cut_short: bool = False

    def admits(self, *, is_needed: bool = False) -> bool:
        """Whether a further run is made. One is needed while no saved model is known."""
        budget = self.runner.budget
        is_over = budget.is_spent() if is_needed else budget.is_tight()
        self.is_cut_short |= is_over
        return not is_over

    def attempt(self, command: Command, overrides: Overrides) -> Run | None:
        return self.runner.run(command, overrides) if self.admits() else None


class Survey:
    def __init__(self, runner: Runner, files: RelevantFiles, code: CodeMap) -> None:
        project = self._project = runner.project
        self.files, self.code = files, code
        self._starts = None if project.runs else Starts(project, files, code)
        self.runs = (
            discover(runner, self._starts, code) if self._starts else runner.in_order(project.runs)
        )
        """The named runs, or those that a check discovers."""
        self.choices: dict[Run, Overrides] = {}
        """The setting that was chosen for a run, in order to select its model."""
        self.left_out: set[str] = set()
        """The scripts that may save more than is recorded."""
        self._runner, self._partly_read = runner.with_own_budget(), set(runner.budget.left_out)
        self._read: dict[str, _ScriptRuns] = {}

    def runs_to_record(self) -> list[Run]:
        """Another script is worth more than another model of a script that has been read."""
        scripts = self._starts.scripts if self._starts else []
        waiting = [script for script in scripts if self.code.of_script(script).saves]
        seen = {path for run in self.runs if run.saves for path in run.inputs}
        found: list[Run] = []
        while waiting and not self._is_spent():
            script = max(waiting, key=lambda each: self._worth(each, seen))
            waiting.remove(script)
            found += self._of_script(script)
            seen |= self.code.of_script(script).files
        for script in self._read:
            found += islice(self._variants(script, self._affords_variant), _MAX_VARIANTS)
        self.left_out.update(self._partly_read.intersection(waiting))
        self.left_out.update(script for script, each in self._read.items() if each.is_cut_short)
        return _merged(self.runs, found)

    def _worth(self, script: str, seen: set[str]) -> tuple[bool, int]:
        """One that a check has read costs little, and one with new files may have a new model."""
        return script not in self._partly_read, len(self.code.of_script(script).files - seen)

    def _is_spent(self) -> bool:
        return sum(each.runner.budget.spent for each in self._read.values()) >= limits.LOCK_EFFORT

    def _affords_variant(self, script: str, name: str, value: object) -> bool:
        reading = self._read[script]
        if self._is_spent() or reading.runner.budget.is_spent():
            self.left_out.add(script)
            return False
        return True

    def _of_script(self, script: str) -> list[Run]:
        """Its commands and modes, and the detours that it takes to see what they save."""
        if not self._starts or script not in self._starts.scripts:
            return []
        if script not in self._read:
            reading = self._read[script] = _ScriptRuns(self._runner.with_own_budget())
            reading.runs = self._commands(self._starts, script, reading)
            reading.runs += self._detours(script, reading)
        return self._read[script].runs

    def candidates(self, entry: LockEntry, key: str) -> Iterator[list[Run]]:
        """Ever more of the runs that the entry may stand for. Each step costs more."""
        runs, script = runs_under(self._project, key, self.runs), key.partition(":")[0]
        yield runs
        if entry.basis is not Basis.COMMAND:
            further = runs_under(self._project, key, self._of_script(script))
            yield (runs := _merged(runs, further))
            variants = self._variants(script, lambda _, name, to: entry.settings.get(name) == to)
            yield (runs := [*runs, *variants])
        if self.is_cut_short(key):
            runs = [*filter(None, [replay(self._runner, entry, key)]), *runs]
        yield list(dict.fromkeys(runs_for(self._runner, entry, key, runs)))

    def has_found(self, run: Run) -> bool:
        """Whether the project leads to it, as opposed to an entry's own settings."""
        further = (each.runs for each in self._read.values())
        return any(run in runs for runs in (self.runs, self.choices, *further))

    def is_cut_short(self, key: str) -> bool:
        """Whether the script has commands or modes that were not read."""
        reading = self._read.get(key.partition(":")[0])
        return reading is not None and reading.is_cut_short

    def _variants(
        self, script: str, is_wanted: Callable[[str, str, object], bool]
    ) -> Iterator[Run]:
        savers = [run for run in self._of_script(script) if run.saves]
        tried = {(s.origin.name, repr(s.value)) for run in savers for s in run.settings.values()}
        for run in savers:
            runner = self._read[script].runner
            for name, value in other_models(run):
                if (name, repr(value)) not in tried and is_wanted(script, name, value):
                    tried.add((name, repr(value)))
                    other = runner.run(
                        run.command, {**run.overrides, name: value}, runner.earlier(run)
                    )
                    if (other := _saving(runner, other)).saves and not other.cutoff:
                        self.choices[other] = {name: value}
                        yield other

    def _commands(self, starts: Starts, script: str, reading: _ScriptRuns) -> list[Run]:
        runner = reading.runner
        runs = [run for run in self.runs if self._script_of(run) == script]
        if script in self._partly_read:
            known = {run.key for run in runs}
            new = [r for r in starts.runs(runner, script, reading.attempt) if r.key not in known]
            related_to = RelatedRuns([*self.runs, *new])
            runs += (runner.traced(rerun_with_files(runner, run, related_to(run))) for run in new)
        whole = (runner.with_full_budget(r) if r.cutoff and reading.admits() else r for r in runs)
        return [_saving(runner, run) for run in whole]

    def _detours(self, script: str, reading: _ScriptRuns) -> list[Run]:
        runner, runs = reading.runner, reading.runs
        found: list[Run] = []

        def is_wanting() -> bool:
            is_known = any(map(_saves_known_model, [*runs, *found]))
            return not is_known and reading.admits(is_needed=True)

        if is_wanting():
            found += under_config_files(runner, runs, runs).values()
        if is_wanting():
            found += fresh_starts(runner, [*found, *runs])
        if not any(run.saves for run in (*runs, *found)) and reading.admits(is_needed=True):
            found += find_saves(runner, self._sites, [*runs, *found])
        found = [_saving(runner, run) for run in found if self._script_of(run) == script]
        for run in found:
            if config := run.command.detour and run.command.detour.config:
                self.choices[run] = {config.name: config.literal}
        return found

    @cached_property
    def _sites(self) -> CallSites:
        return CallSites(self._project.sources, self.files.relevant)

    def _script_of(self, run: Run) -> str:
        return script_key(self._project, run.command).partition(":")[0]


def survey_of(runner: Runner, *, is_unlimited: bool = False) -> Survey:
    """A checkpoint may be about any one of the runs, and so lifts the limit."""
    files, code = relevant_files(runner.project, FRAMEWORKS), CodeMap(runner.project, FRAMEWORKS)
    runner.budget = Budget(code.lines(files.relevant), is_unlimited)
    return Survey(runner, files, code)


def _merged(runs: Sequence[Run], further: Sequence[Run]) -> list[Run]:
    """A run that was cut off gives way to one that went further."""
    again = {run.key for run in further}
    kept = (run for run in runs if run in further or not (run.cutoff and run.key in again))
    return list(dict.fromkeys([*kept, *further]))


def _saving(runner: Runner, run: Run) -> Run:
    """The run on the newest releases that let it save. Keras 3 refuses many older programs."""
    if run.saves or not may_save(run):
        return run
    older = Releases(runner, [run]).older_runs(run)
    return next((each for _, each in older if each.saves), run)


def _saves_known_model(run: Run) -> bool:
    whole = (save.inventory.variables for save in run.saves if not save.inventory.gaps)
    return any(variables and not any(map(unknown_part, variables)) for variables in whole)
