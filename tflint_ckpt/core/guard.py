"""A call of a model's function or class, which stands for the checkpoints of its users."""

import ast
from dataclasses import dataclass, field
from typing import NamedTuple

Arguments = tuple[tuple[str, str], ...]
"""Each keyword, or "" for a position, with a literal as Python spells it."""

ANY = "..."
"""A value that is not known, and is the same on each side."""
DEFAULT = "default"
"""The annotated dataclass, with its own defaults."""
TENSOR = "tensor"
"""`tensor(28, ...)` is a batch of examples of that shape."""
CALL = "__call__"
FOLDER = "<guard>"
"""Where the saves of a guard go, unlike any that the code makes by itself."""


class Trial(NamedTuple):
    """How to make up what a guard does not say."""

    rank: int = 3
    """Of the tensors. With 0 nothing is known of them, which suits any structure."""
    insists: bool = False
    """A size that defaults to None is given too, and so is a tensor where none is recognised."""
    passed: Arguments = ()
    """What all callers give, so that a default plays no part."""
    by_order: bool = False
    """Its users write plain `.h5` files."""
    is_sparing: bool = False
    """Neither the settings nor the lock ask for it, so it gets less effort."""


@dataclass(frozen=True)
class GuardedCall:
    name: str
    arguments: Arguments = ()
    method: str = ""
    """What is called on the result in order to build it."""
    inputs: Arguments = ()
    trial: Trial = field(default_factory=Trial)

    def __str__(self) -> str:
        first = f"{self.name}({_spelled(self.arguments)})"
        method = "" if self.method == CALL else f".{self.method}"
        return f"{first}{method}({_spelled(self.inputs)})" if self.method else first


def _spelled(arguments: Arguments) -> str:
    return ", ".join(f"{name}={value}" if name else value for name, value in arguments)


def parse_guard(text: str) -> GuardedCall:
    """The inverse of `str`. It raises ValueError, and evaluates nothing."""
    try:
        node = ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError("it is not a name or a call") from error
    match node:
        case ast.Call(func=ast.Call() as first):
            return GuardedCall(_dotted(first.func), _arguments(first), CALL, _arguments(node))
        case ast.Call(func=ast.Attribute(value=ast.Call() as first, attr=method)):
            return GuardedCall(_dotted(first.func), _arguments(first), method, _arguments(node))
        case ast.Call():
            return GuardedCall(_dotted(node.func), _arguments(node))
    return GuardedCall(_dotted(node))


def _dotted(node: ast.expr) -> str:
    match node:
        case ast.Name():
            return node.id
        case ast.Attribute():
            return f"{_dotted(node.value)}.{node.attr}"
    raise ValueError("it is not a name or a call")


def _arguments(call: ast.Call) -> Arguments:
    given = [("", each) for each in call.args] + [(k.arg or "**", k.value) for k in call.keywords]
    for name, value in given:
        if name == "**" or not _is_literal(value):
            raise ValueError(f"`{ast.unparse(value)}` is not a literal argument")
    return tuple((name, ast.unparse(value)) for name, value in given)


def _is_literal(node: ast.expr | None) -> bool:
    match node:
        case ast.Constant() | ast.UnaryOp(op=ast.USub(), operand=ast.Constant(int() | float())):
            return True
        case ast.Name():
            return node.id == DEFAULT
        case ast.List() | ast.Tuple():
            return all(map(_is_literal, node.elts))
        case ast.Dict():
            is_keyed = all(isinstance(key, ast.Constant) for key in node.keys)
            return is_keyed and all(map(_is_literal, node.values))
        case ast.Call(func=ast.Name(id=name), keywords=[]):
            return name == TENSOR and all(isinstance(size, ast.Constant) for size in node.args)
    return False
