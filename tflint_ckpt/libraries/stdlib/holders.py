"""Objects that give back what they were given: weak references and context-local storage."""

from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Unknown, Value, join
from tflint_ckpt.libraries.stdlib.simple_types import SimpleNamespace

models = Models()


@models.cls("weakref.ref", "weakref.WeakMethod")
class Reference(Native):
    types = ("weakref.ref",)
    _target: Value = Unknown()

    @method("__init__")
    def hold(self, rt: Runtime, target: Value, callback: Value = NONE, /) -> None:
        self._target = target

    def forget(self, rt: Runtime) -> tuple[Value]:
        return (self._target,)

    @method("__call__")
    def target(self, rt: Runtime) -> Value:
        """It may have been collected."""
        return join(self._target, NONE)


models.function("weakref.proxy")(lambda rt, target, callback=NONE: target)


@models.cls("threading.local")
class Local(SimpleNamespace):
    """What the main thread sees."""

    types = ("threading.local",)
    has_own_equality = False


@models.cls("contextvars.ContextVar")
class ContextVariable(Native):
    types = ("contextvars.ContextVar",)

    def __init__(self) -> None:
        super().__init__()
        self._state = Dict()
        self._default: Value | None = None

    @method("__init__")
    def declare(self, rt: Runtime, name: Value, *, default: Value | None = None) -> None:
        self._default = default

    @method()
    def get(self, rt: Runtime, default: Value | None = None, /) -> Value:
        return self._state.lookup(rt, NONE, default or self._default) or rt.fail("LookupError")

    @method()
    def set(self, rt: Runtime, value: Value, /) -> Value:
        previous = self._state.lookup(rt, NONE, None)
        is_known = previous is None or self._state.entries.has(NONE.key())
        self._state.set_item(rt, NONE, value)
        return _Token(previous if is_known else Unknown())

    @method()
    def reset(self, rt: Runtime, token: Value, /) -> None:
        self._state.set_item(rt, NONE, token.previous if isinstance(token, _Token) else Unknown())


class _Token(Native):
    def __init__(self, previous: Value | None) -> None:
        super().__init__()
        self.previous = previous
