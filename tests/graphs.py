"""Running small programs under the interpreter, with the models of TensorFlow."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from snippets import MemoryFiles, Outcome

from tflint_ckpt import frameworks, libraries, syntax
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Origin, Source
from tflint_ckpt.core.shape import Shape
from tflint_ckpt.core.target import Target, Version
from tflint_ckpt.interpreter.imports import Module
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.program import guarded
from tflint_ckpt.interpreter.registry import Library
from tflint_ckpt.interpreter.runtime import Environment, Runtime
from tflint_ckpt.interpreter.values import Unknown, Value

_LIBRARY = Library(libraries.INDEX | frameworks.INDEX)


@dataclass
class _Files(MemoryFiles):
    data: Mapping[str, bytes] = field(default_factory=dict)

    def read(self, path: str) -> bytes | None:
        return self.data.get(path) or super().read(path)


def _flag(rt: Runtime, name: Value, value: Value) -> Value:
    return value.tagged(frozenset({Origin(Source.FLAG, name.plain(), Location("main.py"))}))


def interpret(
    source: str, data: Mapping[str, bytes] | None = None, version: Version = (1, 15)
) -> Outcome:
    """Interpret a script, which may use the value `unknown` and call `flag(name, value)`."""
    files = _Files({"main.py": source}, data=data or {})

    def parse(path: str) -> syntax.ParsedFile:
        return syntax.parse(path, files.read(path) or b"")

    target = Target().narrow(version, version, "the recordings")
    rt = Runtime(Environment(files, parse, _LIBRARY, target), Command("main.py"), {})
    module = Module("__main__", "main.py")
    module.scope.names.update(unknown=Unknown(), flag=Builtin("flag", _flag))

    def start() -> None:
        rt.importer.start(".")
        rt.importer.run(module)

    return Outcome(rt, module, guarded(rt, "main.py", start))


def sizes(shape: Shape) -> list[int | None] | None:
    return None if shape is None else [dim.size for dim in shape]
