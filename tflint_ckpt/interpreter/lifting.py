"""From concrete values to abstract ones."""

from __future__ import annotations

from tflint_ckpt.core.origin import NO_ORIGINS, Origins
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.mappings import Dict, Set
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.values import (
    Const,
    Elements,
    Unknown,
    Value,
)

_IMMUTABLE = (int, float, complex, str, bytes, range)


def lift(value: object, origins: Origins = NO_ORIGINS) -> Value:
    """The abstract form of a concrete value, which may hold abstract ones."""
    if isinstance(value, Value):
        return value.tagged(origins) if origins else value
    if value is None or isinstance(value, _IMMUTABLE):
        return Const(value, origins)
    if isinstance(value, (list, tuple)):
        items = tuple([lift(item, origins) for item in value[: limits.ITEMS]])
        rest = Unknown(origins) if len(value) > limits.ITEMS else None
        return (List if isinstance(value, list) else Tuple)(Elements(items, rest, origins))
    if isinstance(value, dict):
        pairs = ((lift(key), lift(item, origins)) for key, item in value.items())
        return Dict(Entries.from_pairs(pairs), origins)
    if isinstance(value, set | frozenset):
        members = [lift(member, origins) for member in sorted(value, key=repr)]
        return Set(Entries.from_pairs(zip(members, members, strict=True)), origins)
    return Unknown(origins, exists=True)
