"""`unittest.mock.patch`, which replaces an attribute for a while."""

from collections.abc import Callable

from tflint_ckpt.interpreter.classes import Class
from tflint_ckpt.interpreter.native import Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Args, Body, Const, Kwargs, Unknown, Value
from tflint_ckpt.libraries.adapters import Method, SpreadBuiltin

models = Models("unittest.mock")
models.alias("unittest.mock", "mock")


class _Patch(Native):
    def __init__(self, find: Callable[[], Value], name: str, new: Value | None) -> None:
        super().__init__()
        self._find, self._name, self._new = find, name, new
        self._old: Value | None = None

    @method("start", "__enter__")
    def start(self, rt: Runtime) -> Value:
        owner, name = self._find(), self._name
        self._old = owner.lookup(name) if isinstance(owner, Class) else owner.attribute(rt, name)
        # A mock may pass its calls on to anything.
        new = self._new or Unknown(exists=True, library="mock")
        owner.set_attribute(rt, name, new)
        return new

    @method("stop", "__exit__", ignores="*args")
    def stop(self, rt: Runtime) -> None:
        self._find().set_attribute(rt, self._name, self._old)

    def enter(self, rt: Runtime, body: Body) -> None:
        new = self.start(rt)
        rt.paths.try_finally(lambda: body(new), lambda: self.stop(rt))

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        """As a decorator."""
        if len(args) != 1 or isinstance(function := args[0], Class):
            return Unknown(library="mock")

        def patched(rt: Runtime, /, *given: Value, **named: Value) -> Value:
            results: list[Value] = []

            def run(new: Value) -> None:
                results.append(function.call(rt, given if self._new else (*given, new), named))

            self.enter(rt, run)
            return results[0]

        return Method(SpreadBuiltin("unittest.mock.patch", patched))


def _not_followed(rt: Runtime) -> Value:
    rt.gap("it is not known what `mock.patch` replaces")
    return Unknown()


@models.function(ignores="*args **kwargs")
def patch(rt: Runtime, target: Value, new: Value | None = None) -> Value:
    if not isinstance(target, Const) or "." not in target.text(rt):
        return _not_followed(rt)
    package, *members, name = target.text(rt).split(".")
    if package == "builtins":
        return _not_followed(rt)

    def find() -> Value:
        owner = rt.code.import_module(package)
        for member in members:
            owner = rt.getattr(owner, member)
        return owner

    return _Patch(find, name, new)


@models.function("patch.object", ignores="*args **kwargs")
def patch_object(rt: Runtime, target: Value, attribute: Value, new: Value | None = None) -> Value:
    if not isinstance(attribute, Const) or not isinstance(attribute.value, str):
        return _not_followed(rt)
    return _Patch(lambda: target, attribute.value, new)
