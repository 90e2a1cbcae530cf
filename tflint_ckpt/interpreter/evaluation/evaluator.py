"""The evaluator: the `Runtime` that models really get."""

import ast
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial

from tflint_ckpt.core.command import Command
from tflint_ckpt.core.events import Save
from tflint_ckpt.core.identity import Identity
from tflint_ckpt.core.inventory import Hides, Site
from tflint_ckpt.core.origin import NO_ORIGINS, Origins
from tflint_ckpt.core.run import Overrides, Past
from tflint_ckpt.core.schedule import LoopCounter
from tflint_ckpt.interpreter.containers import Container, List
from tflint_ckpt.interpreter.context import RunContext
from tflint_ckpt.interpreter.evaluation import (
    branches,
    decisions,
    expressions,
    labels,
    loops,
    repetition,
    schedules,
    statements,
)
from tflint_ckpt.interpreter.evaluation.exposure import likely_reaches_framework
from tflint_ckpt.interpreter.evaluation.frames import Frame, Handler
from tflint_ckpt.interpreter.evaluation.imports import Importer
from tflint_ckpt.interpreter.evaluation.speculation import speculate, speculate_call
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.functions import changes_arguments, follow_callbacks
from tflint_ckpt.interpreter.handover import hand_over, within_reach
from tflint_ckpt.interpreter.heap import Snapshot
from tflint_ckpt.interpreter.identities import identify
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.overwrites import note_call
from tflint_ckpt.interpreter.registry import External
from tflint_ckpt.interpreter.runtime import Arm
from tflint_ckpt.interpreter.scopes import Module
from tflint_ckpt.interpreter.values import (
    Args,
    Body,
    Const,
    Elements,
    Kwargs,
    Making,
    Unknown,
    Value,
    contents,
    opaque,
)

_WHICH_FUNCTION = "it is not known which function is called here"
_OF_OPTIMIZERS = re.compile(r"Optimizer$|^(minimize|(apply|compute)_gradients)$")
_CONTAINER_METHODS = frozenset(
    name for kind in (list, dict, set, str) for name in dir(kind) if not name.startswith("_")
)


class Evaluator(RunState):
    def __init__(
        self, context: RunContext, command: Command, overrides: Overrides, past: Past | None = None
    ) -> None:
        super().__init__(context, command, overrides, past)
        self.paths, self.code = _Paths(self), _Code(self)

    def evaluate(self, node: ast.expr) -> Value:
        value = expressions.EVALUATORS[type(node)](self, node)
        if value.early_weights and self.record.last_restore and self.speculating_on is None:
            self.record.note_early_result(value.early_weights, is_printed=self._is_printed(node))
        return value

    def _is_printed(self, node: ast.expr) -> bool:
        match self.frame.statement:
            case ast.Expr(ast.Call(ast.Name("print"), arguments, [])):
                return node in arguments and self.frame.scope.find("print") is None
        return False

    def execute(self, body: Sequence[ast.stmt]) -> None:
        statements.execute(self, body)

    def apart(self, context: RunContext, command: Command) -> RunState:
        return Evaluator(context, command, {})

    def getattr(self, value: Value, name: str) -> Value:
        if found := value.attribute(self, name):
            return found
        return Unknown() if name in value.wrapper_members else self.fail("AttributeError")

    def call(self, callee: Value, /, *args: object, **kwargs: object) -> Value:
        self.step()
        named = {name: lift(value) for name, value in kwargs.items()} if kwargs else {}
        return callee.call(self, [lift(value) for value in args], named)

    def apply(self, callee: Value, /, *args: Value) -> Value:
        self.step()
        return labels.call(self, callee, args, {})

    def invoke(self, receiver: Value, name: str, /, *args: object, **kwargs: object) -> Value:
        return self.call(self.getattr(receiver, name), *args, **kwargs)

    def call_unknown(self, callee: Unknown, args: Args, kwargs: Kwargs) -> Value:
        self.record.unknown_calls += 1
        self.may_raise()
        inputs = (*args, *kwargs.values())
        may_create = callee.library is not None or opaque(*inputs).symbolic
        parts = labels.call_parts(self, callee, args, kwargs)
        identity = identify(self, callee, *parts) if may_create else None
        hand_over(self, inputs, may_change=False)
        result = opaque(callee, *inputs)
        result.made_by = Making(callee, frozenset(kwargs))
        name = callee.name if isinstance(callee, External) else callee.member
        if callee.library is not None:
            if not self.context.library.guess_call(self, callee.library, name):
                what = f"`{name}`" if "." in name else f"an object from `{callee.library}`"
                self._seal(f"{what} is not modelled", callee, inputs, identity)
        elif callee.user_code and opaque(*inputs).symbolic:
            self._seal(_WHICH_FUNCTION, callee, inputs, identity)
        elif callee.user_code:
            self._call_one_of_many(callee, inputs)
        elif "." not in name and name not in _CONTAINER_METHODS and opaque(*inputs).symbolic:
            self._seal(
                "a function that is not known is called on tensors", callee, inputs, identity
            )
        is_foreign = callee.library is not None and not self.context.library.knows(callee.library)
        note_call(self, name, args, kwargs, is_foreign=is_foreign)
        is_runner = name.rpartition(".")[2] in self.context.library.runners
        if is_runner and args and isinstance(args[0], Instance):
            inputs = (args[0].special(self, "__call__") or args[0], *inputs[1:])
        follow_callbacks(self, name, inputs, may_run=True)
        passes_on = is_runner and any(map(changes_arguments, inputs))
        if passes_on or self.context.library.may_change_arguments(callee):
            hand_over(self, inputs, may_change=True)
        elif "out" in kwargs:
            hand_over(self, [kwargs["out"]], may_change=True)
        return result

    def _call_one_of_many(self, callee: Unknown, inputs: Args) -> None:
        """A registry of data sets, say, whose functions cannot get at a framework."""
        reached = (*callee.candidates, *inputs)
        if callee.candidates and not likely_reaches_framework(self, reached):
            self.gap(_WHICH_FUNCTION, hides=Hides.LIKELY_NOTHING, reach=())
        else:
            self.gap(_WHICH_FUNCTION)

    def _seal(self, message: str, callee: Unknown, inputs: Args, identity: Identity | None) -> None:
        """Leave the gap for a call that may create variables."""
        given = contents((callee, *inputs))
        is_data = all(isinstance(v, Const | Unknown | Container) and not v.symbolic for v in given)
        if is_data and callee.library and not self.library.may_hold_layers(callee.library):
            self.gap(message, hides=Hides.LIKELY_NOTHING, reach=())
            return
        reach = within_reach(inputs) if self._is_traced(callee) else None
        receiver = self.frame.receiver
        if isinstance(receiver, Instance) and reach is not None and _is_inherited(receiver, callee):
            labels.note_inherited_call(self, receiver, identity)
            reach.append(receiver)
        name = callee.name if isinstance(callee, External) else callee.member
        is_optimizer = callee.library and _OF_OPTIMIZERS.search(name)
        hides = Hides.SLOTS if is_optimizer else Hides.VARIABLES
        self.gap(message, hides=hides, identity=identity, reach=reach)

    def _is_traced(self, callee: Unknown) -> bool:
        """Whether an object that holds it is seen to, or else it is known to be no layer."""
        if callee.library:
            return bool(callee.history or callee.member or isinstance(callee, External))
        maker = callee.made_by.callee if callee.made_by else None
        return isinstance(maker, External) and self.library.knows(maker.library or "")

    def when(self, test: Value, then: Arm, otherwise: Arm = lambda: None) -> Value:
        return decisions.decide(self, test, then, otherwise, self.location)


def _is_inherited(receiver: Instance, callee: Unknown) -> bool:
    bases = (base.name for base in receiver.cls.foreign if isinstance(base, External))
    return isinstance(callee, External) and callee.name.rpartition(".")[0] in bases


class _Paths:
    def __init__(self, rt: RunState) -> None:
        self._rt = rt
        self.step = rt.step
        self.fork = partial(branches.fork, rt)
        self.maybe = partial(branches.maybe, rt)
        self.unless_raised = partial(branches.unless_raised, rt)
        self.enclose = partial(branches.enclose, rt)
        self.try_finally = partial(branches.try_finally, rt)
        self.observe = partial(repetition.observe, rt)
        self.choose = partial(decisions.choose, rt)
        self.depending = partial(decisions.depending, rt)

    @property
    def control(self) -> Origins:
        return self._rt.record.control

    @property
    def speculating(self) -> bool:
        return self._rt.speculating_on is not None

    @property
    def choice(self) -> Identity | None:
        return self._rt.choices[-1] if self._rt.choices else None

    @property
    def forked(self) -> bool:
        return self._rt.open_forks > 0

    @property
    def repeating(self) -> bool:
        return self._rt.repeating

    def only_if(self, test: Value, arm: Arm) -> None:
        decisions.decide(self._rt, test, arm, lambda: None, None)

    def matters(self, arm: Arm) -> bool:
        return any(speculate(self._rt, arm, NO_ORIGINS) or ())

    def call_matters(self, callback: Value, call: Arm) -> bool:
        return any(speculate_call(self._rt, callback, call) or ())

    def call_saves(self, callback: Value, call: Arm) -> bool:
        effect = speculate_call(self._rt, callback, call)
        return effect is not None and Save in effect.transfers

    def for_each(self, elements: Elements, body: Body) -> None:
        items: list[Value] = []
        loops.for_each(
            self._rt, List(elements), items.append, lambda: body(items[-1]), lambda: None
        )

    @property
    def counters(self) -> Sequence[LoopCounter]:
        return self._rt.record.counters

    def at_any_step(self, steps: range, origins: Origins, body: Body, *, is_exact: bool) -> None:
        record = self._rt.record
        record.summaries += 1
        try:
            with schedules.counted(record, self._rt.frame, steps, origins, is_exact=is_exact) as at:
                body(at())
        finally:
            record.summaries -= 1

    def charge(self, steps: int) -> None:
        self._rt.steps += steps

    def catches(self, names: Iterable[str]) -> bool:
        return self._rt.handler_for(names) is not None

    def may_have_raised(self, at: Snapshot, names: Iterable[str], cause: object, then: Arm) -> None:
        heap = self._rt.heap
        if (handler := self._rt.handler_for(names)) and cause not in handler.entries:
            present = heap.snapshot()
            heap.goto(at)
            then()
            handler.entries[cause] = heap.snapshot()
            heap.goto(present)

    def suppress(self, names: frozenset[str], body: Arm) -> None:
        branches.try_except(self._rt, body, lambda: None, [(Handler(names), lambda: None)])


@dataclass
class _Code:
    _rt: RunState

    @property
    def python(self) -> int | None:
        return self._rt.python

    @property
    def callers(self) -> Sequence[Frame]:
        return self._rt.frames[::-1]

    @property
    def sites(self) -> tuple[Site, ...]:
        return tuple([f.site for f in self.callers if not f.scope.module.is_third_party])

    @property
    def is_third_party(self) -> bool:
        return self._rt.frame.scope.module.is_third_party

    def here(self) -> Callable[[], AbstractContextManager[None]]:
        scope, node = self._rt.frame.scope, self._rt.frame.node
        return lambda: self._rt.running(Frame(scope, node))

    def evaluate(self, expression: ast.expr, names: Mapping[str, Value]) -> Value:
        frame = self._rt.frame
        outer, frame.scope = frame.scope, frame.scope.child()
        frame.scope.names.update(names)
        try:
            return self._rt.evaluate(expression)
        finally:
            frame.scope = outer

    def statements(self, path: str) -> Sequence[ast.stmt]:
        source = self._rt.parse(path)
        return source.body if source else ()

    def has_module(self, name: str) -> bool:
        return Importer(self._rt).is_in_project(name)

    def import_module(self, name: str) -> Value:
        return Importer(self._rt).load(name)

    def reload(self, module: Module) -> None:
        Importer(self._rt).run(module)

    def import_file(self, name: str, path: str) -> Value:
        return Importer(self._rt).run(Module(name, path))

    def import_from(self, folder: str, name: str, full_name: str) -> Value | None:
        return Importer(self._rt).find(folder, name, full_name)
