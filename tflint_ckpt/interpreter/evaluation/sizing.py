"""What the lock needs of an identity: its example, and the unmodelled layers that it takes in."""

import ast
import math
import operator
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any, TypeGuard

from tflint_ckpt.core import examples, unmodelled_calls
from tflint_ckpt.core.events import Train
from tflint_ckpt.core.examples import GIVEN, Example, computed, either, exactly
from tflint_ckpt.core.identity import Identity, example_text, identity_of
from tflint_ckpt.core.immutable import replace
from tflint_ckpt.core.inventory import Hides
from tflint_ckpt.core.unmodelled_calls import UnmodelledCall
from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.evaluation.changes import library_name
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.native import NativeClass
from tflint_ckpt.interpreter.registry import External
from tflint_ckpt.interpreter.values import Args, Const, Kwargs, Unknown, Value, origins_of

_OPERATORS: dict[str, Callable[..., Any]] = {
    name: getattr(operator, name) for name in ("add", "sub", "mul", "truediv", "floordiv", "mod")
} | {"pow": examples.power}
_OFFSETS = {"Gt": -1, "LtE": -1, "Lt": 1, "GtE": 1, "Eq": 0, "NotEq": 0}
"""Twice the way from the right side of a comparison to where its answer turns."""
_OF_ONE: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("builtins.int", "numpy.int32", "numpy.int64"), int),
    **dict.fromkeys(("math.floor", "numpy.floor"), math.floor),
    **dict.fromkeys(("math.ceil", "numpy.ceil"), math.ceil),
    **dict.fromkeys(("builtins.round", "numpy.round"), round),
    "builtins.float": float,
}
_OF_TWO: dict[str, Callable[..., Any]] = {"builtins.max": max, "builtins.min": min}
_RANGES = ("builtins.range", "builtins.xrange")

_OF_LAYERS = re.compile(r"layers|nets?\b|models?\b|rnn|slim|applications|seq2seq")
_LOADS_MODEL = re.compile(r"from_pretrained|from_preset|KerasLayer|Module")
_MODEL_NAME = re.compile(r"[\w-][\w.-]*(/[\w.-]+)?|https://(tfhub\.dev|www\.kaggle\.com)/[\w./-]+")
_MARK = identity_of(["a layer"])


def may_be_number(value: object) -> TypeGuard[Value]:
    """For one that is not known. The shape of an array does not follow from the numbers in it."""
    is_plain = type(value) is Unknown or getattr(value, "shape", None) == ()
    return is_plain and isinstance(value, Value) and not value.symbolic


def _is_number(value: object) -> bool:
    return isinstance(value.value, int | float) if type(value) is Const else may_be_number(value)


def example_of(value: object) -> Example | None:
    if type(value) is Const:
        return exactly(value.value) if _is_number(value) else None
    return value.identity.example if isinstance(value, Value) and value.identity else None


def of_operator(identity: Identity, op: str, left: Value, right: Value) -> Identity:
    if not (_is_number(left) and _is_number(right)):
        is_shifted = op in ("add", "sub") and (_shifts(left, right) or _shifts(right, left))
        return replace(identity, example=None) if is_shifted else identity
    operands = example_of(left), example_of(right)
    if op in _OPERATORS:
        return replace(identity, example=computed(_OPERATORS[op], *operands))
    if op not in _OFFSETS or any(
        type(getattr(each, "value", 0)) is float for each in (left, right)
    ):
        return identity
    # It is the same for a condition and its opposite.
    margin = computed(lambda a, b: abs(2 * (a - b) + _OFFSETS[op]), *operands)
    return replace(identity, example=margin)


def _shifts(offset: Value, other: Value) -> bool:
    """As in `x.shape[1] + 1` or `words + ["<pad>"]`, which the example would not show."""
    if type(offset) is Const:
        return type(offset.value) is int and hasattr(other, "dim")
    items = offset.content.items if isinstance(offset, List) and not offset.is_vague else ()
    return bool(items) and all(type(each) is Const and type(each.value) is str for each in items)


def of_comprehension(identity: Identity, node: ast.expr) -> Identity:
    """It counts by its code, which hides an offset in its items."""
    is_shifted = _is_offset(getattr(node, "elt", None))
    return replace(identity, example=None) if is_shifted else identity


def is_shifted_by(loop: ast.stmt, name: str, start: object) -> bool:
    """Whether the loop hides an offset in that number, or counts it up from one."""
    counted, shifted = _offsets_in(loop)
    is_ahead = type(start) is Const and bool(start.value)
    return name in shifted or (name in counted and is_ahead)


@lru_cache(maxsize=1024)
def _offsets_in(loop: ast.stmt) -> tuple[set[str], set[str]]:
    counted, shifted = set[str](), set[str]()
    for node in ast.walk(loop):
        match node:
            case ast.AugAssign(ast.Name(name), ast.Add()):
                counted.add(name)
            case ast.Assign([ast.Name(name)], ast.BinOp(ast.Name(own), ast.Add())) if own == name:
                counted.add(name)
            case ast.Assign([ast.Name(name)], value) if _is_offset(value):
                shifted.add(name)
    return counted, shifted


def _is_offset(node: ast.AST | None) -> bool:
    match node:
        case ast.BinOp(left, ast.Add() | ast.Sub(), right):
            return any(type(getattr(each, "value", None)) is int for each in (left, right))
        case ast.Call(ast.Name("int" | "max" | "min"), args):
            return any(map(_is_offset, args))
    return False


def of_call(identity: Identity, callee: Value, args: Args) -> Identity:
    """That of a range is its length."""
    name = callee.name if isinstance(callee, NativeClass) else library_name(callee)
    functions = _OF_ONE if len(args) == 1 else _OF_TWO
    function = _length_of_range if name in _RANGES else functions.get(name)
    if function is None or not all(map(_is_number, args)):
        return identity
    return replace(identity, example=computed(function, *map(example_of, args)))


def _length_of_range(*bounds: int) -> int:
    return len(range(*bounds))


def of_choice(identity: Identity, values: Iterable[object]) -> Identity:
    choices = [each for each in values if each is not None]
    numbers = list(filter(_is_number, choices))
    if not numbers or not all(type(each) is Const or each in numbers for each in choices):
        return identity
    return replace(identity, example=either(map(example_of, numbers)))


def repetitions(rt: RunState, walked: Value | None, gaps: int) -> Example | None:
    """How often a loop runs, if each time adds variables. It began after that many gaps."""
    own = (b for b in rt.record.blocks if b.number > gaps and b.gap.location == rt.location)
    adds = any(block.hides is Hides.REPETITIONS for block in own)
    walk = walked.stamp(rt) if isinstance(walked, List | Tuple) else walked
    identity = walk if isinstance(walk, Identity) else getattr(walk, "identity", None)
    return of_guard(rt, identity) if adds and identity else None


def of_guard(rt: RunState, chooser: Identity) -> Example | None:
    """What training builds on the way seems to depend on its epochs and batches, and does not."""
    return None if any(isinstance(each, Train) for each in rt.record.events) else chooser.example


def layer_mark(rt: RunState, callee: External, args: Args, kwargs: Kwargs) -> Identity | None:
    """A part for the identity of a call that may make a layer. None for any other call."""
    library, (module, _, name) = callee.library or "", callee.name.rpartition(".")
    is_layer = _OF_LAYERS.search(module) is not None
    if library in rt.library.inert or not (is_layer or rt.library.may_hold_layers(library)):
        return None
    if not unmodelled_calls.may_own_weights(callee.name) or (
        rt.library.knows(library) and not is_layer
    ):
        return None
    given = {word: kwargs[word] for word in sorted(kwargs) if unmodelled_calls.is_sizing(word)}
    if is_layer or name[:1].isupper() or name == "__init__" or any(a.symbolic for a in args):
        given = dict(_positional(rt, args)) | given
    texts = {slot: _text(slot, value) for slot, value in given.items()}
    if _LOADS_MODEL.fullmatch(name) and args and _MODEL_NAME.fullmatch(_literal(args[0])):
        # A hub keeps a model under its owner's name too, and a mirror under another's.
        model = _literal(args[0])
        texts["0"] = model if "://" in model else model.rpartition("/")[2]
    if name[:1].islower():
        texts |= {word: _literal(kwargs[word]) for word in ("name", "scope") if word in kwargs}
    call = UnmodelledCall(
        module.rpartition(".")[2] if name == "__init__" or name.startswith("from_") else name,
        tuple((slot, text) for slot, text in texts.items() if text),
        origins_of(*(value for slot, value in given.items() if texts[slot])),
        rt.location,
    )
    return replace(_MARK, calls=frozenset([call]))


def _positional(rt: RunState, args: Args) -> Iterator[tuple[str, Value]]:
    """Less those whose setting or Python name says that they size nothing."""
    node = rt.frame.node
    written = node.args if isinstance(node, ast.Call) and len(node.args) == len(args) else ()
    for index, value in enumerate(args):
        names = [origin.word for origin in value.origins]
        names += [getattr(each, "id", getattr(each, "attr", "")) for each in written[index:][:1]]
        if not any(map(unmodelled_calls.is_harmless, names)):
            yield str(index), value


def _literal(value: Value) -> str:
    """A text that a setting gives may be a secret."""
    is_text = type(value) is Const and isinstance(value.value, str)
    return str(getattr(value, "value", "")) if is_text and not value.origins else ""


def _text(slot: str, value: Value) -> str:
    """Empty for what counts for nothing. An unknown number is its example, after a `?`."""
    if isinstance(value, List | Tuple) and not value.is_vague:
        items = [_text(slot, each) for each in value.content.items]
        return f"[{', '.join(items)}]" if items and all(items) else ""
    if type(value) is Const:
        if isinstance(value.value, bool):
            return "" if slot.isdigit() else str(value.value)
        is_factor = isinstance(value.value, float) and unmodelled_calls.is_factor(slot)
        # A positional 0 or 1 is as likely a rate or a scale.
        is_size = isinstance(value.value, int) and value.value > slot.isdigit()
        return f"{value.value:.15g}" if is_factor or (is_size and value.value < 2**53) else ""
    example = example_of(value) if _is_number(value) else None
    if example is None or not (example.is_computed_size or example == GIVEN):
        return ""
    return f"?{text}" if (text := example_text(value.identity)) else ""
