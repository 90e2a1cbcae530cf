"""Intercepting the files of Keras 2 and Keras 3.

What Keras stores in TensorFlow's format goes on to the hooks in `objects.py`. Its variables are
`tf.Variable`s underneath, and are recorded as such.
"""

import functools
import os

from . import keras_fit, keras_keys, objects
from .patching import around
from .recorder import text
from .saved_index import SavedIndex

MYPY = False
if MYPY:
    from typing import Any, Callable

    from .recorder import Entry, Recorder

    Hook = Callable[..., Any]

_PACKAGES = ("keras.src", "tf_keras.src", "keras", "tensorflow.python.keras")
_HDF5_FORMATS = (
    "legacy.saving.legacy_h5_format",
    "saving.legacy.hdf5_format",
    "saving.hdf5_format",
)
_H5 = (".h5", ".hdf5")
_WEIGHTS = (".weights.h5", ".weights.json")


def install(recorder):
    # type: (Recorder) -> None
    for package in _PACKAGES:
        _Keras(recorder, package).install()
    keras_fit.install(recorder, _PACKAGES)


class _Keras(object):
    """One copy of Keras. A process may hold several, and none has all the modules named here."""

    def __init__(self, recorder, package):
        # type: (Recorder, str) -> None
        self._recorder = recorder
        self._package = package
        self._saved = SavedIndex(recorder.request["scratch"])
        self._hdf5_format = None  # type: Any
        self._saving_lib = None  # type: Any

    def install(self):
        # type: () -> None
        patches = [(name, self._patch_hdf5_format) for name in _HDF5_FORMATS] + [
            ("saving.saving_lib", self._patch_saving_lib),
            ("saving.saving_api", self._patch_saving_api),
            ("saving.legacy.saved_model.save", self._patch_saved_model),
            ("saving.saved_model.save", self._patch_saved_model),
            ("saving.save", self._patch_load_model),
            ("engine.training", self._patch_keras_2_model),
            ("callbacks.orbax_checkpoint", self._patch_orbax),
        ]
        for name, patch in patches:
            self._recorder.on_import(self._package + "." + name, patch)

    def _patch_hdf5_format(self, module):
        # type: (Any) -> None
        self._hdf5_format = module

        @around(module, "save_model_to_hdf5")
        def save(original, model, filepath, *args, **kwargs):
            # type: (Hook, Any, Any, *Any, **Any) -> None
            self._write(filepath, lambda: original(model, filepath, *args, **kwargs))
            self._by_layer("save", model, filepath)

    def _patch_saving_lib(self, module):
        # type: (Any) -> None
        self._saving_lib = module

        @around(module, "save_model")
        def save(original, model, filepath, *args, **kwargs):
            # type: (Hook, Any, Any, *Any, **Any) -> None
            self._write(filepath, lambda: original(model, filepath, *args, **kwargs))
            self._by_path("save", model, filepath)

        @around(module, "save_weights_only")
        def save_weights(original, model, filepath, *args, **kwargs):
            # type: (Hook, Any, Any, *Any, **Any) -> None
            self._write(filepath, lambda: original(model, filepath, *args, **kwargs))
            self._by_path("save", model, filepath, kwargs.get("objects_to_skip"))

        @around(module, "load_weights_only")
        def load_weights(_, model, filepath, skip_mismatch=False, objects_to_skip=None):
            # type: (Hook, Any, Any, bool, Any) -> None
            self._by_path("restore", model, filepath, objects_to_skip, skip_mismatch)

    def _patch_saving_api(self, module):
        # type: (Any) -> None
        self._patch_load_model(module)
        is_keras_3 = hasattr(module, "legacy_h5_format")
        if is_keras_3 and hasattr(module, "load_weights"):

            @around(module, "load_weights")
            def load_weights(original, model, filepath, skip_mismatch=False, **kwargs):
                # type: (Hook, Any, Any, bool, **Any) -> Any
                if not text(filepath).endswith(_H5) or self._is_by_path(filepath):
                    return original(model, filepath, skip_mismatch, **kwargs)
                by_name = kwargs.get("by_name", False)
                return self._by_layer("restore", model, filepath, by_name, skip_mismatch)

    def _patch_orbax(self, module):
        # type: (Any) -> None
        @around(module.OrbaxCheckpoint, "_save_checkpoint")
        def save(_, callback, *args, **kwargs):
            # type: (Hook, Any, *Any, **Any) -> None
            self._recorder.gap("it saves with Orbax, whose keys are not known")
            self._recorder.transfer("save", "path", callback.directory, [])

    def _patch_saved_model(self, module):
        # type: (Any) -> None
        @around(module, "save")
        def save(original, model, filepath, overwrite, *args, **kwargs):
            # type: (Hook, Any, Any, bool, *Any, **Any) -> Any
            """Keras adds a file of its own to the folder."""
            with objects.exporting(self._recorder, filepath) as folder:
                return original(model, folder, True, *args, **kwargs)

    def _patch_load_model(self, module):
        # type: (Any) -> None
        @around(module, "load_model")
        def load_model(original, filepath, *args, **kwargs):
            # type: (Hook, Any, *Any, **Any) -> Any
            """The model is built from the file, so the program cannot go on without that."""
            path = _path(filepath)
            if path is not None and "://" not in path and not self._is_current(path):
                self._recorder.stop("blocked")
            model = original(filepath, *args, **kwargs)
            if path is not None and self._is_by_path(path):
                self._by_path("restore", model, path)
            elif path is not None and os.path.isfile(path):
                self._by_layer("restore", model, path)
            return model

    def _patch_keras_2_model(self, module):
        # type: (Any) -> None
        @around(module.Model, "save_weights")
        def save_weights(original, model, filepath, overwrite=True, save_format=None, **kwargs):
            # type: (Hook, Any, Any, bool, str | None, **Any) -> Any
            save = functools.partial(original, model, filepath, True, save_format, **kwargs)
            if text(filepath).endswith(_WEIGHTS) and self._is_by_path(filepath):
                self._write(filepath, save)
                return self._by_path("save", model, filepath)
            asks_for_h5 = (save_format or "").lower().strip() in ("h5", "hdf5", "keras")
            if asks_for_h5 or _is_keras_2_hdf5(model, filepath):
                self._write(filepath, save)
                return self._by_layer("save", model, filepath)
            return save()

        @around(module.Model, "load_weights")
        def load_weights(_, model, filepath, *args, **kwargs):
            # type: (Hook, Any, Any, *Any, **Any) -> Any
            """Keras would open the file to tell its format."""
            # From 2.12 on, `skip_mismatch` comes first.
            names = ["skip_mismatch", "by_name"][:: 1 if self._saving_lib else -1]
            kwargs.update(zip(names, args))
            by_name, skip_mismatch = kwargs.get("by_name"), kwargs.get("skip_mismatch")
            if self._is_by_path(filepath):
                return self._by_path("restore", model, filepath, None, skip_mismatch)
            is_hdf5 = _is_keras_2_hdf5(model, filepath) or _has_hdf5_signature(text(filepath))
            if (skip_mismatch and not by_name) or (by_name and not is_hdf5):
                self._recorder.gap("Keras may refuse `by_name` or `skip_mismatch` for this file")
            if is_hdf5:
                return self._by_layer("restore", model, filepath, by_name, skip_mismatch)
            return _saver(model).restore(filepath).assert_nontrivial_match()

    def _write(self, filepath, save):
        # type: (Any, Callable[[], Any]) -> None
        is_written = self._recorder.write(filepath, save)
        if _path(filepath) is not None:
            self._saved.mark(filepath, not is_written)

    def _is_current(self, path):
        # type: (str) -> bool
        """Whether it exists, and no save that was left unwritten would have replaced it."""
        return os.path.exists(path) and not self._saved.is_marked(path)

    def _is_by_path(self, filepath):
        # type: (Any) -> bool
        return self._saving_lib is not None and text(filepath).endswith(_WEIGHTS + (".keras",))

    def _by_layer(self, kind, model, filepath, by_name=False, skip_mismatch=False):
        # type: (str, Any, Any, Any, Any) -> None
        entries = keras_keys.by_layer(self._hdf5_format, model)
        matching = "layer name" if by_name else "order"
        self._report(kind, matching, model, filepath, entries, skip_mismatch)

    def _by_path(self, kind, model, filepath, skipped=None, skip_mismatch=False):
        # type: (str, Any, Any, Any, Any) -> None
        entries = keras_keys.by_path(self._saving_lib, model, skipped)
        self._report(kind, "path", model, filepath, entries, skip_mismatch)

    def _report(self, kind, matching, model, filepath, entries, skip_mismatch):
        # type: (str, str, Any, Any, list[Entry], Any) -> None
        path = _path(filepath)
        if not getattr(model, "built", True):
            self._recorder.gap("the model is not built yet, so Keras may refuse this " + kind)
        self._recorder.transfer(kind, matching, path, entries, skip_mismatch=bool(skip_mismatch))


def _path(filepath):
    # type: (Any) -> str | None
    """None stands for a file that the program holds open."""
    is_path = isinstance(filepath, (str, bytes, type(text(b"")))) or hasattr(filepath, "__fspath__")
    return text(filepath) if is_path else None


def _is_keras_2_hdf5(model, filepath):
    # type: (Any, Any) -> bool
    """Keras before it became part of TensorFlow has no other format."""
    has_tf_format = hasattr(model, "_checkpoint") or hasattr(model, "_trackable_saver")
    return not has_tf_format or text(filepath).endswith(_H5 + (".keras",))


def _has_hdf5_signature(path):
    # type: (str) -> bool
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(4) == b"\x89HDF"


def _saver(model):
    # type: (Any) -> Any
    return getattr(model, "_trackable_saver", None) or model._checkpoint._saver
