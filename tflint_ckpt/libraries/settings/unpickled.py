"""What a pickle holds: most often data, but possibly an object that builds a model."""

import re

from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Args, Kwargs, Unknown, Value, origins_of

_METHOD = re.compile(rb"^[ \t]+def[ \t]+(\w+)\(\s*self\b", re.M)
_OF_DATA = frozenset(name for kind in (list, dict, set, str) for name in dir(kind))


class Unpickled(Unknown):
    """A pickle's content, or a part of it."""

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return rt.library.method(self, name) or Unpickled(self.origins, member=name)

    def item(self, rt: Runtime, key: Value) -> Value:
        return Unpickled(origins_of(self, key))

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        if self.member not in _OF_DATA and self.member.encode() in _model_methods(rt):
            rt.gap(f"`{self.member}` of an unpickled object is not followed")
        return super().call(rt, args, kwargs)


def _model_methods(rt: Runtime) -> set[bytes]:
    """The methods in files that import a framework. A pickle imports its classes by itself."""
    found = rt.state(_Methods)
    if found.names is None:
        texts = (rt.files.read(path) or b"" for path in rt.disk.file_list.all_sources())
        imports = rf"(?m)^\s*(?:from|import)\s.*\b(?:{'|'.join(rt.library.frameworks)})\b"
        models = filter(re.compile(imports.encode()).search, texts)
        found.names = {name for text in models for name in _METHOD.findall(text)}
    return found.names


class _Methods:
    names: set[bytes] | None = None
