"""Our data classes and syntax trees to bytes and back. Reading them can build nothing else."""

import ast
import io
import pickle
import sys
from dataclasses import is_dataclass
from enum import Enum
from typing import Any

_PLAIN = frozenset({"bytearray", "complex", "Ellipsis", "frozenset", "range", "set", "slice"})


def encode(value: object) -> bytes | None:
    """None for a value that is too deep, or is not data."""
    buffer = io.BytesIO()
    try:
        _DataPickler(buffer, pickle.HIGHEST_PROTOCOL).dump(value)
    except (AttributeError, pickle.PicklingError, RecursionError, TypeError):
        return None
    return buffer.getvalue()


def decode(data: bytes) -> Any:
    """None when it holds anything but data."""
    try:
        return _DataUnpickler(io.BytesIO(data)).load()
    except (AttributeError, pickle.UnpicklingError, RecursionError):
        return None


class _DataPickler(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        # Some versions of Python would rebuild a member with `getattr`.
        return (type(value), (value.value,)) if isinstance(value, Enum) else NotImplemented


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        found = getattr(sys.modules.get(module), name, None)
        if (module == "builtins" and name in _PLAIN) or _is_our_data(found):
            return found
        raise pickle.UnpicklingError(f"{module}.{name} is not data")


def _is_our_data(kind: object) -> bool:
    if not isinstance(kind, type):
        return False
    if not kind.__module__.startswith("tflint_ckpt."):
        return issubclass(kind, ast.AST)
    return issubclass(kind, ast.AST | Enum | frozenset | tuple) or is_dataclass(kind)
