"""The parameter lists of layers, which are long and mostly of no consequence to a checkpoint."""

import ast
from collections.abc import Mapping
from functools import cache

from tflint_ckpt.interpreter.containers import lift
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Args, Kwargs, Unknown, Value, boolean, is_none

_HARMLESS_ENDINGS = ("_initializer", "_regularizer", "_constraint")


@cache
def parameters(signature: str) -> Mapping[str, object]:
    """The names and defaults in a text like `units use_bias=True`. The usual default is None."""
    defaults: dict[str, object] = {}
    for name, _, default in (word.partition("=") for word in signature.split()):
        defaults.setdefault(name, ast.literal_eval(default or "None"))
    return defaults


def bind(signature: str, args: Args, kwargs: Kwargs) -> dict[str, Value]:
    defaults = parameters(signature)
    bound = {name: lift(default) for name, default in defaults.items()}
    return bound | dict(zip(defaults, args, strict=False)) | dict(kwargs)


def strangers(signature: str, kwargs: Kwargs) -> list[str]:
    """The keywords outside the signature, which may change the weights in ways unknown."""
    known = parameters(signature)
    return [name for name in kwargs if name not in known and not name.endswith(_HARMLESS_ENDINGS)]


def is_given(value: Value) -> Value:
    """The test `value is not None`."""
    if isinstance(value, Unknown) and not value.exists:
        return boolean(None, value.origins)
    return boolean(not is_none(value), value.origins)


def unless(rt: Runtime, veto: Value, test: Value) -> Value:
    """The test `test and not veto`."""
    vetoed, holds = veto.truth(rt), test.truth(rt)
    if holds is False:
        return test
    if vetoed:
        return boolean(False, veto.origins)
    return boolean(holds if vetoed is False else None, veto.origins | test.origins)
