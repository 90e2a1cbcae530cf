"""Reading runs again on older releases, as far as that can change what is reported.

The `Environment` holds a range of TensorFlow and one of Keras. A model asks `rt.has(Behaviour.X)`,
from the table in `core/behaviours.py`, and never compares versions. Where the environment leaves
that open, the newer is assumed, the run is repeated without it, and the verdicts are reconciled
(`analysis/versions.py`). So ask only where the answer counts: each behaviour costs a reading. Only
the runs that a verdict rests on are repeated, and a gap that is still there one generation back is
followed no further. A verdict that meets no optimizer's state, or only its own, is read for one
generation of optimizers. A run notes each `Lookup` of a save, and is repeated with another run's
files only if they can change one.
"""

import posixpath
from collections.abc import Hashable, Iterable, Iterator, Sequence, Set
from dataclasses import replace
from typing import NamedTuple

from tflint_ckpt.analysis.judging.outside_files import verdicts
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.runs import RelatedRuns, may_save, repeat_runs, suppliers
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.diagnostic import Status
from tflint_ckpt.core.environment import Environment
from tflint_ckpt.core.events import Matching, Save, Train
from tflint_ckpt.core.inventory import Gap, Role
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.text import same_checkpoint
from tflint_ckpt.frameworks.keras.saving.rejections import UNREADABLE_MODEL, UNREADABLE_WEIGHTS

_GENERATIONS = {Behaviour.IS_KERAS_3, Behaviour.KERAS_IS_TF_KERAS, Behaviour.DROPS_V1_API}
"""The changes across which other models are at work, so that a gap may be gone."""
_OF_OPTIMIZERS = {Behaviour.HAS_NEW_OPTIMIZERS, Behaviour.NADAM_PRODUCT_IS_LAST}
_WITHIN_KERAS_3 = {each for each in Behaviour if each.order > Behaviour.IS_KERAS_3.order}


class Reading(NamedTuple):
    """A verdict on a range of releases, over which the runs that it rests on behave alike."""

    versions: Environment
    verdict: Verdict


class Releases:
    """What a project's runs do on the releases before the newest. Each is read on demand."""

    def __init__(self, runner: Runner, runs: Sequence[Run]) -> None:
        self._runner, self._runs = runner, runs
        self._related_to = RelatedRuns(runs)
        self._all = set(runs)
        self._by_key = {run.key: run for run in reversed(runs)}
        self._kinds: dict[Run, int] = {}
        self._likenesses: dict[object, int] = {}
        self._verified: dict[Hashable, list[Environment]] = {}
        self.verdicts: list[Verdict] = []
        """Those that were read, on any release."""

    def around(self, run: Run) -> Sequence[Run]:
        """The runs that a restore of this one is judged among."""
        return self._related_to(run) if run.command.discovered else self._runs

    def newest(self, run: Run) -> Run:
        """The run that this one repeats, or itself."""
        return run if run in self._all else self._by_key.get(run.key, run)

    def older_runs(self, run: Run) -> Iterator[tuple[Environment, Run]]:
        """The same run on the other releases that its APIs allow."""
        runner, env = self._runner, self._runner.project.env
        assumed = self._assumed([run, *runner.earlier(run)])
        while assumed:
            env = env.lacking(assumed[0])
            older = runner.for_older(env).repeat(run)
            assumed = self._assumed([older, *runner.earlier(older)])
            if (versions := env.having_all(assumed)).overlaps(run.env):
                yield versions, older

    def readings(self, verdict: Verdict) -> list[Reading]:
        """The newest first. There is only one unless a run had to assume a release."""
        env = self._runner.project.env
        assumed = self._assumed([verdict.run, *self._rested_on(verdict)], _irrelevant(verdict))
        found, budget = [Reading(env.having_all(assumed), verdict)], self._runner.budget
        spent = budget.spent
        if assumed and verdict.run.command.discovered and not budget.spares_older_releases():
            found = [_on_newest_only(found[0])]
        elif assumed and not self._stays_unverified(found[0]):
            found += self._older_readings(verdict, env.lacking(assumed[0]))
        budget.on_older_releases += budget.spent - spent
        self.verdicts += (each.verdict for each in found)
        return found

    def _assumed(
        self, runs: Iterable[Run], apart_from: Set[Behaviour] = frozenset()
    ) -> list[Behaviour]:
        """The latest first. A trace shows what the installed release does."""
        if self._runner.project.trace:
            return []
        found = {each for run in runs for each in run.assumed} - apart_from
        return sorted(found, key=lambda each: (each.order, each.name), reverse=True)

    def _older_readings(self, verdict: Verdict, env: Environment) -> list[Reading]:
        """Of several verdicts that are verified in just the same way, one stands for the rest."""
        if not _is_narrow(verdict):
            return list(self._descend(verdict, env))
        runs = self._rested_on(verdict)
        likeness = verdict.restore.location, *map(self._kind, runs)
        if likeness in self._verified:
            return [Reading(versions, verdict) for versions in self._verified[likeness]]
        found = list(self._descend(verdict, env))
        if all(_is_narrow(each) and self._rested_on(each) == runs for _, each in found):
            self._verified[likeness] = [each.versions for each in found]
        return found

    def _descend(self, newest: Verdict, env: Environment) -> Iterator[Reading]:
        last = newest
        while True:
            # Both ranges step down together, so there is one reading for each behaviour at most.
            env = env.up_to(_bounds(newest))
            verdict, runs = self._read(newest, env, self._rested_on(last, newest))
            if _is_narrow(last) and not (verdict and _is_narrow(verdict)):
                verdict, runs = self._read(newest, env, self._with_rivals(last, newest))
            rested_on = verdict.runs if verdict and _is_narrow(verdict) else runs
            assumed = self._assumed(rested_on, _irrelevant(verdict) if verdict else set())
            if verdict:
                yield (reading := Reading(env.having_all(assumed), verdict))
                # The newest reading may have been of releases that the run's APIs rule out.
                is_first_gap = last is newest and newest.status is Status.UNVERIFIED
                if assumed and is_first_gap and self._stays_unverified(reading):
                    return
                last = verdict
            if not assumed:
                return
            env = env.lacking(assumed[0])

    def _stays_unverified(self, reading: Reading) -> bool:
        """Whether a gap is still there one generation back, and so is no matter of releases."""
        versions, verdict = reading
        if verdict.status is not Status.UNVERIFIED or not verdict.run.command.discovered:
            return False
        if not all(map(versions.overlaps, _bounds(verdict))):
            return False
        if verdict.source is None:
            return not any(map(_is_refused, self.around(verdict.run)))
        runs = [self.newest(run) for run in verdict.runs]
        if not (assumed := self._assumed([*verdict.runs, *runs])):
            return True
        change = next((each for each in assumed if each in _GENERATIONS), assumed[-1])
        env = self._runner.project.env.lacking(change).up_to(_bounds(verdict))
        older, _ = self._read(verdict, env, runs)
        return older is None or older.status is Status.UNVERIFIED

    def _rested_on(self, verdict: Verdict, *newer: Verdict) -> list[Run]:
        """The newest runs that decide a verdict."""
        runs = verdict.runs if _is_narrow(verdict) else self._with_rivals(verdict, *newer)
        return list(dict.fromkeys(map(self.newest, runs)))

    def _with_rivals(self, verdict: Verdict, *newer: Verdict) -> list[Run]:
        """The runs of these verdicts, and the others whose saves it may be paired with."""
        own = list(dict.fromkeys(self.newest(r) for each in (verdict, *newer) for r in each.runs))
        savers = [run for run in self.around(own[0]) if run not in own and may_save(run)]
        if not own[0].command.discovered:
            return own + savers
        path, supplying = verdict.restore.path, suppliers(own[0].sought, savers)
        writers = [run for run in savers if run in supplying or _may_write(run, path)]
        is_by_path = verdict.source.by_path if verdict.source else any(r.saves for r in writers)
        if is_by_path:
            return own + writers
        kinds = {self._kind(run): run for run in reversed((*own, *writers, *savers))}
        return list(dict.fromkeys((*own, *writers, *kinds.values())))

    def _kind(self, run: Run) -> int:
        """A number for its `_likeness`, which is dear to compare."""
        if run not in self._kinds:
            self._kinds[run] = self._likenesses.setdefault(_likeness(run), len(self._likenesses))
        return self._kinds[run]

    def _read(
        self, newest: Verdict, env: Environment, runs: Sequence[Run]
    ) -> tuple[Verdict | None, list[Run]]:
        """The verdict when only these runs are repeated, and no other saves anything."""
        runner, own = self._runner.for_older(env), self.newest(newest.run)
        around = list(dict.fromkeys((*self.around(own), *map(self.newest, newest.runs))))
        if not newest.run.command.discovered:
            repeated = {run: runner.repeat(run) for run in around}
        else:
            chosen = [run for run in around if run in runs]
            repeated = dict(zip(chosen, repeat_runs(runner, chosen), strict=True))
        others = [repeated.get(run, run) for run in around if run in repeated or not may_save(run)]
        found = verdicts(runner, repeated[own], [newest.restore.location], others, others)
        return next(iter(found), None), [repeated[run] for run in runs]


def allowed_by(versions: Environment, runs: Sequence[Run]) -> Environment:
    """The part of a range that the runs' APIs allow."""
    for run in runs:
        tensorflow = versions.tensorflow.narrow(*run.env.tensorflow)
        versions = Environment(tensorflow, versions.keras.narrow(*run.env.keras))
    return versions


def _on_newest_only(reading: Reading) -> Reading:
    """A verdict that the budget keeps from being read on older releases says which it holds on."""
    verdict = reading.verdict
    versions = allowed_by(reading.versions, verdict.runs)
    verdict = replace(verdict, assumes=(*verdict.assumes, f"it runs on {versions}"))
    if verdict.status is Status.FAILED and not verdict.is_proved:
        gap = Gap(verdict.restore.location, f"it may fail on {versions}: {verdict.reason}")
        verdict = replace(verdict, diagnosis=None, unproved_because=None, fault=None, gaps=(gap,))
    elif verdict.status is Status.FAILED:
        fault = verdict.fault and replace(verdict.fault, proved=False)
        verdict = replace(verdict, fault=fault, unproved_because=f"it is only shown for {versions}")
    return Reading(reading.versions, verdict)


def _is_narrow(verdict: Verdict) -> bool:
    """Whether it rests on one save alone. Of the discovered saves, one that fits suffices."""
    is_verified = verdict.status is Status.VERIFIED and verdict.saving_run is not None
    return is_verified and verdict.run.command.discovered


def _irrelevant(verdict: Verdict) -> set[Behaviour]:
    """The behaviours without which it is the same."""
    if verdict.restore.rejection in (UNREADABLE_MODEL, UNREADABLE_WEIGHTS):
        return _WITHIN_KERAS_3
    is_alike = _is_narrow(verdict) and not _depends_on_optimizer(verdict)
    return _OF_OPTIMIZERS if is_alike else set()


def _depends_on_optimizer(verdict: Verdict) -> bool:
    """Whether a restore that fits may not with optimizers of another generation."""
    restore, source = verdict.restore, verdict.source
    assert source is not None
    wants, holds = (
        any(variable.role is Role.SLOT for variable in side.inventory.variables)
        for side in (restore, source)
    )
    is_lenient = restore.matching is Matching.OBJECT and restore.demands is None
    if not is_lenient or restore.checks or restore.config:
        return wants or holds
    # An optimizer of any generation takes its own state back, and only training needs that.
    is_own = source.save is not None and restore in source.save.continues
    return wants and not is_own and any(isinstance(event, Train) for event in verdict.run.events)


def _may_write(run: Run, path: str) -> bool:
    """A run that raises before it saves may get further on another release."""
    saves = [each for each in run.transfers if isinstance(each, Save)]
    return not saves or any(same_checkpoint(save.path, path) for save in saves)


def _bounds(verdict: Verdict) -> list[Environment]:
    """What the APIs allow that the restoring run uses, and the run that writes its file."""
    return [run.env for run in verdict.runs]


def _is_refused(run: Run) -> bool:
    return any(transfer.rejection for transfer in run.transfers)


def _likeness(run: Run) -> object:
    """Equal for runs that take the same code to the same checkpoints, but for their folders."""
    transfers = tuple(
        (each.location, each.matching, each.inventory, posixpath.basename(each.path))
        for each in run.transfers
    )
    steps = tuple((type(event), event.location) for event in run.events)
    return run.env, run.assumed, run.entered, run.made, run.gaps, transfers, steps
