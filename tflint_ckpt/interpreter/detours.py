"""Interpreting a command with other switches, or with calls that it does not make."""

import ast
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial

from tflint_ckpt.core.detour import Assumptions, Callee, Detour, Moment, Need, Switch
from tflint_ckpt.core.events import Transfer
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Origin, Source
from tflint_ckpt.interpreter.classes import Class
from tflint_ckpt.interpreter.evaluation.evaluator import Evaluator
from tflint_ckpt.interpreter.evaluation.frames import Frame
from tflint_ckpt.interpreter.functions import Bound, Function
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.scopes import Imports, Module
from tflint_ckpt.interpreter.signals import Halt
from tflint_ckpt.interpreter.unknown_arguments import open_argument
from tflint_ckpt.interpreter.values import NONE, Const, Unknown, Value
from tflint_ckpt.syntax.conditions import name_read

Guarded = Callable[[Callable[[], object]], Gap | None]
"""Runs a part of the program, and says why it stopped early."""

_REPLACED = "another function is called in its place"
_FRESH = "training began without a saved model"


class _Given(Unknown):
    """What a user puts in the place of None, 0 or an empty text."""

    def truth(self, rt: Runtime) -> bool | None:
        return True


class DetourEvaluator(Evaluator):
    """It reads each switch as its condition needs, and watches what the functions are given."""

    def follow(self, detour: Detour, start: Callable[[], object], guarded: Guarded) -> Gap | None:
        self._detour = detour
        self._switched: dict[Switch, None] = {}
        self._arguments: dict[tuple[str, str], dict[str, Value]] = {}
        """The latest argument of each name, by file and class."""
        self._instances: dict[tuple[str, str], Instance] = {}
        self._is_watching = True
        stopped = guarded(start)
        self._is_watching = False
        clauses = [str(detour.config)] * bool(detour.config) + [_FRESH] * detour.is_fresh
        self._note_assumptions(0, Assumptions(tuple(clauses), is_invented=bool(detour.config)))
        if (stopped and stopped.message) != (detour.replaced and _REPLACED):
            return stopped
        state, switched, stopped = self.heap.snapshot(), self._switched, None
        for callee in detour.calls:
            self.heap.goto(state)
            self._switched, events = dict(switched), len(self.record.events)
            self._assumed = Assumptions()
            stopped = guarded(partial(self._call, callee)) or stopped
            self._note_assumptions(events, self._assumed)
        return stopped

    def _note_assumptions(self, first_event: int, assumed: Assumptions) -> None:
        assumed = assumed._replace(clauses=(*assumed.clauses, *map(str, self._switched)))
        for event in self.record.events[first_event:]:
            if isinstance(event, Transfer):
                self.record.assumptions.setdefault(event.location, assumed)

    # Switches

    def evaluate(self, node: ast.expr) -> Value:
        value = super().evaluate(node)
        if isinstance(value, Const) and (name := name_read(node)):
            for switch in self._detour.switches:
                if switch.name == name and (other := self._satisfying(switch, value)):
                    self._switched[switch] = None
                    return other
        return value

    def _satisfying(self, switch: Switch, value: Const) -> Value | None:
        """What it takes to meet the need, where the value does not."""
        old, literal = value.value, switch.literal
        if any(origin.source is Source.GUARD for origin in value.origins):
            return None
        match switch.need:
            case Need.TRUE if old is False:
                return Const(True, value.origins)
            case Need.TRUE if not old or old == -1:
                return self._given(switch.name)
            case Need.FALSE if old:
                return Const(False, value.origins) if old is True else NONE
            case Need.EQUAL if old != literal and (old is None or type(old) is type(literal)):
                return Const(literal, value.origins)
            case Need.UNEQUAL if old == literal:
                return Const("test") if old == "train" else self._given(switch.name)
        return None

    def _given(self, name: str) -> Value:
        return self.settings.read(Origin(Source.CONFIG, name, Location(".")), _Given(exists=True))

    # Calls

    def running(self, frame: Frame) -> AbstractContextManager[None]:
        node = frame.definition
        if self._is_watching and isinstance(node, ast.FunctionDef) and self.speculating_on is None:
            home = frame.scope.module.path, frame.scope.class_name
            names = (each.arg for each in (*node.args.args, *node.args.kwonlyargs))
            given = {name: value for name in names if (value := frame.scope.names.get(name))}
            self._arguments.setdefault(home, {}).update(given)
            if isinstance(frame.receiver, Instance) and "self" in given:
                self._instances[home] = frame.receiver
            if (*home, node.name) == self._detour.replaced:
                raise Halt(Gap(self.location, _REPLACED))
        return super().running(frame)

    def _call(self, callee: Callee) -> None:
        moment = self._detour.moment
        modules = self.state(Imports).modules.values()
        holder: Value | None = next((each for each in modules if each.path == callee.path), None)
        if moment is Moment.TEST and isinstance(holder, Module):
            self.library.run_test(self, holder, callee)
            return
        how = "is called first"
        if callee.owner and moment is Moment.IMPORTED:
            cls = holder and holder.attribute(self, callee.owner)
            if not isinstance(cls, Class):
                return
            how = "is called on a new instance"
            if callee.name == "__init__":
                self._call_with_defaults(callee, cls, "is called")
                return
            holder = self._call_with_defaults(callee._replace(name=""), cls, "is called")
        elif callee.owner:
            holder = self._instances.get((callee.path, callee.owner))
            how = "is called on the instance that the run made"
        if self._detour.replaced:
            how = f"is called in the place of `{self._detour.replaced}`"
        if function := holder and holder.attribute(self, callee.name):
            self._call_with_defaults(callee, function, how)

    def _call_with_defaults(self, callee: Callee, function: Value, how: str) -> Value:
        """A required parameter gets what its namesake got in the run, or else is unknown."""
        required, optional = _parameters(function)
        is_hosted = self._detour.moment is not Moment.IMPORTED
        known = self._arguments.get((callee.path, callee.owner), {}) if is_hosted else {}
        arguments = {name: known.get(name) or open_argument(self, name) for name in required}
        self._assumed = Assumptions(
            (*self._assumed.clauses, f"`{callee}` {how}{', with its defaults' * optional}"),
            bool(required or optional or callee.owner or is_hosted or _may_need_setup(function)),
        )
        return function.call(self, (), arguments)


def _may_need_setup(callee: Value) -> bool:
    """Whether another function of its file sets globals, and so may be meant to come first."""
    if not isinstance(callee, Function):
        return False
    siblings = callee.closure.module.scope.names.values()
    others = (each for each in siblings if isinstance(each, Function) and each is not callee)
    return any(isinstance(node, ast.Global) for each in others for node in ast.walk(each.node))


def _parameters(callee: Value) -> tuple[list[str], bool]:
    """The names of the required ones, and whether there are others."""
    function: Value | None = callee
    if isinstance(callee, Class):
        function = callee.lookup("__init__")
    elif isinstance(callee, Bound):
        function = callee.function
    if not isinstance(function, Function):
        return [], False
    names = function.parameters[function is not callee :]
    return [name for name in names if name not in function.defaults], bool(function.defaults)
