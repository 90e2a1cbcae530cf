"""Python 2's `def f((a, b))`, which becomes a plain parameter that the body unpacks."""

import ast
from collections.abc import Iterator, Sequence
from itertools import takewhile

from tflint_ckpt.syntax.edits import Replacement
from tflint_ckpt.syntax.tokens import Token

_LONGEST_PATTERN = 100


class TupleParameters:
    def __init__(self, lines: Sequence[Sequence[Token]]) -> None:
        self.edits: list[Replacement] = []
        self._targets: dict[str, ast.expr] = {}
        for pattern in (pattern for line in lines for pattern in _patterns(line)):
            if target := _target(pattern):
                first, *rest = pattern
                name = f"_tuple_at_{first.start}"
                self._targets[name] = target
                self.edits.append(Replacement(first.start, first.end, f" {name}"))
                self.edits += (Replacement(token.start, token.end, "") for token in rest)

    def unpack(self, body: list[ast.stmt]) -> None:
        """Add the unpacking to the functions that were parsed from the edited text."""
        for node in list(ast.walk(ast.Module(body, []))) if self._targets else ():
            if isinstance(node, ast.FunctionDef | ast.Lambda):
                for parameter in node.args.args:
                    if target := self._targets.get(parameter.arg):
                        _unpack(node, parameter, target)


def _patterns(line: Sequence[Token]) -> Iterator[list[Token]]:
    """The parenthesized parameters on a logical line."""
    signatures: list[int] = []  # The depth of the parameters of each open signature.
    for index, token in enumerate(line):
        starts_parameter = index and line[index - 1].text in ("lambda", "(", ",")
        if token.text == "lambda" or (token.text == "def" and not index):
            signatures.append(token.depth + (token.text == "def"))
        elif signatures and token.text == ":" and token.depth <= signatures[-1]:
            signatures.pop()
        elif signatures[-1:] == [token.depth] and token.text == "(" and starts_parameter:
            following = line[index + 1 : index + _LONGEST_PATTERN]
            inside = list(takewhile(lambda each: each.depth > signatures[-1], following))
            yield [token, *following[: len(inside) + 1]]


def _target(pattern: Sequence[Token]) -> ast.expr | None:
    if not all(token.kind == "name" or token.text in "(,)" for token in pattern):
        return None
    try:
        statement = ast.parse(" ".join(token.text for token in pattern) + " = 0").body[0]
    except (SyntaxError, MemoryError):
        return None
    return statement.targets[0] if isinstance(statement, ast.Assign) else None


def _unpack(function: ast.FunctionDef | ast.Lambda, parameter: ast.arg, target: ast.expr) -> None:
    for node in ast.walk(target):
        ast.copy_location(node, parameter)
    value = ast.Name(parameter.arg, ast.Load())
    if isinstance(function, ast.FunctionDef):
        assignment = ast.copy_location(ast.Assign([target], value), parameter)
        function.body.insert(0, ast.fix_missing_locations(assignment))
        return
    # A lambda has no statements, but `[body for (a, b) in [parameter]][0]` binds names too.
    clause = ast.comprehension(target, ast.List([value], ast.Load()), [], 0)
    first = ast.Subscript(ast.ListComp(function.body, [clause]), ast.Constant(0), ast.Load())
    function.body = ast.fix_missing_locations(ast.copy_location(first, function.body))
