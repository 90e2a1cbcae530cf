"""Whether the locked checkpoints would still restore."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tflint_ckpt.analysis.lock.bookkeeping import (
    asserts,
    is_bookkeeping,
    is_spare_scalar,
    restores_all,
)
from tflint_ckpt.analysis.lock.contracts import lost_registration, whole_loads
from tflint_ckpt.analysis.lock.culprit import KEEP_NAME, Culprit, has_the_old_shapes
from tflint_ckpt.analysis.lock.dropped import dropped_weights
from tflint_ckpt.analysis.lock.gaps import new_gaps, without_new_observers
from tflint_ckpt.analysis.lock.guards.following import todays_run
from tflint_ckpt.analysis.lock.guards.names import is_left_out
from tflint_ckpt.analysis.lock.guards.trials import guarded_saves
from tflint_ckpt.analysis.lock.locked_runs import name_of, restores_of, saves_of
from tflint_ckpt.analysis.lock.survey import Survey
from tflint_ckpt.analysis.lock.traits import misplaced
from tflint_ckpt.analysis.lock.unknowns import (
    changed_unknowns,
    has_same_unknowns,
    note_other_makers,
)
from tflint_ckpt.analysis.releases import Releases
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.core.bugs import INTERNAL_ERROR, handle_bug
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.diagnostic import Cause, Related
from tflint_ckpt.core.events import ConfigRead, Matching, Restore, Save, Transfer
from tflint_ckpt.core.inventory import Gap, Inventory, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Overrides, Run
from tflint_ckpt.core.shape import conflict, is_known
from tflint_ckpt.interpreter import limits
from tflint_ckpt.lock.entries import LOCK_FILE, Basis, LockEntry, contents, stored_gap
from tflint_ckpt.restore.causes.diagnose import diagnose
from tflint_ckpt.restore.causes.evidence import Diagnosis, Evidence, follows
from tflint_ckpt.restore.faults.fault import Fault, FaultKind
from tflint_ckpt.restore.faults.omissions import unused_weights
from tflint_ckpt.restore.faults.refusals import surplus
from tflint_ckpt.restore.matching.difference import Difference, Loader, compare, overlap
from tflint_ckpt.restore.matching.layouts import reads
from tflint_ckpt.restore.wording import count, some


@dataclass(frozen=True)
class LockComparison:
    """A locked checkpoint, held against a save or restore of today's code."""

    entry: LockEntry
    run: Run
    transfer: Transfer
    difference: Difference
    is_trial: bool = False
    """Of code with edits put back, which is not worth a search for settings that fit."""
    is_asserted: bool = False
    """A reader raises if any variable gets no value."""
    is_presumed: bool = False
    """It takes some new calls that are not modelled to make no variables."""

    @property
    def fits(self) -> bool:
        return not (self.difference.fails or self.difference.surplus)

    @cached_property
    def strictly(self) -> Difference:
        """With what the loader would newly skip counted as failing."""
        strict, excused = self.difference.without_skipping(), self.entry.skipped
        if strict.missing and not (self.is_asserted or self.difference.fails):
            # A step that is renamed loses its value. A metric has none worth keeping.
            is_whole = restores_all(self.difference)
            excused |= {
                v.key
                for v in strict.missing
                if v.of_metric or (is_whole and (is_bookkeeping(v) or self._is_spare(v)))
            }
        return replace(
            strict,
            missing=tuple(v for v in strict.missing if v.key not in excused),
            reshaped=tuple(pair for pair in strict.reshaped if pair.wanted.key not in excused),
        )

    def _is_spare(self, variable: Variable) -> bool:
        return not self.entry.guard and is_spare_scalar(variable, self.run)

    @cached_property
    def changed_unknowns(self) -> Fault | None:
        return changed_unknowns(self.entry, self.run, self.transfer, self.difference)

    @property
    def likeness(self) -> tuple[bool, float, bool, int, bool]:
        """A small save that happens to fit must not stand in for the one that was locked."""
        ours = {v.key for v in self.difference.wanted.variables if not follows(v)}
        theirs = {v.key for v in self.difference.saved.variables if not follows(v)}
        same_name = name_of(self.transfer) == self.entry.checkpoint
        failing, is_unchanged = len(self.strictly.failing), not self.changed_unknowns
        return same_name, overlap(ours, theirs), self.fits, -failing, is_unchanged


@dataclass(frozen=True)
class LockCheck:
    """The outcome for one entry and one of its runs. With neither fault nor gap, it holds."""

    entry: LockEntry
    comparison: LockComparison | None = None
    fault: Fault | None = None
    gap: Gap | None = None
    culprits: tuple[Culprit, ...] = ()
    """The edits behind the fault."""
    is_rebuilt: bool = False
    """Every reader builds the old model from the file, so the fault harms none of them."""
    load: tuple[Run, ConfigRead] | None = None
    """The run and the call that were given the locked model, if the outcome is theirs."""

    @property
    def inputs(self) -> frozenset[str]:
        if self.comparison is None:
            return frozenset()
        documented = self.comparison.run.command.location
        return self.comparison.run.inputs | {
            LOCK_FILE,
            documented.path if documented else LOCK_FILE,
        }


def check_lock(
    runner: Runner,
    entries: Sequence[LockEntry],
    survey: Survey,
    verdicts: Sequence[Verdict],
    releases: Releases,
) -> Iterator[LockCheck]:
    note_other_makers(entries)
    for entry in entries:
        try:
            yield from _check_entry(entry, runner, entries, survey, verdicts, releases)
        except Exception as error:
            handle_bug(error, LOCK_FILE)
            yield LockCheck(entry, gap=Gap(Location(LOCK_FILE), INTERNAL_ERROR))


def _check_entry(
    entry: LockEntry,
    runner: Runner,
    entries: Sequence[LockEntry],
    survey: Survey,
    verdicts: Sequence[Verdict],
    releases: Releases,
) -> Iterator[LockCheck]:
    if entry.guard:
        if run := todays_run(runner, entry, entries):
            yield from _check_guard(entry, runner, entries, run, releases)
        else:
            yield from _check_deletion(entry, runner)
        return
    for key in entry.runs:
        runs = locked_runs(survey, entry, key)
        comparison = _on_any_release(entry, entries, runs, verdicts, releases)
        if _is_only_loaded_whole(entry, comparison, runs):
            continue
        if comparison:
            yield _judged(runner, comparison)
        elif runs or not runner.project.runs_are_given:
            yield LockCheck(entry, gap=_run_gone(entry, key, runs))


def _check_guard(
    entry: LockEntry, runner: Runner, entries: Sequence[LockEntry], run: Run, releases: Releases
) -> Iterator[LockCheck]:
    """A model that its function or holder has ceased to offer is no break of its weights."""
    if any(name_of(save) == entry.checkpoint for save in guarded_saves(run)):
        # Older releases are read only for their formats: one edit may break a whole zoo.
        newest = closest(entry, [run], taken=taken_saves(entry, entries, [run]))
        if comparison := newest or _on_any_release(entry, entries, [run], (), releases):
            yield _judged(runner, comparison)
        elif all(save.matching is not entry.matching for save in guarded_saves(run)):
            yield LockCheck(entry, gap=Gap(run.saves[-1].location, "it saves in another format"))
    elif gap := run.stopped or next(new_gaps(entry, run.graph), None):
        yield LockCheck(entry, gap=gap)


def _check_deletion(entry: LockEntry, runner: Runner) -> Iterator[LockCheck]:
    """Users' files name a registered class. They may bring their own, so nothing is proved."""
    project, (path, _, name) = runner.project, entry.runs[0].rpartition(":")
    if project.runs_are_given or is_left_out(project, entry.runs[0]):
        return
    if not (registered := lost_registration(project, entry, name)):
        return
    run = runner.run(Command(path, name=entry.runs[0], discovered=True, guard=entry.guard))
    save = Save(location=Location(path), path=entry.checkpoint, inventory=Inventory())
    help_ = "keep a class that is registered under the old name"
    diagnosis = Diagnosis(Cause.CONFIG, f"nothing is called `{name}` any more", help_)
    message = f"load_model will not find `{registered}`"
    comparison = LockComparison(entry, run, save, compare(Inventory(), Inventory()))
    yield LockCheck(entry, comparison, Fault(FaultKind.REFUSED, save.location, message, diagnosis))


def locked_runs(survey: Survey, entry: LockEntry, key: str) -> list[Run]:
    """The runs that the entry may stand for. None is looked for once one still gives it."""
    for runs in survey.candidates(entry, key):
        if any(_gives(run, entry) for run in runs):
            break
    return runs


def _gives(run: Run, entry: LockEntry) -> bool:
    transfers = restores_of(run) if entry.restored else saves_of(run)
    return _mark(entry.checkpoint, entry.inventory) in (
        _mark(name_of(each), each.inventory)
        for each in transfers
        if each.matching is entry.matching and has_same_unknowns(entry, each)
    )


def _mark(name: str, inventory: Inventory) -> object:
    """Equal for a transfer and the entry that was made of it."""
    is_settled = (v.key for v in inventory.variables if v.certain or inventory.gaps)
    gaps = frozenset(stored_gap(gap.message) for gap in inventory.gaps)
    return name, contents(inventory), frozenset(is_settled), gaps


def _on_any_release(
    entry: LockEntry,
    entries: Sequence[LockEntry],
    runs: Sequence[Run],
    verdicts: Sequence[Verdict],
    releases: Releases,
) -> LockComparison | None:
    """The lock was made under one of the possible versions."""
    if giving := [run for run in runs if _gives(run, entry)]:
        return closest(entry, giving, verdicts, taken_saves(entry, entries, giving))
    newest = closest(entry, runs, verdicts, taken_saves(entry, entries, runs))
    if newest and _is_only_resized(newest.difference):
        return newest
    alike = [newest.run] if newest and newest.likeness[0] else runs
    runs = [*runs, *(older for run in alike for _, older in releases.older_runs(run))]
    return closest(entry, runs, verdicts, taken_saves(entry, entries, runs))


def _judged(runner: Runner, comparison: LockComparison) -> LockCheck:
    entry, fault = comparison.entry, fault_of(runner, comparison) or comparison.changed_unknowns
    fault = fault or dropped_weights(entry, comparison.transfer, comparison.difference)
    if fault and comparison.is_presumed:
        fault = replace(fault, proved=False)
    return LockCheck(entry, comparison, fault, None if fault else _new_gap(comparison))


def rejudged(
    runner: Runner,
    today: LockComparison,
    run: Run,
    entries: Sequence[LockEntry],
    verdicts: Sequence[Verdict],
) -> LockCheck:
    """The outcome for the same run in other code. Today's readers stand in for its own."""
    entry = today.entry
    found = closest(entry, [run], taken=taken_saves(entry, entries, [run]))
    if found is None or type(found.transfer) is not type(today.transfer):
        return LockCheck(entry, gap=_run_gone(entry, entry.runs[0], [run]))
    readers = [
        replace(verdict, source=replace(verdict.source, save=found.transfer))
        for verdict in verdicts
        if verdict.source and verdict.source.save is today.transfer
        if isinstance(found.transfer, Save)
    ]
    return _judged(runner, replace(_compare(entry, run, found.transfer, readers), is_trial=True))


def _is_only_loaded_whole(
    entry: LockEntry, comparison: LockComparison | None, runs: Sequence[Run]
) -> bool:
    """Such a released file is held against those loads, and not against what the runs save."""
    is_restored = comparison is not None and isinstance(comparison.transfer, Restore)
    return (
        entry.basis is Basis.FILE and bool(entry.contract and whole_loads(runs)) and not is_restored
    )


def _is_only_resized(difference: Difference) -> bool:
    """Releases differ in keys, and in the ranks of a few weights, but not in their sizes."""
    new, old = difference.wanted.by_key, difference.saved.by_key
    shapes = ((new[key].shape or (), old[key].shape or ()) for key in new)
    return new.keys() == old.keys() and any(len(a) == len(b) and conflict(a, b) for a, b in shapes)


def taken_saves(entry: LockEntry, entries: Sequence[LockEntry], runs: Sequence[Run]) -> list[Save]:
    """For each other checkpoint of the run, the save that still writes just that."""
    if entry.basis is Basis.FILE:
        return []
    saves = {(name_of(s), contents(s.inventory)): (r, s) for r in runs for s in saves_of(r)}
    saves.pop((entry.checkpoint, contents(entry.inventory)), None)
    return [
        found[1]
        for other in entries
        if (other.runs, other.basis) == (entry.runs, entry.basis)
        if (found := saves.get((other.checkpoint, contents(other.inventory))))
        if not _has_become_default(other, entry, found[0])
    ]


def _has_become_default(other: LockEntry, entry: LockEntry, run: Run) -> bool:
    """Whether the entry's command builds the model that it took a further setting to select."""
    further = map(run.setting, other.settings.keys() - entry.settings.keys() - run.overrides.keys())
    return any(s and not s.given and s.value == other.settings[s.origin.name] for s in further)


def closest(
    entry: LockEntry,
    runs: Sequence[Run],
    verdicts: Sequence[Verdict] = (),
    taken: Sequence[Save] = (),
) -> LockComparison | None:
    def comparisons(pairs: Iterator[tuple[Run, Transfer]]) -> list[LockComparison]:
        readable = (pair for pair in pairs if reads(pair[1].matching, entry.matching))
        return [_compare(entry, run, transfer, verdicts) for run, transfer in readable]

    restores = comparisons((run, restore) for run in runs for restore in restores_of(run))
    saves = comparisons((run, save) for run in runs for save in saves_of(run) if save not in taken)
    is_read = entry.restored or entry.basis is Basis.FILE
    found = (restores or saves) if is_read else (saves or restores)
    return max(found, key=lambda comparison: comparison.likeness, default=None)


def _compare(
    entry: LockEntry, run: Run, transfer: Transfer, verdicts: Sequence[Verdict]
) -> LockComparison:
    if isinstance(transfer, Restore):
        wanted, loader = transfer.inventory, Loader.of(transfer)
    else:
        wanted, loader = _asked_for(entry, transfer, verdicts), Loader(transfer.matching)
    difference = compare(wanted, entry.inventory, loader)
    found = LockComparison(
        entry, run, transfer, difference, is_asserted=asserts(transfer, verdicts)
    )
    narrow = without_new_observers(entry, wanted)
    if narrow is wanted or found.strictly.fails:
        return found
    presumed = compare(narrow, entry.inventory, loader)
    # Weights that went away as such a call came may have moved into it.
    if any(variable.is_model_state for variable in presumed.unused):
        return found
    return replace(found, difference=presumed, is_presumed=True)


def _asked_for(entry: LockEntry, save: Transfer, verdicts: Sequence[Verdict]) -> Inventory:
    """What a save holds, less the state of training where nothing is seen to restore that."""
    readers = [v.restore for v in verdicts if v.source and v.source.save is save]
    if not readers and entry.basis is not Basis.FILE:
        return save.inventory
    held = [each.by_key for each in (entry.inventory, *(r.inventory for r in readers))]

    def counts(variable: Variable) -> bool:
        # By order, a reader takes each of a layer's variables, whatever its key.
        is_optional = is_bookkeeping(variable) and save.matching is not Matching.ORDER
        if not (follows(variable) or is_optional):
            return True
        # Keras 3 numbers an optimizer's variables, so one key may be another variable's.
        twins = (each[variable.key] for each in held if variable.key in each)
        return any(not conflict(twin.shape, variable.shape) for twin in twins)

    return replace(save.inventory, variables=tuple(filter(counts, save.inventory.variables)))


def fault_of(runner: Runner, comparison: LockComparison) -> Fault | None:
    transfer = comparison.transfer
    if comparison.strictly.fails:
        return _mismatch(runner, comparison, comparison.strictly)
    gone = surplus(transfer.location, comparison.difference)
    return gone or _swapped(runner, comparison) or unused_weights(transfer, comparison.difference)


def _mismatch(runner: Runner, comparison: LockComparison, difference: Difference) -> Fault:
    def again(overrides: Overrides) -> Inventory | None:
        """One edit may break many entries, whose searches for a setting share one allowance."""
        budget, spent = runner.budget, runner.budget.spent
        if comparison.is_trial or budget.on_lock_causes >= limits.STAGE_EFFORT:
            return None
        inventory = runner.reinterpret(comparison.run, comparison.transfer, overrides)
        budget.on_lock_causes += budget.spent - spent
        return inventory

    diagnosis = diagnose(Evidence(difference, comparison.run, reinterpret=again))
    failing = sorted(difference.failing, key=lambda v: (follows(v), v.serial))
    if diagnosis.cause is Cause.PARTIAL_CHECKPOINT:
        reason = f"the code now builds {some(v.key for v in failing if not follows(v))}"
        diagnosis = Diagnosis(Cause.NOT_BUILT, reason, "leave the new variables out of the save")
        if has_the_old_shapes(difference) and any(v.is_model_state for v in failing):
            diagnosis = Diagnosis(Cause.SCOPE, reason, KEEP_NAME)
    outcome = "would not fit" if comparison.difference.fails else "would silently get no value"
    message = f"{count(len(failing), 'variable')} {outcome}"
    location = _line_of(failing[0], comparison)
    # A file may hold more than a restore asked for.
    proved = not comparison.entry.restored or bool(difference.reshaped or difference.retyped)
    # A new scalar, such as a gate, may be meant to start from its first value.
    only_scalars = restores_all(comparison.difference) and all(v.shape == () for v in failing)
    proved &= comparison.is_asserted or not only_scalars
    return Fault(FaultKind.REFUSED, location, message, diagnosis, tuple(failing), proved=proved)


def _swapped(runner: Runner, comparison: LockComparison) -> Fault | None:
    pairs = list(misplaced(runner.project.sources, comparison.entry, comparison.difference))
    if not pairs:
        return None
    variable, owner = min(pairs, key=lambda pair: pair.wanted.serial)
    diagnosis = Diagnosis(
        Cause.SWAPPED,
        f"the order has changed: what is now {variable.key} was saved as {owner.key}",
        "create and list them in the old order",
        tuple(Related(at, "this one too") for v, _ in pairs[1:3] if (at := v.location)),
    )
    message = f"{count(len(pairs), 'variable')} would receive the weights of others"
    variables = tuple(pair.wanted for pair in pairs)
    return Fault(FaultKind.SWAPPED, _line_of(variable, comparison), message, diagnosis, variables)


def _line_of(variable: Variable, comparison: LockComparison) -> Location:
    return variable.location or comparison.transfer.location


def _new_gap(comparison: LockComparison) -> Gap | None:
    """What is unknown now, and was known when the entry was written."""
    locked, difference = comparison.entry.inventory, comparison.difference
    if gap := next(new_gaps(comparison.entry, difference.wanted), None):
        return gap
    for variable in difference.unsure:
        before = locked.by_key.get(variable.key)
        if before is None or (before.certain and not variable.certain):
            return Gap(
                _line_of(variable, comparison), f"it is not certain that it has {variable.key}"
            )
    for variable, before in difference.matched:
        if is_known(before.shape) and not is_known(variable.shape):
            return Gap(_line_of(variable, comparison), f"the shape of {variable.key} is not known")
    return None


def _run_gone(entry: LockEntry, key: str, runs: Sequence[Run]) -> Gap:
    if stopped := next((run.stopped for run in runs if run.stopped), None):
        return stopped
    if not runs:
        return Gap(Location(LOCK_FILE), f"there is no run {key} any more")
    verb = "reads" if entry.restored or entry.basis is Basis.FILE else "saves"
    return Gap(Location(LOCK_FILE), f"{key} no longer {verb} such a checkpoint")
