"""Code in strings, imports by name, and leaving the program."""

import ast
from typing import NoReturn

from tflint_ckpt import syntax
from tflint_ckpt.core.text import HOLE, display
from tflint_ckpt.interpreter.functions import keywords_of
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import Raised, exception_names
from tflint_ckpt.interpreter.values import NONE, Const, Unknown, Value, opaque

models = Models("builtins")

LONGEST_EXPRESSION = 2_000
_STEPS_TO_PARSE = 100


def parse_expression(rt: Runtime, source: Value) -> ast.expr | None:
    """The expression in a known string, located at the call that evaluates it."""
    text = source.text(rt).strip()
    if not isinstance(source, Const) or len(text) > LONGEST_EXPRESSION:
        return None
    rt.paths.charge(_STEPS_TO_PARSE)
    try:
        body = syntax.parse(rt.location.path, text.encode(errors="replace")).body
    except syntax.UnreadableSource:
        return None
    if len(body) != 1 or not isinstance(body[0], ast.Expr):
        return None
    if call := rt.code.callers[0].node:
        for node in ast.walk(body[0]):
            ast.copy_location(node, call)
    return body[0].value


@models.function("eval")
def evaluate(rt: Runtime, source: Value, /, *namespaces: Value) -> Value:
    expression = parse_expression(rt, source)
    if expression is None:
        rt.may_raise()
        rt.gap("the text that `eval` runs is not known")
        return opaque(source)
    names = dict(pair for namespace in namespaces for pair in keywords_of(namespace).items())
    return rt.code.evaluate(expression, names).tagged(source.origins)


@models.function("exec", "execfile")
def execute(rt: Runtime, /, *args: Value, **kwargs: Value) -> None:
    rt.gap("the code that `exec` runs is not followed")


def import_by_name(rt: Runtime, name: str) -> Value:
    if HOLE not in name and all(part.isidentifier() for part in name.split(".")):
        return rt.code.import_module(name)
    rt.gap(f"the module `{display(name)}` is not known")
    return Unknown()


@models.function("__import__")
def import_(
    rt: Runtime,
    name: Value,
    globals: Value = NONE,
    locals: Value = NONE,
    fromlist: Value = NONE,
    level: Value = NONE,
) -> Value:
    module = import_by_name(rt, name.text(rt))
    if not fromlist.truth(rt):
        module = import_by_name(rt, name.text(rt).partition(".")[0])
    return module.tagged(name.origins)


@models.function("exit", "quit")
def exit_program(rt: Runtime, code: Value = NONE) -> NoReturn:
    raise Raised(exception_names("SystemExit"), rt.location)
