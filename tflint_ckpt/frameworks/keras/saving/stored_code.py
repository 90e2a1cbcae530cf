"""What a function needs from outside, once Keras has stored its code alone."""

import ast
import builtins

from tflint_ckpt.frameworks.keras.saving.stored_config import Json
from tflint_ckpt.interpreter.functions import Function
from tflint_ckpt.interpreter.values import Value

CONDITIONS = ast.If | ast.IfExp | ast.BoolOp | ast.Try | ast.For | ast.While | ast.comprehension


def needs(function: Function) -> tuple[Json, list[Value]]:
    """Its global names, and the values that are stored with it: its defaults and its closure."""
    body = function.node.body
    nodes = [n for each in (body if isinstance(body, list) else [body]) for n in ast.walk(each)]
    read = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
    names, stored = [], list(function.defaults.values())
    module = function.closure.module.scope
    for name in sorted(read - _bound(function.node)):
        value, in_module = function.closure.find(name), module.find(name)
        if value is not None and value is not in_module:
            stored.append(value)
        elif in_module is not None or not hasattr(builtins, name):
            names.append(name)
    surely = not any(isinstance(node, CONDITIONS) for node in nodes)
    return {"globals": names, "surely": surely}, stored


def _bound(definition: ast.AST) -> set[str]:
    names = set[str]()
    for node in ast.walk(definition):
        match node:
            case ast.arg(name) | ast.Name(name, ast.Store()):
                names.add(name)
            case ast.alias(name, asname):
                names.add(asname or name.partition(".")[0])
            case ast.FunctionDef(name) | ast.ClassDef(name) if node is not definition:
                names.add(name)
    return names
