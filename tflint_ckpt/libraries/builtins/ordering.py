"""Putting abstract values in order."""

from functools import cmp_to_key, partial

from tflint_ckpt.core.origin import without_order
from tflint_ckpt.interpreter import listings, operators
from tflint_ckpt.interpreter.containers import Sequence
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import Elements, Value, is_none, join_all, origins_of


def shuffled(elements: Elements) -> Elements:
    """The same elements, in an order that is not known."""
    items, rest, origins = elements
    any_item = join_all(elements.all)
    return Elements((any_item,) * len(items), rest and any_item, origins)


def ordered(rt: Runtime, elements: Elements, key: Value, reverse: bool | None) -> Elements:
    """What `sorted` gives."""
    items, rest, origins = elements
    keys = [item if is_none(key) else rt.call(key, item) for item in items]
    if rest is not None and not items and reverse is not None:
        by_name = is_none(key) or (isinstance(key, Builtin) and key.name.endswith(".basename"))
        return elements._replace(rest=listings.in_order(rest, by_name=by_name, reverse=reverse))
    if rest is not None or reverse is None:
        return shuffled(elements)
    rank = cmp_to_key(partial(_compare, rt))
    try:
        order = sorted(range(len(items)), key=lambda index: rank(keys[index]), reverse=reverse)
    except NotKnown:
        return shuffled(elements)
    return Elements(tuple(items[index] for index in order), None, without_order(origins))


def extreme(rt: Runtime, elements: Elements, key: Value, *, largest: bool) -> Value:
    """What `min` or `max` gives, for elements that are not empty."""
    winner = ordered(rt, elements, key, largest).all[0]
    return winner.tagged(
        elements.origins | origins_of(*elements.all) | listings.picked(rt, winner, 0)
    )


def _compare(rt: Runtime, a: Value, b: Value) -> int:
    left, right = a.unwrap(), b.unwrap()
    if isinstance(left, Sequence) and isinstance(right, Sequence):
        # The first difference decides, so `(name, tensor)` pairs have an order.
        for x, y in zip(left.content.items, right.content.items, strict=False):
            if order := _compare(rt, x, y):
                return order
        if left.content.rest or right.content.rest:
            raise NotKnown
        return len(left.content.items) - len(right.content.items)
    return -1 if _less(rt, a, b) else int(_less(rt, b, a))


def _less(rt: Runtime, a: Value, b: Value) -> bool:
    truth = operators.compare(rt, "lt", a, b).truth(rt)
    if truth is None:
        raise NotKnown
    return truth
