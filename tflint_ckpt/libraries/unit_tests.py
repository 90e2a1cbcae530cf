"""Running one unit test, as unittest, absl and pytest do."""

import ast
import posixpath
from collections.abc import Iterator, Sequence

from tflint_ckpt.core.detour import Callee
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.interpreter.classes import Class
from tflint_ckpt.interpreter.functions import Function, is_generator
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import Builtin, Native, harmless, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.scopes import Module
from tflint_ckpt.interpreter.signals import Halt
from tflint_ckpt.interpreter.values import Unknown, Value
from tflint_ckpt.libraries.stdlib.os_path import Path
from tflint_ckpt.libraries.stdlib.tempfile_ import temporary_path

models = Models()
models.alias(
    "unittest.TestCase",
    "absl.testing.absltest.TestCase",
    "absl.testing.parameterized.TestCase",
    "keras.testing.TestCase",
    "tf.test.TestCase",
)

_SET_UP = ("setUpClass", "setup_class", "setUp", "setup_method")


@models.cls("unittest.TestCase")
class UnitTestCase(Native):
    types = ("unittest.TestCase",)
    idle = harmless("__init__", "setUp", "setUpClass", "addCleanup")

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name == "subTest" or name.startswith("assert"):
            return Builtin(name, lambda rt, /, *args, **kwargs: Unknown())
        return self.member(rt, name) or Unknown(library="tensorflow", member=name)

    @method()
    def get_temp_dir(self, rt: Runtime) -> Value:
        return temporary_path(rt)

    @method(ignores="*args **kwargs")
    def create_tempdir(self, rt: Runtime) -> Value:
        path = temporary_path(rt)
        folder = Path.of(rt, path)
        folder.set_attribute(rt, "full_path", path)
        return folder


def run_test(rt: Runtime, module: Module, test: Callee) -> None:
    """With its first set of parameters. It halts rather than guess an argument."""
    holder: Value = module
    function = module.attribute(rt, test.owner or test.name)
    if isinstance(cls := function, Class):
        holder, function = rt.call(cls), cls.lookup(test.name)
    if not isinstance(function, Function):
        raise Halt(Gap(rt.location, f"a decorator of `{test}` is not followed"))
    fixtures = _Fixtures(rt, module, _first_case(rt, module, function, bool(test.owner)))
    for name in _SET_UP:
        if isinstance(cls, Class) and (set_up := cls.lookup(name)):
            count = len(set_up.parameters) - 1 if isinstance(set_up, Function) else 0
            rt.invoke(holder, name, *[Unknown()] * count)
    rt.invoke(holder, test.name, **fixtures.arguments(function))


def _first_case(
    rt: Runtime, module: Module, function: Function, is_method: bool
) -> dict[str, Value]:
    case: dict[str, Value] = {}
    for name, call in _decorators(function):
        if name not in ("parametrize", "parameters", "named_parameters"):
            continue
        used = (node.id for node in ast.walk(call) if isinstance(node, ast.Name))
        names = {each: found for each in used if (found := module.attribute(rt, each))}
        given = _items(rt, rt.code.evaluate(ast.copy_location(ast.Tuple(call.args), call), names))
        if name == "parametrize":
            listed = (
                [given[0]] if "builtins.str" in (given[0].types or ()) else _items(rt, given[0])
            )
            keys = " ".join(each.text(rt) for each in listed).replace(",", " ").split()
            first = _items(rt, given[-1])[0]
            case.update(zip(keys, _items(rt, first) if keys[1:] else [first], strict=False))
            continue
        first = _items(rt, given[0])[0] if len(given) == 1 else given[0]
        keys = function.parameters[is_method:]
        if isinstance(first, Dict):
            case.update((key, found) for key in keys if (found := first.entries.own(key)))
        else:
            is_row = not {"builtins.tuple", "builtins.list"}.isdisjoint(first.types or ())
            row = _items(rt, first) if is_row else [first]
            case.update(zip(keys, row[name == "named_parameters" :], strict=False))
    return case


def _items(rt: Runtime, value: Value) -> Sequence[Value]:
    if items := value.elements(rt).items:
        return items
    raise Halt(Gap(rt.location, "the parameters of this test are not known"))


def _decorators(function: Function) -> Iterator[tuple[str, ast.Call]]:
    for node in getattr(function.node, "decorator_list", ()):
        call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
        yield ast.unparse(call.func).rpartition(".")[2], call


class _Fixtures:
    """Those of a test's file, and of each `conftest.py` above it."""

    def __init__(self, rt: Runtime, module: Module, case: dict[str, Value]) -> None:
        self._rt, self._values = rt, case
        self._defined: dict[str, Function] = {}
        folders = module.path.split("/")[:-1]
        above = (posixpath.join(*folders[:n], "conftest.py") for n in range(len(folders) + 1))
        homes = [rt.code.import_file("conftest", path) for path in above if rt.files.is_file(path)]
        automatic = []
        for home in (each for each in (*homes, module) if isinstance(each, Module)):
            for node in rt.code.statements(home.path):
                found = home.attribute(rt, node.name) if isinstance(node, ast.FunctionDef) else None
                if isinstance(found, Function) and (
                    mark := dict(_decorators(found)).get("fixture")
                ):
                    self._defined[found.name] = found
                    automatic += [found.name] * ("autouse=True" in ast.unparse(mark))
        for name in automatic:
            self._value(name)

    def arguments(self, function: Function) -> dict[str, Value]:
        names = (name for name in function.parameters if name != "self")
        wanted = (name for name in names if name in self._values or name not in function.defaults)
        return {name: self._value(name) for name in wanted}

    def _value(self, name: str) -> Value:
        if name not in self._values:
            self._values[name] = self._make(name)
        return self._values[name]

    def _make(self, name: str) -> Value:
        rt = self._rt
        if fixture := self._defined.pop(name, None):
            made = rt.call(fixture, **self.arguments(fixture))
            return (
                rt.library.call(rt, "builtins.next", made) if is_generator(fixture.node) else made
            )
        if name in ("tmp_path", "tmpdir"):
            return Path.of(rt, temporary_path(rt))
        if name in ("capsys", "capfd", "caplog", "recwarn"):
            return Unknown()
        raise Halt(Gap(rt.location, f"the fixture `{name}` is not modelled"))
