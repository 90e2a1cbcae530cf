"""Interpreting the functions and classes that no run reaches, with unknown arguments."""

import ast
from collections.abc import Callable, Set
from contextlib import closing
from dataclasses import replace
from functools import partial

from tflint_ckpt.core.command import Command
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Run
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.classes import Class
from tflint_ckpt.interpreter.context import RunContext
from tflint_ckpt.interpreter.evaluation.evaluator import Evaluator
from tflint_ckpt.interpreter.functions import Bound, Function
from tflint_ckpt.interpreter.heap import Snapshot
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.program import finish, run_guarded, run_script, until_versions_agree
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.scopes import Module, locate
from tflint_ckpt.interpreter.top_level import callee_name, definitions, what_functions_need
from tflint_ckpt.interpreter.values import SPREAD, Kwargs, Unknown, Value

Argument = Callable[[str], Value]
"""Gives the value for a parameter, by its name."""


def interpret_unreached(
    context: RunContext,
    path: str,
    entered: Set[Location],
    idle: Set[str],
    argument: Argument,
    *,
    imported: bool,
) -> Run | None:
    """Import a file and call what is neither `entered` nor `idle`. None when nothing is left."""
    source = context.parse(path)
    if source is None:
        return None
    pending = [
        (owner, node)
        for owner, node in definitions(source.body)
        if locate(path, node) not in entered and (owner or node.name) not in idle
    ]
    if imported and not pending:
        return None
    # Callers go first, since a helper is best judged by the arguments that it really gets.
    called = {callee_name(node) for statement in source.body for node in ast.walk(statement)}
    pending.sort(key=lambda pair: pair[1].name in called)
    if imported:
        parse, shortened = context.parse, replace(source, body=what_functions_need(source.body))
        context = replace(context, parse=lambda each: shortened if each == path else parse(each))
    return until_versions_agree(context, partial(_call_all, path, pending, argument))


def _call_all(
    path: str,
    pending: list[tuple[str | None, ast.FunctionDef]],
    argument: Argument,
    context: RunContext,
) -> Run:
    with closing(Evaluator(context, Command(path, discovered=True), {})) as rt:
        module = Module(path.removesuffix(".py").replace("/", "."), path)
        run_guarded(rt, path, partial(run_script, rt, module))
        start = rt.heap.snapshot()
        caller = _Caller(rt, module, argument, start)
        for owner, node in pending:
            if locate(path, node) not in rt.record.entered:
                rt.step_limit = min(rt.steps + limits.FUNCTION_STEPS, limits.RUN_STEPS)
                run_guarded(rt, path, partial(caller.call, owner, node.name))
        rt.heap.goto(start)
        return finish(rt, None)


class _Caller:
    """Makes each call from the state after the import, or after its object's constructor."""

    def __init__(self, rt: Runtime, module: Module, argument: Argument, imported: Snapshot) -> None:
        self._rt, self._module, self._argument = rt, module, argument
        self._imported = imported
        self._holders: dict[str | None, tuple[Value | None, Snapshot]] = {None: (module, imported)}

    def call(self, owner: str | None, name: str) -> None:
        rt, argument = self._rt, self._argument
        if owner is not None and owner not in self._holders:
            # A constructor that fails for one method would fail for the next.
            self._holders[owner] = None, self._imported
            rt.heap.goto(self._imported)
            self._holders[owner] = self._instance(owner), rt.heap.snapshot()
        holder, state = self._holders[owner]
        rt.heap.goto(state)
        if holder is None or (owner and name == "__init__"):
            return
        callee = holder.attribute(rt, name)
        if isinstance(callee, Bound):
            callee.call(rt, (), _arguments(callee.function, 1, argument))
        elif isinstance(callee, Function):
            callee.call(rt, (), _arguments(callee, 0, argument))
        elif callee is not None and not isinstance(callee, Unknown):
            callee.call(rt, (), {SPREAD: Unknown()})

    def _instance(self, name: str) -> Instance | None:
        cls = self._module.attribute(self._rt, name)
        if not isinstance(cls, Class):
            return None
        made = cls.call(self._rt, (), _arguments(cls.lookup("__init__"), 1, self._argument))
        return made if isinstance(made, Instance) else None


def _arguments(function: Value | None, skip: int, argument: Argument) -> Kwargs:
    """Unknown arguments. Only a default that is a function, such as an activation, is kept."""
    if not isinstance(function, Function):
        return {}
    return {
        name: argument(name)
        for name in function.parameters[skip:]
        if name not in function.defaults or _is_data(function.defaults[name])
    }


def _is_data(value: Value) -> bool:
    return any(
        name.startswith("builtins.") and name != "builtins.type" for name in value.types or ()
    )
