"""Whether the running code is Python 2, and what that means for imports and dicts."""

from __future__ import annotations

import posixpath
from functools import cached_property
from typing import TYPE_CHECKING

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.inventory import Gap, Variable
from tflint_ckpt.core.origin import NO_ORIGINS, Origin, Origins, Source

if TYPE_CHECKING:
    from tflint_ckpt.interpreter.containers import Dict
    from tflint_ckpt.interpreter.runtime import Runtime
    from tflint_ckpt.interpreter.values import Value
    from tflint_ckpt.syntax import ParsedFile

CHANGED_BUILTINS = frozenset({"bytes", "filter", "map", "range", "zip"})
"""Those that `library/builtins/python2.py` models anew."""


class Dialect:
    def __init__(self, rt: Runtime) -> None:
        self._rt = rt
        self._sources: dict[str, ParsedFile | None] = {}

    @property
    def python(self) -> int | None:
        """The major version of the running code; None when it may be either."""
        rt = self._rt
        if self._needs_python2(rt.frame.scope.module.path):
            return 2
        if self._of_run:
            return self._of_run
        if any(self._needs_python2(module.path) for module in rt.importer.modules.values()):
            return 2
        return 3 if rt.env.must_have(Behaviour.NEEDS_PYTHON_3) else None

    def python_for(self, feature: str) -> int | None:
        """The version whose behaviour applies, given the module's `__future__` imports."""
        source = self._source(self._rt.frame.scope.module.path)
        return 3 if source and feature in source.futures else self.python

    def load(self, name: str) -> Value:
        """What `import name` loads. Python 2 looks in the importer's own package first."""
        rt = self._rt
        here, exists = rt.frame.scope.module, rt.files.is_file
        folder = posixpath.dirname(here.path)
        sibling = posixpath.join(folder, name.partition(".")[0])
        paths = {f"{sibling}.py", f"{sibling}/__init__.py"} - {here.path}
        is_old = folder and here.name != "__main__" and self.python_for("absolute_import") == 2
        if is_old and exists(f"{folder}/__init__.py") and any(map(exists, paths)):
            return rt.importer.load_relative(here, 1, name)
        return rt.importer.load(name)

    def order_of(self, mapping: Dict) -> Origins:
        """What the order of a dict's keys depends on."""
        is_plain = len(mapping.entries) > 1 and "collections.OrderedDict" not in mapping.types
        if is_plain and self.python == 2:
            return frozenset({Origin(Source.HASH, "a dict", self._rt.location)})
        return NO_ORIGINS

    def doubts_about(self, variable: Variable) -> list[Gap]:
        """In a loop over a dict, only a variable that is named after its entry is certain."""
        rt = self._rt
        places = sorted(origin.location for origin in rt.control if origin.source is Source.HASH)
        is_named = any(frame.item and frame.item in variable.key for frame in rt.frames)
        if not places or (is_named and not variable.auto_names):
            return []
        return [Gap(places[0], "the order of a dict in Python 2 is not known")]

    @cached_property
    def _of_run(self) -> int | None:
        return self._rt.env.python()

    def _needs_python2(self, path: str) -> bool:
        source = self._source(path)
        return source is not None and source.needs_python2

    def _source(self, path: str) -> ParsedFile | None:
        if path not in self._sources:
            self._sources[path] = self._rt.environment.parse(path)
        return self._sources[path]
