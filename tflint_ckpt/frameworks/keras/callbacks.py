"""Callbacks. Those that write checkpoints are in `saving/`."""

from functools import partial

from tflint_ckpt.frameworks.keras.versions import in_packages
from tflint_ckpt.interpreter.native import Native, harmless, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import Signature
from tflint_ckpt.interpreter.values import NONE, Unknown, Value, is_none

models = Models()

_STAGES = ("train", "test", "predict", "epoch", "batch", "test_batch", "predict_batch")
_HOOKS = tuple(f"on_{stage}_{end}" for stage in _STAGES for end in ("begin", "end"))


class Callback(Native):
    types: tuple[str, ...] = ("tf.keras.callbacks.Callback",)

    def option(self, name: str) -> Value:
        return self.attributes.own(name) or NONE

    ignore = harmless("__init__", "set_params", *_HOOKS)

    @method()
    def set_model(self, rt: Runtime, model: Value) -> None:
        self.set_attribute(rt, "model", model)

    @method()
    def on_train_batch_begin(self, rt: Runtime, batch: Value, logs: Value = NONE) -> None:
        rt.invoke(self.owner, "on_batch_begin", batch, logs)

    @method()
    def on_train_batch_end(self, rt: Runtime, batch: Value, logs: Value = NONE) -> None:
        rt.invoke(self.owner, "on_batch_end", batch, logs)


class StoppingCallback(Callback):
    """One that may end `fit` before its last epoch."""


class LambdaCallback(Callback):
    @method("__init__")
    def configure(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> None:
        hooks = Signature.parse("on_epoch_begin on_epoch_end").given(args, kwargs)
        self.attributes.update({name: hook for name, hook in hooks.items() if not is_none(hook)})


def notify(rt: Runtime, callbacks: list[Value], hook: str, *, counted: bool = False) -> None:
    """Call a hook of each callback, for any epoch or batch."""
    count = (Unknown(exists=True),) if counted else ()
    for callback in callbacks:
        rt.invoke(callback, hook, *count, Unknown(exists=True))


_HARMLESS = """
    Callback BaseLogger CSVLogger History LearningRateScheduler ProgbarLogger
    ReduceLROnPlateau RemoteMonitor SwapEMAWeights TensorBoard TerminateOnNaN
""".split()  # noqa: SIM905

for _name in _HARMLESS:
    models.cls(*in_packages(f"callbacks.{_name}"))(partial(Callback))
models.cls(*in_packages("callbacks.EarlyStopping"))(StoppingCallback)
models.cls(*in_packages("callbacks.LambdaCallback"))(LambdaCallback)
