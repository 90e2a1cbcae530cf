"""The identity of abstract values, from what each says is its essence."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from tflint_ckpt.core.identity import NO_OMISSIONS, Identity, Omission, identity_of
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.values import Const, Stamp, Value

if TYPE_CHECKING:
    from tflint_ckpt.interpreter.runtime import Runtime

_ANY_BATCH = "the first size of a tensor is its batch size, on which no variable depends"


class Exactly(NamedTuple):
    """Among the parts of an identity: from here on, a tensor counts with its numbers."""


class ReadingCalls(dict[Cell[Stamp], list[Omission]]):
    """By the history of an unknown object: the calls that only their names say leave it alone."""


def identify(rt: Runtime, *parts: object) -> Identity | None:
    """The identity of what follows from `parts` alone, or None if one of them has none.

    A part is a value, an identity, or plain data. A tensor counts by its shape and dtype.
    """
    words: list[object] = []
    seen: dict[int, tuple[int, object]] = {}
    pending, is_exact, characters = list(reversed(parts)), False, 0
    omissions = NO_OMISSIONS
    while pending:
        part = pending.pop()
        if part is None or len(words) > limits.IDENTITY_PARTS or characters > limits.TEXT:
            return None
        if type(part) is Const:
            words.append((part.value,))
            characters += len(part.value) if isinstance(part.value, str | bytes) else 0
        elif not hasattr(part, "essence"):
            is_exact |= type(part) is Exactly
            words.append(part)
        elif id(part) in seen:
            words.append(["again", seen[id(part)][0]])
        else:
            if isinstance(part, Value) and part.symbolic and is_exact and not part.identity:
                return None
            if isinstance(part, Value) and part.is_mutable:
                seen[id(part)] = len(seen), part
            if isinstance(part, Value) and (part.symbolic or part.history):
                omissions = omissions.union(_omitted(rt, part, len(words)))
            essence = part.essence(rt)
            rt.exert(limits.WORD_EFFORT * len(essence))
            words.append([len(essence)])
            pending += reversed(essence)
    return identity_of(words, omissions)


def _omitted(rt: Runtime, value: Value, position: int) -> list[Omission]:
    found = [Omission(_ANY_BATCH, size and (position, size)) for size in value.batch_size]
    return found + rt.state(ReadingCalls).get(value.history, []) if value.history else found
