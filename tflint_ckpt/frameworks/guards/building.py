"""Making a guard's calls, as far as they go."""

import ast
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from types import EllipsisType

from tflint_ckpt.core.guard import CALL, DEFAULT, Arguments, GuardedCall, Trial
from tflint_ckpt.core.identity import Identity, derive, identity_of
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.shape import Dim
from tflint_ckpt.frameworks.base.tensors import tensor
from tflint_ckpt.frameworks.guards.parameters import (
    CallParameter,
    any_tensor,
    completed,
    config_class,
    parameters_of,
)
from tflint_ckpt.frameworks.guards.saving import contents_of, held_models, is_model, save_all
from tflint_ckpt.frameworks.keras.inputs import input_like
from tflint_ckpt.frameworks.keras.layer import KerasLayer
from tflint_ckpt.frameworks.keras.saving.locked import try_as_user
from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.functions import Function
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import Raised
from tflint_ckpt.interpreter.values import NONE, Unknown, Value

_BUILDERS = (
    r"_*(build|create|make|define|construct|get|init|setup)_?\w*(model|graph|net|network)",
    r"_*(build|model|network|net|inference|forward|call|__call__)",
    r"_*(build|create)_\w+",
)
"""The methods by which a plain class builds its model, the likeliest first."""


def run_guard(rt: Runtime, callee: Value, guard: GuardedCall) -> GuardedCall:
    try_as_user(rt, "tf.keras")
    user = _User(rt, guard)
    made = user.construct(callee)
    if made is not None:
        built = user.build(made)
        found = contents_of(rt, [made, built], user.inputs, user.first_variable, guard.trial)
        save_all(rt, made, list(found), user.failures)
    elif user.failures:
        rt.gap(user.failures[0].message, user.failures[0].location)
    return user.guard


class _User:
    """Calls with the guard's arguments, and adds to them what else is required."""

    def __init__(self, rt: Runtime, guard: GuardedCall) -> None:
        self._rt, self._trial = rt, guard.trial
        self.guard = replace(guard, trial=Trial(by_order=guard.trial.by_order))
        self.first_variable = len(rt.findings.variables)
        self.inputs: list[Value] = []
        self.failures: list[Gap] = []
        self._is_symbolic = True

    def construct(self, callee: Value) -> Value | None:
        parameters = parameters_of(callee)
        given = completed(self._rt, parameters, self.guard.arguments, self._trial, on_data=False)
        self.guard = replace(self.guard, arguments=given)
        return self._call(callee, parameters, given, "argument")

    def build(self, made: Value) -> Value:
        rt, layer = self._rt, made.unwrap()
        method = self.guard.method or self._builder(made)
        callee = made if method == CALL else method and made.attribute(rt, method)
        if not callee:
            return NONE
        self._is_symbolic = not is_model(made)
        described = callee
        if isinstance(made, Instance) and method == CALL:
            own = made.special(rt, "call") if isinstance(layer, KerasLayer) else None
            described = own or made.special(rt, CALL) or callee
        parameters = parameters_of(described)
        trial = self._trial._replace(passed=(), insists=False)
        given = completed(rt, parameters, self.guard.inputs, trial, on_data=method == CALL)
        if isinstance(layer, KerasLayer) and method == CALL:
            # Keras wants the first by position, and a layer of its own declares no parameter.
            first = any_tensor(trial.rank)
            given = (("", given[0][1] if given else first), *given[1:])
        self.guard = replace(self.guard, method=method, inputs=given)
        gaps = len(rt.findings.gaps)
        result = self._call(callee, parameters, given, "input")
        if isinstance(layer, KerasLayer) and (result is None or len(rt.findings.gaps) > gaps):
            self._build_the_rest(layer)
        return result or NONE

    def _builder(self, made: Value) -> str:
        """The method that is left to call, if any."""
        rt, layer = self._rt, made.unwrap()
        if isinstance(layer, KerasLayer):
            is_done = layer.is_built(rt) and not layer.user_method("call")
            return "" if is_done or not is_model(made) else CALL
        if isinstance(made, Function):
            return CALL
        if not isinstance(made, Instance):
            return ""
        if is_model(made) and made.cls.lookup(CALL):
            return CALL
        new = rt.findings.variables[self.first_variable :]
        if any(each.is_model_state for each in new) or any(held_models(made)):
            return ""
        names = [str(name) for cls in made.cls.mro for name in cls.attributes]
        methods = [name for name in names if isinstance(made.cls.lookup(name), Function)]
        return next((m for pattern in _BUILDERS for m in methods if re.fullmatch(pattern, m)), "")

    def _build_the_rest(self, root: KerasLayer) -> None:
        """The layers that a call did not come to still tell their own sizes."""
        rt, tried = self._rt, set[KerasLayer]()
        while unbuilt := [
            each for each in root.descendants() if each not in tried and each.is_built(rt) is False
        ]:
            tried.add(layer := unbuilt[0])
            rank = layer.kind.rank + 2 if layer.kind.rank else 3
            data = tensor(rt, (Dim(), *[Dim(is_static=True)] * (rank - 1)), "float32")
            if not self.failures:
                self.failures.append(Gap(rt.location, "the call does not build all of its layers"))
            self._attempt(partial(rt.apply, layer.owner, data))
            if layer.is_built(rt) is False:
                self._attempt(partial(layer.build_once, rt, Unknown()))

    def _call(
        self, callee: Value, parameters: list[CallParameter], given: Arguments, kind: str
    ) -> Value | None:
        def call() -> Value:
            pairs = list(self._values(parameters, given, kind))
            args = [value for name, value in pairs if not name]
            return callee.call(self._rt, args, {name: value for name, value in pairs if name})

        return self._attempt(call)

    def _attempt(self, action: Callable[[], Value | None]) -> Value | None:
        try:
            return action()
        except Raised as raised:
            self.failures.append(Gap(raised.location, f"the call raises {raised.names[0]} here"))
            return None

    def _values(
        self, parameters: list[CallParameter], given: Arguments, kind: str
    ) -> Iterator[tuple[str, Value]]:
        """An identity goes by the place among the arguments, which a new name leaves alone."""
        by_name = {each.name: each for each in parameters}
        for place, (name, text) in enumerate(given):
            node, parameter = ast.parse(text, mode="eval").body, by_name.get(name)
            cls = config_class(self._rt, parameter) if parameter and text == DEFAULT else None
            yield name, self._rt.call(cls) if cls else self._value(node, identity_of([kind, place]))

    def _value(self, node: ast.expr, identity: Identity) -> Value:
        def each(nodes: list[ast.expr]) -> list[Value]:
            return [self._value(n, identity_of([identity, at])) for at, n in enumerate(nodes)]

        match node:
            case ast.Constant(value=EllipsisType()) | ast.Name():
                return Unknown(exists=True).labelled(identity)
            case ast.List():
                return List(each(node.elts))
            case ast.Tuple():
                return Tuple(each(node.elts))
            case ast.Dict():
                keys = (ast.literal_eval(key) for key in node.keys if key)
                return Dict.of(dict(zip(keys, each(node.values), strict=True)))
            case ast.Call():
                return self._tensor([ast.literal_eval(size) for size in node.args], identity)
        return lift(ast.literal_eval(node))

    def _tensor(self, sizes: list[object], identity: Identity) -> Value:
        rt = self._rt
        dims = (
            Dim(size)
            if type(size) is int
            else Dim(None, identity=derive(identity, at), is_static=True)
            for at, size in enumerate(sizes, -len(sizes))
        )
        shape = (Dim(), *dims)
        if not self._is_symbolic:
            return tensor(rt, shape, "float32")
        self.inputs.append(input_like(rt, "tf.keras", shape, NONE))
        return self.inputs[-1]
