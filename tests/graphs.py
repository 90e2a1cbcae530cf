"""Running small programs under the interpreter, with the models of TensorFlow."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from snippets import MemoryFiles, Outcome, run_main

from tflint_ckpt.core.environment import paired
from tflint_ckpt.core.file_list import FileList
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Origin, Source
from tflint_ckpt.core.shape import Shape
from tflint_ckpt.core.target import ANY_KERAS, Target, Version
from tflint_ckpt.frameworks.library import LIBRARY
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value


@dataclass
class _Files(MemoryFiles):
    data: Mapping[str, bytes] = field(default_factory=dict)

    def read(self, path: str) -> bytes | None:
        return self.data.get(path) or super().read(path)


def _flag(rt: Runtime, name: Value, value: Value) -> Value:
    return value.tagged(frozenset({Origin(Source.FLAG, name.plain(), Location("main.py"))}))


def interpret(
    source: str,
    data: Mapping[str, bytes] | None = None,
    version: Version = (1, 15),
    keras: Version | None = None,
) -> Outcome:
    """Interpret a script, which may use the value `unknown` and call `flag(name, value)`."""
    files = _Files({"main.py": source}, data=data or {})
    env = paired(Target(version, version), Target(keras, keras) if keras else ANY_KERAS)
    names = {"flag": Builtin("flag", _flag)}
    return run_main(files, names, library=LIBRARY, env=env, file_list=FileList())


def sizes(shape: Shape) -> list[int | None] | None:
    return None if shape is None else [dim.size for dim in shape]
