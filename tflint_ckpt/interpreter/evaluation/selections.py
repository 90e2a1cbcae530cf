"""Which members of a container of unknown length are used, and so perhaps built.

One object stands for all of them, so its own state cannot tell `layers` from `layers[1:]`.
"""

from collections.abc import Iterable, Iterator

from tflint_ckpt.core.identity import START, Identity
from tflint_ckpt.core.origin import Source
from tflint_ckpt.interpreter.containers import Container, List, Tuple
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.identities import identify
from tflint_ckpt.interpreter.values import NONE, Const, Essence, Unknown, Value, contents, is_none


def note_item(rt: RunState, item: Value, key: object) -> None:
    """A subscript has picked it. Inside a loop, `note_loop` accounts for a key that changes."""
    if objects := list(_objects([item])):
        identity = identify(rt, "item", key)
        if identity or not rt.record.work_before:
            _note(rt, objects, identity)


def order_of(rt: RunState, walked: Value) -> Identity | None:
    """The identity of what a loop walks, less the state of its items."""
    return identify(rt, walked.stamp(rt) if isinstance(walked, List | Tuple) else walked)


def note_loop(
    rt: RunState, reads: Essence, walked: Value = NONE, order: Identity | None = START
) -> None:
    """A loop has created variables. `reads` is its closure."""
    given = (each for each in (walked, *reads) if isinstance(each, Value))
    vague = (each for each in contents(given) if isinstance(each, Container) and each.is_vague)
    if objects := list(_objects(vague)):
        steering = (each if _may_steer(each) else "any" for each in reads)
        _note(rt, objects, identify(rt, order, *steering))


def _note(rt: RunState, objects: Iterable[Value], identity: Identity | None) -> None:
    if rt.speculating_on is None:
        for each in objects:
            rt.record.selections.setdefault(each.unwrap(), set()).add(identity)


def _objects(values: Iterable[Value]) -> Iterator[Value]:
    """What they hold or may be, apart from data and tensors."""
    for each in contents(values):
        for option in contents(each.options) if isinstance(each, Unknown) else (each,):
            if not (option.symbolic or isinstance(option, Const | Unknown | Container)):
                yield option


def _may_steer(part: object) -> bool:
    """Plain data may. Tensors, masks and modes differ between training and inference."""
    if not isinstance(part, Value):
        return part is not None
    return not is_none(part) and all(map(_is_setting, contents([part])))


def _is_setting(value: Value) -> bool:
    is_data = isinstance(value, Const | Unknown | Container) and not value.symbolic
    return is_data and all(origin.source is not Source.MODE for origin in value.origins)
