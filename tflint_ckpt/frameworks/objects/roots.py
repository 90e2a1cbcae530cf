"""The objects that a program could restore, for a run that is outlined and may restore nothing."""

from functools import singledispatch
from typing import Any

from tflint_ckpt.core.events import BuiltModel
from tflint_ckpt.core.location import Location
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value


@singledispatch
def outlined_root(native: Value, rt: Runtime) -> dict[str, Any] | None:
    """The fields of a transfer of all that it holds; None if the wanted format cannot hold it."""
    return None


class _Roots(list[tuple[Location, Value]]):
    """In the order of construction."""


def note_root(rt: Runtime, native: Value) -> None:
    if rt.command.outlining and not rt.paths.speculating:
        rt.state(_Roots).append((rt.location, native))
        rt.findings.at_exit(_emit)


def _emit(rt: Runtime) -> None:
    for location, native in list(rt.state(_Roots)):
        if fields := outlined_root(native, rt):
            rt.emit(BuiltModel, path="", **fields).amend(location=location)
