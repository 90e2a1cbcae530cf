"""Which values a call of a library may change unseen, so that they need a new identity."""

import ast
import re
from collections.abc import Sequence
from functools import lru_cache

from tflint_ckpt.core.identity import Omission
from tflint_ckpt.interpreter.containers import Container
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.functions import Bound
from tflint_ckpt.interpreter.identities import ReadingCalls, identify
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.registry import External
from tflint_ckpt.interpreter.values import (
    Args,
    Const,
    Kwargs,
    Unknown,
    Value,
    contents,
    opaque,
)

_CHANGING = frozenset(
    """
    add append appendleft clear discard extend extendleft insert pop popitem popleft remove reverse
    setdefault sort subtract update difference_update intersection_update move_to_end
    symmetric_difference_update
    """.split()  # noqa: SIM905
)
"""The methods that change a container."""
_READING = re.compile(
    r"(get|to|is|as|has|list|find|count|num|n|decode|encode|predict|(inverse_)?transform)([_A-Z]\w*)?"
    r"|to(list|array|dense|csr|bytes)|astype|asarray|is(in|na|null)|not(na|null)|nunique|numpy"
    r"|find(all|iter)|get(value|nframes|framerate)|n(largest|smallest)"
    r"|\w+_to_\w+|keys|values|items|copy|index|head|tail|describe|info|summary|close|size|shape"
    r"|min|max|sum|mean|std|all|any|arg(min|max|sort)|reshape|flatten|ravel|squeeze|transpose|dot"
    r"|unique|value_counts|apply|map|drop(na)?|fillna|groupby|sample|tokenize|nonzero|round|clip"
)
"""The methods of an unknown object that leave it as it is."""
_REPORTING = re.compile(r"to_\w+|predict\w*|head|tail|describe|info|summary|close")
"""Those of them that are worth calling even if their result is dropped."""
_CHANGES_FIRST = re.compile(
    r"(.*\.)?(next|shuffle|islice|(set|del)attr|heap(push|pop|ify)|insort\w*)"
    r"|(c?[pP]ickle|dill|marshal)\.load"
)
"""The functions that change their first argument, or read on in it."""
_MOST_TOLD_APART = 4
"""How many calls of one method of an unknown object are told apart by their arguments."""


def library_name(callee: Value) -> str:
    """The full name of a library's function or method, and empty for any other callee."""
    function = callee.function if isinstance(callee, Bound) else callee
    return function.name if isinstance(function, (Builtin, External)) else ""


def changed_by(rt: RunState, callee: Value, args: Args, kwargs: Kwargs) -> Sequence[Value]:
    if callee.history and _is_built_already(rt, callee, args, kwargs):
        return ()
    if isinstance(callee, Instance) and callee.history:
        return [callee]
    name, changes_first = _verb(library_name(callee))
    if name == "setattr" and args and type(args[0]) is Instance and not args[0].history:
        # Only a base without a model could hide the change.
        return ()
    if args and (changes_first or args[0].is_stream):
        return args[:1]
    if isinstance(callee, Unknown):
        return () if _is_modelled(callee) else _changed_by_unknown(rt, callee, args, kwargs)
    receiver = callee.receiver if isinstance(callee, Bound) else callee.bound_to_native
    if receiver is None:
        return ()
    if receiver.holders and name in _CHANGING:
        return [receiver]
    if not isinstance(receiver, Container):
        return [receiver] if receiver.history and not _READING.fullmatch(name) else ()
    if name not in _CHANGING:
        return ()
    stays_exact = name == "append" or all(type(each) is Const for each in args)
    return () if stays_exact and not receiver.is_vague else [receiver]


@lru_cache(maxsize=4096)
def _verb(function: str) -> tuple[str, bool]:
    """The last part of its name, and whether it changes its first argument."""
    return function.rpartition(".")[2], _CHANGES_FIRST.fullmatch(function) is not None


def note_reading(rt: RunState, callee: Value, parts: Sequence[object], changed: Args) -> None:
    """A method is taken to leave its unknown object alone, which later proofs have to say."""
    if isinstance(callee, Unknown):
        holder, name = callee, "" if isinstance(callee, External) else callee.member
    elif isinstance(callee, Bound) and type(callee.receiver) is Unknown:
        holder = callee.receiver
        name = "" if holder.types else library_name(callee).rpartition(".")[2]
    else:
        return
    if not (name and holder.history) or holder.symbolic or rt.speculating_on is not None:
        return
    if any(each.history is holder.history for each in changed):
        return
    clause = f"`{name}` leaves an object that is not followed as it is"
    earlier = rt.state(ReadingCalls).setdefault(holder.history, [])
    count = sum(each.clause == clause for each in earlier)
    if count <= _MOST_TOLD_APART:
        is_told = count < _MOST_TOLD_APART and not rt.record.summaries
        call = identify(rt, count, *parts, *rt.choices) if is_told else None
        earlier.append(Omission(clause, call and call.digest))


def _is_modelled(callee: Unknown) -> bool:
    """One of several objects, such as a list's layers, each of which keeps its own state."""
    return bool(callee.options) and not any(
        option.history or isinstance(option, Bound | Builtin | Unknown) for option in callee.options
    )


def _changed_by_unknown(rt: RunState, callee: Unknown, args: Args, kwargs: Kwargs) -> list[Value]:
    """A call whose result is dropped is made for what it changes."""
    statement, member = rt.frame.statement, callee.member
    is_dropped = isinstance(statement, ast.Expr) and statement.value is rt.frame.node
    inputs = [*args, *kwargs.values()] if rt.library.may_change_arguments(callee) else []
    if is_dropped:
        handed = [each for each in contents(inputs) if each.history or each.holders]
        reads = bool(_REPORTING.fullmatch(member))
    else:
        handed = [each for each in inputs if each.history and each.owns_history]
        reads = hasattr(str, member) or bool(_READING.fullmatch(member))
    is_changed = (not reads or "inplace" in kwargs) if callee.history else member in _CHANGING
    return [callee, *handed] if is_changed else handed


def _is_built_already(rt: RunState, callee: Value, args: Args, kwargs: Kwargs) -> bool:
    """A library's layer is built by its first call on tensors, and further ones change nothing."""
    is_layer = isinstance(callee, Instance) or (isinstance(callee, Unknown) and callee.library)
    if not (is_layer and callee.history and opaque(*args, *kwargs.values()).symbolic):
        return False
    named = [part for name in sorted(kwargs) if name != "training" for part in (name, kwargs[name])]
    options = (part for part in (*args, *named) if isinstance(part, str) or _is_option(part))
    call = callee.history, identify(rt, getattr(callee, "member", ""), len(args), *options)
    if call in (earlier := rt.record.applied.get()):
        return call[1] is not None
    rt.record.applied.set(rt.heap, (*earlier, call))
    return False


def _is_option(part: object) -> bool:
    return isinstance(part, Const) and not isinstance(part.value, bool)
