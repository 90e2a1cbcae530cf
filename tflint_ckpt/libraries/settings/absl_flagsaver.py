"""`absl.testing.flagsaver`, which puts the flags back after a block or a call."""

from collections.abc import Sequence

from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.native import Native
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Args, Body, Kwargs, Unknown, Value
from tflint_ckpt.libraries.adapters import Method, SpreadBuiltin
from tflint_ckpt.libraries.settings.absl_ import global_flags
from tflint_ckpt.libraries.settings.absl_flag import Flag

models = Models("absl.testing.flagsaver")


class _FlagSaver(Native):
    def __init__(self, changes: Sequence[tuple[Value | None, Value]], *, parses: bool) -> None:
        super().__init__()
        self._changes, self._parses = changes, parses

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        """Entered by hand, it is not followed."""
        global_flags(rt).lose_track(rt)
        rt.gap("it is not known when `flagsaver` puts the flags back")
        return Unknown()

    def enter(self, rt: Runtime, body: Body) -> None:
        registry = global_flags(rt)
        names = list(registry.flags)
        resets = [flag.remember(rt) for flag in map(registry.flag, names) if flag]
        for flag, value in self._changes:
            if not isinstance(flag, Flag):
                registry.lose_track(rt)
            elif self._parses:
                flag.parse(rt, value)
            else:
                flag.set_attribute(rt, "value", value)

        def put_back() -> None:
            for reset in resets:
                reset()
            for name in [name for name in registry.flags if name not in names]:
                if isinstance(name, str):
                    registry.set_attribute(rt, name, None)

        rt.paths.try_finally(lambda: body(NONE), put_back)

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        """As a decorator."""

        def wrapped(rt: Runtime, /, *given: Value, **named: Value) -> Value:
            results: list[Value] = []
            self.enter(rt, lambda _: results.append(args[0].call(rt, given, named)))
            return results[0] if results else Unknown()

        return Method(SpreadBuiltin("absl.testing.flagsaver", wrapped)) if args else Unknown()


def _saver(rt: Runtime, args: Args, kwargs: Kwargs, *, parses: bool) -> Value:
    if len(args) == 1 and not isinstance(args[0], Tuple):
        return _FlagSaver((), parses=parses).call(rt, args, {})
    changes: list[tuple[Value | None, Value]] = [
        (global_flags(rt).flag(name), value) for name, value in kwargs.items()
    ]
    for pair in args:
        items = pair.elements(rt).items
        changes.append((items[0], items[1]) if len(items) == 2 else (None, pair))
    return _FlagSaver(changes, parses=parses)


@models.function()
def flagsaver(rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
    return _saver(rt, args, kwargs, parses=False)


@models.function()
def as_parsed(rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
    return _saver(rt, args, kwargs, parses=True)
