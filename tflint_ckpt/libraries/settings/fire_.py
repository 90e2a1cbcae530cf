"""Python Fire, which makes flags of a function's parameters and commands of an object's members."""

import ast
from dataclasses import dataclass, field
from functools import partial

from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Origin, Source
from tflint_ckpt.core.run import Typed
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter.containers import Dict, lift
from tflint_ckpt.interpreter.functions import Bound, Function
from tflint_ckpt.interpreter.objects import Class, Instance
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Const, Kwargs, Unknown, Value, is_none, string
from tflint_ckpt.libraries.stdlib.argv import argv, words_of

models = Models("fire")


@dataclass
class _Words:
    positional: list[str] = field(default_factory=list)
    flags: dict[str, str] = field(default_factory=dict)


def _split(typed: list[str]) -> _Words:
    words = _Words()
    while typed:
        word, *typed = typed
        if not word.startswith("--"):
            words.positional.append(word)
            continue
        name, equals, text = word[2:].partition("=")
        if not equals:
            takes_next = typed and not typed[0].startswith("--")
            text, *typed = typed if takes_next else ("True", *typed)
        words.flags[name.replace("-", "_")] = text
    return words


def _literal(text: str) -> Value:
    """A word as the Python literal that it spells, or else as a string."""
    try:
        return string(text) if HOLE in text else lift(ast.literal_eval(text))
    except (SyntaxError, TypeError, ValueError):
        return Const(text)


def _arguments(rt: Runtime, function: Value | None, words: _Words, *, skip: int = 0) -> Kwargs:
    if not isinstance(function, Function):
        return {}
    named = {}
    path, signature = function.location.path, function.node.args
    for parameter in (*signature.args, *signature.kwonlyargs)[skip:]:
        name = parameter.arg
        text = words.flags.get(name, "False" if f"no{name}" in words.flags else None)
        if text is None and words.positional:
            text = words.positional.pop(0)
        value = function.defaults.get(name, Unknown()) if text is None else _literal(text)
        where = Location.point(path, parameter.lineno, parameter.col_offset + 1)
        origin = Origin(Source.FLAG, f"--{name}", where)
        typed = [] if text is None else [Typed(origin.name, (text,))]
        named[name] = rt.settings.read(origin, value, given=bool(typed), typed=typed)
    return named


def _commands(rt: Runtime, component: Value) -> dict[str, Value]:
    if isinstance(component, Dict):
        return {key.text(rt): value for key, value in component.pairs()[0]}
    if is_none(component):
        caller = rt.code.callers[0]
        component, names = caller.module, list(caller.globals)
    elif isinstance(component, Instance):
        names = [name for base in component.cls.mro for name in base.attributes]
    else:
        return {}
    members = {str(name): component.attribute(rt, str(name)) for name in names}
    return {
        name: member
        for name, member in members.items()
        if isinstance(member, Function | Bound) and not name.startswith("_")
    }


def _launch(rt: Runtime, component: Value, words: _Words) -> Value:
    if isinstance(component, Function):
        return component.call(rt, (), _arguments(rt, component, words))
    if isinstance(component, Bound):
        return component.call(rt, (), _arguments(rt, component.function, words, skip=1))
    if isinstance(component, Class):
        named = _arguments(rt, component.lookup("__init__"), _Words(flags=words.flags), skip=1)
        component = component.call(rt, (), named)
    commands = _commands(rt, component)
    word, *rest = words.positional or [HOLE]
    origin = Origin(Source.FLAG, "command", rt.location)
    typed = [] if word == HOLE else [Typed("", (word,))]
    chosen = rt.settings.read(
        origin, string(word), given=bool(typed), choices=commands, typed=typed
    )
    arms = {
        name: partial(_launch, rt, command, _Words(list(rest), words.flags))
        for name, command in commands.items()
    }
    name = chosen.text(rt).replace("-", "_")
    if name in arms:
        return arms[name]()
    if not arms or HOLE not in name:
        rt.gap("the command that `fire.Fire` runs is not known")
        return Unknown()
    with rt.paths.depending(chosen.origins):
        return rt.paths.fork(arms.values())


@models.function("Fire", ignores="**kwargs")
def fire(rt: Runtime, component: Value = NONE, command: Value = NONE) -> Value:
    typed = words_of(rt, argv(rt))[0][1:] if is_none(command) else words_of(rt, command)[0]
    return _launch(rt, component, _split(typed))
