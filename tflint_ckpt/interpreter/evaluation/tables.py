"""Functions that compute a list from nothing, such as a table of labels, run once for all runs.

That is done apart from any run, so the result cannot depend on which of them asks first.
"""

import ast
import re
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import lru_cache

from tflint_ckpt.core.command import Command
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.context import ComputedTable
from tflint_ckpt.interpreter.evaluation.frames import Frame
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.functions import Definition, Function
from tflint_ckpt.interpreter.heap import unwatched
from tflint_ckpt.interpreter.scopes import Module
from tflint_ckpt.interpreter.signals import Halt, Raised
from tflint_ckpt.interpreter.values import Const, Elements, Unknown, Value

_PURE = re.compile(
    "abs|all|any|bool|chr|divmod|enumerate|float|int|len|list|max|min|ord|pow|range|reversed"
    "|round|sorted|str|sum|tuple|zip"
)
_REACHES_OUT = ast.Import | ast.ImportFrom | ast.Global | ast.Nonlocal | ast.Yield | ast.YieldFrom

Define = Callable[[RunState, Definition], Function]


def recall(rt: RunState, function: Function, define: Define) -> Value | None:
    """The result of a call without arguments. None if the call has to be made."""
    names, module = _builtins_read(function.node), function.closure.module
    if names is None or module.stars.get() or any(map(function.closure.find, names)):
        return None
    key = module.path, function.node, rt.python
    if key not in rt.context.tables:
        context = replace(rt.context, python=lambda _: key[2], tables={key: None})
        with unwatched(), closing(rt.apart(context, Command(module.path))) as apart:
            rt.context.tables[key] = _compute(apart, module, function.node, define)
    if (table := rt.context.tables[key]) is None:
        return None
    if rt.speculating_on is None:
        rt.exert(table.effort)
        rt.record.visited |= table.visited
    rest = None if table.rest is None else Unknown(pattern=table.rest, exists=True)
    return List(Elements(tuple(map(Const, table.items)), rest))


def _compute(rt: RunState, home: Module, node: Definition, define: Define) -> ComputedTable | None:
    rt.step_limit = limits.FUNCTION_STEPS
    with rt.journal.active(), rt.running(Frame(Module(home.name, home.path).scope)):
        try:
            result = define(rt, node).call(rt, (), {})
        except (Halt, Raised):
            return None
    if type(result) is not List or rt.steps < limits.TABLE_STEPS:
        return None
    items, rest, origins = result.content
    is_plain = all(type(item) is Const and not item.origins for item in items)
    is_any = rest is None or (result.lacks_identity and _is_any_item(rest))
    is_clean = not (origins or rt.record.gaps or rt.record.cutoff or rt.record.premises.get())
    if not (is_plain and is_any and is_clean):
        return None
    plain = tuple(item.plain() for item in items)
    pattern = None if rest is None else rest.text(rt)
    return ComputedTable(plain, pattern, rt.effort, frozenset(rt.record.visited))


def _is_any_item(value: Value) -> bool:
    """Whether its pattern is all that is known of it."""
    return type(value) is Unknown and value.exists and not (value.options or value.origins)


@lru_cache(maxsize=4096)
def _builtins_read(node: Definition) -> frozenset[str] | None:
    """None unless it has a loop, and reads nothing but its own variables and pure built-ins."""
    if not isinstance(node, ast.FunctionDef) or any(ast.iter_child_nodes(node.args)):
        return None
    parts = [part for statement in node.body for part in ast.walk(statement)]
    has_loop = any(isinstance(part, ast.For | ast.While | ast.comprehension) for part in parts)
    if not has_loop or any(isinstance(part, _REACHES_OUT | Definition) for part in parts):
        return None
    names = [name for statement in node.body for name in _names(statement)]
    own = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    read = frozenset(name.id for name in names) - own
    return read if all(map(_PURE.fullmatch, read)) else None


def _names(node: ast.AST) -> list[ast.Name]:
    """Those that stand for a variable of the function, or for one from outside."""
    if isinstance(node, ast.Name):
        return [node]
    names = [name for child in ast.iter_child_nodes(node) for name in _names(child)]
    if isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp):
        bound = {name.id for clause in node.generators for name in _names(clause.target)}
        return [name for name in names if name.id not in bound] + _names(node.generators[0].iter)
    return names
