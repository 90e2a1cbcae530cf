"""Intercepting `tf.train.Checkpoint`, its manager and SavedModels.

They all end in a `TrackableSaver`, as do Keras 2 weights in TensorFlow's format.
"""

import contextlib
import importlib
import shutil
import tempfile

from . import object_keys, steps
from .object_tracker import ObjectTracker
from .patching import around, disable
from .recorder import text

MYPY = False
if MYPY:
    from typing import Any, Callable, Iterator

    from .recorder import Recorder

    Hook = Callable[..., Any]

# Each has its present name, and the one before TensorFlow 2.10.
_CHECKPOINTS = ("checkpoint.checkpoint", "training.tracking.util")
_MANAGERS = ("checkpoint.checkpoint_management", "training.checkpoint_management")

_exports = []  # type: list[list[tuple[ObjectTracker, Any]]]
"""What each SavedModel under way has saved, outermost first."""
_loads = []  # type: list[object]
"""The SavedModels that are being loaded."""


def install(recorder):
    # type: (Recorder) -> None
    tracker = ObjectTracker(recorder)

    def on_import(names, patch):
        # type: (tuple[str, ...], Hook) -> None
        for name in names:
            recorder.on_import("tensorflow.python." + name, lambda module: patch(module, tracker))

    on_import(_CHECKPOINTS, _patch_checkpoints)
    on_import(_MANAGERS, _patch_managers)
    on_import(("saved_model.save",), _patch_export)
    on_import(("saved_model.load",), _patch_loader)
    steps.install(recorder)
    for name in steps.FUNCTIONS:
        recorder.on_import(name, lambda module: _patch_function_variables(module, recorder))


@contextlib.contextmanager
def exporting(recorder, folder):
    # type: (Recorder, Any) -> Iterator[Any]
    """Give the folder to write a SavedModel to, and report its variables under `folder`."""
    scratch = tempfile.mkdtemp(prefix="tflint-ckpt-")
    _exports.append([])
    try:
        yield folder if recorder.may_write(folder) else scratch
    finally:
        saved = _exports.pop()
        shutil.rmtree(scratch, ignore_errors=True)
    # Reporting may end the process, so it waits until the scratch folder is gone.
    for tracker, view in saved:
        tracker.save(view, folder)


class FakeLoadStatus(object):
    """The result of a restore that read nothing. Its assertions are reported, and raise nothing."""

    def __init__(self, view, tracker, number):
        # type: (Any, ObjectTracker, int | None) -> None
        self._view, self._ledger, self._number = view, tracker, number

    def expect_partial(self):
        # type: () -> FakeLoadStatus
        return self

    def assert_consumed(self):
        # type: () -> FakeLoadStatus
        return self._claim("CONSUMED")

    def assert_existing_objects_matched(self):
        # type: () -> FakeLoadStatus
        return self._claim("EXISTING")

    def assert_nontrivial_match(self):
        # type: () -> FakeLoadStatus
        return self._claim("NONTRIVIAL")

    def run_restore_ops(self, session=None):
        # type: (Any) -> None
        """Initialize instead, so that a graph can run."""
        if _eager():
            return
        if session is None:
            session = _framework("ops").get_default_session()
        if session is not None:
            variables = [entry[1] for entry in object_keys.serialize(self._view)[0]]
            session.run([variable.initializer for variable in variables if variable is not None])

    initialize_or_restore = run_restore_ops

    def _claim(self, assertion):
        # type: (str) -> FakeLoadStatus
        self._ledger.check(self._number, self._view, assertion)
        return self


def _patch_checkpoints(module, tracker):
    # type: (Any, ObjectTracker) -> None
    if not _defines(module, "TrackableSaver"):
        return

    @around(module.TrackableSaver, "save")
    def save(original, saver, file_prefix, checkpoint_number=None, *args, **kwargs):
        # type: (Hook, Any, Any, Any, *Any, **Any) -> Any
        path = _path(file_prefix)
        if path is not None and checkpoint_number:
            path = "{}-{}".format(path, checkpoint_number)
        if path is not None:
            tracker.recorder.write(
                path, lambda: original(saver, file_prefix, checkpoint_number, *args, **kwargs)
            )
        if _exports:
            _exports[0].append((tracker, saver._graph_view))
        else:
            tracker.save(saver._graph_view, path)
        return file_prefix if path is None else path

    @around(module.TrackableSaver, "restore")
    def restore(original, saver, save_path, *args, **kwargs):
        # type: (Hook, Any, Any, *Any, **Any) -> Any
        if _loads:
            return original(saver, save_path, *args, **kwargs)
        view = saver._graph_view
        return FakeLoadStatus(view, tracker, tracker.restore(view, _path(save_path), _eager()))

    for name in ("Checkpoint", "CheckpointV1"):
        if hasattr(module, name):
            _patch_checkpoint_class(getattr(module, name), tracker)


def _patch_checkpoint_class(cls, tracker):
    # type: (Any, ObjectTracker) -> None
    @around(cls, "__init__")
    def init(original, *args, **kwargs):
        # type: (Hook, *Any, **Any) -> None
        original(*args, **kwargs)
        if not _loads:
            tracker.made(args[0])

    @around(cls, "restore")
    def restore(original, checkpoint, *args, **kwargs):
        # type: (Hook, Any, *Any, **Any) -> Any
        # TensorFlow makes the counter afterwards, and restores it then.
        checkpoint._maybe_create_save_counter()
        return original(checkpoint, *args, **kwargs)

    def synchronous(original, checkpoint, *args, **kwargs):
        # type: (Hook, Any, *Any, **Any) -> Any
        """An asynchronous save runs in a thread that has none of the user's calls."""
        for value in args + tuple(kwargs.values()):
            if getattr(value, "experimental_enable_async_checkpoint", False):
                value.experimental_enable_async_checkpoint = value.enable_async = False
        return original(checkpoint, *args, **kwargs)

    for name in ("save", "_write", "read", "restore"):
        around(cls, name)(synchronous)


def _patch_managers(module, tracker):
    # type: (Any, ObjectTracker) -> None
    if not _defines(module, "CheckpointManager"):
        return
    manager_class = module.CheckpointManager
    if not tracker.recorder.request["confined"]:
        # It would delete real checkpoints to make room for one that was not written.
        disable(manager_class, "_sweep")

    @around(manager_class, "__init__")
    def init(original, manager, *args, **kwargs):
        # type: (Hook, Any, *Any, **Any) -> None
        original(manager, *args, **kwargs)
        tracker.managed(manager._checkpoint, text(manager._prefix))

    @around(manager_class, "restore_or_initialize")
    def resume(original, manager):
        # type: (Hook, Any) -> Any
        if manager.latest_checkpoint is None:
            checkpoint = manager._checkpoint
            checkpoint._maybe_create_save_counter()
            path = text(manager._prefix) + "-1"
            tracker.restore(checkpoint._saver._graph_view, path, _eager(), purpose="resume")
        return original(manager)


def _patch_export(module, tracker):
    # type: (Any, ObjectTracker) -> None
    @around(module, "save_and_return_nodes" if hasattr(module, "save_and_return_nodes") else "save")
    def export(original, obj, export_dir, *args, **kwargs):
        # type: (Hook, Any, Any, *Any, **Any) -> Any
        with exporting(tracker.recorder, export_dir) as folder:
            return original(obj, folder, *args, **kwargs)


def _patch_loader(module, tracker):
    # type: (Any, ObjectTracker) -> None
    @around(getattr(module, "Loader", None) or module._NotifyingLoader, "_restore_checkpoint")
    def load(original, loader):
        # type: (Hook, Any) -> Any
        """These variables are made from the file that fills them, and have no initializers."""
        _loads.append(loader)
        try:
            return original(loader)
        finally:
            _loads.pop()


def _patch_function_variables(module, recorder):
    # type: (Any, Recorder) -> None
    """A `tf.function` makes variables of a class of its own, as it does a model's first slots."""

    def init(original, variable, *args, **kwargs):
        # type: (Hook, Any, *Any, **Any) -> None
        original(variable, *args, **kwargs)
        recorder.created(variable)

    if _defines(module, "UnliftedInitializerVariable"):
        around(module.UnliftedInitializerVariable, "__init__")(init)


def _defines(module, name):
    # type: (Any, str) -> bool
    """For a few releases, the old module only forwards to the new one."""
    return bool(getattr(vars(module).get(name), "__module__", None) == module.__name__)


def _path(value):
    # type: (Any) -> str | None
    """None stands for a path that only a graph computes, or for no checkpoint found."""
    if hasattr(value, "dtype") and hasattr(value, "device"):
        value = _framework("tensor_util").constant_value(value)
        value = value.item() if hasattr(value, "item") else value
    return None if value is None else text(value)


def _eager():
    # type: () -> bool
    return bool(_framework("ops").executing_eagerly_outside_functions())


def _framework(name):
    # type: (str) -> Any
    return importlib.import_module("tensorflow.python.framework." + name)
