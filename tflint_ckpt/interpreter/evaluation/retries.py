"""A loop that starts its work again after an error, as a trainer does that may lose its device."""

import ast
from functools import lru_cache

from tflint_ckpt.core.events import Matching, Transfer
from tflint_ckpt.core.location import Location
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.signals import Raised, exception_names


@lru_cache(maxsize=256)
def is_retry(loop: ast.While) -> bool:
    """Whether it ends with the first iteration that raises nothing, and only then."""
    last = loop.body[-1]
    if isinstance(last, ast.Try):
        last = (last.orelse or last.body)[-1]
    attempts = (each for each in loop.body if isinstance(each, ast.Try))
    handled = {node for each in attempts for clause in each.handlers for node in ast.walk(clause)}
    return (
        isinstance(loop.test, ast.Constant)
        and isinstance(last, ast.Break | ast.Return)
        and all(node in handled for node in ast.walk(loop) if isinstance(node, ast.Continue))
    )


def end_if_all_is_seen(rt: RunState, loop: Location, start: int, *, is_repeated: bool) -> None:
    """Drop the path to a further attempt. `start` is the number of events before the first.

    A second attempt numbers its layers on, which matters unless all is saved by object paths.
    """
    transfers = [event for event in rt.record.events[start:] if isinstance(event, Transfer)]
    if not is_repeated:
        if {each.matching for each in transfers} != {Matching.OBJECT}:
            return
        premise = f"each attempt of the loop at {loop} builds the same model"
        for each in transfers:
            each.amend(premises=(*each.premises, premise))
    raise Raised(exception_names("KeyboardInterrupt"), rt.location)
