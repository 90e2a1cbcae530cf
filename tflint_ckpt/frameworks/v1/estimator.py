"""`tf.estimator`, which builds a new graph from `model_fn` for each of its modes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from types import MappingProxyType

from tflint_ckpt.core.events import TEMPORARY
from tflint_ckpt.core.origin import Origin, Source
from tflint_ckpt.frameworks.base.checkpoints import newest_in
from tflint_ckpt.frameworks.base.graph import Graph
from tflint_ckpt.frameworks.ops.data import next_element
from tflint_ckpt.frameworks.v1.get_variable import global_step
from tflint_ckpt.frameworks.v1.managed_sessions import ManagedSession, OptionsObject, option
from tflint_ckpt.frameworks.v1.session import run
from tflint_ckpt.frameworks.v1.warm_start import WarmStartSettings, warm_start
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.functions import Bound, Function
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import Native, attribute, method
from tflint_ckpt.interpreter.operators import binary
from tflint_ckpt.interpreter.pinning import pin_inputs
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import Signature
from tflint_ckpt.interpreter.values import NONE, TRUE, Const, Kwargs, Unknown, Value, is_none

models = Models("tf")

_TIMERS = ("save_checkpoints_steps", "save_checkpoints_secs")

TRAIN, EVAL, PREDICT = "train", "eval", "infer"
for _mode, _names in {TRAIN: ["TRAIN"], EVAL: ["EVAL"], PREDICT: ["PREDICT", "INFER"]}.items():
    models.define(_mode, *(f"estimator.ModeKeys.{name}" for name in _names))
models.alias("tf.estimator.ModeKeys", "tf.contrib.learn.ModeKeys")
models.alias("tf.estimator.tpu", "tf.contrib.tpu")


class _Record(OptionsObject):
    """Options that can be copied with changes."""

    @method("replace", "_replace")
    def replace(self, rt: Runtime, **kwargs: Value) -> Value:
        changed = type(self)()
        changed.attributes.update(self.attributes | kwargs)
        return changed


@models.cls("estimator.EstimatorSpec")
class EstimatorSpec(_Record):
    signature = Signature.parse("""
        mode predictions loss train_op eval_metric_ops export_outputs training_chief_hooks
        training_hooks scaffold evaluation_hooks prediction_hooks
    """)


@models.cls("estimator.tpu.TPUEstimatorSpec")
class TPUEstimatorSpec(_Record):
    signature = Signature.parse("""
        mode predictions loss train_op eval_metrics export_outputs scaffold_fn host_call
        training_hooks evaluation_hooks prediction_hooks
    """)

    @attribute("scaffold", "training_chief_hooks")
    def absent(self, rt: Runtime) -> None:
        """The fields of the `EstimatorSpec` that it is turned into."""


@models.cls("estimator.RunConfig")
class RunConfig(_Record):
    real_name = "tf.estimator.RunConfig"
    signature = Signature.parse(
        "model_dir * save_checkpoints_steps save_checkpoints_secs",
        """
        tf_random_seed *_summary_steps session_* keep_checkpoint_* log_step_count_steps *_distribute
        device_fn protocol *_delay_secs checkpoint_save_graph_def *master cluster tpu_config
        """,
    )

    @method("__init__")
    def configure(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> None:
        if len(args) <= 3 and kwargs.keys().isdisjoint(_TIMERS):
            kwargs["save_checkpoints_secs"] = Const(600)
        super().configure(rt, *args, **kwargs)


@models.cls("estimator.tpu.RunConfig")
class TPURunConfig(RunConfig):
    real_name = "tf.estimator.tpu.RunConfig"


@models.cls("estimator.TrainSpec")
class TrainSpec(_Record):
    signature = Signature.parse("input_fn max_steps hooks")


@models.cls("estimator.EvalSpec")
class EvalSpec(_Record):
    signature = Signature.parse(
        "input_fn steps name hooks exporters start_delay_secs throttle_secs"
    )


@models.cls("estimator.export.ServingInputReceiver", "estimator.export.TensorServingInputReceiver")
class ServingInputReceiver(_Record):
    signature = Signature.parse("features receiver_tensors receiver_tensors_alternatives")


def _call_with_accepted(rt: Runtime, function: Value, offered: Kwargs) -> Value:
    """Estimator passes only the arguments that a function has parameters for."""
    target, bound, filled = function, set[str](), 0
    while not isinstance(target, Function):
        inner = target.function if isinstance(target, Bound) else target.attribute(rt, "func")
        if inner is None or isinstance(inner, Unknown):
            return rt.call(function, **({} if "features" not in offered else offered))
        if isinstance(keywords := target.attribute(rt, "keywords"), Dict):
            bound |= set(map(str, keywords.entries))
        if isinstance(target, Bound):
            filled += 1
        elif isinstance(args := target.attribute(rt, "args"), Tuple):
            filled += len(args.content.items)
        target = inner
    accepted = set(target.parameters[filled:]) - bound
    return rt.call(function, **{name: offered[name] for name in offered if name in accepted})


@models.cls("estimator.Estimator", "estimator.tpu.TPUEstimator")
class Estimator(Native):
    types: tuple[str, ...] = ("tf.estimator.Estimator",)
    tpu_options: Kwargs = MappingProxyType({})

    @method("__init__")
    def configure(
        self,
        rt: Runtime,
        model_fn: Value = NONE,
        model_dir: Value = NONE,
        config: Value = NONE,
        params: Value = NONE,
        warm_start_from: Value = NONE,
        **tpu_options: Value,
    ) -> None:
        folder = option(rt, config, "model_dir") if is_none(model_dir) else model_dir
        if is_none(folder):
            folder = Const(f"{TEMPORARY}{rt.location.line}")
        params = Dict() if is_none(params) else params
        self.tpu_options = tpu_options
        pin_inputs(rt, model_fn)
        pin_inputs(rt, params)
        stored = {"model_fn": model_fn, "model_dir": folder, "config": config, "params": params}
        for name, value in (stored | {"_warm_start": warm_start_from}).items():
            self.set_attribute(rt, name, value)

    def _get(self, name: str) -> Value:
        return self.attributes.own(name) or Unknown()

    def _params(self, rt: Runtime, mode: str) -> Value:
        """A `TPUEstimator` adds the mode's batch size, of which a TPU's shard gets a part."""
        params, options = self._get("params"), self.tpu_options
        if not options or not isinstance(params, Dict):
            return params
        size = options.get(f"{'predict' if mode == PREDICT else mode}_batch_size", NONE)
        if is_none(size) or options.get("use_tpu", TRUE).truth(rt) is not False:
            size = Unknown()
        return binary(rt, "or_", params, Dict.of({"batch_size": size}))

    @contextmanager
    def _built(self, rt: Runtime, input_fn: Value, mode: str) -> Iterator[Value]:
        """Enter a new graph that holds the model, and give its `EstimatorSpec`."""
        model_fn = self._get("model_fn")
        where = model_fn.location if isinstance(model_fn, Function) else rt.location
        offered = {
            "mode": Const(mode, frozenset({Origin(Source.MODE, "mode", where)})),
            "params": self._params(rt, mode),
            "config": self._get("config"),
        }
        with rt.findings.in_own_graph(), Graph().current(rt):
            global_step(rt)
            inputs = next_element(rt, _call_with_accepted(rt, input_fn, offered))
            if isinstance(inputs, ServingInputReceiver):
                inputs = option(rt, inputs, "features")
            if isinstance(inputs, Tuple) and len(inputs.content.items) == 2:
                features, labels = inputs.content.items
            else:
                features, labels = inputs, inputs if isinstance(inputs, Unknown) else NONE
            if isinstance(model_fn, Unknown) and not model_fn.options:
                rt.gap("the Estimator's `model_fn` is not known")
            data = {"features": features, "labels": NONE if mode == PREDICT else labels}
            yield _call_with_accepted(rt, model_fn, offered | data)

    def _session(self, rt: Runtime, spec: Value, hooks: list[Value], path: Value) -> ManagedSession:
        scaffold, make = option(rt, spec, "scaffold"), option(rt, spec, "scaffold_fn")
        if isinstance(make, Function):
            scaffold = rt.call(make)
        if isinstance(spec, Unknown) and not spec.options:
            scaffold = NONE
        return ManagedSession.start(rt, scaffold, hooks, self._get("model_dir"), path)

    def _checkpoint(self, rt: Runtime, given: Value) -> Value:
        return newest_in(rt, self._get("model_dir")) if given.truth(rt) is False else given

    def _saves(self, rt: Runtime) -> bool:
        config = self._get("config")
        return not isinstance(config, RunConfig) or any(
            option(rt, config, timer).truth(rt) is not False for timer in _TIMERS
        )

    @method(ignores="steps max_steps")
    def train(self, rt: Runtime, input_fn: Value, hooks: Value = NONE) -> Value:
        with self._built(rt, input_fn, TRAIN) as spec:
            settings = self._get("_warm_start")
            settings = settings.present() if isinstance(settings, Unknown) else settings
            if isinstance(settings, WarmStartSettings):
                settings.apply(rt)
            elif not is_none(settings):
                warm_start(rt, settings)
            own = [option(rt, spec, name) for name in ("training_hooks", "training_chief_hooks")]
            session = self._session(rt, spec, [hooks, *own], NONE)
            if not session.destinations and self._saves(rt):
                session.destinations = ((session.saver, self._get("model_dir"), NONE),)
            run(rt, session, option(rt, spec, "train_op"))
            session.close(rt)
        return self.owner

    def _infer(self, rt: Runtime, input_fn: Value, mode: str, hooks: Value, path: Value) -> Value:
        with self._built(rt, input_fn, mode) as spec:
            own = option(rt, spec, "evaluation_hooks" if mode == EVAL else "prediction_hooks")
            session = self._session(rt, spec, [hooks, own], self._checkpoint(rt, path))
            return run(rt, session, option(rt, spec, "loss" if mode == EVAL else "predictions"))

    @method()
    def evaluate(
        self,
        rt: Runtime,
        input_fn: Value,
        steps: Value = NONE,
        hooks: Value = NONE,
        checkpoint_path: Value = NONE,
        name: Value = NONE,
    ) -> Value:
        self._infer(rt, input_fn, EVAL, hooks, checkpoint_path)
        return Unknown(exists=True)

    @method()
    def predict(
        self,
        rt: Runtime,
        input_fn: Value,
        predict_keys: Value = NONE,
        hooks: Value = NONE,
        checkpoint_path: Value = NONE,
        yield_single_examples: Value = NONE,
    ) -> Value:
        self._infer(rt, input_fn, PREDICT, hooks, checkpoint_path)
        return Unknown(exists=True)

    @method("export_saved_model", "export_savedmodel", ignores="strip_default_attrs")
    def export(
        self,
        rt: Runtime,
        export_dir_base: Value,
        serving_input_receiver_fn: Value,
        assets_extra: Value = NONE,
        as_text: Value = NONE,
        checkpoint_path: Value = NONE,
    ) -> Value:
        self._infer(rt, serving_input_receiver_fn, PREDICT, NONE, checkpoint_path)
        return Unknown(exists=True)

    @method()
    def latest_checkpoint(self, rt: Runtime) -> Value:
        return rt.library.call(rt, "tf.train.latest_checkpoint", self._get("model_dir"))


@models.function("estimator.train_and_evaluate")
def train_and_evaluate(rt: Runtime, estimator: Value, train_spec: Value, eval_spec: Value) -> Value:
    for action, spec in (("train", train_spec), ("evaluate", eval_spec)):
        rt.invoke(estimator, action, option(rt, spec, "input_fn"), hooks=option(rt, spec, "hooks"))
    return Unknown()
