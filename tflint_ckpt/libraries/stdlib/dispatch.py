"""`functools.singledispatch`, which picks a function by the class of its first argument."""

from collections.abc import Iterable
from functools import partial

from tflint_ckpt.interpreter.classes import Class
from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.functions import Bound, Function
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Args, Kwargs, Unknown, Value
from tflint_ckpt.libraries.adapters import ONE, ZERO, Method
from tflint_ckpt.libraries.builtins.type_tests import is_instance, is_subclass

models = Models("functools")


class _Dispatcher(Method):
    user_code = True

    def __init__(self, default: Value, position: int) -> None:
        super().__init__(default)
        self._position = position
        """That of the argument that decides."""
        self._overloads = List()
        """Pairs of a class and a function."""

    def parts(self) -> Iterable[Value]:
        return self.function, self._overloads

    def get(self, rt: Runtime, instance: Value | None, owner: Class) -> Value:
        if not isinstance(self.function, Function):
            return self._unfollowed()
        return self if instance is None else Bound(self, instance)

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name == "register":
            return Builtin("functools.singledispatch.register", self._register)
        if name in ("dispatch", "registry"):
            return self._unfollowed()
        return super().attribute(rt, name)

    def _unfollowed(self) -> Value:
        return Unknown(library="functools.singledispatch")

    def _register(self, rt: Runtime, cls: Value, func: Value | None = None) -> Value:
        if func is None and isinstance(cls, Function):
            cls, func = _annotated_class(rt, cls), cls
        if func is None:
            return Builtin("functools.singledispatch", lambda rt, f: self._register(rt, cls, f))
        for each in cls.content.all if isinstance(cls, Tuple) else (cls,):
            self._overloads.append(rt, Tuple((each, func)))
        return func

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        subject = args[self._position] if len(args) > self._position else Unknown()
        with rt.paths.depending(subject.origins):
            arms = [partial(f.call, rt, args, kwargs) for f in self._candidates(rt, subject)]
            return arms[0]() if len(arms) == 1 else rt.paths.fork(arms)

    def _candidates(self, rt: Runtime, subject: Value) -> list[Value]:
        """The functions that no other is sure to come before."""
        items, rest, _ = self._overloads.content
        sure: list[tuple[Value, Value]] = []
        possible = [] if rest is None else [rest.item(rt, ONE)]
        for pair in items:
            cls, function = pair.item(rt, ZERO), pair.item(rt, ONE)
            fits = is_instance(rt, subject, cls).truth(rt)
            if fits is None:
                possible.append(function)
            elif fits:
                sure = [each for each in sure if not is_subclass(rt, cls, each[0]).truth(rt)]
                if not any(is_subclass(rt, other, cls).truth(rt) for other, _ in sure):
                    sure.append((cls, function))
        return possible + ([function for _, function in sure] or [self.function])


def _annotated_class(rt: Runtime, function: Function) -> Value:
    arguments = function.node.args
    annotations = (each.annotation for each in (*arguments.posonlyargs, *arguments.args))
    first = next(filter(None, annotations), None)
    return rt.code.evaluate(first, {}) if first else Unknown()


models.function("singledispatch")(lambda rt, func: _Dispatcher(func, 0))
models.function("singledispatchmethod")(lambda rt, func: _Dispatcher(func, 1))
