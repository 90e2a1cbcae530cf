"""Threads and processes. One that builds, saves or restores runs to its end when it is started."""

from __future__ import annotations

from collections.abc import Hashable
from contextlib import suppress
from typing import TYPE_CHECKING

from tflint_ckpt.interpreter import branches
from tflint_ckpt.interpreter.containers import Dict
from tflint_ckpt.interpreter.native import Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.signals import NotKnown, Raised
from tflint_ckpt.interpreter.values import NONE, SPREAD, Value, is_none, opaque

if TYPE_CHECKING:
    from tflint_ckpt.interpreter.runtime import Runtime

models = Models()

_CALL = ("_target", "_args", "_kwargs")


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
        if job in rt.record.glanced:
            return
        made = len(rt.record.made)
        matters = rt.matters(work)
        if matters or rt.glancing is not None:
            self.perform(rt, work)
        if not matters and len(rt.record.made) == made:
            rt.record.glanced.add(job)

    def _job(self, rt: Runtime) -> Hashable:
        """Equal for the workers of a pool, which all make the same call."""
        with suppress(NotKnown):
            call = [(self.attributes.own(key) or NONE).key() for key in _CALL]
            if call[0] is not None:
                return rt.location, *call
        return self

    def perform(self, rt: Runtime, work: branches.Arm) -> None:
        raise NotImplementedError


@models.cls("threading.Thread")
class Thread(_Worker):
    types = ("threading.Thread",)

    def perform(self, rt: Runtime, work: branches.Arm) -> None:
        with rt.doubting("variables are created in another thread"):
            branches.maybe(rt, work)


@models.cls("multiprocessing.Process")
class Process(_Worker):
    types = ("multiprocessing.Process",)

    def perform(self, rt: Runtime, work: branches.Arm) -> None:
        """A child starts from a copy of its parent's memory, and changes nothing in it."""
        parent = rt.heap.snapshot()
        work()
        rt.heap.goto(parent)
