"""Calling a web application's handler, with what FastAPI's dependencies give."""

import ast
from collections.abc import Hashable, Iterable
from contextlib import suppress

from tflint_ckpt.interpreter.functions import Function, is_generator
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import NONE, SPREAD, TRUE, Unknown, Value


class _Dependency(Unknown):
    provider: Value = NONE
    is_shared = True


def depends(rt: Runtime, dependency: Value = NONE, *, use_cache: Value = TRUE) -> Value:
    marker = _Dependency()
    marker.provider, marker.is_shared = dependency, use_cache.truth(rt) is not False
    return marker


class Request:
    """Within one, each dependency is called once. All other arguments are unknown."""

    def __init__(self, rt: Runtime) -> None:
        self._rt = rt
        self._given: dict[Hashable, Value] = {}

    def answer(self, handler: Value, needs: Iterable[Value]) -> None:
        for need in needs:
            self._provide(need)
        self._call(handler)

    def _provide(self, need: Value) -> Value:
        if not (isinstance(need, _Dependency) and need.provider.user_code):
            return Unknown()
        with suppress(NotKnown):
            key = need.provider.key()
            if key not in self._given or not need.is_shared:
                made = self._call(need.provider)
                if isinstance(need.provider, Function) and is_generator(need.provider.node):
                    made = self._rt.library.call(self._rt, "builtins.next", made)
                self._given.setdefault(key, made)
                return made
            return self._given[key]
        return Unknown()

    def _call(self, callee: Value) -> Value:
        if not isinstance(callee, Function):
            return callee.call(self._rt, (), {SPREAD: Unknown()})
        declared = (*callee.node.args.args, *callee.node.args.kwonlyargs)
        needs = {each.arg: self._annotated(callee, each.annotation) for each in declared}
        needs |= {n: v for n, v in callee.defaults.items() if isinstance(v, _Dependency)}
        return callee.call(self._rt, (), {n: self._provide(need) for n, need in needs.items()})

    def _annotated(self, function: Function, annotation: ast.expr | None) -> Value:
        match annotation:
            case ast.Subscript(_, ast.Tuple([_, *_, ast.Call() as marker])):
                listed = function.closure.module.scope.names.listing()
                return self._rt.code.evaluate(marker, {k.text(self._rt): v for k, v, _ in listed})
        return NONE
