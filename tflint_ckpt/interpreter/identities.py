"""The identity of abstract values, from what each says is its essence."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from tflint_ckpt.core.identity import NO_OMISSIONS, Identity, Omission, identity_of
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.values import Const, Stamp, Unknown, Value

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
    # Most that have none lack it for an operand, and the others need not be walked then.
    for part in parts:
        if part is None or (type(part) is Unknown and part.identity is None):
            return None
    words: list[object] = []
    seen: dict[int, tuple[int, object]] = {}
    pending, is_exact, characters = [*reversed(parts)], False, 0
    omissions = NO_OMISSIONS
    while pending:
        part = pending.pop()
        if part is None or characters > limits.TEXT:
            return None
        if type(part) is Const:
            words.append((part.value,))
            if isinstance(part.value, (str, bytes)):
                characters += len(part.value)
        elif not hasattr(part, "essence"):
            is_exact |= type(part) is Exactly
            words.append(part)
        elif id(part) in seen:
            words.append(["again", seen[id(part)][0]])
        else:
            if isinstance(part, Value):
                if is_exact and part.symbolic and not part.identity:
                    return None
                if part.is_mutable:
                    seen[id(part)] = len(seen), part
                if part.symbolic or part.history:
                    omissions = omissions.union(_omitted(rt, part, len(words)))
            essence = part.essence(rt)
            rt.exert(limits.WORD_EFFORT * len(essence))
            words.append([len(essence)])
            pending += reversed(essence)
            if len(words) + len(pending) > limits.IDENTITY_PARTS + 1:
                return None
    return identity_of(words, omissions) if len(words) <= limits.IDENTITY_PARTS + 1 else None


def _omitted(rt: Runtime, value: Value, position: int) -> list[Omission]:
    found = [Omission(_ANY_BATCH, size and (position, size)) for size in value.batch_size]
    return found + rt.state(ReadingCalls).get(value.history, []) if value.history else found
