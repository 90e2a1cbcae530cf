"""Objects that a program only defines, and that a server then runs."""

import ast

from tflint_ckpt.interpreter.native import Native
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.scopes import Module
from tflint_ckpt.interpreter.values import Value


class Service(Native):
    def serve(self, rt: Runtime) -> None:
        """Do what a server would, unless that has been done."""
        raise NotImplementedError


def launch(rt: Runtime, entry: Value) -> None:
    """Start what `module:name` names: a function, a service, or a function that makes one."""
    made = entry if isinstance(entry.unwrap(), Service) else rt.call(entry)
    if isinstance(service := made.unwrap(), Service):
        service.serve(rt)


def serve_script(rt: Runtime, module: Module) -> None:
    """A script that makes a service, and has no main guard, is meant for a server."""
    names: list[str] = []
    for statement in rt.code.statements(module.path):
        match statement:
            case ast.If(ast.Compare(ast.Name("__name__"))):
                return
            case ast.Assign([target, *_]) | ast.AnnAssign(target):
                names += (node.id for node in ast.walk(target) if isinstance(node, ast.Name))
    for name in names:
        if (value := module.peek(rt, name)) and isinstance(service := value.unwrap(), Service):
            service.serve(rt)
