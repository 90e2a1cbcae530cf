"""One value that stands for several."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce

from tflint_ckpt.core.origin import NO_ORIGINS
from tflint_ckpt.core.text import HOLE, common_text
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.values.constants import Const, is_none
from tflint_ckpt.interpreter.values.protocol import Value
from tflint_ckpt.interpreter.values.unknown import Unknown, contents

_FEW, _MANY = 16, 32


def join(a: Value, b: Value) -> Value:
    """A value that stands for both."""
    if a is b:
        return a
    if joined := a.join(b) or b.join(a):
        return joined
    if a.identity and a.identity is b.identity and a.history is b.history:
        return a.tagged(b.origins)
    candidates = (*options_of(a), *options_of(b))
    options = candidates if candidates == (a, b) else _merged(candidates)
    vague = Unknown in map(type, options)
    result = Unknown(
        a.origins | b.origins,
        options=() if vague or len(options) > limits.OPTIONS else options,
        sources=tuple([each for each in contents((a, b)) if each.symbolic]),
        pattern=_common_pattern(options),
        exists=all(map(_exists, options)),
        library=_library(a) or _library(b),
    )
    if a.user_code or b.user_code:
        result.user_code = True
        result.candidates = () if result.options else _candidates(candidates)
    return result


def _merged(candidates: Sequence[Value]) -> tuple[Value, ...]:
    """The same, with one value for any that have a join of their own."""
    options: list[Value] = []
    for candidate in candidates:
        for index, option in enumerate(options):
            if merged := (option if option is candidate else option.join(candidate)):
                options[index] = merged
                break
        else:
            options.append(candidate)
    return tuple(options)


def _common_pattern(options: Sequence[Value]) -> str:
    common = None
    for option in options:
        if not is_none(option):
            common = _pattern(option) if common is None else common_text(common, _pattern(option))
            if common == HOLE:
                break
    return HOLE if common is None else common


def _candidates(values: Sequence[Value]) -> tuple[Value, ...]:
    """Empty unless all of them are known."""
    groups = [v.candidates if type(v) is Unknown else (v,) for v in values]
    return tuple(dict.fromkeys(each for group in groups for each in group)) if all(groups) else ()


def join_all(values: Iterable[Value]) -> Value:
    values = list(values) or [Unknown()]
    if len(values) > _MANY:
        kinds: dict[type, list[Value]] = {}
        for value in dict.fromkeys(values):
            kinds.setdefault(type(value), []).append(value)
        values = [
            (len(alike) > _FEW and alike[0].join_many(alike)) or reduce(join, alike)
            for alike in kinds.values()
        ]
    return reduce(join, values)


def join_constants(constants: Sequence[Value]) -> Value:
    """Most of many constants add nothing to the join of the first few."""
    joined, pending = constants[0], iter(constants)
    for constant in pending:
        if not _fits(constant, joined):
            joined = join(joined, constant)
        if type(joined) is Unknown and not joined.options and joined.pattern == HOLE:
            for none in filter(is_none, pending):
                joined = join(joined, none)
    return joined.tagged(NO_ORIGINS.union(*{each.origins for each in constants}))


def _fits(constant: Value, joined: Value) -> bool:
    """Whether a join of constants stands for one more as it is, origins aside."""
    if type(joined) is not Unknown or joined.options or is_none(constant):
        return False
    head, hole, tail = joined.pattern.partition(HOLE)
    text = _pattern(constant)
    return bool(hole) and text.startswith(head) and text[len(head) :].endswith(tail)


def options_of(value: Value) -> tuple[Value, ...]:
    """The values that it may be, or itself where they are not known."""
    return value.options if isinstance(value, Unknown) and value.options else (value,)


def _library(value: Value) -> str | None:
    return value.library if isinstance(value, Unknown) else None


def _exists(value: Value) -> bool:
    return value.exists if isinstance(value, Unknown) else not is_none(value)


def _pattern(value: Value) -> str:
    if isinstance(value, Const) and isinstance(value.value, str):
        return value.value
    return value.pattern if isinstance(value, Unknown) else HOLE
