"""The identity of what a loop of unknown length builds, from one iteration that stands for all.

If an iteration leaves all that the loop reads as it found it, each further one does the same with
its own item. Then only what it was seen to build counts, and not a dropout rate or a batch size.
"""

import ast
from collections.abc import Generator
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

from tflint_ckpt.core.identity import Identity, Repeats, derive
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.closures import code_of, free_names, inputs_of
from tflint_ckpt.interpreter.containers import Iterator
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.functions import Definition
from tflint_ckpt.interpreter.heap import Snapshot
from tflint_ckpt.interpreter.identities import identify
from tflint_ckpt.interpreter.lazy import Lazy
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.registry import External
from tflint_ckpt.interpreter.values import Const, Elements, Stamp, Unknown, Value


class _Itself(NamedTuple):
    """A value that is equal only to the very same one."""

    value: Value


class Induction:
    """Watches the first two iterations of a `for` statement."""

    def __init__(self, rt: RunState, node: ast.For, walked: Value) -> None:
        self._rt, self._node = rt, node
        self._walk = identify(rt, walked)
        self._start = identify(rt, self._walk, rt.record.course, *rt.library.surroundings(rt))
        self._inputs: list[list[object] | None] = []
        self._built: list[Identity | None] = []
        self.identity: Identity | None = None

    def item(self, rest: Value) -> Value:
        """The second iteration gets an item with an identity, to show what follows from it."""
        is_open = type(rest) is Unknown and rest.lacks_identity and not rest.symbolic
        if len(self._built) != 1 or not is_open or self._walk is None:
            return rest
        identity = derive(self._walk, code_of(self._node), len(self._rt.record.work_before))
        return rest.labelled(identity) if identity and identity.repeats is Repeats.ALWAYS else rest

    @contextmanager
    def iteration(self) -> Generator[None, None, None]:
        rt, record = self._rt, self._rt.record
        if self._start is None or rt.speculating_on is not None:
            yield
            return
        if self._built:
            self._inputs = self._described_inputs()
        outer, record.trace = record.trace, []
        depth, parked = len(rt.choices), rt.parked_paths
        try:
            yield
        finally:
            trace, record.trace = record.trace, outer
            if outer is not None:
                outer += trace
        parts: list[object] = []
        for step in trace:
            # The first item has no identity. The second iteration shows how names follow from it.
            if self._built or step.identity or not step.is_name:
                parts += step.identity, step.parked == parked or None, *step.choices[depth:]
        self._built.append(derive(*parts) if rt.parked_paths == parked else None)

    def conclude(self) -> None:
        """Call it after the second iteration."""
        if len(self._built) != 2 or None in self._built:
            return
        if None not in self._inputs and self._inputs == self._described_inputs():
            self.identity = derive(code_of(self._node), self._start, *self._built)

    def _described_inputs(self) -> list[list[object] | None]:
        rt = self._rt
        return [_description(rt, each) for each in inputs_of(rt, self._node, rt.frame.scope)]


def carries_over(rt: RunState, loop: ast.stmt, before: Snapshot) -> bool:
    """Whether the iteration that began `before` has changed anything that the next may go by."""
    frame, logs = rt.frame, rt.record.logs(roughly=True)
    own = frame.scope.names if frame.definition else None
    reads = {*free_names(loop), *_shared_names(frame.definition or loop)}
    return not all(
        _is_blank(old) or id(table) in logs or (table is own and key not in reads)
        for table, key, old, _ in rt.heap.changes_since(before)
        if table.born < before.time
    )


@lru_cache(maxsize=4096)
def _shared_names(function: ast.AST) -> frozenset[str]:
    """Those that the functions and generators inside it may read."""
    inner = (node for node in ast.walk(function) if isinstance(node, Definition | ast.GeneratorExp))
    return frozenset(name for node in inner if node is not function for name in free_names(node))


def _is_blank(entry: object) -> bool:
    """Whether nothing is known of it that a join could take away."""
    if isinstance(entry, Elements):
        return _is_blank(entry.rest)
    if type(entry) is Unknown:
        return not (entry.options or entry.symbolic or entry.identity) and entry.pattern == HOLE
    return isinstance(entry, Stamp) and entry.identity is None


def _description(rt: RunState, root: object) -> list[object] | None:
    """Like an identity, but only good for telling whether this value has changed since."""
    words: list[object] = []
    seen: dict[int, tuple[int, object]] = {}
    pending = [root]
    while pending:
        part = pending.pop()
        is_stream = isinstance(part, Value) and (
            part.is_stream or isinstance(part, Iterator | Lazy)
        )
        if part is None or is_stream or len(words) > limits.IDENTITY_PARTS:
            return None
        if isinstance(part, Const):
            words.append(repr(part.value))
        elif isinstance(part, External) or (isinstance(part, Builtin) and not part.bound_to_native):
            words.append(part.name)
        elif not hasattr(part, "essence"):
            words.append(part)
        elif id(part) in seen:
            words.append(["again", seen[id(part)][0]])
        else:
            essence = part.essence(rt)
            if isinstance(part, Value) and part.is_mutable:
                seen[id(part)] = len(seen), part
            elif isinstance(part, Value) and any(each is None for each in essence):
                essence = [_Itself(part)]
            words.append([len(essence)])
            pending += essence
    return words
