"""Threads and processes. One that builds, saves or restores runs to its end when it is started."""

from collections.abc import Hashable
from contextlib import suppress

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
            self.perform(rt, work)
            matters |= len(rt.findings.variables) > count
        if not matters:
            rt.state(_HarmlessJobs).add(job)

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
