"""The names under which `fit` logs its results, by which a callback looks them up."""

from dataclasses import dataclass, field

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.events import Obstacle
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.keras.callbacks import StoppingCallback
from tflint_ckpt.frameworks.keras.metrics import Metric
from tflint_ckpt.frameworks.keras.models import Model
from tflint_ckpt.frameworks.keras.naming import snake_name
from tflint_ckpt.frameworks.keras.nodes import flatten
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import NONE, Const, Kwargs, Unknown, Value, is_none

_VALIDATION = "val_"
_SPELLED_OUT = {
    "accuracy": "acc",
    "mae": "mean_absolute_error",
    "mape": "mean_absolute_percentage_error",
    "mse": "mean_squared_error",
    "msle": "mean_squared_logarithmic_error",
}
"""What older releases log instead."""


@dataclass(frozen=True)
class FitCall:
    """A call of `fit` that is in progress."""

    model: Model
    given: Kwargs
    callbacks: list[Value]

    def argument(self, name: str) -> Value:
        return self.given.get(name, NONE)

    def missing_log(self, rt: Runtime, monitor: str, *, in_batch: bool) -> Obstacle | None:
        """Why a callback may not find the result that it waits for."""
        name = monitor.removeprefix(_VALIDATION)
        waits = f"save_best_only waits for {monitor}"
        unsure = Obstacle(f"{waits}, which may not be logged")
        if HOLE in monitor:
            return Obstacle("it is not known which metric save_best_only waits for")
        step = "train_step" if name == monitor else "test_step"
        if name != monitor and (in_batch or not self._may_validate(rt)):
            reason = "no batch has it" if in_batch else "fit has no validation data"
            remedy = "leave out save_freq" if in_batch else "give fit validation data"
            found = Obstacle(f"{waits}, but {reason}", f"{remedy}, or monitor {name}", True)
        elif name != monitor and (seldom := self._validates_too_seldom(waits)):
            found = seldom
        elif self.model.user_method(step):
            return unsure
        elif name == "loss" or self._has(rt, name, names := self._metric_names(rt)):
            return None
        elif any(HOLE in each for each in names) or self._may_log_more(rt, name, names):
            return unsure
        else:
            logged = ", ".join(monitor.removesuffix(name) + each for each in ("loss", *names))
            remedy = f"monitor one of those, or compile the model with a metric named {name}"
            found = Obstacle(f"{waits}, but fit logs {logged}", remedy, True)
        # A callback of the program's own may add to the logs.
        return unsure if any(map(_may_log, self.callbacks)) else found

    def may_stop(self, rt: Runtime) -> bool:
        """Whether a callback may end it early."""
        if any(isinstance(each.unwrap(), StoppingCallback | Unknown) for each in self.callbacks):
            return True
        return any(b"stop_training" in (rt.files.read(p) or b"") for p in sorted(rt.disk.inputs))

    def _validates_too_seldom(self, waits: str) -> Obstacle | None:
        every = self.argument("validation_freq")
        if is_none(every):
            return None
        try:
            period, last = every.plain(), self.argument("epochs").plain()
            epochs = range((self.argument("initial_epoch").plain() or 0) + 1, last + 1)
            if any(e % period == 0 if isinstance(period, int) else e in period for e in epochs):
                return None
        except (NotKnown, TypeError, ZeroDivisionError):
            is_always = isinstance(every, Const) and every.value == 1
            return None if is_always else Obstacle(f"{waits}, and no epoch may be validated")
        reason = f"{waits}, but validation_freq is {period}, and fit ends at epoch {last}"
        return Obstacle(reason, "lower validation_freq", True)

    def _may_validate(self, rt: Runtime) -> bool:
        splits = self.argument("validation_split").truth(rt)
        return splits is not False or not is_none(self.argument("validation_data"))

    def _metric_names(self, rt: Runtime) -> list[str]:
        wanted = (each for each in flatten(self.model.wanted_metrics) if not is_none(each))
        return [_logged_name(rt, self.model, each) for each in wanted]

    def _has(self, rt: Runtime, name: str, names: list[str]) -> bool:
        """With several outputs, the name of each comes first."""
        outputs = self.model.attributes.own("output")
        if outputs is None or len([*flatten(outputs)]) == 1:
            return name in names
        return any(name.endswith(f"_{each}") for each in ("loss", *names))

    def _may_log_more(self, rt: Runtime, name: str, names: list[str]) -> bool:
        is_prefixed = name.endswith(tuple(f"_{each}" for each in ("loss", *names)))
        # Metric objects are numbered across the program, and a class's name may be respelled.
        is_respelled = _letters(name) in map(_letters, names)
        return bool(
            (is_prefixed and self.model.attributes.own("output") is None)
            or is_respelled
            or name.startswith("weighted_")
            or name in ("lr", "learning_rate")
            or self.model.held_metrics()
            or self.model.user_method("compute_metrics")
            or any(map(_adds_metrics, map(rt.files.read, sorted(rt.disk.inputs))))
        )


@dataclass
class FitCalls:
    """Innermost last."""

    running: list[FitCall] = field(default_factory=list)


def _adds_metrics(code: bytes | None) -> bool:
    return any(word in (code or b"") for word in (b"add_metric", b"weighted_metrics"))


def _letters(name: str) -> str:
    return "".join(filter(str.isalpha, name.lower()))


def _may_log(callback: Value) -> bool:
    hooks = getattr(callback, "attributes", {})
    return isinstance(callback, Instance | Unknown) or "on_epoch_end" in hooks


def _logged_name(rt: Runtime, model: Model, metric: Value) -> str:
    if isinstance(inner := metric.unwrap(), Metric):
        given = inner.option("name")
        is_named = HOLE not in inner.label.text or not is_none(given)
        return inner.label.text if is_named else snake_name(rt, model.package, inner.type_name)
    if not isinstance(metric, Const):
        return HOLE if isinstance(metric, Unknown) else rt.getattr(metric, "__name__").text(rt)
    text = metric.text(rt)
    spelled = (
        Behaviour.RENAMES_ACC if model.is_multi_backend(rt) else Behaviour.LOGS_METRICS_AS_SPELLED
    )
    if text.lower() in _SPELLED_OUT and not rt.has(spelled):
        return _SPELLED_OUT[text.lower()]
    is_class = text[:1].isupper() and text.lower() not in _SPELLED_OUT
    return snake_name(rt, model.package, text) if is_class and not model.is_keras_3(rt) else text
