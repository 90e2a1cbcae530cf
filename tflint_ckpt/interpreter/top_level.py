"""What a file defines, and how much of its top level those definitions need."""

import ast
from collections.abc import Iterator, Set
from itertools import takewhile

_TRAINING = ("compile", "fit", "fit_generator", "train")


def what_functions_need(body: list[ast.stmt]) -> list[ast.stmt]:
    """The top level, up to the last statement that defines something or sets a global of theirs."""
    read = set[str]()
    for _, function in definitions(body):
        own = {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)}
        read |= _names(function, ast.Load) - _names(function, ast.Store) - own
    defined = {node.name for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    # A call may set them too.
    if any(isinstance(node, ast.Global) for each in body for node in ast.walk(each)):
        return body
    read -= defined

    def is_needed(statement: ast.stmt) -> bool:
        defines = ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom
        is_definition = any(isinstance(node, defines) for node in ast.walk(statement))
        return is_definition or not read.isdisjoint(_names(statement, ast.Store))

    end = max((at for at, each in enumerate(body, 1) if is_needed(each)), default=0)
    # What follows may still declare flags, or fill in a config object.
    rest = takewhile(lambda each: not _starts_work(each, defined), body[end:])
    return [*body[:end], *rest]


def _starts_work(statement: ast.stmt, defined: Set[str]) -> bool:
    is_loop = isinstance(statement, ast.For | ast.While | ast.With)
    return is_loop or any(
        callee_name(node) in {*defined, *_TRAINING} for node in ast.walk(statement)
    )


def _names(code: ast.AST, use: type[ast.expr_context]) -> set[str]:
    return {n.id for n in ast.walk(code) if isinstance(n, ast.Name) and isinstance(n.ctx, use)}


def definitions(body: list[ast.stmt]) -> Iterator[tuple[str | None, ast.FunctionDef]]:
    """The top-level functions, and the methods with the names of their classes."""
    for node in body:
        if isinstance(node, ast.FunctionDef):
            yield None, node
        elif isinstance(node, ast.ClassDef):
            yield from ((node.name, n) for n in node.body if isinstance(n, ast.FunctionDef))


def callee_name(node: ast.AST) -> str | None:
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return None
