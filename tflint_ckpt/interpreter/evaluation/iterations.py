"""The iterations of one loop: what they do, when they only repeat, and their summary.

Loops unroll while they create variables. A training loop runs twice, which finds a graph that is
built twice, and then once with its counters unknown, which reaches `if step % 1000 == 0`. A long
iteration that creates and saves nothing needs no second, and inside a summary, a loop that has been
summarized before begins with its own. So nested loops do not multiply. A sweep that loads the same
unknown model each time is summarized after two iterations. A generator runs as far as it is
consumed (`lazy.py`), and an iterator over lists sees their later changes (`walking.py`). A loop
that retries after an error runs once, or twice where automatic names count (`retries.py`).
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext

from tflint_ckpt.core.events import Event, Transfer
from tflint_ckpt.core.inventory import Hides, Variable
from tflint_ckpt.core.origin import NO_ORIGINS
from tflint_ckpt.core.shape import sizes_of
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.context import Effect
from tflint_ckpt.interpreter.evaluation import branches, fresh_metrics, haste
from tflint_ckpt.interpreter.evaluation.frames import JumpKind
from tflint_ckpt.interpreter.evaluation.induction import Induction, carries_over
from tflint_ckpt.interpreter.evaluation.speculation import speculate
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.heap import Snapshot
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.values import Elements

Action = Callable[[], None]

LONG = 64
"""Beyond this many iterations, a loop that calls unknown code is taken to be processing data."""
ENDLESS = limits.ITEMS + 1
MAKES_MORE = "a loop of unknown length creates variables"


class Loop:
    def __init__(self, rt: RunState, body: Action, *, may_stop: bool = False) -> None:
        self.rt = rt
        self.body = body
        self.may_stop = may_stop
        self.count = 0
        self.idle_since = self._clock
        self.in_batch = any(work < rt.record.work for work in rt.record.work_before)
        self.made: tuple[Variable, ...] = ()
        """What the latest iteration created."""
        calls = (frame.node for frame in rt.frames)
        self.place = rt.speculating_on is None, len(rt.record.work_before), *calls
        self.is_familiar = self.place in rt.record.long_loops
        """An earlier iteration of a loop around it has followed it up to its summary."""
        self.keys = rt.record.long_loops.get(self.place, [])
        self.trains = self.reads_data = self.transfers = False
        self.files: list[object] = []
        """Where the latest iteration saved or restored what, if it knew none of the variables."""
        self.is_blind = False
        """It was long, and did the same with them as the one before."""
        self.shapes: list[object] = []
        self.rebuilds = False
        """The latest iteration's variables were like those before."""
        self.effort = 0
        """That of the longest iteration."""
        self.recent = 0, 0
        """The steps and joins of the last two."""
        self.before: Snapshot | None = None
        self.statement = rt.frame.statement

    def once(self, *, repeatable: bool = False) -> None:
        """Run the body, and note what kind of work it did."""
        rt, record = self.rt, self.rt.record
        rt.step()
        if repeatable:
            self.before = rt.heap.snapshot()
        created, requests = len(record.made), record.requests
        work, unknown_calls, parked = record.work, record.unknown_calls, len(rt.frame.parked)
        steps, clock, transfers = rt.steps, self._clock, len(record.transfers)
        events = len(record.events)
        record.work_before.append(work)
        try:
            branches.jump_target(rt, JumpKind.CONTINUE, self.body)
        finally:
            record.work_before.pop()
        self.count += 1
        self.recent = self.recent[1], self._clock - clock
        made = record.made[created:]
        self.effort = max(self.effort, rt.steps - steps + limits.VARIABLE_EFFORT * len(made))
        self.transfers = len(record.transfers) > transfers
        self._note_files(record.events[events:] if self.transfers else ())
        # The same keys again mean a new graph each time, rather than a model that grows.
        keys, earlier = [variable.key for variable in made], self.keys
        holes = [HOLE in key for key in keys]
        repeated = keys == earlier and not (all(holes) if self.transfers and keys else any(holes))
        if earlier and repeatable and self.before and record.work > work:
            repeated = repeated or fresh_metrics.are_discarded(rt, made, self.before)
        shapes, self.shapes = self.shapes, [sizes_of(variable.shape) for variable in made]
        self.rebuilds = shapes == self.shapes
        self.made, self.keys = () if repeated else tuple(made), keys
        self.trains = record.work > work or len(rt.frame.parked) > parked
        self.reads_data = record.unknown_calls > unknown_calls
        if record.requests > requests and not (repeated and keys):
            self.idle_since, self.reads_data, self.recent = self._clock, False, (0, 0)

    def _note_files(self, events: Sequence[Event]) -> None:
        transfers = [event for event in events if isinstance(event, Transfer)]
        is_unknown = not any(each.inventory.variables for each in transfers)
        earlier, self.files = self.files, [(t.location, t.path) for t in transfers if is_unknown]
        is_same = self.files == earlier or (self.is_familiar and self.count == 1)
        self.is_blind = bool(self.files) and is_same and self.effort >= limits.BLIND_ITERATION

    @property
    def _clock(self) -> int:
        """Few steps may join much, as when they fill a dict under keys that are not known."""
        return self.rt.steps + self.rt.heap.merges

    @property
    def is_long(self) -> bool:
        return self.effort >= limits.LONG_ITERATION

    def only_repeats(self, *, counting: bool, remaining: int, bounded: bool = True) -> bool:
        if self.made and remaining == ENDLESS and self.count > limits.BUILDING_ITERATIONS:
            self.rt.give_up("this loop creates variables without end")
        if self.made:
            is_costly = bounded and remaining * self.effort > limits.REBUILDING_EFFORT
            return self.rebuilds and self.transfers and is_costly
        if self.count == 0:
            # Within another loop's summary, nothing is left to learn from single iterations.
            return self.is_familiar and self.rt.record.summaries > 0
        if self.is_blind or (self.is_familiar and self.keys):
            return True
        if self.count == 1:
            is_training = self.is_long and counting and self.trains and not self.transfers
            return is_training or self._hurries(remaining if bounded else 1)
        idle = self._clock - self.idle_since
        # A long loop that is bound to pass the limit need not be waited for.
        ahead = idle * LONG // self.count if bounded and remaining > LONG else 0
        if bounded and idle > limits.FORESIGHT_STEPS and not (self.may_stop or self.transfers):
            ahead = max(ahead, min(*self.recent, idle // self.count) * remaining * 2 // 3)
        # A generator that calls unknown code is making batches.
        feeds = self.reads_data and self.rt.frame.on_yield is not None
        # Of an arm that is not taken, only the variables, saves and restores matter.
        is_aside = self.reads_data and self.rt.speculating_on is not None
        is_minor = feeds or is_aside or self.in_batch
        spent = idle + ahead > (limits.BATCH_LOOP_STEPS if is_minor else limits.LOOP_STEPS)
        if spent or (counting and self.trains) or (self.reads_data and remaining > LONG):
            return True
        return self._hurries(remaining if bounded else self.count)

    def _hurries(self, remaining: int) -> bool:
        """A summary takes up to two iterations itself."""
        saved = self.recent[1] * (remaining - 2)
        if saved < limits.HASTY_STEPS or self.transfers or self.statement is None:
            return False
        return haste.bet_on_loop(self.rt, self.statement, in_batch=self.in_batch)

    def summarize(self, begin: Action) -> None:
        """Stand for any number of further iterations, by one from a state that fits them all."""
        rt = self.rt
        for _ in range(limits.SUMMARY_ROUNDS):
            begin()
            rt.record.summaries += 1
            try:
                self.once(repeatable=True)
            finally:
                rt.record.summaries -= 1
            if self.count == 1:
                if self.widen():
                    continue
                break
            assert self.before is not None
            widened = rt.heap.widened
            rt.heap.join([self.before, rt.heap.snapshot()])
            # What has just become unknown may make more so in the next iteration.
            if rt.heap.widened == widened or self.trains or self.made:
                break
        self._remember()

    def _remember(self) -> None:
        if self.effort * self.count >= limits.LONG_ITERATION and self.rt.record.work_before:
            self.rt.record.long_loops[self.place] = self.keys

    def look_ahead(self, begin: Action, unclear: tuple[Variable, ...] = ()) -> None:
        """Learn what one more iteration would create. A first one may just fill a shared scope."""

        def iteration() -> None:
            begin()
            self.body()

        idle = self.rt.record.idle_loops
        # Other arguments may lead a loop that can get at a framework to build after all.
        is_idle = self.statement in idle and not self.made
        if is_idle and self.statement and haste.handles_only_data(self.rt, self.statement):
            return
        effect = speculate(self.rt, iteration, NO_ORIGINS)
        if effect == Effect() and self.statement and not self.keys:
            idle.add(self.statement)
        self.made = effect.variables if effect and not effect.is_cut_off else unclear

    def affected(self, effect: Effect) -> Effect:
        return Effect(self.made)

    def widen(self) -> bool:
        """Forget what the last iteration changed, so that counters become unknown.

        The result says whether a further iteration may therefore go another way.
        """
        if self.before is None:
            return False
        heap, widened = self.rt.heap, self.rt.heap.widened
        has_grown = any(
            (isinstance(old, Elements) and old.rest is None)
            or (old is None and type(table) is Entries)
            for table, _, old, _ in heap.changes_since(self.before)
            if table.born < self.before.time
        )
        self.rt.record.widen(self.before)
        return has_grown or heap.widened > widened

    def _is_self_contained(self) -> bool:
        """Whether the last iteration has left the next nothing new to go by."""
        if self.before is None or self.statement is None or self.transfers or self.keys:
            return False
        return not carries_over(self.rt, self.statement, self.before)

    def _has_shown_all(self) -> bool:
        """Whether a further exact iteration would cost much, and do what others were seen to."""
        is_seen = self.is_blind or (self.is_familiar and self.rt.effort >= limits.EXACT_EFFORT)
        return is_seen and self.is_long and self.before is not None and not self.made

    def unknown_length(self, begin: Action, induction: Induction | None = None) -> None:
        """Run an unknown number of iterations, which may be none.

        A program that trains has a first batch, so a loop that builds a lazy model is not skipped.
        """
        builds, location = False, self.rt.location
        # A long loop around this one gains as little from exact iterations as one that reads data.
        self.rt.record.unknown_calls += 1

        def iteration() -> None:
            begin()
            with induction.iteration() if induction else nullcontext():
                self.once(repeatable=True)

        def iterations() -> None:
            nonlocal builds
            work = self.rt.record.work
            if self._has_shown_all():
                self.widen()
                self.summarize(begin)
                return
            iteration()
            if self.made:
                outer, self.rt.repeating = self.rt.repeating, True
                try:
                    iteration()
                finally:
                    self.rt.repeating = outer
                if self.made:
                    if induction:
                        induction.conclude()
                    self.rt.gap(MAKES_MORE, hides=Hides.REPETITIONS, reach=())
                    return
                builds = self.rt.record.work > work
            is_seen = self.is_familiar or (self.is_long and self.count > 1)
            # A save has to be seen to repeat.
            is_due = self.transfers and not self.rt.record.summaries
            is_all = self.count == 1 and self._is_self_contained()
            if (self.widen() or is_due or not is_seen) and not is_all:
                self.summarize(begin)
            else:
                self._remember()

        def arms() -> Iterable[Action]:
            yield iterations
            if not builds:
                yield lambda: None

        branches.fork(self.rt, arms())
        if builds:
            self.rt.record.presume(f"the loop at {location} runs at least once")
