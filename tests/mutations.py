"""Random damage to text, and to programs that stay valid Python."""

import ast
import re
from copy import deepcopy
from random import Random

PIECES = [*"()[]{}'\"\\\n\t\f\r #:,.=*@;é\u2028", '"""', "f'{", "\\\n", "lambda ", " if ", "9" * 40]
ODD_VALUES = """
    None True 0 -1 1 2.5 10**30 float('nan') '' 'a/b' '%' b'x' [] () {} [None] [[1],2] [-1,0] ...
    {'a':1} {1} (lambda:0) (lambda*a,**k:a) int object() range(3) missing missing.f() slice(0,0,0)
""".split()  # noqa: SIM905


def garbled(text: str, chance: Random) -> str:
    tokens = re.findall(r"\w+|.", text, re.DOTALL)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(tokens) + 1)
        piece = chance.choice(chance.choice([PIECES, PIECES, tokens, [""]]) or [""])
        tokens[at : at + chance.randint(0, 1)] = [piece]
    return "".join(tokens)


def mutated(source: str, chance: Random) -> str:
    """Some values are replaced, by odd ones or by others of the program's own."""
    tree = ast.parse(source)
    values = [node for node in ast.walk(tree) if _is_value(node)]
    chosen = chance.sample(values, min(len(values), chance.randint(1, 2 + len(values) // 25)))
    others = deepcopy([chance.choice(values) for _ in chosen])

    class Replace(ast.NodeTransformer):
        def visit(self, node):
            if isinstance(node, ast.JoinedStr | ast.pattern):
                return node
            if node not in chosen:
                return self.generic_visit(node)
            odd = ast.parse(chance.choice(ODD_VALUES), mode="eval").body
            return odd if chance.random() < 0.7 else others.pop()

    return ast.unparse(Replace().visit(tree))


def _is_value(node: ast.AST) -> bool:
    kinds = ast.Constant | ast.Name | ast.List | ast.Tuple | ast.Call | ast.BinOp
    return isinstance(node, kinds) and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
