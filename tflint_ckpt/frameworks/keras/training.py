"""`compile`, `fit` and `predict`, which build a model and its optimizer on a batch of the data."""

from collections.abc import Generator
from contextlib import contextmanager, nullcontext
from functools import partial

from tflint_ckpt.core.events import Train, Use
from tflint_ckpt.core.shape import Dim
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base import eager, nest
from tflint_ckpt.frameworks.base.surface.arguments import arrange, describe_unread
from tflint_ckpt.frameworks.base.tensors import Tensor, as_tensor, fetched, tensor
from tflint_ckpt.frameworks.base.variables import serials
from tflint_ckpt.frameworks.keras import optimizers
from tflint_ckpt.frameworks.keras.callbacks import LambdaCallback, notify
from tflint_ckpt.frameworks.keras.logs import FitCall, FitCalls
from tflint_ckpt.frameworks.keras.loss_scaling import LossScaler
from tflint_ckpt.frameworks.keras.models import METHODS, Model
from tflint_ckpt.frameworks.keras.naming import fresh_name_counts
from tflint_ckpt.frameworks.keras.nodes import flatten
from tflint_ckpt.frameworks.keras.old_arguments import respelled
from tflint_ckpt.frameworks.keras.versions import Configuration, need_keras_2
from tflint_ckpt.frameworks.ops.data import Dataset, next_element
from tflint_ckpt.interpreter.containers import Iterator, List, Sequence, Tuple
from tflint_ckpt.interpreter.lazy import glimpse
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.signature import Signature, bind
from tflint_ckpt.interpreter.values import (
    NONE,
    TRUE,
    Args,
    Const,
    Kwargs,
    Unknown,
    Value,
    is_none,
    join_all,
    opaque,
    options_of,
)
from tflint_ckpt.libraries.numpy.array_info import Shaped

models = Models(METHODS)

_RMSPROP = Const("rmsprop")
FIT = """
    self x|generator y batch_size epochs=1 verbose callbacks validation_split validation_data
    * initial_epoch steps_per_epoch
"""
_SCHEDULE = ("epochs", "initial_epoch", "steps_per_epoch", "validation_data")
_VALIDATION = ("validation_split", "validation_data")


def _model(value: Value) -> Model:
    inner = value.unwrap()
    if not isinstance(inner, Model):
        raise NotKnown
    return inner


@models.function("compile")
def configure(
    rt: Runtime,
    model: Value,
    /,
    optimizer: Value = _RMSPROP,
    loss: Value = NONE,
    metrics: Value = NONE,
    *,
    weighted_metrics: Value = NONE,
    run_eagerly: Value = NONE,
    auto_scale_loss: Value = TRUE,
) -> None:
    inner = _model(model)
    is_mixed = rt.state(Configuration).policy.get().text(rt) == "mixed_float16"
    chosen = optimizers.get(rt, inner.package, optimizer)
    if is_mixed and auto_scale_loss.truth(rt) is not False:
        plain = chosen.unwrap()
        if isinstance(plain, optimizers.KerasOptimizer) and inner.is_keras_3(rt):
            chosen = plain if isinstance(plain, LossScaler) else LossScaler(rt, plain)
        else:
            rt.gap("the variables of loss scaling are not modelled", reach=options_of(chosen))
    inner.set_attribute(rt, "optimizer", chosen)
    inner.set_attribute(rt, "loss", loss)
    inner.weighted_metrics = weighted_metrics
    inner.set_attribute(rt, "run_eagerly", run_eagerly)
    inner.compile_metrics(rt, metrics)


def _batch(rt: Runtime, x: Value, y: Value) -> Value:
    """What a step gets: the inputs, or a tuple of them and the targets."""

    def rows(value: Value) -> Value:
        if not isinstance(value, Shaped):
            return opaque(value)
        dtype = "float32" if value.dtype == "float64" else value.dtype
        return Tensor(value.shape and (Dim(), *value.shape[1:]), dtype)

    def sliced(data: Value) -> Value:
        plain = isinstance(data, Sequence) and all(
            isinstance(item, Const | Sequence) for item in data.parts()
        )
        return rows(as_tensor(rt, data)) if plain else nest.mapped(rows, data)

    if isinstance(x, Dataset):
        return next_element(rt, x)
    if isinstance(x, Instance) and x.special(rt, "__getitem__"):
        return nest.mapped(rows, x.item(rt, Const(0)))
    if isinstance(x, Iterator):
        return nest.mapped(rows, join_all(glimpse(rt, x).all))
    return sliced(x) if is_none(y) else Tuple((sliced(x), sliced(y)))


def _inputs(batch: Value) -> Value:
    return next(iter(batch.parts()), Unknown()) if type(batch) is Tuple else batch


def _builds_nothing(rt: Runtime, model: Model) -> bool:
    """Whether calling it would build nothing, so that the data need not be looked at."""
    is_graph = model.network(rt) is not None and not model.user_method("call")
    return is_graph and not model.has_uncalled_layers(rt)


def _run(rt: Runtime, model: Model, step: str, x: Value, y: Value) -> Value | None:
    """One step of the program's own, which gives None, or else the model's outputs."""
    if model.user_method(step):
        rt.invoke(model.owner, step, _batch(rt, x, y))
        return None
    if not _builds_nothing(rt, model) and not (model.builds_graph(rt) and model.is_built(rt)):
        inputs, is_traced = _inputs(_batch(rt, x, y)), not model.option("run_eagerly").truth(rt)
        with fresh_name_counts(rt, model.package) if is_traced else nullcontext():
            return rt.call(model.owner, inputs, training=step == "train_step")
    eager.fill_deferred_if_grown(rt)
    rt.emit(Use, variables=model.used_variables(rt))
    return model.attributes.own("output") or Unknown()


@models.function()
def train_on_batch(rt: Runtime, model: Value, /, x: Value = NONE, y: Value = NONE) -> Value:
    inner = _model(model)
    if outputs := _run(rt, inner, "train_step", x, y):
        compute_metrics(rt, inner, y_pred=outputs)
        _optimize(rt, inner)
    rt.findings.note_work()
    rt.may_raise()
    return Unknown(exists=True)


def _optimize(rt: Runtime, model: Model) -> None:
    weights, optimizer = List(model.split_weights(rt)[0]), model.option("optimizer")
    for each in optimizer.options if isinstance(optimizer, Unknown) else (optimizer,):
        if not isinstance(each.unwrap(), optimizers.KerasOptimizer) and not is_none(each):
            rt.gap("the variables of this optimizer are not modelled", reach=())
    if isinstance(optimizer, Unknown) and not optimizer.options:
        rt.gap("it is not known which optimizer trains this model", reach=())
    elif not is_none(optimizer) and weights.truth(rt) is not False:
        rt.invoke(optimizer, "build", weights)
    rt.emit(Train, variables=serials([weights]))


@models.function("train_step")
def default_train_step(rt: Runtime, model: Value, data: Value) -> Value:
    compute_metrics(rt, model, y_pred=rt.call(_model(model).owner, _inputs(data), training=True))
    _optimize(rt, _model(model))
    return Unknown(exists=True)


@models.function("test_step", "predict_step")
def default_step(rt: Runtime, model: Value, data: Value) -> Value:
    return opaque(rt.call(_model(model).owner, _inputs(data), training=False))


@models.function()
def compute_loss(rt: Runtime, model: Value, /, *args: Value, **kwargs: Value) -> Value:
    _model(model).measure_loss(rt, bind("x y y_pred", args, kwargs)["y_pred"])
    return tensor(rt, (), "float32", (*args, *kwargs.values()))


@models.function()
def compiled_loss(rt: Runtime, model: Value, /, *args: Value, **kwargs: Value) -> Value:
    return compute_loss(rt, model, NONE, *args, **kwargs)


@models.function()
def compute_metrics(rt: Runtime, model: Value, /, *args: Value, **kwargs: Value) -> Value:
    _model(model).measure_loss(rt, bind("x y y_pred", args, kwargs)["y_pred"])
    _model(model).compiled_metrics(rt)
    return Unknown(exists=True)


def _is_followed(callback: Value) -> bool:
    """One from a package without variables, such as a progress bar, changes nothing."""
    if isinstance(callback, Unknown):
        return bool(callback.options or callback.library or callback.user_code)
    return not is_none(callback)


def _attached(rt: Runtime, model: Model, callbacks: Value) -> list[Value]:
    followed = list(filter(_is_followed, flatten(callbacks)))
    for callback in followed:
        # A callback without a model only looks at the one that it trains.
        is_foreign = isinstance(rt.getattr(callback, "set_model"), Unknown)
        with rt.findings.reaching(()) if is_foreign else nullcontext():
            rt.invoke(callback, "set_model", model.owner)
    return followed


def _fit(rt: Runtime, model: Model, given: Kwargs) -> Value:
    callbacks = _attached(rt, model, given["callbacks"])
    running = rt.state(FitCalls).running
    running.append(FitCall(model, given, callbacks))
    try:
        _epoch(rt, model, given, callbacks)
    finally:
        running.pop()
    return Unknown(exists=True)


def _epoch(rt: Runtime, model: Model, given: Kwargs, callbacks: list[Value]) -> None:
    notify(rt, callbacks, "on_train_begin")
    if given["epochs"].truth(rt) is False:
        rt.gap("what a fit of no epochs builds is not modelled")
    _notify_of_epoch(rt, "on_epoch_begin")
    notify(rt, callbacks, "on_train_batch_begin", counted=True)
    train_on_batch(rt, model, given["x"], given.get("y", NONE))
    notify(rt, callbacks, "on_train_batch_end", counted=True)
    if any(given.get(name, NONE).truth(rt) is not False for name in _VALIDATION):
        with _stage(rt, callbacks, "test"):
            pass
    _notify_of_epoch(rt, "on_epoch_end")
    notify(rt, callbacks, "on_train_end")


def _notify_of_epoch(rt: Runtime, hook: str) -> None:
    """The program's own callbacks may save under a condition on the epoch."""
    fit = rt.state(FitCalls).running[-1]
    first, last = fit.argument("initial_epoch"), fit.argument("epochs")
    start, stop = (each.value if isinstance(each, Const) else HOLE for each in (first, last))
    is_known = isinstance(start, int | None) and isinstance(stop, int)
    epochs = range(int(start or 0), int(stop)) if is_known else range(0)

    def tell(callback: Value, epoch: Value) -> None:
        rt.invoke(callback, hook, epoch, Unknown(exists=True))

    for callback in fit.callbacks:
        if epochs and isinstance(callback, Instance | LambdaCallback):
            origins, is_exact = first.origins | last.origins, not fit.may_stop(rt)
            rt.paths.at_any_step(epochs, origins, partial(tell, callback), is_exact=is_exact)
        else:
            tell(callback, Unknown(exists=True))


@contextmanager
def _stage(rt: Runtime, callbacks: list[Value], stage: str) -> Generator[None, None, None]:
    """Tell the program's own callbacks of an evaluation or a prediction."""
    own: list[Value] = [callback for callback in callbacks if isinstance(callback, Instance)]
    notify(rt, own, f"on_{stage}_begin")
    notify(rt, own, f"on_{stage}_batch_begin", counted=True)
    yield
    notify(rt, own, f"on_{stage}_batch_end", counted=True)
    notify(rt, own, f"on_{stage}_end")


def _fit_arguments(rt: Runtime, method: str, args: Args, kwargs: Kwargs) -> Kwargs:
    """An argument that is not read may stand for any part of the schedule that is not given."""
    name, signature = f"{METHODS}.{method}", Signature.parse(FIT)
    call = arrange(rt, name, signature, args, respelled("fit", kwargs))
    given = call.given(signature)
    if call.unread:
        rt.gap(describe_unread(name, call), reach=())
    if call.unread or rt.findings.uncertainty:
        given = {parameter: Unknown() for parameter in _SCHEDULE} | given
    return signature.bind((), given)


@models.function()
def fit(rt: Runtime, model: Value, /, *args: Value, **kwargs: Value) -> Value:
    given = _fit_arguments(rt, "fit", (model, *args), kwargs)
    return _fit(rt, _model(model), given)


@models.function()
def fit_generator(rt: Runtime, model: Value, /, *args: Value, **kwargs: Value) -> Value:
    need_keras_2(rt, _model(model).package, "fit_generator")
    given = _fit_arguments(rt, "fit_generator", (model, *args), kwargs)
    return _fit(rt, _model(model), given)


@models.function("evaluate", "test_on_batch", "evaluate_generator")
def evaluate(
    rt: Runtime, model: Value, /, x: Value = NONE, y: Value = NONE, *, callbacks: Value = NONE
) -> Value:
    with _stage(rt, _attached(rt, _model(model), callbacks), "test"):
        if outputs := _run(rt, _model(model), "test_step", x, y):
            compute_metrics(rt, model, y_pred=outputs)
    rt.findings.note_work()
    return Unknown(exists=True)


@models.function("predict", "predict_on_batch", "predict_generator", "predict_proba")
def predict(rt: Runtime, model: Value, /, x: Value = NONE, *, callbacks: Value = NONE) -> Value:
    inputs = List(x.content) if type(x) is Tuple else x
    with _stage(rt, _attached(rt, _model(model), callbacks), "predict"):
        outputs = _run(rt, _model(model), "predict_step", inputs, NONE)
    rt.findings.note_work()
    return fetched(outputs or Unknown())


@models.function(ignores="*args **kwargs")
def predict_classes(rt: Runtime, model: Value, /, x: Value) -> Value:
    need_keras_2(rt, _model(model).package, "predict_classes")
    predict(rt, model, x)
    return Unknown(exists=True)
