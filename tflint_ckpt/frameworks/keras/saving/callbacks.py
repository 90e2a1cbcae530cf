"""The callbacks that save a model while it is fitted."""

import posixpath

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.frameworks.keras.callbacks import Callback
from tflint_ckpt.frameworks.keras.models import Model
from tflint_ckpt.frameworks.keras.saving.hdf5 import is_subclassed
from tflint_ckpt.frameworks.keras.versions import in_packages
from tflint_ckpt.interpreter import formatting
from tflint_ckpt.interpreter.native import method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import bind
from tflint_ckpt.interpreter.values import NONE, TRUE, Value, string

models = Models()

_PARAMETERS = """
    filepath monitor='val_loss' verbose=0 save_best_only=False save_weights_only=False mode='auto'
"""


@models.cls(*in_packages("callbacks.ModelCheckpoint"))
class ModelCheckpoint(Callback):
    @method("__init__")
    def configure(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> None:
        for name, value in bind(_PARAMETERS, args, kwargs).items():
            self.set_attribute(rt, name, value)

    @method("on_epoch_end", "_save_model", ignores="*args **kwargs")
    def save(self, rt: Runtime) -> None:
        template, model = self.option("filepath"), self.option("model")
        path = formatting.braces(rt, string(template.text(rt), template.origins), (), {})
        weights_only = self.option("save_weights_only")
        rt.when(
            TRUE if _has_no_config(rt, model.unwrap()) else weights_only,
            lambda: rt.invoke(model, "save_weights", path),
            lambda: rt.invoke(model, "save", path),
        )


def _has_no_config(rt: Runtime, model: Value) -> bool:
    """Until 2.5, the callback saves only the weights of a subclassed model, whatever it is told."""
    return (
        isinstance(model, Model)
        and is_subclassed(rt, model)
        and not rt.has(Behaviour.CALLBACK_SAVES_SUBCLASSES)
    )


@models.cls(*in_packages("callbacks.BackupAndRestore", "callbacks.experimental.BackupAndRestore"))
class BackupAndRestore(Callback):
    """It reads back only what the same `fit` wrote before it was interrupted."""

    @method("__init__", ignores="*args **kwargs")
    def configure(self, rt: Runtime, backup_dir: Value) -> None:
        self.set_attribute(rt, "backup_dir", backup_dir)

    @method()
    def on_epoch_end(self, rt: Runtime, epoch: Value, logs: Value = NONE) -> None:
        folder, model = self.option("backup_dir"), self.option("model")
        if isinstance(native := model.unwrap(), Model) and native.is_keras_3(rt):
            path = posixpath.join(folder.text(rt), "latest.weights.h5")
            rt.invoke(model, "save_weights", string(path, folder.origins))
