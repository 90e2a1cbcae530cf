"""Threads and processes. One that builds, saves or restores is followed when it is started."""

from collections.abc import Hashable
from contextlib import suppress

from tflint_ckpt.core.events import Access, Event, Restore, Save, Transfer
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.text import may_equal
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Arm, Runtime
from tflint_ckpt.interpreter.signals import NotKnown, Raised
from tflint_ckpt.interpreter.values import NONE, SPREAD, Value, is_none, opaque

models = Models()

_CALL = ("_target", "_args", "_kwargs")


class _HarmlessJobs(set[Hashable]):
    """What workers were seen to do without creating, saving or restoring a variable."""


class _Worker(Native):
    unjournalled = (*Native.unjournalled, "events")
    events = range(0)
    """The places of its events among those of the run, until it is waited for."""

    @method("__init__", ignores="**kwargs")
    def hold(
        self,
        rt: Runtime,
        group: Value = NONE,
        target: Value = NONE,
        name: Value = NONE,
        args: Value = NONE,
        kwargs: Value = NONE,
    ) -> None:
        for key, value in zip(_CALL, (target, args, kwargs), strict=True):
            self.set_attribute(rt, key, value)

    @method()
    def run(self, rt: Runtime) -> None:
        target, args, kwargs = (self.attributes.own(key) or NONE for key in _CALL)
        items, rest, _ = ((), None, None) if is_none(args) else args.elements(rt)
        pairs, more = kwargs.pairs() if isinstance(kwargs, Dict) else ([], not is_none(kwargs))
        named = {key.text(rt): value for key, value in pairs}
        if rest is not None or more:
            named[SPREAD] = opaque(args, kwargs)
        if not is_none(target):
            target.call(rt, items, named)

    @method()
    def start(self, rt: Runtime) -> None:
        def work() -> None:
            # However a worker ends, even by an endless loop, the program goes on.
            with suppress(Raised):
                rt.invoke(self.owner, "run")

        job = self._job(rt)
        if job in rt.state(_HarmlessJobs):
            return
        count = len(rt.findings.variables)
        matters = rt.paths.matters(work)
        if matters or rt.paths.speculating:
            first = len(rt.findings.events)
            self.perform(rt, work)
            self.events = range(first, len(rt.findings.events))
            rt.findings.at_exit(self.finish)
            matters |= len(rt.findings.variables) > count
        if not matters:
            rt.state(_HarmlessJobs).add(job)

    @method("join")
    def wait(self, rt: Runtime, timeout: Value = NONE) -> None:
        if is_none(timeout):
            self.finish(rt)

    def finish(self, rt: Runtime) -> None:
        """What the program has done since the start may come before the worker's own steps."""
        if not self.events or rt.paths.speculating:
            return
        own = rt.findings.events[self.events.start : self.events.stop]
        meanwhile, self.events = rt.findings.events[self.events.stop :], range(0)
        for transfer in (event for event in own if isinstance(event, Transfer)):
            for other in (event for event in meanwhile if self.races(transfer, event)):
                if isinstance(
                    restore := other if isinstance(transfer, Save) else transfer, Restore
                ):
                    doubt = Gap(other.location, "this does not wait for the thread or process")
                    restore.amend(doubts=restore.doubts or (doubt,))

    def races(self, transfer: Transfer, other: Event) -> bool:
        if not isinstance(transfer, Save) or not isinstance(other, Restore):
            return False
        return may_equal(transfer.path, other.path)

    def _job(self, rt: Runtime) -> Hashable:
        """Equal for the workers of a pool, which all make the same call."""
        with suppress(NotKnown):
            call = [(self.attributes.own(key) or NONE).key() for key in _CALL]
            if call[0] is not None:
                return rt.location, *call
        return self

    def perform(self, rt: Runtime, work: Arm) -> None:
        raise NotImplementedError


@models.cls("threading.Thread")
class Thread(_Worker):
    types = ("threading.Thread",)

    def races(self, transfer: Transfer, other: Event) -> bool:
        """Threads share variables as well as files."""
        if isinstance(transfer, Restore) and isinstance(other, Access):
            return any(v.serial in (other.variables or ()) for v in transfer.inventory.variables)
        return super().races(transfer, other)

    def perform(self, rt: Runtime, work: Arm) -> None:
        with rt.uncertain("variables are created in another thread"):
            rt.paths.maybe(work)


@models.cls("multiprocessing.Process")
class Process(_Worker):
    types = ("multiprocessing.Process",)

    def perform(self, rt: Runtime, work: Arm) -> None:
        """A child starts from a copy of its parent's memory, and changes nothing in it."""
        parent = rt.heap.snapshot()
        work()
        rt.heap.goto(parent)
