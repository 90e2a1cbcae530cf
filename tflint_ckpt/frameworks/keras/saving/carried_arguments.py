"""Whether a class's config has each of its arguments, where only its code can tell."""

import ast
from collections.abc import Iterator

from tflint_ckpt.core.identity import Identity, identity_of
from tflint_ckpt.interpreter.classes import Class
from tflint_ckpt.interpreter.functions import Function

_KEEP_THE_VALUE = ("get", "serialize", "list", "tuple", "int", "float", "bool")


def carries_its_arguments(cls: Class) -> bool:
    """`__init__` keeps each in an attribute, which `get_config` gives under the argument's name."""
    init, getter = cls.lookup("__init__"), cls.lookup("get_config")
    if len(cls.mro) > 1 or cls.lookup("from_config"):
        return False
    if init is None or getter is None:
        return init is getter
    if not isinstance(init, Function) or not isinstance(getter, Function):
        return False
    if init.node.args.vararg or not init.node.args.kwarg or not _extends_config(getter):
        return False
    taken, given = init.parameters[1:], dict(_entries(getter))
    if given.keys() != set(taken) or not _passes_only_the_rest(init):
        return False
    methods = (each.node for each in cls.attributes.values() if isinstance(each, Function))
    stores = [ast.unparse(node) for method in methods for node in _stores(method)]
    rebound = {ast.unparse(node) for node in _stores(init.node)}
    kept = {
        ast.unparse(node.targets[0]): _bare(node.value)
        for node in ast.walk(init.node)
        if isinstance(node, ast.Assign)
    }
    return rebound.isdisjoint(taken) and all(
        kept.get(given[name]) == name and stores.count(given[name]) == 1 for name in taken
    )


def code_of(cls: Class) -> Identity:
    """Unlike the identity of the class, it stays the same when its base class is used."""
    methods = (each.node for each in cls.attributes.values() if isinstance(each, Function))
    bases = (getattr(base, "name", "") for base in cls.bases)
    return identity_of([cls.name, *bases, *map(ast.dump, methods)])


def _stores(definition: ast.AST) -> Iterator[ast.expr]:
    for node in ast.walk(definition):
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield node


def _inherited_calls(method: Function) -> Iterator[ast.Call]:
    for node in ast.walk(method.node):
        match node:
            case ast.Call(ast.Attribute(ast.Call(ast.Name("super")), name)) if name == method.name:
                yield node


def _extends_config(getter: Function) -> bool:
    return any(_inherited_calls(getter))


def _passes_only_the_rest(init: Function) -> bool:
    """The config of the base class would give any other argument a second time."""
    calls = list(_inherited_calls(init))
    return bool(calls) and all(
        not call.args and [each.arg for each in call.keywords] == [None] for call in calls
    )


def _entries(getter: Function) -> Iterator[tuple[object, str]]:
    for node in ast.walk(getter.node):
        match node:
            case ast.Dict(keys, values):
                for key, value in zip(keys, values, strict=True):
                    if key is not None:
                        yield key.value if isinstance(key, ast.Constant) else None, _bare(value)
            case ast.Assign([ast.Subscript(_, ast.Constant(name))], value):
                yield name, _bare(value)


def _bare(node: ast.expr) -> str:
    """Its text, less a conversion between an object and the name of that."""
    match node:
        case ast.Attribute(inner, "__name__"):
            return ast.unparse(inner)
        case ast.Call(ast.Name(name) | ast.Attribute(_, name), [inner], []):
            return ast.unparse(inner if name in _KEEP_THE_VALUE else node)
    return ast.unparse(node)
