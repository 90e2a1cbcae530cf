"""Objects that give back what they were given: weak references, queues and local storage."""

from functools import partial

from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.functions import follow_callbacks
from tflint_ckpt.interpreter.handover import hand_over
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Unknown, Value, join, opaque
from tflint_ckpt.libraries.adapters import BuiltinType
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


class _WeakValues(Dict):
    def set_item(self, rt: Runtime, key: Value, value: Value | None) -> None:
        """An entry may be gone by the time that it is read."""
        if value is None:
            super().set_item(rt, key, None)
        else:
            change = partial(super().set_item, rt, key)
            rt.paths.fork([partial(change, value), partial(change, None)])


models.define(
    BuiltinType("weakref.WeakValueDictionary", _WeakValues), "weakref.WeakValueDictionary"
)


@models.cls("queue.Queue", "queue.LifoQueue", "queue.PriorityQueue", "queue.SimpleQueue")
class ThreadQueue(Native):
    """Other threads use it too, so what comes out is not known, and may be anything put in."""

    def __init__(self) -> None:
        super().__init__()
        self._held = List()

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return self.member(rt, name) or Unknown(member=name)

    @method("put", "put_nowait", ignores="*args **kwargs")
    def put(self, rt: Runtime, item: Value) -> None:
        rt.may_raise()
        follow_callbacks(rt, "queue.Queue.put", (item,), may_run=True)
        hand_over(rt, [item], may_change=True)
        if not isinstance(item, Unknown):
            self._held.append(rt, item)

    @method("get", "get_nowait", ignores="*args **kwargs")
    def get(self, rt: Runtime) -> Value:
        rt.may_raise()
        held = self._held.content.all
        follow_callbacks(rt, "queue.Queue.get", held, may_run=True)
        hand_over(rt, held, may_change=True)
        return opaque(NONE, *held)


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
