"""The identity of abstract values, from what each says is its essence."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from tflint_ckpt.core.identity import Identity, identity_of
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.values import Const, Value

if TYPE_CHECKING:
    from tflint_ckpt.interpreter.runtime import Runtime


class Exactly(NamedTuple):
    """Among the parts of an identity: from here on, a tensor counts with its numbers."""


def identify(rt: Runtime, *parts: object) -> Identity | None:
    """The identity of what follows from `parts` alone, or None if one of them has none.

    A part is a value, an identity, or plain data. A tensor counts by its shape and dtype.
    """
    words: list[object] = []
    seen: dict[int, tuple[int, object]] = {}
    pending, is_exact, characters = list(reversed(parts)), False, 0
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
            essence = part.essence(rt)
            rt.exert(limits.WORD_EFFORT * len(essence))
            words.append([len(essence)])
            pending += reversed(essence)
    return identity_of(words)
