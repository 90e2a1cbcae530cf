"""What Keras 3 stores of a functional model of the program's class. Its constructor decides."""

import ast

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.interpreter.classes import Class
from tflint_ckpt.interpreter.functions import Function
from tflint_ckpt.interpreter.runtime import Runtime


def stores_graph(cls: Class) -> bool:
    """Whether its config is that of any functional model, and it is made again from the graph."""
    if cls.lookup("get_config") or cls.lookup("from_config"):
        return False
    inits = (base.attributes.own("__init__") for base in cls.mro)
    return all(isinstance(each, Function) and _passes_all_on(each) for each in inits if each)


def _passes_all_on(init: Function) -> bool:
    calls = (node for node in ast.walk(init.node) if isinstance(node, ast.Call))
    return not _named(init) and any(
        ast.unparse(call).endswith(").__init__(*args, **kwargs)") for call in calls
    )


def stores_arguments(rt: Runtime, cls: Class) -> bool:
    """Whether the inherited `get_config` leaves the graph out, as for any subclassed model."""
    init = cls.lookup("__init__")
    if not isinstance(init, Function) or init.node.args.vararg:
        return False
    if named := _named(init):
        return named != ["inputs", "outputs", "name"]
    return rt.has(Behaviour.SEES_KEYWORD_CONSTRUCTORS)


def _named(init: Function) -> list[str]:
    """The parameters that may be given by position."""
    return [each.arg for each in (*init.node.args.posonlyargs, *init.node.args.args)][1:]
