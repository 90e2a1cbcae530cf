"""`inspect`, `importlib`, `runpy` and `ast.literal_eval`."""

import ast

from tflint_ckpt.interpreter.classes import Class
from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.functions import Bound, Function
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.scopes import Module
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.signature import Model
from tflint_ckpt.interpreter.values import NONE, Const, Unknown, Value, is_none
from tflint_ckpt.libraries.adapters import known_text
from tflint_ckpt.libraries.builtins.attributes import listing
from tflint_ckpt.libraries.builtins.execution import (
    LONGEST_EXPRESSION,
    import_by_name,
    parse_expression,
)
from tflint_ckpt.libraries.builtins.iteration import kept, mapped
from tflint_ckpt.libraries.builtins.type_tests import is_instance
from tflint_ckpt.libraries.stdlib.named_tuples import named_tuple
from tflint_ckpt.libraries.stdlib.simple_types import SimpleNamespace

models = Models()


def _type_test(name: str) -> Model:
    return lambda rt, value: is_instance(rt, value, rt.library.resolve(rt, name))


models.function("inspect.isclass")(_type_test("builtins.type"))
models.function("inspect.isfunction")(_type_test("types.FunctionType"))
models.function("inspect.ismethod")(_type_test("types.MethodType"))
models.function("inspect.ismodule")(_type_test("types.ModuleType"))


def _definition(callee: Value) -> tuple[Function, bool]:
    """The user's function behind a callable, and whether its first argument is taken."""
    function = callee.lookup("__init__") if isinstance(callee, Class) else callee
    function = function.function if isinstance(function, Bound) else function
    if not isinstance(function, Function):
        raise NotKnown
    return function, function is not callee


def _specification(fields: str) -> Model:
    def describe(rt: Runtime, callee: Value, /) -> Value:
        function, _ = _definition(callee)
        arguments = function.node.args
        names = [parameter.arg for parameter in (*arguments.posonlyargs, *arguments.args)]
        defaults = tuple(function.defaults[name] for name in names if name in function.defaults)
        stars = [star and star.arg for star in (arguments.vararg, arguments.kwarg)]
        keyword_only = [parameter.arg for parameter in arguments.kwonlyargs]
        values = [names, *stars, defaults or None, keyword_only, Unknown(), Unknown()]
        cls = named_tuple(rt, Const("ArgSpec"), Const(fields))
        return rt.call(cls, *values[: len(fields.split())])

    return describe


models.function("inspect.getargspec")(_specification("args varargs keywords defaults"))
models.function("inspect.getfullargspec")(
    _specification("args varargs varkw defaults kwonlyargs kwonlydefaults annotations")
)


@models.function("inspect.signature")
def signature(rt: Runtime, callee: Value, /) -> Value:
    function, is_bound = _definition(callee)
    if function.attributes.has("__wrapped__"):
        raise NotKnown
    a = function.node.args
    declared = (*a.posonlyargs, *a.args, a.vararg, *a.kwonlyargs, a.kwarg)[is_bound:]
    parameters = Dict.of(
        {parameter.arg: Unknown(exists=True) for parameter in declared if parameter}
    )
    unknown = Unknown(exists=True)
    return SimpleNamespace({"parameters": parameters, "bind": unknown, "bind_partial": unknown})


@models.function("inspect.getmembers")
def members(rt: Runtime, owner: Value, predicate: Value = NONE) -> Value:
    def pair(name: Value) -> Value:
        return Tuple((name, rt.getattr(owner, known_text(name))))

    pairs = mapped(rt, listing(rt, owner), pair)
    if not is_none(predicate):
        pairs = kept(rt, pairs, lambda member: rt.call(predicate, member.item(rt, Const(1))))
    return List(pairs.content)


@models.function("importlib.import_module")
def import_module(rt: Runtime, name: Value, package: Value = NONE) -> Value:
    text = name.text(rt)
    if level := len(text) - len(text.lstrip(".")):
        text = f"{package.text(rt).rsplit('.', level - 1)[0]}.{text[level:]}".rstrip(".")
    return import_by_name(rt, text).tagged(name.origins)


@models.function("importlib.reload")
def reload(rt: Runtime, module: Value) -> Value:
    if isinstance(module, Module):
        rt.code.reload(module)
    return module


@models.function("runpy.run_path", "runpy.run_module", ignores="*args **kwargs")
def run_code(rt: Runtime, /) -> Value:
    rt.may_raise()
    rt.gap("the code that `runpy` runs is not followed")
    return Unknown()


@models.function("ast.literal_eval")
def literal_eval(rt: Runtime, source: Value, /) -> Value:
    expression = parse_expression(rt, source)
    if expression is None:
        text = source.value if isinstance(source, Const) else None
        if isinstance(text, str) and len(text) <= LONGEST_EXPRESSION:
            return rt.fail("SyntaxError")
        rt.may_raise()
        raise NotKnown
    try:
        return lift(ast.literal_eval(expression), source.origins)
    except (TypeError, ValueError) as error:
        return rt.fail(type(error).__name__)
