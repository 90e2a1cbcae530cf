"""`contextlib`."""

from contextlib import nullcontext
from functools import partial

from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.functions import Function
from tflint_ckpt.interpreter.inheritance import ancestry
from tflint_ckpt.interpreter.native import Context, Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Args, Body, Elements, Kwargs, Unknown, Value
from tflint_ckpt.libraries.adapters import Method, SpreadBuiltin
from tflint_ckpt.libraries.stdlib.functools import Partial

models = Models("contextlib")


class GeneratorContext(Value):
    """A call of a `contextmanager` function. The `with` body runs inside its `yield`."""

    def __init__(self, function: Function, args: Args, kwargs: Kwargs) -> None:
        self.function, self.args, self.kwargs = function, args, kwargs

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name == "__enter__":
            rt.gap(f"`{self.function.name}` is entered without a `with` statement")
        return Unknown()

    def enter(self, rt: Runtime, body: Body) -> None:
        def run(resume: Body) -> None:
            yielded: list[Value] = []

            def on_yield(value: Value) -> None:
                yielded.append(value)
                resume(value)

            self.function.run(self.function, self.args, self.kwargs, on_yield)
            if not yielded:
                with rt.uncertain(f"`{self.function.name}` was not followed to its `yield`"):
                    resume(NONE)

        rt.paths.enclose(body, run)


@models.function("contextmanager", "asynccontextmanager")
def contextmanager(rt: Runtime, function: Value, /) -> Value:
    if not isinstance(function, Function):
        return Unknown(library="contextlib")

    def manage(rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
        return GeneratorContext(function, args, kwargs)

    return Method(SpreadBuiltin(function.name, manage))


@models.function("nullcontext", "closing")
def passing(rt: Runtime, enter_result: Value = NONE) -> Value:
    return Context(lambda: nullcontext(enter_result))


class Suppress(Value):
    def __init__(self, names: frozenset[str]) -> None:
        self.names = names

    def enter(self, rt: Runtime, body: Body) -> None:
        rt.paths.suppress(self.names, partial(body, NONE))


@models.function()
def suppress(rt: Runtime, /, *exceptions: Value) -> Value:
    return Suppress(frozenset(ancestry(exception)[0] for exception in exceptions))


@models.cls("chdir")
class ChangedFolder(Native):
    types = ("contextlib.chdir",)
    _path: Value = Unknown()
    _previous: Value = Unknown()

    def enter(self, rt: Runtime, body: Body) -> None:
        self.begin(rt)
        rt.paths.try_finally(partial(body, NONE), partial(self.end, rt))

    @method("__init__")
    def hold(self, rt: Runtime, path: Value) -> None:
        self._path = path

    @method("__enter__")
    def begin(self, rt: Runtime) -> None:
        self._previous = rt.library.call(rt, "os.getcwd")
        rt.library.call(rt, "os.chdir", self._path)

    @method("__exit__", ignores="*args")
    def end(self, rt: Runtime) -> None:
        rt.library.call(rt, "os.chdir", self._previous)


@models.cls("ExitStack")
class ExitStack(Native):
    types = ("contextlib.ExitStack",)

    def __init__(self) -> None:
        super().__init__()
        self._cleanups = List()

    def enter(self, rt: Runtime, body: Body) -> None:
        rt.paths.try_finally(lambda: body(self.owner), lambda: self.close(rt))

    @method("__init__", "__enter__")
    def begin(self, rt: Runtime) -> Value:
        return self.owner

    @method()
    def enter_context(self, rt: Runtime, manager: Value) -> Value:
        begin = manager.attribute(rt, "__enter__")
        if begin is None or isinstance(begin, Unknown):
            if type(manager).enter in (Value.enter, Unknown.enter):
                return manager
            rt.gap("a context that `ExitStack` enters is not followed")
            return Unknown()
        value = rt.call(begin)
        self.callback(rt, rt.getattr(manager, "__exit__"), NONE, NONE, NONE)
        return value

    @method()
    def callback(self, rt: Runtime, function: Value, /, *args: Value, **kwargs: Value) -> Value:
        self._cleanups.append(rt, Partial(function, args, kwargs))
        return function

    @method("close", "__exit__", ignores="*args")
    def close(self, rt: Runtime) -> None:
        pending = self._cleanups.content.all
        self._cleanups.replace(rt, Elements())
        for cleanup in reversed(pending):
            rt.call(cleanup)
