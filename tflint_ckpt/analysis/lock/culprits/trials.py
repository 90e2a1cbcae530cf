"""Interpreting a run again with some edits put back, to see which of them break it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from tflint_ckpt.analysis.lock.checking import LockCheck, rejudged
from tflint_ckpt.analysis.lock.culprits.hunks import Hunk, Hunks, put_back
from tflint_ckpt.analysis.lock.readers import reloaded
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.discovery.sources import is_source
from tflint_ckpt.interpreter import limits
from tflint_ckpt.lock.entries import LockEntry


class OutOfTrials(Exception):
    pass


@dataclass
class Trials:
    """All those of one analysis share `limits.TRIAL_EFFORT`."""

    runner: Runner
    entries: Sequence[LockEntry]
    verdicts: Sequence[Verdict]
    spent: int = 0
    _runners: dict[frozenset[Hunk], Runner] = field(default_factory=dict)

    def without(self, edits: Iterable[Hunks], today: LockCheck) -> LockCheck:
        assert today.comparison
        if self.spent >= limits.TRIAL_EFFORT:
            raise OutOfTrials
        hunks = frozenset(hunk for edit in edits for hunk in edit)
        if hunks not in self._runners:
            contents = put_back(hunks)
            self._runners[hunks] = self.runner.edited(contents)
            # An edited file has to be parsed again.
            code = (data for path, data in contents.items() if is_source(path))
            self.spent += sum(data.count(b"\n") for data in code) * limits.EFFORT_PER_LINE
        runner, run = self._runners[hunks], today.comparison.run
        before = runner.budget.spent
        older = runner if run.env.newest == runner.project.env.newest else runner.for_older(run.env)
        if today.load:
            check = reloaded(older, today.entry, *today.load)
        else:
            again = older.repeat(run, self.runner.earlier(run))
            check = rejudged(older, today.comparison, again, self.entries, self.verdicts)
        self.spent += max(runner.budget.spent - before, limits.LEAST_TRIAL_EFFORT)
        return check


@dataclass
class Search:
    """For the fewest edits without which one checkpoint restores again."""

    trials: Trials
    check: LockCheck
    needed: list[Hunks] = field(default_factory=list)
    """The fewest so far. Empty until some are seen to suffice."""
    alone: dict[Hunks, LockCheck] = field(default_factory=dict)
    """For each of those that is seen to be needed, what happens if only it stays."""
    is_refuted: bool = False
    """The checkpoint is broken without any of the edits too."""
    _outcomes: dict[frozenset[Hunks], LockCheck] = field(default_factory=dict)

    def run(self, edits: Sequence[Hunks], *, explain_it: bool) -> None:
        """The likeliest edits come first. `explain_it` says that all together are the cause."""
        with suppress(OutOfTrials):
            number = 1
            while number < len(edits) and not _holds(self._without(edits[:number])):
                number *= 2
            if number >= len(edits) and not explain_it:
                outcome = self._without(edits)
                if not _holds(outcome):
                    self.is_refuted = outcome.fault is not None
                    return
            self.needed = list(edits[:number])
            self._narrow(edits[:number])

    @property
    def breaking(self) -> list[Hunks]:
        """Those that are seen to break it alone. Others may only be needed for the code to run."""
        return [edit for edit in self.needed if edit in self.alone and self.alone[edit].fault]

    @property
    def is_complete(self) -> bool:
        return bool(self.needed) and all(edit in self.alone for edit in self.needed)

    @property
    def has_held(self) -> bool:
        return any(map(_holds, self._outcomes.values()))

    def _narrow(self, suspects: Sequence[Hunks]) -> None:
        rest = [edit for edit in self.needed if edit not in suspects]
        outcome = self._without(rest)
        if _holds(outcome):
            self.needed = rest
        elif len(suspects) == 1:
            self.alone[suspects[0]] = outcome
        else:
            self._narrow(suspects[len(suspects) // 2 :])
            self._narrow(suspects[: len(suspects) // 2])

    def _without(self, edits: Sequence[Hunks]) -> LockCheck:
        if edits and (key := frozenset(edits)) not in self._outcomes:
            self._outcomes[key] = self.trials.without(edits, self.check)
        return self._outcomes[frozenset(edits)] if edits else self.check


def _holds(check: LockCheck) -> bool:
    """An edit that is put back alone may spoil the code, and so only hide the size that differs."""
    if check.comparison is None or check.fault or check.gap:
        return False
    return not any(
        before is not None and now is None
        for new, old in check.comparison.difference.matched
        for now, before in zip(sizes_of(new.shape) or (), sizes_of(old.shape) or (), strict=False)
    )
