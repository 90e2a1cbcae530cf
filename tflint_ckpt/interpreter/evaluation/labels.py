"""Giving an identity to what an operation, a join or a loop leaves unknown.

Models need not care: a result without an identity gets that of the call, if all operands have one.
"""

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from tflint_ckpt.core.identity import Identity, Repeats, derive
from tflint_ckpt.core.origin import Source, names_a_mode
from tflint_ckpt.interpreter import containers
from tflint_ckpt.interpreter.closures import closure
from tflint_ckpt.interpreter.containers import Container, List
from tflint_ckpt.interpreter.evaluation import aliases
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.functions import Bound
from tflint_ckpt.interpreter.heap import Cell, Labeller, Table
from tflint_ckpt.interpreter.identities import Exactly, identify
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.registry import External
from tflint_ckpt.interpreter.values import (
    Args,
    Const,
    Kwargs,
    Stamp,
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
_KEEPS_ARGUMENTS = re.compile(r".*\.([A-Z]\w*|reader)")
"""Constructors, whose result goes on using the objects that it was given."""
_ORDERLESS = frozenset(f"builtins.{name}" for name in ("len", "sorted", "max", "min", "sum"))
_SAME_SHAPE = re.compile(r"dropout|batch_norm", re.I)
"""Their other arguments differ between training and inference, and change no shape."""


def label(rt: RunState, result: Value, *parts: object) -> Value:
    """The result of an operation that follows from `parts` alone."""
    if not result.lacks_identity or (identity := identify(rt, *parts)) is None:
        return result
    return _labelled(rt, result, identity)


def _labelled(rt: RunState, result: Value, identity: Identity) -> Value:
    paths = {each.name for each in result.origins if each.source is Source.DATA}
    files = {f"`{path}`" for path in paths if path.strip("*/.")}
    if paths and not files and not identity.premises:
        files = {"data files"}
    if not files <= identity.premises:
        identity = replace(identity, premises=identity.premises | files)
    if identity.premises and identity.place is None:
        identity = replace(identity, place=rt.location)
    return result.labelled(identity)


def label_part(rt: RunState, result: Value, whole: Value, key: object) -> Value:
    """An attribute or an item. It changes with the whole, when that is not known."""
    aliases.note_held(result, [whole])
    if _stands_for_many(result, [whole]):
        return result
    if not result.lacks_identity and not (whole.is_vague and isinstance(result, Container)):
        return result
    position = key.value if isinstance(key, Const) else key
    # The identity of a tensor leaves out its batch size and its numbers.
    if whole.symbolic and position in (0, "numpy", "eval"):
        return result
    if (identity := identify(rt, "part", whole, key)) is None:
        return result
    if identity.repeats is Repeats.IN_ANY_ORDER and not isinstance(key, str):
        identity = replace(identity, repeats=Repeats.NEVER)
    return _labelled(rt, result, identity).as_part_of(whole)


def _stands_for_many(result: Value, operands: Args) -> bool:
    """A list of known length is labelled in place, and may be each item of a vague container."""
    is_exact = isinstance(result, List) and not result.is_vague
    return is_exact and any(isinstance(each, Container) and each.is_vague for each in operands)


def call(rt: RunState, callee: Value, args: Args, kwargs: Kwargs) -> Value:
    """Make a call. That of a library gives its identity to its result, and to what it changes."""
    if callee.user_code:
        return callee.call(rt, args, kwargs)
    before = (callee, *call_parts(callee, args, kwargs))
    changed = _changed_by(rt, callee, args, kwargs)
    identity = _call_identity(rt, callee, before) if changed else None
    outer, rt.calling = rt.calling, (rt.frame, before)
    try:
        result = callee.call(rt, args, kwargs)
    finally:
        rt.calling = outer
    for index, value in enumerate(changed):
        aliases.note_change(rt, value, derive(identity, index))
    operands = (callee.receiver, *args) if isinstance(callee, Bound) else args
    # A model may give its operand for a result that is merely as unknown as that.
    may_echo = result.identity and _name(callee) != "builtins.int" and not result.symbolic
    is_echo = may_echo and any(each.identity is result.identity for each in operands)
    if is_echo and isinstance(result, Unknown):
        result = result.unlabelled()
    if not result.lacks_identity or _stands_for_many(result, operands):
        return result
    identity = identity if changed else _call_identity(rt, callee, before)
    if identity is None:
        return result
    result = _labelled(rt, result, identity)
    if _KEEPS_ARGUMENTS.fullmatch(_name(callee)):
        for each in (*args, *kwargs.values()):
            if each.is_stream or (isinstance(each, Unknown) and each.library and each.owns_history):
                aliases.note_held(each, [result])
    return result.as_part_of(callee) if isinstance(callee, Unknown) and callee.member else result


def _call_identity(rt: RunState, callee: Value, parts: Sequence[object]) -> Identity | None:
    name = _name(callee)
    reads_numbers = name.partition(".")[0] in rt.library.inert and name not in _OF_SHAPES
    identity = identify(rt, Exactly(), *parts) if reads_numbers else identify(rt, *parts)
    if identity is None or identity.repeats is Repeats.ALWAYS:
        return identity
    # Among items with equal keys, their order decides.
    has_ties = any(part == "key" for part in parts if isinstance(part, str))
    picks_one = name.rpartition(".")[2] in ("next", "pop") or (has_ties and name in _EXTREMES)
    if identity.repeats is Repeats.NEVER or picks_one:
        return replace(identity, repeats=Repeats.NEVER, digest=b"%d" % rt.next_number())
    return replace(identity, repeats=Repeats.ALWAYS) if name in _ORDERLESS else identity


_EXTREMES = frozenset({"builtins.max", "builtins.min"})
_OF_SHAPES = frozenset({"builtins.len", "numpy.shape"})


def call_parts(callee: Value, args: Args, kwargs: Kwargs) -> list[object]:
    """The arguments, as parts of an identity. The order of keywords plays no part."""
    if not kwargs and len(args) < 2:
        return [*args]
    if isinstance(callee, Builtin) and args and _SAME_SHAPE.search(callee.name):
        axis = args[1:2] if callee.name.endswith("layers.batch_normalization") else ()
        return [args[0], *axis, *(kwargs[n] for n in ("axis", "data_format") if n in kwargs)]
    is_layer_call = isinstance(callee, Unknown) and not isinstance(callee, External)
    parts: list[object] = [*args]
    for name in sorted(kwargs):
        if not (name == "training" and is_layer_call) and not _only_steers(callee, name):
            parts += name, kwargs[name]
    return parts


def _only_steers(callee: Value, name: str) -> bool:
    """A model accounts for these by itself, and they change no shape."""
    is_phase = name != "mode" and names_a_mode(name)
    return not isinstance(callee, Unknown) and (is_phase or name in ("reuse", "trainable"))


def _name(callee: Value) -> str:
    function = callee.function if isinstance(callee, Bound) else callee
    return function.name if isinstance(function, Builtin | External) else ""


def _changed_by(rt: RunState, callee: Value, args: Args, kwargs: Kwargs) -> Sequence[Value]:
    """The values whose identity has to change, since the call may change them unseen."""
    if callee.history and _is_built_already(rt, callee, args, kwargs):
        return ()
    if isinstance(callee, Instance) and callee.history:
        return [callee]
    if args and (args[0].is_stream or _CHANGES_FIRST.fullmatch(_name(callee))):
        return args[:1]
    if isinstance(callee, Unknown):
        return _changed_by_unknown(rt, callee, args, kwargs)
    name = _name(callee).rpartition(".")[2]
    receiver = callee.receiver if isinstance(callee, Bound) else callee.bound_to_native
    if isinstance(receiver, Container):
        stays_exact = name == "append" or all(type(each) is Const for each in args)
        is_unseen = receiver.is_vague or receiver.holders or not stays_exact
        return [receiver] if name in _CHANGING and is_unseen else ()
    if receiver and receiver.holders and name in _CHANGING:
        return [receiver]
    return [receiver] if receiver and receiver.history and not _READING.fullmatch(name) else ()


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


def note_inherited_call(rt: RunState, receiver: Instance, identity: Identity | None) -> None:
    """What a base without a model is given becomes part of the instance's identity."""
    history = vars(receiver).setdefault("history", Cell(Stamp(), Stamp.join))
    receiver.note_change(rt, derive(history.get().identity, identity))


@contextmanager
def changing(rt: RunState, holder: Value, *operands: object) -> Iterator[None]:
    """Assign to an item or an attribute, or apply an operator in place."""
    is_exact = not (holder.is_vague or holder.history or holder.holders)
    if is_exact and (not isinstance(holder, Container) or type(operands[0]) in (Const, str)):
        yield
        return
    identity = identify(rt, "change", holder, *operands)
    yield
    aliases.note_change(rt, holder, identity)


def _either(merged: object, *arms: object) -> object:
    if isinstance(merged, Unknown):
        aliases.note_held(merged, arms)
    return merged


def of_join(rt: RunState, choice: Identity) -> Labeller:
    """For the join of two paths, given the identity of what chooses between them."""

    def relabel(table: Table[Any, Any], ours: object, theirs: object, merged: object) -> object:
        identity = identify(rt, choice, *table.essence(ours), "or", *table.essence(theirs))
        return _either(table.labelled(merged, identity), ours, theirs) if identity else merged

    return relabel


def loop(rt: RunState, node: ast.stmt, walked: Value | None, run: Callable[[], None]) -> None:
    """Run a loop of unknown length. What it changes follows from its code and what that reads."""
    identity = identify(rt, walked or "while", *closure(rt, node, rt.frame.scope))
    is_used_up = walked and (walked.is_stream or isinstance(walked, containers.Iterator))
    if identity is None:
        run()
        if walked and is_used_up:
            walked.note_change(rt, None)
        return
    start, made, gaps = rt.heap.snapshot(), len(rt.record.made), len(rt.record.gaps)
    of_building = identify(rt, identity, rt.record.course, *rt.library.surroundings(rt))
    run()
    is_edited = isinstance(walked, List) and walked.lacks_identity and not walked.holders
    if walked and (is_used_up or is_edited):
        walked.note_change(rt, identity)
    if len(rt.record.made) > made or len(rt.record.gaps) > gaps:
        identity = of_building
    counts = Counter[str]()
    for table, key, old, new in rt.heap.changes_since(start) if identity else ():
        if table.lacks_identity(new):
            counts[name := key if isinstance(key, str) else type(table).__name__] += 1
            if own := identify(rt, identity, name, counts[name], *table.essence(old)):
                is_one = own.repeats is Repeats.IN_ANY_ORDER and isinstance(new, Unknown)
                own = replace(own, repeats=Repeats.NEVER) if is_one else own
                rt.heap.write(table, key, table.labelled(new, own))
