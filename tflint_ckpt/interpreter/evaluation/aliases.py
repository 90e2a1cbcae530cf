"""Changes that reach an unknown value through its items, which no identity of its own shows."""

from collections.abc import Sequence

from tflint_ckpt.core.identity import Identity
from tflint_ckpt.interpreter.containers import Container, Tuple
from tflint_ckpt.interpreter.identities import identify
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Const, Unknown, Value

_MOST_HOLDERS = 8


def note_held(item: Value, holders: Sequence[object]) -> None:
    """One of `holders` may hold it, or be it."""
    if not holders or type(item) is Const or item.symbolic:
        return
    vague = [each for each in holders if isinstance(each, Value) and each.is_vague]
    if not vague:
        return
    if type(item) is Unknown or item.is_stream or isinstance(item, Container):
        latest = {id(each): each for each in (*item.holders, *vague) if each is not item}
        vars(item)["holders"] = tuple(latest.values())[-_MOST_HOLDERS:]
    if isinstance(item, Tuple):
        for part in item.content.all:
            note_held(part, vague)


def note_change(rt: Runtime, value: Value, identity: Identity | None) -> None:
    """What holds it changes with it."""
    value.note_change(rt, identity)
    seen, pending = {id(value)}, list(value.holders)
    while pending:
        if id(holder := pending.pop()) not in seen:
            seen.add(id(holder))
            pending += holder.holders
            if not holder.history or holder.history is not value.history:
                holder.note_change(rt, identify(rt, identity, holder))
