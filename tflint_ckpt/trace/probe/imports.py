"""Calling back when a module has been imported, before anything can copy names out of it."""

import importlib
import sys

MYPY = False
if MYPY:
    from typing import Any, Callable


class Watcher(object):
    """A finder for `sys.meta_path` that leaves the finding to the others."""

    def __init__(self):
        # type: () -> None
        self._callbacks = {}  # type: dict[str, list[Callable[[Any], None]]]
        self._finding = set()  # type: set[str]

    def watch(self, name, callback):
        # type: (str, Callable[[Any], None]) -> None
        if name in sys.modules:
            callback(sys.modules[name])
        else:
            self._callbacks.setdefault(name, []).append(callback)

    def imported(self, name, module):
        # type: (str, Any) -> None
        for callback in self._callbacks.pop(name, ()):
            callback(sys.modules.get(name, module))

    def find_spec(self, name, path=None, target=None):
        # type: (str, Any, Any) -> Any
        if name not in self._callbacks:
            return None
        for finder in sys.meta_path:
            if finder is not self and hasattr(finder, "find_spec"):
                spec = finder.find_spec(name, path, target)
                if spec is not None:
                    if hasattr(spec.loader, "exec_module"):
                        spec.loader = _NotifyingLoader(spec.loader, name, self)  # type: ignore[assignment]
                    return spec
        return None

    def find_module(self, name, path=None):
        # type: (str, Any) -> Watcher | None
        """Python 2's protocol, together with `load_module`."""
        return self if name in self._callbacks and name not in self._finding else None

    def load_module(self, name):
        # type: (str) -> Any
        self._finding.add(name)
        try:
            module = importlib.import_module(name)
        finally:
            self._finding.discard(name)
        self.imported(name, module)
        return module


class _NotifyingLoader(object):
    def __init__(self, loader, name, watcher):
        # type: (Any, str, Watcher) -> None
        self._loader, self._name, self._watcher = loader, name, watcher

    def __getattr__(self, name):
        # type: (str) -> Any
        return getattr(self._loader, name)

    def exec_module(self, module):
        # type: (Any) -> None
        self._loader.exec_module(module)
        self._watcher.imported(self._name, module)
