"""Object-based saves and restores that cannot be reported at the moment of a call.

A restore also fills variables that are built after it, and a save may lie beyond the point where
training is cut.
"""

import weakref

from . import object_keys
from .patching import around

MYPY = False
if MYPY:
    from typing import Any, Callable

    from .recorder import Line, Recorder


class Ledger(object):
    def __init__(self, recorder):
        # type: (Recorder) -> None
        self._recorder = recorder
        self._restores = []  # type: list[tuple[Any, Any, Line | None, str]]
        self._roots = []  # type: list[_Root]
        recorder.on_cut(self._predict)
        recorder.last_words.append(self._report_unsaved)

        @around(recorder, "transfer")
        def keep_order(transfer, *args, **kwargs):
            # type: (Callable[..., None], *Any, **Any) -> None
            self.settle()
            transfer(*args, **kwargs)

        @around(recorder, "stop")
        def close(stop, reason, **details):
            # type: (Callable[..., None], str, **Any) -> None
            try:
                self.settle()
            finally:
                stop(reason, **details)

    def made(self, checkpoint):
        # type: (Any) -> None
        stack = self._recorder.stack()
        # Keras 2 gives each model a checkpoint of its own, which refers to it weakly.
        if stack and not isinstance(getattr(checkpoint, "_root", None), weakref.ref):
            self._roots.append(_Root(checkpoint, stack))

    def managed(self, checkpoint, prefix):
        # type: (Any, str) -> None
        for root in self._roots:
            if root.checkpoint is checkpoint:
                root.path = prefix + "-1"
                root.lines += self._recorder.stack()

    def save(self, view, path):
        # type: (Any, Any) -> None
        for root in self._roots:
            root.was_saved |= root.view is view
        self._report("save", view, path)

    def restore(self, view, path, eager, purpose="load"):
        # type: (Any, Any, bool, str) -> None
        for root in self._roots:
            root.was_restored |= root.view is view
        if not eager or not _may_grow(view):
            self._report("restore", view, path, purpose=purpose)
            return
        stack = self._recorder.stack()
        expected = self._recorder.expected("restore", stack)
        site = expected["site"] if expected else next(iter(stack), None)
        self._restores.append((view, path, site, purpose))

    def settle(self):
        # type: () -> None
        """Report the waiting restores with the variables that they have by now."""
        restores, self._restores = self._restores, []
        for view, path, site, purpose in restores:
            self._report("restore", view, path, site, purpose)

    def _predict(self, item):
        # type: (dict[str, Any]) -> bool
        if (item["kind"], item["matching"]) != ("save", "object") or not item["saver"]:
            return False
        path, first, last = item["saver"]
        for root in reversed(self._roots):
            if any(line[0] == path and first <= line[1] <= last for line in root.lines):
                self._report_future(root, item["site"])
                return True
        return False

    def _report_unsaved(self):
        # type: () -> None
        for root in self._roots:
            # One that only restored, and has no manager, is taken for a source of initial values.
            if not root.was_saved and (root.path or not root.was_restored):
                self._report_future(root, root.lines[0])

    def _report_future(self, root, site):
        # type: (_Root, Line) -> None
        root.was_saved = True
        root.checkpoint._maybe_create_save_counter()
        self._report("save", root.view, root.path, site)

    def _report(self, kind, view, path, site=None, purpose="load"):
        # type: (str, Any, Any, Line | None, str) -> None
        if object_keys.has_registered_savers(view):
            self._recorder.gap("an object has a registered saver, whose keys are not known")
        self._recorder.transfer(kind, "object", path, object_keys.entries(view), site, purpose)


class _Root(object):
    """A `tf.train.Checkpoint` that the program may save some time."""

    def __init__(self, checkpoint, lines):
        # type: (Any, list[Line]) -> None
        self.checkpoint = checkpoint
        self.lines = lines
        self.view = checkpoint._saver._graph_view
        self.path = None  # type: str | None
        self.was_saved = self.was_restored = False


def _may_grow(view):
    # type: (Any) -> bool
    """Whether it holds an unbuilt layer, an optimizer, or a module that may build itself lazily."""
    for node in object_keys.nodes(view):
        if getattr(node, "built", None) is False or hasattr(node, "apply_gradients"):
            return True
        if not hasattr(node, "built") and hasattr(node, "submodules") and not node.variables:
            return True
    return False
