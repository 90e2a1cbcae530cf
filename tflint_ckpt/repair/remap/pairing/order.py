"""Which of two parts of one model comes first, by each of the measures that a side can know."""

from collections.abc import Callable, Sequence
from enum import Enum
from functools import cmp_to_key
from itertools import pairwise
from typing import Any

from tflint_ckpt.repair.remap.pairing.parts import Part, fork, is_library_layer
from tflint_ckpt.repair.remap.pairing.steps import Link, Words


class Scale(Enum):
    POSITION = "the order of layers"
    NUMBERS = "the numbers in their names"
    CONSTRUCTION = "the order of construction"
    CALLS = "the order of calls"


def comes_first(a: Part, b: Part, scale: Scale) -> bool | None:
    """None where that measure is not known for the two."""
    steps = fork(a, b)
    return steps and _COMPARISONS[scale](a, b, *steps)


def orders(parts: Sequence[Part]) -> dict[Scale, list[Part]]:
    """The parts in order, by each measure that ranks them all."""
    return {scale: ranked for scale in Scale if (ranked := _ranked(parts, scale))}


def feeds(a: Part, b: Part) -> bool | None:
    """Whether the result of one reaches the other. None where the wiring is not known."""
    steps = fork(a, b)
    if steps is None or steps[1].upstream is None:
        return None
    return steps[0].node.place in steps[1].upstream


def are_in_line(parts: Sequence[Part]) -> bool:
    return all(feeds(a, b) and not feeds(b, a) for a, b in pairwise(parts))


def _ranked(parts: Sequence[Part], scale: Scale) -> list[Part] | None:
    def compare(a: Part, b: Part) -> int:
        return -1 if comes_first(a, b, scale) else 1

    ranked = sorted(parts, key=cmp_to_key(compare))
    return ranked if all(comes_first(a, b, scale) for a, b in pairwise(ranked)) else None


def _less(a: Any, b: Any) -> bool | None:
    return None if a is None or b is None or a == b else bool(a < b)


def _by_position(a: Part, b: Part, x: Link, y: Link) -> bool | None:
    return _less(x.index, y.index) if x.index and y.index and x.index[0] == y.index[0] else None


def _by_numbers(a: Part, b: Part, x: Link, y: Link) -> bool | None:
    for ours, theirs in ((x.name, y.name), (x.attribute, y.attribute)):
        if ours and theirs and _letters(ours) == _letters(theirs):
            return _less(_numbers(ours), _numbers(theirs))
    return None


def _letters(name: Words) -> Words:
    return tuple(word for word in name if not word.isdecimal())


def _numbers(name: Words) -> list[int]:
    return [int(word) for word in name if word.isdecimal()]


def _by_construction(a: Part, b: Part, x: Link, y: Link) -> bool | None:
    """The layers' own numbers count where they can, since a block may have been made later."""
    own = [(part.owner or part).steps[-1] for part in (a, b)]
    for first, second in [(x, y)] if x.counts_per_scope else [own, (x, y)]:
        if first.automatic and second.automatic and first.automatic[0] == second.automatic[0]:
            found = _less(first.automatic[1], second.automatic[1])
        else:
            found = _less(first.node.order, second.node.order)
        if found is not None:
            return found
    if a.owner and b.owner and (found := _less(_serial(a), _serial(b))) is not None:
        return found
    return _less(x.rank, y.rank)


def _by_calls(a: Part, b: Part, x: Link, y: Link) -> bool | None:
    """A Keras layer makes its weights when it is first called."""
    if x.counts_per_scope and _serial(a) is None:
        # `tf.layers` and slim number a scope as they call its layer.
        return _by_construction(a, b, x, y) if x.node.kind and y.node.kind else None
    owners = (a.owner or a, b.owner or b)
    if owners[0] is owners[1] or not all(is_library_layer(each.outline) for each in owners):
        return None
    return _less(_serial(a), _serial(b))


def _serial(part: Part) -> int | None:
    serial = part.weights[0].variable.serial
    return None if serial < 0 else serial


_COMPARISONS: dict[Scale, Callable[[Part, Part, Link, Link], bool | None]] = {
    Scale.POSITION: _by_position,
    Scale.NUMBERS: _by_numbers,
    Scale.CONSTRUCTION: _by_construction,
    Scale.CALLS: _by_calls,
}
