"""Cutting `fit` to a single step, after which its checkpoint callbacks fire."""

import importlib

from .patching import around, disable

MYPY = False
if MYPY:
    from typing import Any, Callable

    from .recorder import Recorder

    Hook = Callable[..., Any]

_PARAMETERS = {
    "fit": "x y batch_size epochs verbose callbacks validation_split validation_data shuffle "
    "class_weight sample_weight initial_epoch steps_per_epoch validation_steps",
    "fit_generator": "generator steps_per_epoch epochs verbose callbacks validation_data "
    "validation_steps validation_freq class_weight max_queue_size workers use_multiprocessing "
    "shuffle initial_epoch",
}
_NO_VALIDATION = {"validation_split": 0.0, "validation_data": None, "validation_steps": None}


def install(recorder, packages):
    # type: (Recorder, tuple[str, ...]) -> None
    def watch(package, module_name, *class_names):
        # type: (str, str, *str) -> None
        def patch(module):
            # type: (Any) -> None
            for cls in [getattr(module, name) for name in class_names if hasattr(module, name)]:
                for method in _PARAMETERS:
                    _patch_fit(recorder, package, cls, method)

        recorder.on_import(package + "." + module_name, patch)

    for package in packages:
        watch(package, "engine.training", "Model")
    watch("keras.src", "engine.training_v1", "Model")
    watch("tf_keras.src", "engine.training_v1", "Model")
    watch("keras.src", "backend.tensorflow.trainer", "Trainer", "TensorFlowTrainer")


def _patch_fit(recorder, package, cls, method):
    # type: (Recorder, str, Any, str) -> None
    @around(cls, method)
    def fit(original, model, *args, **kwargs):
        # type: (Hook, Any, *Any, **Any) -> Any
        arguments = _Arguments(_PARAMETERS[method].split(), args, kwargs)
        given = arguments.get("callbacks")
        callbacks = list(getattr(given, "callbacks", given) or ())
        for callback in callbacks:
            _make_due(callback)
        validates = arguments.get("validation_data") is not None
        validates |= bool(arguments.get("validation_split"))
        for name, value in _NO_VALIDATION.items():
            if arguments.get(name) is not None:
                arguments.set(name, value)
        arguments.set("epochs", (arguments.get("initial_epoch") or 0) + 1)
        base = importlib.import_module(package + ".callbacks").Callback
        arguments.set("callbacks", [_stopper(base, validates)] + callbacks)
        history = original(model, *arguments.args, **arguments.kwargs)
        recorder.trained()
        return history


class _Arguments(object):
    """A call's arguments by name, however they were passed."""

    def __init__(self, names, args, kwargs):
        # type: (list[str], tuple[Any, ...], dict[str, Any]) -> None
        self._positional = names[: len(args)]
        self.args, self.kwargs = list(args), kwargs

    def get(self, name):
        # type: (str) -> Any
        if name in self._positional:
            return self.args[self._positional.index(name)]
        return self.kwargs.get(name)

    def set(self, name, value):
        # type: (str, Any) -> None
        if name in self._positional:
            self.args[self._positional.index(name)] = value
        else:
            self.kwargs[name] = value


def _stopper(base, validates):
    # type: (Any, bool) -> Any
    """Stopping from a callback suits every kind of input, which `steps_per_epoch` does not."""

    class Stopper(base):  # type: ignore[misc]
        def on_batch_end(self, batch, logs=None):
            # type: (int, Any) -> None
            self.model.stop_training = True

        def on_epoch_end(self, epoch, logs=None):
            # type: (int, Any) -> None
            # File names and other callbacks use the results of the validation that was skipped.
            if validates and logs:
                logs.update({"val_" + name: value for name, value in logs.items()})

    return Stopper()


def _make_due(callback):
    # type: (Any) -> None
    """Have a checkpoint callback save at the end of the first epoch, and remove nothing."""
    kinds = {cls.__name__ for cls in type(callback).__mro__}
    if kinds & {"ModelCheckpoint", "OrbaxCheckpoint"}:
        callback.save_freq, callback.period, callback.save_best_only = "epoch", 1, False
    if "BackupAndRestore" in kinds:
        callback.save_freq = "epoch"
        disable(callback, "on_train_end")
        if hasattr(callback, "_weights_path"):
            _bypass_backup_files(callback)


def _bypass_backup_files(callback):
    # type: (Any) -> None
    """Keras 3 copies and writes files of its own around the weights."""

    def back_up(*args, **kwargs):
        # type: (*Any, **Any) -> None
        callback.model.save_weights(callback._weights_path)

    disable(callback, "on_train_begin")
    callback.on_epoch_end = back_up
