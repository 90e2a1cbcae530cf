"""The callbacks that save a model while it is fitted."""

import posixpath
import re
from dataclasses import replace

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.events import Obstacle, Save
from tflint_ckpt.core.origin import Pick
from tflint_ckpt.core.schedule import Formula, LoopCounter, SaveSchedule
from tflint_ckpt.frameworks.keras.callbacks import Callback
from tflint_ckpt.frameworks.keras.logs import FitCall, FitCalls
from tflint_ckpt.frameworks.keras.models import Model
from tflint_ckpt.frameworks.keras.saving import rejections, transfer
from tflint_ckpt.frameworks.keras.saving.datasets import is_subclassed
from tflint_ckpt.frameworks.keras.versions import in_packages, need_keras_2
from tflint_ckpt.interpreter import counting, disk, formatting
from tflint_ckpt.interpreter.native import method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import bind
from tflint_ckpt.interpreter.values import NONE, TRUE, Const, Unknown, Value, is_none, string
from tflint_ckpt.libraries.numpy.array_info import Shaped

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
        if isinstance(native := model.unwrap(), Model):
            old = (each for each in ("period", "options") if not is_none(self.option(each)))
            if removed := transfer.removed_argument(rt, native.package, "ModelCheckpoint", old):
                transfer.refuse_save(rt, template, removed)
                return
        fit = next(reversed(rt.state(FitCalls).running), None)
        schedule, epoch = fit and self._schedule(rt, fit), Unknown(exists=True)
        epoch.formula = Formula(schedule.counter) if schedule else None
        text = string(template.text(rt), template.origins)
        path = formatting.braces(rt, text, (), {"epoch": epoch})
        weights_only = self.option("save_weights_only")
        count = len(rt.findings.events)
        rt.when(
            TRUE if _has_no_config(rt, model.unwrap()) else weights_only,
            lambda: rt.invoke(model, "save_weights", path),
            lambda: _save_whole(rt, model, path),
        )
        if fit is None:
            return
        obstacle = self._never_due(fit) or self._never_best(rt, fit)
        for event in rt.findings.events[count:]:
            if isinstance(event, Save):
                event.amend(obstacle=event.obstacle or obstacle, worst=_worst(template.text(rt)))
                if schedule and (name := counting.path_formula(schedule.counter, event.path)):
                    conditions = schedule.conditions
                    if event.schedule and event.schedule.conditions:
                        # A subclass has conditions of its own, on another counter.
                        conditions += (Formula(schedule.counter, "unknown"),)
                    event.amend(schedule=replace(schedule, conditions=conditions, path=name))

    def _schedule(self, rt: Runtime, fit: FitCall) -> SaveSchedule | None:
        """The epochs that it saves, counted from 1 as in its file names."""
        first, last = fit.argument("initial_epoch"), fit.argument("epochs")
        start, stop = 0 if is_none(first) else _number(first), _number(last)
        if start is None or stop is None:
            return None
        counter = LoopCounter(range(start + 1, stop + 1), first.origins | last.origins, False)
        epoch, period = Formula(counter), self.option("period")
        is_first = Formula(counter, "eq", (epoch, start + 1))
        conditions = []
        if self.option("save_best_only").truth(rt) is not False or fit.may_stop(rt):
            is_validated = is_none(fit.argument("validation_freq"))
            conditions.append(Formula(counter, "or", (is_first if is_validated else None, None)))
        is_by_epoch = (
            is_none(self.option("save_freq")) or self.option("save_freq").text(rt) == "epoch"
        )
        if not is_by_epoch:
            conditions.append(Formula(counter, "unknown"))
        if not is_none(period):
            # The count goes on from an earlier `fit`, which an initial epoch hints at.
            rest = Formula(counter, "mod", (epoch, None if start else _number(period)))
            conditions.append(Formula(counter, "not_", (rest,)))
            counter.origins |= period.origins
        return SaveSchedule(counter, tuple(conditions))

    def _never_due(self, fit: FitCall) -> Obstacle | None:
        epochs, first = _number(fit.argument("epochs")), _number(fit.argument("initial_epoch"))
        if epochs is None:
            return None
        epochs -= first or 0
        if epochs <= 0:
            return Obstacle("fit runs no epoch", "epochs is the last epoch, and not how many", True)
        steps = _steps(fit)
        for option, total in {"period": epochs, "save_freq": steps and steps * epochs}.items():
            # The count goes on in the next `fit`, of which there may be any number.
            if total and (every := _number(self.option(option))) and every > total:
                return Obstacle(f"{option} is {every}, and one fit gets only to {total}")
        return None

    def _never_best(self, rt: Runtime, fit: FitCall) -> Obstacle | None:
        only_best, monitor = (
            self.option("save_best_only").truth(rt),
            self.option("monitor").text(rt),
        )
        if only_best is not False and not is_none(self.option("initial_value_threshold")):
            return Obstacle("the model may never pass initial_value_threshold")
        is_keras_3 = fit.model.is_keras_3(rt)
        if only_best is False and not is_keras_3:
            return None
        in_batch = _number(self.option("save_freq")) is not None
        found = fit.missing_log(rt, monitor, in_batch=in_batch)
        if found and is_keras_3 and rt.has(Behaviour.SAVES_WITHOUT_METRIC):
            if monitor in ("loss", "val_loss") or self.option("mode").text(rt) in ("min", "max"):
                return None
            return Obstacle(f"Keras may raise, since it cannot tell whether {monitor} should rise")
        if found is None or only_best is False:
            return None
        return found if only_best else found._replace(is_sure=False)


def _worst(template: str) -> Pick | None:
    """Names sort by their first field, which is a loss that falls, or a number that rises."""
    field = re.search(r"\{(\w+)", template)
    if field and re.search(r"loss|error|entropy|(^|_)(r?mse|mae)$", field[1]):
        return Pick.LAST_BY_NAME
    return Pick.FIRST_BY_NAME if field and re.search("epoch|acc|auc", field[1]) else None


def _number(value: Value) -> int | None:
    return value.value if isinstance(value, Const) and type(value.value) is int else None


def _steps(fit: FitCall) -> int | None:
    """The batches of an epoch, at most."""
    x, batch_size = fit.argument("x"), fit.argument("batch_size")
    rows = x.shape[0].size if isinstance(x, Shaped) and x.shape else None
    size = 32 if is_none(batch_size) else _number(batch_size)
    return _number(fit.argument("steps_per_epoch")) or (rows and size and -(-rows // size))


def _save_whole(rt: Runtime, model: Value, path: Value) -> Value:
    """In Keras 3 the callback takes fewer suffixes than `model.save` does."""
    name, native, refusal = path.text(rt), model.unwrap(), rejections.CALLBACK_SUFFIX
    if isinstance(native, Model) and name.endswith(transfer.HDF5):
        if not name.endswith(".h5"):
            need_keras_2(rt, native.package, "a ModelCheckpoint in .hdf5", refusal)
        if native.is_keras_3(rt) and not (
            name.endswith(".h5") and rt.has(Behaviour.CALLBACK_TAKES_H5)
        ):
            transfer.refuse_save(rt, path, refusal)
            return NONE
    return rt.invoke(model, "save", path)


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

    @method("__init__", ignores="**kwargs")
    def configure(
        self, rt: Runtime, backup_dir: Value, *args: Value, delete_checkpoint: Value = TRUE
    ) -> None:
        self.set_attribute(rt, "backup_dir", backup_dir)
        # Its position differs between releases.
        self.set_attribute(rt, "delete_checkpoint", Unknown() if args[1:] else delete_checkpoint)

    @method()
    def on_train_end(self, rt: Runtime, logs: Value = NONE) -> None:
        folder, model = self.option("backup_dir"), self.option("model").unwrap()
        if isinstance(model, Model) and not model.is_keras_3(rt):
            folder = string(posixpath.join(folder.text(rt), "chief"), folder.origins)
        rt.when(self.option("delete_checkpoint"), lambda: disk.change(rt, removed=folder))

    @method()
    def on_epoch_end(self, rt: Runtime, epoch: Value, logs: Value = NONE) -> None:
        folder, model = self.option("backup_dir"), self.option("model")
        if isinstance(native := model.unwrap(), Model) and native.is_keras_3(rt):
            path = posixpath.join(folder.text(rt), "latest.weights.h5")
            rt.invoke(model, "save_weights", string(path, folder.origins))
