"""Object-based saves and restores, which are not all known at the moment of a call.

A restore also fills variables that are built after it, and a save may lie beyond the point where
training is cut.
"""

import weakref

from . import object_keys

MYPY = False
if MYPY:
    from typing import Any

    from .recorder import Line, Recorder


class ObjectTracker(object):
    def __init__(self, recorder):
        # type: (Recorder) -> None
        self.recorder = recorder
        self._restores = {}  # type: dict[int, tuple[Any, list[str]]]
        """By the number of its report, the view of each eager restore and the keys reported."""
        self._held = []  # type: list[Any]
        """Their roots, since the view of a Keras 2 model does not keep it alive."""
        self._roots = []  # type: list[_Root]
        recorder.on_cut(self._predict)
        recorder.before_cut.append(self._report_unsaved)
        recorder.on_stop.append(lambda reason: self.amend(final=reason in ("finished", "cut")))
        recorder.is_waiting.append(self._awaits_variables)

    def made(self, checkpoint):
        # type: (Any) -> None
        stack = self.recorder.stack()
        # Keras 2 gives each model a checkpoint of its own, which refers to it weakly.
        if stack and not isinstance(getattr(checkpoint, "_root", None), weakref.ref):
            self._roots.append(_Root(checkpoint, stack))

    def managed(self, checkpoint, prefix):
        # type: (Any, str) -> None
        for root in self._roots:
            if root.checkpoint is checkpoint:
                root.path = prefix + "-1"
                root.lines += self.recorder.stack()

    def save(self, view, path):
        # type: (Any, Any) -> None
        for root in self._roots:
            root.was_saved |= root.view is view
        self.amend()
        self._report("save", view, path)

    def restore(self, view, path, eager, purpose="load"):
        # type: (Any, Any, bool, str) -> int | None
        """Gives the number by which `check` refers to it."""
        for root in self._roots:
            root.was_restored |= root.view is view
        nodes = object_keys.nodes(view)
        if any(_is_keras_3_model(node) and not node.built for node in nodes):
            self.recorder.gap("a Keras 3 model that is not built yet may keep initial values")
        number = self._report(
            "restore",
            view,
            path,
            purpose=purpose,
            partial=eager and _is_unbuilt(view),
            refuses_legacy=any(map(_is_new_keras_2_optimizer, nodes)),
        )
        if eager and number is not None:
            self._restores[number] = view, []
            self._held.append(nodes[0])
        return number

    def check(self, number, view, assertion):
        # type: (int | None, Any, str) -> None
        if number is not None:
            existing = self.recorder.listed(object_keys.serialize(view)[0])
            stack = self.recorder.stack()
            self.recorder.emit(
                "check", number=number, assertion=assertion, variables=existing, stack=stack
            )

    def amend(self, final=False):
        # type: (bool) -> None
        """Report the eager restores again, with the variables that they have by now."""
        for number, (view, keys) in list(self._restores.items()):
            entries, graph = object_keys.serialize(view)
            if final or keys != [entry[0] for entry in entries]:
                keys[:] = [entry[0] for entry in entries]
                variables = self.recorder.listed(entries)
                partial = not final and _is_unbuilt(view)
                self.recorder.emit(
                    "amendment", number=number, variables=variables, graph=graph, partial=partial
                )

    def _awaits_variables(self):
        # type: () -> bool
        return any(_is_unbuilt(view) for view, _ in list(self._restores.values()))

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

    def _report(self, kind, view, path, site=None, **details):
        # type: (str, Any, Any, Line | None, **Any) -> int | None
        if object_keys.has_registered_savers(view):
            self.recorder.gap("an object has a registered saver, whose keys are not known")
        entries, graph = object_keys.serialize(view)
        return self.recorder.transfer(kind, "object", path, entries, site, graph=graph, **details)


class _Root(object):
    """A `tf.train.Checkpoint` that the program may save some time."""

    def __init__(self, checkpoint, lines):
        # type: (Any, list[Line]) -> None
        self.checkpoint = checkpoint
        self.lines = lines
        self.view = checkpoint._saver._graph_view
        self.path = None  # type: str | None
        self.was_saved = self.was_restored = False


def _is_unbuilt(view):
    # type: (Any) -> bool
    """Whether it holds an unbuilt layer, or a module that may build itself lazily."""
    return any(
        node.built is False
        if hasattr(node, "built")
        else hasattr(node, "submodules") and not node.variables
        for node in object_keys.nodes(view)
        if not hasattr(node, "apply_gradients")
    )


def _is_keras_3_model(node):
    # type: (Any) -> bool
    return hasattr(node, "stateless_call") and hasattr(node, "fit")


def _is_new_keras_2_optimizer(node):
    # type: (Any) -> bool
    return any(cls.__name__ == "_BaseOptimizer" for cls in type(node).__mro__)
