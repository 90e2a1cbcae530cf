"""Nested structures of lists, tuples and dicts, as `tf.nest` walks them."""

from collections.abc import Callable, Hashable

from tflint_ckpt.interpreter.containers import List, Sequence, is_too_large
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import Elements, Unknown, Value, boolean, opaque

models = Models("tf.nest")
models.alias("tf.nest", "tf.contrib.framework.nest")

_MAX_DEPTH = 16
"""A list can hold itself."""


def _is_too_large(structure: Value, depth: int) -> bool:
    return depth > _MAX_DEPTH or (not depth and is_too_large(structure))


def mapped(
    function: Callable[..., Value],
    *structures: Value,
    kinds: tuple[type[Sequence | Dict], ...] = (Sequence, Dict),
    depth: int = 0,
) -> Value:
    """The first structure with `function` applied to each leaf and its twins in the others."""
    first, *others = (structure.unwrap() for structure in structures)
    if not isinstance(first, kinds):
        return function(*structures)
    if _is_too_large(first, depth):
        return opaque(*structures)

    def child(value: Value, key: Hashable) -> Value:
        twins = (_child(other, key) for other in others)
        return mapped(function, value, *twins, kinds=kinds, depth=depth + 1)

    if isinstance(first, Dict):
        sure, unsure = first.pairs()
        done = {key.key(): child(value, key.key()) for key, value in _sorted(sure)}
        pairs = [(key, done[key.key()]) for key, _ in sure]
        return Dict(Entries.from_pairs([*pairs, (Unknown(), Unknown())] if unsure else pairs))
    items, rest, origins = first.content
    content = tuple(child(item, index) for index, item in enumerate(items))
    twin = first.like(Elements(content, rest and child(rest, None), origins))
    # A named tuple keeps its class.
    return Instance(structures[0].cls, twin) if isinstance(structures[0], Instance) else twin


def _child(structure: Value, key: Hashable) -> Value:
    if isinstance(structure, Dict):
        return structure.entries.find(key) or Unknown()
    if isinstance(structure, Sequence) and isinstance(key, int):
        return next(iter(structure.content.items[key : key + 1]), None) or opaque(structure)
    return opaque(structure)


def _sorted(pairs: list[tuple[Value, Value]]) -> list[tuple[Value, Value]]:
    return sorted(pairs, key=lambda pair: str(pair[0].key()))


def leaves(structure: Value, depth: int = 0) -> Elements:
    """An unknown value may be a structure, so the leaves from there on are not counted."""
    inner = structure.unwrap()
    if isinstance(inner, Unknown) or _is_too_large(inner, depth):
        return Elements((), opaque(inner))
    if isinstance(inner, Dict):
        sure, unsure = inner.pairs()
        children = (
            Elements((), opaque(inner)) if unsure else Elements(tuple(v for _, v in _sorted(sure)))
        )
    elif isinstance(inner, Sequence):
        children = inner.content
    else:
        return Elements((structure,))
    found = Elements((), None, children.origins)
    for child in children.items:
        found = found.concat(leaves(child, depth + 1))
    return found.concat(Elements((), children.rest and opaque(children.rest)))


@models.function(ignores="**kwargs")
def flatten(rt: Runtime, structure: Value) -> Value:
    return List(leaves(structure))


@models.function(ignores="**kwargs")
def map_structure(rt: Runtime, func: Value, first: Value, *others: Value) -> Value:
    return mapped(lambda *leaf: rt.call(func, *leaf), first, *others)


@models.function(ignores="**kwargs")
def pack_sequence_as(rt: Runtime, structure: Value, flat_sequence: Value) -> Value:
    if leaves(structure).rest is not None:
        raise NotKnown
    items, rest, _origins = flat_sequence.elements(rt)
    remaining = iter(items)
    return mapped(lambda _: next(remaining, rest or Unknown()), structure)


@models.function("is_nested", "is_sequence")
def is_nested(rt: Runtime, seq: Value) -> Value:
    return boolean(None if isinstance(seq, Unknown) else isinstance(seq.unwrap(), Sequence | Dict))


@models.function(ignores="*args **kwargs")
def assert_same_structure(rt: Runtime) -> None:
    pass
