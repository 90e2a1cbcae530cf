"""Giving an identity to what an operation, a join or a loop leaves unknown.

Models need not care: a result without an identity gets that of the call, if all operands have one.

Identities prove that two unknown values are equal. This module derives one for whatever a call, a
join or a loop leaves unknown, from the `essence` of the operands. A loop or a function counts by
its code and what that reads (`closures.py`), and a generator by what it reads when it is consumed.
`changes.py` says which values a call changes, and `selections.py` which members of a list of
unknown length are used. A block also counts by its graph and by Keras's global settings. Time and
chance do not repeat (`libraries/repeatable.py`). `restore/matching/sameness.py` compares them, and
lists what that assumes. What an identity leaves out on a guess, such as a batch size, is an
`Omission`, which becomes an assumption unless both sides leave out the same. A loop of unknown
length whose second iteration changes nothing that it reads counts only by what it builds
(`induction.py`), so a dropout rate or a batch size plays no part. An Estimator builds several
graphs in one process. What they all read is equal even without an identity (`pinning.py`), and
variables that a gap hides in one graph are not in the next. An identity also passes through a file:
a run that saves leaves a `Sketch` of each value that it dumps, and a run that loads the file gets
those identities back (`settings/sketches.py`). Across versions of a program an identity says too
much, so for the lock it carries two coarser things (`evaluation/sizing.py`): an `Example`, its
value if each outside number were 1000, and the sizing arguments of the unmodelled layers that it
takes in. `analysis/lock/unknowns.py` compares those.
"""

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache, partial
from typing import Any

from tflint_ckpt.core.examples import Example
from tflint_ckpt.core.identity import Identity, Repeats, derive, drawn, identity_of
from tflint_ckpt.core.immutable import replace
from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.origin import Source, names_a_mode
from tflint_ckpt.interpreter import containers
from tflint_ckpt.interpreter.closures import closure
from tflint_ckpt.interpreter.containers import Container, List, Tuple
from tflint_ckpt.interpreter.evaluation import aliases, selections, sizing
from tflint_ckpt.interpreter.evaluation.changes import changed_by, library_name, note_reading
from tflint_ckpt.interpreter.evaluation.induction import Induction
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.functions import Bound
from tflint_ckpt.interpreter.heap import Cell, Labeller, Snapshot, Table
from tflint_ckpt.interpreter.identities import Exactly, identify
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.registry import External
from tflint_ckpt.interpreter.values import (
    NONE,
    Args,
    Const,
    Kwargs,
    Stamp,
    Unknown,
    Value,
    is_none,
)

_DRAWING = re.compile(r"(\w+_)?(sample|shuffled?|random|choice|permutation|rvs)(_(?!rate)\w+)?")
"""The methods of an unknown object that give something else each time, unless they get a seed."""
_DRAWS_A_NUMBER = re.compile(r"(.*\.)?random\.(rand(int|range)|choice|uniform|gauss|normal)")
_FEW = 8
_UNLABELLED = nullcontext()
_KEEPS_ARGUMENTS = re.compile(r".*\.([A-Z]\w*|reader)")
"""Constructors, whose result goes on using the objects that it was given."""
_ORDERLESS = frozenset(f"builtins.{name}" for name in ("len", "sorted", "max", "min", "sum"))
_EXTREMES = frozenset({"builtins.max", "builtins.min"})
_OF_SHAPES = frozenset({"builtins.len", "numpy.shape"})


def label(
    rt: RunState,
    result: Value,
    *parts: object,
    exemplify: Callable[[Identity], Identity] = lambda identity: identity,
) -> Value:
    """The result of an operation that follows from `parts` alone."""
    if not result.lacks_identity:
        return result
    if (identity := identify(rt, *parts)) is None:
        return _left_to_chance(rt, result, parts)
    return _labelled(rt, result, exemplify(identity))


def label_operation(rt: RunState, result: Value, op: str, left: Value, right: Value) -> Value:
    if not result.lacks_identity:
        return result
    exemplify = partial(sizing.of_operator, op=op, left=left, right=right)
    return label(rt, result, op, left, right, exemplify=exemplify)


def label_choice(rt: RunState, result: Value, values: Args, *chooser: object) -> Value:
    return label(rt, result, *chooser, *values, exemplify=partial(sizing.of_choice, values=values))


def _left_to_chance(rt: RunState, result: Value, parts: Iterable[object]) -> Value:
    """What follows from chance does not repeat, even if the rest of it has no identity."""
    if not sizing.may_be_number(result) or not any(map(_is_drawn, parts)):
        return result
    return result.labelled(drawn(rt.next_number()))


def _is_drawn(part: object) -> bool:
    if isinstance(part, (External, Builtin)):
        return bool(_DRAWS_A_NUMBER.fullmatch(part.name))
    if isinstance(part, (List, Tuple)) and len(part.content.items) <= _FEW:
        return any(_is_drawn(item) for item in part.content.items if sizing.may_be_number(item))
    identity = part.identity if sizing.may_be_number(part) else part
    return isinstance(identity, Identity) and identity.repeats is Repeats.NEVER


def _labelled(rt: RunState, result: Value, identity: Identity) -> Value:
    """The files that the result comes from become premises."""
    paths = {each.name for each in result.origins if each.source is Source.DATA}
    files = {f"`{path}`" for path in paths if path.strip("*/.")}
    if paths and not files and not identity.premises:
        files = {"data files"}
    if not files <= identity.premises:
        # One relative path names another file in each working folder.
        here = identity_of([identity, *sorted(files - identity.premises)])
        identity = replace(here, premises=here.premises | files, example=identity.example)
    if identity.premises and identity.place is None:
        identity = replace(identity, place=rt.location)
    return result.labelled(identity)


def label_part(rt: RunState, result: Value, whole: Value, key: object) -> Value:
    """An attribute or an item. It changes with the whole, when that is not known."""
    if is_vague := whole.is_vague:
        aliases.note_held(result, [whole])
        if isinstance(whole, Container) and isinstance(key, (Const, Unknown)):
            selections.note_item(rt, result, key)
        if _stands_for_many(result, [whole]):
            return result
    if not result.lacks_identity and not (is_vague and isinstance(result, Container)):
        return result
    position = key.value if isinstance(key, Const) else key
    # The identity of a tensor leaves out its batch size and its numbers.
    if whole.symbolic and (
        position in ("numpy", "eval") or (position == 0 and not _is_layer_output(whole))
    ):
        return result
    if (identity := identify(rt, "part", whole, key)) is None:
        # Rows that are picked from unknown data are taken to have one shape.
        return _left_to_chance(rt, result, [key]) if isinstance(whole, Container) else result
    if identity.repeats is Repeats.IN_ANY_ORDER and not isinstance(key, str):
        identity = replace(identity, repeats=Repeats.NEVER)
    return _labelled(rt, result, identity).as_part_of(whole)


def _is_layer_output(value: Value) -> bool:
    """As `bert(ids)`, whose first item is a tensor, and not a batch size."""
    callee = value.made_by.callee if isinstance(value, Unknown) and value.made_by else None
    if not isinstance(callee, Unknown) or isinstance(callee, External) or callee.symbolic:
        return False
    return callee.library is not None and "shape" not in callee.member


def _stands_for_many(result: Value, operands: Args) -> bool:
    """A list of known length is labelled in place, and may be each item of a vague container."""
    is_exact = isinstance(result, List) and not result.is_vague
    return is_exact and any(isinstance(each, Container) and each.is_vague for each in operands)


def call(rt: RunState, callee: Value, args: Args, kwargs: Kwargs) -> Value:
    """Make a call. That of a library gives its identity to its result, and to what it changes."""
    if callee.user_code:
        return callee.call(rt, args, kwargs)
    before = (callee, *call_parts(rt, callee, args, kwargs))
    changed = changed_by(rt, callee, args, kwargs)
    identity = _call_identity(rt, callee, before) if changed else None
    outer, rt.calling = rt.calling, (rt.frame, before)
    try:
        result = callee.call(rt, args, kwargs)
    finally:
        rt.calling = outer
    for index, value in enumerate(changed):
        aliases.note_change(rt, value, derive(identity, index))
    if result.identity or result.lacks_identity:
        result = _label_result(rt, result, callee, args, kwargs, before, changed, identity)
    note_reading(rt, callee, before, changed)
    return result


def _label_result(
    rt: RunState,
    result: Value,
    callee: Value,
    args: Args,
    kwargs: Kwargs,
    before: tuple[object, ...],
    changed: Args,
    identity: Identity | None,
) -> Value:
    """A call that changes something has had its `identity` taken beforehand."""
    operands = (callee.receiver, *args) if isinstance(callee, Bound) else args
    # A model may give its operand for a result that is merely as unknown as that.
    may_echo = result.identity and library_name(callee) != "builtins.int" and not result.symbolic
    is_echo = may_echo and any(each.identity is result.identity for each in operands)
    if is_echo and isinstance(result, Unknown):
        result = result.unlabelled()
    if not result.lacks_identity or _stands_for_many(result, operands):
        return result
    identity = identity if changed else _call_identity(rt, callee, before)
    if identity is None:
        return _left_to_chance(rt, result, before)
    result = _labelled(rt, result, identity if kwargs else sizing.of_call(identity, callee, args))
    if _KEEPS_ARGUMENTS.fullmatch(library_name(callee)):
        for each in (*args, *kwargs.values()):
            if each.is_stream or (isinstance(each, Unknown) and each.library and each.owns_history):
                aliases.note_held(each, [result])
    return result.as_part_of(callee) if isinstance(callee, Unknown) and callee.member else result


def _call_identity(rt: RunState, callee: Value, parts: Sequence[object]) -> Identity | None:
    """What does not repeat differs with each call, unless only an order varies and is dropped."""
    # Most calls without an identity lack it for an operand, and a model's own is dear.
    if any(isinstance(part, Value) and part.symbolic and part.lacks_identity for part in parts):
        return None
    name = library_name(callee)
    reads_numbers = name.partition(".")[0] in rt.library.inert and name not in _OF_SHAPES
    identity = identify(rt, Exactly(), *parts) if reads_numbers else identify(rt, *parts)
    if identity is None or identity.repeats is Repeats.ALWAYS:
        return identity
    # Among items with equal keys, their order decides.
    has_ties = any(part == "key" for part in parts if isinstance(part, str))
    picks_one = name.rpartition(".")[2] in ("next", "pop") or (has_ties and name in _EXTREMES)
    if identity.repeats is Repeats.NEVER or picks_one:
        return replace(identity, repeats=Repeats.NEVER, digest=drawn(rt.next_number()).digest)
    return replace(identity, repeats=Repeats.ALWAYS) if name in _ORDERLESS else identity


def call_parts(rt: RunState, callee: Value, args: Args, kwargs: Kwargs) -> list[object]:
    """All that a call's identity takes in besides the callee."""
    parts = _arguments(callee, args, kwargs)
    if not isinstance(callee, Unknown):
        return parts
    is_on_tensors = any(each.symbolic for each in (callee, *args, *kwargs.values()))
    if callee.library and (is_on_tensors or rt.library.may_hold_layers(callee.library)):
        parts += rt.library.configuration(rt)
    if isinstance(callee, External) and (mark := sizing.layer_mark(rt, callee, args, kwargs)):
        parts.append(mark)
    is_seeded = not is_none(kwargs.get("random_state") or kwargs.get("seed") or NONE)
    if _DRAWING.fullmatch(callee.member) and not (is_on_tensors or is_seeded):
        parts.append(drawn(rt.next_number()))
    return parts


def _arguments(callee: Value, args: Args, kwargs: Kwargs) -> list[object]:
    """The order of keywords plays no part."""
    if not kwargs and len(args) < 2:
        return [*args]
    if isinstance(callee, Builtin) and args and _keeps_shape(callee.name):
        axis = args[1:2] if callee.name.endswith("layers.batch_normalization") else ()
        return [args[0], *axis, *(kwargs[n] for n in ("axis", "data_format") if n in kwargs)]
    is_layer_call = isinstance(callee, Unknown) and not isinstance(callee, External)
    parts: list[object] = [*args]
    for name in sorted(kwargs):
        if not (name == "training" and is_layer_call) and not _only_steers(callee, name):
            parts += name, kwargs[name]
    return parts


@cache
def _keeps_shape(function: str) -> bool:
    """Its other arguments differ between training and inference, and change no shape."""
    return re.search("dropout|batch_norm", function, re.I) is not None


def _only_steers(callee: Value, name: str) -> bool:
    """A model accounts for these by itself, and they change no shape."""
    is_phase = name != "mode" and names_a_mode(name)
    return not isinstance(callee, Unknown) and (is_phase or name in ("reuse", "trainable"))


def note_inherited_call(rt: RunState, receiver: Instance, identity: Identity | None) -> None:
    """What a base without a model is given becomes part of the instance's identity."""
    history = vars(receiver).setdefault("history", Cell(Stamp(), Stamp.join))
    receiver.note_change(rt, derive(history.get().identity, identity))


def changing(rt: RunState, holder: Value, *operands: object) -> AbstractContextManager[None]:
    """Assign to an item or an attribute, or apply an operator in place."""
    is_exact = not (holder.is_vague or holder.history or holder.holders)
    if is_exact and (not isinstance(holder, Container) or type(operands[0]) in (Const, str)):
        return _UNLABELLED
    return _noting_change(rt, holder, identify(rt, "change", holder, *operands))


@contextmanager
def _noting_change(rt: RunState, holder: Value, identity: Identity | None) -> Iterator[None]:
    yield
    aliases.note_change(rt, holder, identity)


def of_join(rt: RunState, choice: Identity) -> Labeller:
    """For the join of two paths, given the identity of what chooses between them."""

    def relabel(table: Table[Any, Any], ours: object, theirs: object, merged: object) -> object:
        identity = identify(rt, choice, *table.essence(ours), "or", *table.essence(theirs))
        if identity and isinstance(merged, Variable):
            identity = replace(identity, example=sizing.of_guard(rt, choice))
        elif identity:
            identity = sizing.of_choice(identity, (ours, theirs))
        if identity and isinstance(merged := table.labelled(merged, identity), Unknown):
            aliases.note_held(merged, (ours, theirs))
        if identity is None and isinstance(merged, Unknown) and merged.lacks_identity:
            return _left_to_chance(rt, merged, (choice, ours, theirs))
        return merged

    return relabel


def loop(
    rt: RunState,
    node: ast.stmt,
    walked: Value | None,
    run: Callable[[], None],
    induction: Induction | None = None,
) -> None:
    """Run a loop of unknown length. What it changes follows from its code and what that reads."""
    reads, made = closure(rt, node, rt.frame.scope), len(rt.record.made)
    order, gaps = selections.order_of(rt, walked or NONE), len(rt.record.gaps)

    def build() -> None:
        start = rt.heap.snapshot() if induction else None
        run()
        if start and induction and induction.identity:
            _label_built(rt, induction.identity, start, sizing.repetitions(rt, walked, gaps))

    _label_changes(rt, node, identify(rt, walked or "while", *reads), walked, build)
    if len(rt.record.made) > made:
        selections.note_loop(rt, reads, walked or NONE, order)


def _label_built(rt: RunState, identity: Identity, start: Snapshot, times: Example | None) -> None:
    """It holds for the variables and the gaps, and for none of the program's values."""
    counts, logs = Counter[type](), rt.record.logs(roughly=False)
    for table, key, old, new in rt.heap.changes_since(start):
        is_built = (old is None and isinstance(new, Variable)) or id(table) in logs
        if is_built and table.lacks_identity(new):
            counts[type(new)] += 1
            own = identity_of([identity, type(new).__name__, counts[type(new)]])
            rt.heap.write(table, key, table.labelled(new, replace(own, example=times)))


def _label_changes(
    rt: RunState,
    node: ast.stmt,
    identity: Identity | None,
    walked: Value | None,
    run: Callable[[], None],
) -> None:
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
                if isinstance(new, Variable):
                    own = replace(own, example=sizing.repetitions(rt, walked, gaps))
                elif sizing.may_be_number(new) and sizing.is_shifted_by(node, name, old):
                    own = replace(own, example=None)
                rt.heap.write(table, key, table.labelled(new, own))
