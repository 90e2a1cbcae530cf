"""Tests on a layer's arguments, which decide whether it has a weight."""

from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Unknown, Value, boolean, is_none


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
