"""Data classes for the values that a run makes by the thousand."""

import dataclasses
from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar

T = TypeVar("T")

__all__ = ["immutable", "replace"]

if TYPE_CHECKING:
    from dataclasses import replace

    from typing_extensions import dataclass_transform

    @dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
    def immutable(cls: type[T]) -> type[T]: ...

else:

    def immutable(cls):
        """Frozen for the type checker. One that is frozen at run time is far slower to make."""
        return dataclasses.dataclass(cls, slots=True, unsafe_hash=True)

    def replace(instance, /, **changes):
        """A quicker `dataclasses.replace`, for a class of several fields, all positional."""
        positions, read = _layout(type(instance))
        values = list(read(instance))
        for name, value in changes.items():
            values[positions[name]] = value
        return type(instance)(*values)


@cache
def _layout(cls: Any) -> tuple[dict[str, int], Callable[[object], Any]]:
    names = [field.name for field in dataclasses.fields(cls)]
    return {name: position for position, name in enumerate(names)}, attrgetter(*names)
