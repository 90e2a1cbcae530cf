"""The arguments for a function that no run calls."""

from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Origin, Source
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Args, Const, Kwargs, Unknown, Value

_OF_TENSORS = frozenset({"shape", "get_shape", "dtype", "ndim", "name", "op", "value", "as_list"})
_OF_CELLS = frozenset({"output_size", "state_size"})
_DATA = frozenset({"features", "labels", "inputs", "end_points", "endpoints", "batch", "weights"})


class _UnknownArgument(Unknown):
    """An argument that nobody passes. Its attributes and named items count as config entries."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name

    def _entry(self, rt: Runtime, name: str) -> Value:
        full = f"{self.name}.{name}"
        known = (origin for origin in rt.settings.seen if origin.name == full)
        origin = next(known, None) or Origin(Source.CONFIG, full, rt.location)
        return rt.settings.read(origin, _UnknownArgument(full))

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        is_derived = name in _OF_TENSORS or (name in _OF_CELLS and "cell" in self.name)
        return Unknown(member=name) if is_derived else self._entry(rt, name)

    def item(self, rt: Runtime, key: Value) -> Value:
        if isinstance(key, Const) and isinstance(key.value, str):
            return self._entry(rt, key.value)
        return Unknown(self.origins)

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        owner, _, member = self.name.rpartition(".")
        if member in ("get", "pop") and args:
            return _UnknownArgument(owner).item(rt, args[0])
        return rt.call_unknown(Unknown(member=member), args, kwargs)


def unknown_argument(name: str) -> Value:
    return Unknown() if name in _DATA else _UnknownArgument(name)


def open_argument(rt: Runtime, name: str) -> Value:
    """One that is a setting, so that all parameters of a name stand for the same value."""
    return rt.settings.read(Origin(Source.CONFIG, name, Location(".")), unknown_argument(name))
