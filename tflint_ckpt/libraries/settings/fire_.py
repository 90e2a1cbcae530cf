"""Python Fire, which makes flags of a function's parameters and commands of an object's members."""

import ast
import re
import shlex
import warnings
from functools import partial

from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Origin, Source
from tflint_ckpt.core.run import Typed
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter.classes import Class
from tflint_ckpt.interpreter.functions import Bound, Function
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, SPREAD, Const, Unknown, Value, is_none
from tflint_ckpt.libraries.settings import options
from tflint_ckpt.libraries.settings.options import Words, is_text

models = Models("fire")

_FLAG = re.compile(r"--|-[a-zA-Z]")
_SEPARATOR = "-"
"""It ends the arguments of one call."""


class _BareWords(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(node.id)


def _literal(text: str) -> Value:
    """A word as the Python literal that it spells, in which a name stands for its own text."""
    if HOLE in text:
        return Unknown()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(text, mode="eval")
        if not isinstance(tree.body, ast.BinOp):
            return lift(ast.literal_eval(_BareWords().visit(tree)))
    except (MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
        pass
    return Const(text)


def _split(
    words: list[str], names: list[str], *, takes_any: bool
) -> tuple[dict[str, str], list[str], list[str]]:
    """The text for each keyword, the positional words, and the flags that are left to others."""
    named: dict[str, str] = {}
    positional: list[str] = []
    others: list[str] = []
    while words:
        word, *words = words
        if not _FLAG.match(word):
            positional.append(word)
            continue
        name, equals, text = word.lstrip("-").partition("=")
        name, taken = name.replace("-", "_"), [word]
        if not equals and words and not _FLAG.match(words[0]):
            text, *words = words
            taken.append(text)
        elif not equals:
            is_negated = name not in names and name.startswith("no")
            name, text = (name[2:], "False") if is_negated else (name, "True")
        initials = [each for each in names if each[0] == name]
        if name in names or takes_any:
            named[name] = text
        elif len(initials) == 1:
            named[initials[0]] = text
        else:
            others += taken
    return named, positional, others


def _call(rt: Runtime, callee: Value, function: Value | None, words: Words) -> tuple[Value, Words]:
    """Call a function, method or class. The second result is what it leaves of the words."""
    if not isinstance(function, Function):
        return callee.call(rt, (), {}), words
    signature, end = function.node.args, [*words.texts, _SEPARATOR].index(_SEPARATOR)
    ordered = [*signature.posonlyargs, *signature.args][callee is not function :]
    names = [parameter.arg for parameter in (*ordered, *signature.kwonlyargs)]
    named, positional, others = _split(words.texts[:end], names, takes_any=bool(signature.kwarg))
    is_vague = words.may_hide_flags(rt, positional)

    def read(parameter: ast.arg, name: str, text: str | None, flag: str) -> Value:
        value = function.defaults.get(name, Unknown()) if text is None else _literal(text)
        value = Unknown() if is_vague else value
        if not words.typed:
            return value
        where = Location.point(function.location.path, parameter.lineno, parameter.col_offset + 1)
        typed = [] if text is None else [Typed(flag, (text,))]
        origin = Origin(Source.FLAG, flag or name, where)
        return rt.settings.read(origin, value, given=bool(typed), typed=typed)

    args, kwargs = [], {}
    for parameter in ordered:
        text = named.pop(parameter.arg, None)
        if text is None and positional and not isinstance(callee, Class):
            text = positional.pop(0)
        args.append(read(parameter, parameter.arg, text, f"--{parameter.arg}"))
    if rest := signature.vararg:
        args += [read(rest, f"{rest.arg}[{i}]", text, "") for i, text in enumerate(positional)]
        positional = []
    for parameter in signature.kwonlyargs:
        name = parameter.arg
        kwargs[name] = read(parameter, name, named.pop(name, None), f"--{name}")
    if more := signature.kwarg:
        kwargs |= {name: read(more, name, text, f"--{name}") for name, text in named.items()}
        kwargs |= {SPREAD: Unknown()} if is_vague else {}
    left = [*positional, *others]
    left += words.texts[end if left else end + 1 :]
    return callee.call(rt, args, kwargs), words._replace(texts=left)


def _members(rt: Runtime, component: Value) -> dict[str, Value]:
    if isinstance(component, Dict):
        return {key.text(rt): value for key, value in component.pairs()[0]}
    if is_none(component):
        caller = rt.code.callers[0]
        component, names = caller.module, list(caller.globals)
    elif isinstance(component, Instance):
        inherited = (
            n for cls in component.cls.mro for n, m in cls.attributes.items() if m.user_code
        )
        names = [*inherited, *component.attributes]
    else:
        return {}
    public = (str(name) for name in names if not str(name).startswith("_"))
    members = {name: component.attribute(rt, name) for name in public}
    return {
        name: member
        for name, member in members.items()
        if isinstance(member, Function | Bound | Class | Instance)
    }


def _launch(rt: Runtime, component: Value, words: Words, depth: int = 0) -> Value:
    if isinstance(component, Function | Bound):
        function = component.function if isinstance(component, Bound) else component
        result, words = _call(rt, component, function, words)
        if words.texts and isinstance(result, Instance | Dict):
            return _launch(rt, result, words, depth + 1)
        return result
    if isinstance(component, Class):
        component, words = _call(rt, component, component.lookup("__init__"), words)
    members = _members(rt, component)
    routines = [name for name, member in members.items() if isinstance(member, Function | Bound)]
    texts = words.texts[words.texts[:1] == [_SEPARATOR] :]
    given = [word for word in texts[:1] if not _FLAG.match(word)]
    origin = Origin(Source.FLAG, "sub" * depth + "command", rt.location)
    chosen = options.read_subcommand(rt, origin, given, routines)
    name, words = chosen.text(rt), words._replace(texts=texts[len(given) :])
    if member := members.get(name) or members.get(name.replace("-", "_")):
        return _launch(rt, member, words, depth + 1)
    if not routines or HOLE not in name:
        rt.gap("the command that `fire.Fire` runs is not known")
        return Unknown()
    with rt.paths.depending(chosen.origins):
        return rt.paths.fork(partial(_launch, rt, members[n], words, depth + 1) for n in routines)


@models.function("Fire", ignores="name serialize")
def fire(rt: Runtime, component: Value = NONE, command: Value = NONE) -> Value:
    words = options.arguments(rt, _split_command(command))
    # What follows the last `--` is for Fire itself.
    ends = [index for index, word in enumerate(words.texts) if word == "--"]
    return _launch(rt, component, words._replace(texts=words.texts[: ends[-1] if ends else None]))


def _split_command(command: Value) -> Value:
    try:
        return lift(shlex.split(command.plain())) if is_text(command) else command
    except ValueError:
        return Unknown()
