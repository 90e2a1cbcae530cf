"""Which of a project's scripts are interpreted, those that can show the most first.

A script is skipped if its imports and the names in its code lead to no variable, save or restore,
unless you name it. Commands of one script count as one if they differ only in settings that play no
part in its variables, conditions or checkpoint paths, such as a seed, or in leading words that
`argparse` has no place for.

A project's runs share one budget, which counts work and never time. It goes first to the scripts
with a save or restore of their own, then to documented ones. Once it is tight, a further run is
made only if it may reach a new save or restore, or give a restore its first save that fits. A
script that only saves is left out unless some run restores a file that it has not written itself.
Up to a third of the budget is kept from further runs for the unread scripts that have a save or
restore of their own. One CKP003 names the files that are left out. A failure that one of their
saves may excuse is unverified. Name such a file to have it read. With a lock or `--checkpoint`,
there is no such budget.

Functions and classes that no run reaches are interpreted with unknown arguments, for the hazard
rules only. There an attribute or named item of a parameter, such as `config.units`, counts as a
config entry. Unit tests serve only as round trips.
"""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Sequence

from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.workers import map_jobs
from tflint_ckpt.core.events import Transfer
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.discovery.reach import CodeMap, Line
from tflint_ckpt.restore.timeline import ancestors

_MAX_ATTEMPTS = 3
"""The scripts that are read for the sake of one line, once the budget is tight."""
_RUNS_KEPT = 2
"""The runs, of average effort, that are kept back for each script that must still be read."""
_LATE_LOADERS = 2
"""The documented scripts that are read beyond the budget, for a restore that no run reaches."""

_Variables = frozenset[object]


def lines_of(run: Run) -> set[Line]:
    return {line for event in run.transfers for line in _lines(event)}


class Agenda:
    def __init__(self, runner: Runner, code: CodeMap) -> None:
        self._runner, self._budget, self._code = runner, runner.budget, code
        self._reached: set[Line] = set()
        self._saved: set[_Variables] = set()
        self._fitted: set[Line] = set()
        self._unfitted: dict[Line, dict[_Variables, Run]] = defaultdict(dict)
        """The restores for which no run saves the variables yet."""
        self._attempts: Counter[Line] = Counter()
        self._needs_savers = False
        """Some run restores what it has not saved itself."""
        self._waiting: set[str] = set()
        """The unread scripts that are the first to lead to some save or restore."""
        self._run_count = 0

    def runs(
        self,
        scripts: Sequence[str],
        documented: Container[str | None],
        runs_of: Callable[[str], list[Run]],
    ) -> list[Run]:
        """They come in the order of the scripts, whichever was read first."""
        budget, cache = self._budget, self._runner.cache
        requested = self._runner.project.requested
        scripts = [s for s in scripts if s in requested or self._code.of_script(s).matters]
        ranks, loaders = self._ranks(scripts, documented)
        ordered, found = sorted(scripts, key=ranks.__getitem__), dict[str, list[Run]]()
        first = {script for script in scripts if ranks[script] < 1}
        self._waiting = set(first)

        def read(script: str) -> None:
            self._waiting.discard(script)
            found[script] = runs_of(script)

        map_jobs("Reading scripts", cache, read, [s for s in scripts if s in requested])
        for among, until in (
            (first, self._has_enough_savers),
            (loaders, lambda: budget.is_spent() or self._needs_savers),
            (first, self._has_enough_savers),
            (ranks.keys() - first, budget.is_tight),
        ):
            stage = [script for script in ordered if script not in found and script in among]
            map_jobs("Reading scripts", cache, read, stage, until=until)
        self._waiting.clear()
        if not self._needs_savers:
            # One of the others may yet turn out to need them.
            ordered.sort(key=self._only_saves)
        late = 0
        for script in (script for script in ordered if script not in found):
            if not self._needs_savers and budget.is_tight() and self._only_saves(script):
                self._leave_out(script)
            elif late < _LATE_LOADERS and script in documented and self._is_late_loader(script):
                late += 1
                read(script)
            elif self.admits(script):
                self._attempts.update(self._aims(script))
                read(script)
        return [run for script in scripts for run in found.get(script, ())]

    def _has_enough_savers(self) -> bool:
        return self._budget.is_spent() or (self._budget.is_tight() and not self._needs_savers)

    def _ranks(
        self, scripts: Sequence[str], documented: Container[str | None]
    ) -> tuple[dict[str, float], set[str]]:
        """How many others come before each at its rarest save or restore. Below 1 is a must.

        Also the scripts that come first at a restore.
        """
        ranks, loaders, claims = dict[str, float](), set[str](), Counter[Line]()
        for script in sorted(scripts, key=lambda script: script not in documented):
            reach = self._code.of_script(script)
            lines = reach.saves | reach.restores
            ranks[script] = min((claims[line] for line in lines), default=1)
            if script in documented and lines:
                ranks[script] = min(ranks[script], 0.5)
            if not all(claims[line] for line in reach.restores):
                loaders.add(script)
            claims.update(lines)
        return ranks, loaders

    def admits(self, script: str, *, is_new: bool = False) -> bool:
        """Whether a further run of it is made. If not, it is noted as left out."""
        budget = self._budget
        if not budget.is_tight() or script in self._runner.project.requested:
            return True
        kept = 0 if is_new else self._effort_for_waiting()
        if not budget.is_spent(kept) and (is_new or self._aims(script)):
            return True
        self._leave_out(script)
        return False

    def _effort_for_waiting(self) -> int:
        """The modes of one script must not use up what the first runs of the others need."""
        return len(self._waiting) * _RUNS_KEPT * self._budget.spent // max(self._run_count, 1)

    def _leave_out(self, script: str) -> None:
        self._budget.left_out.add(script)
        if (reach := self._code.of_script(script)).saves:
            self._budget.unseen_savers[script] = reach.files

    def _is_late_loader(self, script: str) -> bool:
        """One that saves nothing does not train, and so costs little."""
        reach = self._code.of_script(script)
        return self._budget.is_spent() and not reach.saves and not reach.restores <= self._reached

    def _only_saves(self, script: str) -> bool:
        """Whether its own file has a save and no restore."""
        reach = self._code.of_script(script)
        return script in dict(reach.saves) and script not in dict(reach.restores)

    def note(self, run: Run) -> Run:
        self._run_count += 1
        self._reached |= lines_of(run)
        self._saved.update(map(_variables, run.saves))
        for restore in run.restores:
            own = (save for save in run.saves if save.path == restore.path)
            self._needs_savers = self._needs_savers or not any(s in ancestors(restore) for s in own)
            for line in _lines(restore) - self._fitted:
                self._unfitted[line].setdefault(_variables(restore), run)
        return run

    def _aims(self, script: str) -> set[Line]:
        """The lines that it may be the first to reach, or to give a save that fits."""
        for line, wanted in list(self._unfitted.items()):
            if any(each and each <= saved for each in wanted for saved in self._saved):
                self._fitted.add(line)
                del self._unfitted[line]
        reach, folder = self._code.of_script(script), posixpath.dirname(script) or "."
        aims = {*(reach.saves - self._reached), *(reach.restores - self._fitted)}
        for line, wanted in self._unfitted.items() if reach.saves else ():
            if any(r.folder == folder or r.inputs & reach.files for r in wanted.values()):
                aims.add(line)
        return {line for line in aims if self._attempts[line] < _MAX_ATTEMPTS}


def _lines(event: Transfer) -> set[Line]:
    at = event.location
    return {(at.path, line) for line in range(at.line, at.end_line + 1)}


def _variables(event: Transfer) -> _Variables:
    return frozenset((each.key, sizes_of(each.shape)) for each in event.inventory.variables)
