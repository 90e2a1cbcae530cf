"""What gin and Sacred share: a configuration fills in the arguments that a call leaves out.

Where its values are not known, two runs that are configured in the same way get the same ones.
"""

import ast
from copy import copy

from tflint_ckpt.core.identity import Identity, derive, outside
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Origin, Source
from tflint_ckpt.interpreter.functions import Function
from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.identities import identify
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import SPREAD, Args, Body, Kwargs, Stamp, Unknown, Value


class Injections:
    """The identity of all that has configured the process so far."""

    def __init__(self) -> None:
        self.history = Cell(Stamp(), Stamp.join)

    def note(self, rt: Runtime, *parts: object) -> None:
        self.history.set(rt.heap, Stamp(identify(rt, self.identity, *parts)))

    @property
    def identity(self) -> Identity | None:
        return self.history.get().identity


def unknown_argument(rt: Runtime, name: str, place: Location, default: object = "bound") -> Value:
    """With a `default` of None, it is another in each run."""
    own = outside(name, premise=f"`{name}`", place=place)
    identity = derive(own, identify(rt, rt.state(Injections).identity, default))
    origin = Origin(Source.CONFIG, name, place)
    if identity is None:
        return Unknown(frozenset({origin}))
    return rt.settings.read(origin, Unknown().labelled(identity))


def injected(
    rt: Runtime,
    function: Function,
    prefix: str,
    *,
    unsteady: tuple[str, ...] = (),
    is_open: bool = False,
) -> Function:
    """The function, with the setting `prefix + name` for each parameter that is left out.

    The `unsteady` ones get another value in each run. If it `is_open`, `**kwargs` is filled too.
    """
    signature = function.node.args
    ordered = [*signature.posonlyargs, *signature.args]

    def supply(parameter: ast.arg) -> Value:
        name, default = prefix + parameter.arg, function.defaults.get(parameter.arg, "required")
        place = Location.point(function.location.path, parameter.lineno, parameter.col_offset + 1)
        return unknown_argument(rt, name, place, None if parameter.arg in unsteady else default)

    def run(callee: Function, args: Args, kwargs: Kwargs, on_yield: Body | None) -> Value:
        left = (*ordered[len(args) :], *signature.kwonlyargs) if SPREAD not in kwargs else ()
        filled = {each.arg: supply(each) for each in left if each.arg not in kwargs}
        filled |= {SPREAD: Unknown()} if is_open and signature.kwarg else {}
        return function.run(callee, args, {**filled, **kwargs}, on_yield)

    twin = copy(function)
    twin.defaults = {name: Unknown() for name in function.parameters}
    twin.run = run
    return twin
