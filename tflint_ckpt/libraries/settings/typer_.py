"""Typer, which makes a `click` command of a function's signature."""

import ast
from collections.abc import Iterator

import click

from tflint_ckpt.core.location import Location
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.functions import Function
from tflint_ckpt.interpreter.heap import Cell, union
from tflint_ckpt.interpreter.native import Builtin, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, SPREAD, TRUE, Args, Const, Kwargs, Unknown, Value
from tflint_ckpt.libraries.settings.click_ import ClickCommand
from tflint_ckpt.libraries.settings.click_parameters import Parameter
from tflint_ckpt.libraries.settings.options import is_text
from tflint_ckpt.libraries.settings.readers import Reader

models = Models("typer")
for _name in ("echo", "secho", "style"):
    models.alias(f"click.{_name}", f"typer.{_name}")

_TYPES = {
    **{name: f"builtins.{name}" for name in ("int", "float", "str", "bool")},
    "Path": "pathlib.Path",
}
_ONLY_CHECKED = ("min", "max", "exists", "file_okay", "dir_okay", "readable", "rich_help_panel")


class _Declaration(Value):
    def __init__(self, kind: type[click.Parameter], args: Args, spec: Kwargs) -> None:
        self.kind, self.args = kind, args
        self.spec = {name: value for name, value in spec.items() if name not in _ONLY_CHECKED}


@models.function("Option")
def option(rt: Runtime, /, *args: Value, **spec: Value) -> Value:
    return _Declaration(click.Option, args, spec)


@models.function("Argument")
def argument(rt: Runtime, /, *args: Value, **spec: Value) -> Value:
    return _Declaration(click.Argument, args, spec)


def _unwrapped(rt: Runtime, function: Function, node: ast.expr | None) -> tuple[str, Value | None]:
    """The name of an annotation's type, and the declaration that `Annotated` adds to it."""
    match node:
        case ast.Subscript(wrapper, ast.Tuple([inner, extra])) if _last(wrapper) == "Annotated":
            names = {
                str(key.text(rt)): v for key, v, _ in function.closure.module.scope.names.listing()
            }
            return _unwrapped(rt, function, inner)[0], rt.code.evaluate(extra, names)
        case ast.Subscript(wrapper, inner) if _last(wrapper) == "Optional":
            return _unwrapped(rt, function, inner)
        case ast.BinOp(inner, ast.BitOr(), ast.Constant(None)):
            return _unwrapped(rt, function, inner)
    return "" if node is None else _last(node), None


def _last(node: ast.expr) -> str:
    return node.id if isinstance(node, ast.Name) else getattr(node, "attr", "?")


def _parameter(rt: Runtime, function: Function, parameter: ast.arg) -> Parameter:
    name, default = parameter.arg, function.defaults.get(parameter.arg)
    kind, declared = _unwrapped(rt, function, parameter.annotation)
    flags: Args = declared.args if isinstance(declared, _Declaration) else ()
    if isinstance(default, _Declaration):
        declared, flags = default, default.args[1:]
        default = default.args[0] if default.args else default.spec.get("default")
    if declared is None:
        declared = _Declaration(click.Argument if default is None else click.Option, (), {})
    if not isinstance(declared, _Declaration) or (kind and kind not in _TYPES):
        return Parameter(rt, click.Option, (), {SPREAD: Unknown()})
    spec = {**declared.spec, "required": TRUE} if default is None else dict(declared.spec)
    if default is not None:
        spec["default"] = default
    if "callback" in spec:
        spec[SPREAD] = Unknown()
    if not kind and default is not None and not is_text(default):
        kind = (default.types or ("",))[0].removeprefix("builtins.")
    spec["type"] = rt.library.resolve(rt, _TYPES.get(kind, "builtins.str"))
    flag = name.replace("_", "-")
    if declared.kind is click.Option and kind == "bool":
        del spec["type"]
        spec["is_flag"] = TRUE
        flags = flags or [Const(f"--{flag}/--no-{flag}")]
    names = [Const(name), *(flags or [Const(f"--{flag}")])]
    made = Parameter(
        rt, declared.kind, names[: 1 if declared.kind is click.Argument else None], spec
    )
    made.location = Location.point(
        function.location.path, parameter.lineno, parameter.col_offset + 1
    )
    return made


def _parameters(rt: Runtime, function: Value) -> Iterator[Parameter]:
    if not isinstance(function, Function) or function.node.args.vararg:
        yield Parameter(rt, click.Option, (), {SPREAD: Unknown()})
        return
    for parameter in (*function.node.args.args, *function.node.args.kwonlyargs):
        yield _parameter(rt, function, parameter)


def _command(
    rt: Runtime, function: Value, name: Value, spec: Kwargs, *, is_group: bool
) -> ClickCommand:
    function.set_attribute(rt, "__click_params__", Tuple(_parameters(rt, function)))
    return ClickCommand(rt, function, name, spec, is_group=is_group)


@models.function()
def run(rt: Runtime, function: Value) -> Value:
    return rt.call(_command(rt, function, NONE, {}, is_group=False))


@models.cls("Typer")
class Typer(Reader):
    types = ("typer.Typer",)
    unmodelled = frozenset({"add_typer", "info", "registered_commands", "registered_callback"})

    def __init__(self) -> None:
        super().__init__()
        self._commands: Cell[tuple[ClickCommand, ...]] = Cell((), union)

    @method("__init__", ignores="name help no_args_is_help add_completion rich_* pretty_*")
    def initialize(self, rt: Runtime) -> None:
        """Any other argument may change how the words are read."""

    def _decorator(self, name: Value, spec: Kwargs, *, is_group: bool) -> Value:
        def declare(rt: Runtime, function: Value) -> Value:
            command = _command(rt, function, name, spec, is_group=is_group)
            self._commands.set(rt.heap, (*self._commands.get(), command))
            return function

        return Builtin("typer.decorator", declare)

    @method()
    def command(self, rt: Runtime, name: Value = NONE, **spec: Value) -> Value:
        return self._decorator(name, spec, is_group=False)

    @method()
    def callback(self, rt: Runtime, **spec: Value) -> Value:
        return self._decorator(NONE, spec, is_group=True)

    @method("__call__")
    def main(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
        commands = [each for each in self._commands.get() if each.selector is None]
        groups = [each for each in self._commands.get() if each.selector]
        if self.is_lost:
            rt.gap("it is not known which command Typer runs")
        if len(commands) == 1 and not groups:
            return commands[0].call(rt, args, kwargs)
        nothing = Builtin("typer.Typer", lambda rt: None)
        group = groups[-1] if groups else ClickCommand(rt, nothing, NONE, {}, is_group=True)
        for command in commands:
            group.add_command(rt, command)
        return group.call(rt, args, kwargs)
