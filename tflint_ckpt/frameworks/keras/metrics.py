"""Metrics and losses. A metric has variables, which a checkpoint holds if it is an attribute."""

from dataclasses import replace
from functools import partial

from tflint_ckpt.core.inventory import Role
from tflint_ckpt.core.shape import Dim, Shape
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base.eager import is_eager
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.tensors import as_tensor, tensor
from tflint_ckpt.frameworks.base.unmodelled import call_unmodelled
from tflint_ckpt.frameworks.base.variables import VariableSpec, VariableValue
from tflint_ckpt.frameworks.keras.layer import KerasLayer
from tflint_ckpt.frameworks.keras.nodes import flatten
from tflint_ckpt.frameworks.keras.versions import PACKAGES, in_packages, need_keras_2
from tflint_ckpt.frameworks.layers.building import unless_built
from tflint_ckpt.frameworks.layers.kind import LayerKind
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import Native, harmless, method
from tflint_ckpt.interpreter.registry import External, Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import (
    TRUE,
    Args,
    Const,
    Essence,
    Kwargs,
    Unknown,
    Value,
    is_none,
    string,
)
from tflint_ckpt.libraries.numpy.array_info import as_dim, as_shape

models = Models()

_CONFUSION = "true_positives true_negatives false_positives false_negatives"
_MEANS = """
    Mean Accuracy BinaryAccuracy CategoricalAccuracy SparseCategoricalAccuracy BinaryCrossentropy
    CategoricalCrossentropy SparseCategoricalCrossentropy KLDivergence Poisson MeanSquaredError
    RootMeanSquaredError MeanAbsoluteError MeanAbsolutePercentageError MeanSquaredLogarithmicError
    CosineSimilarity LogCoshError Hinge SquaredHinge CategoricalHinge
""".split()  # noqa: SIM905
_METRICS = {
    # The signature, and the names of the variables.
    "Metric": ("name dtype", ""),
    "Sum": ("name dtype", "total"),
    **dict.fromkeys(
        _MEANS, ("name dtype from_logits label_smoothing axis threshold", "total count")
    ),
    **dict.fromkeys(
        ("TopKCategoricalAccuracy", "SparseTopKCategoricalAccuracy"),
        ("k name dtype", "total count"),
    ),
    "MeanMetricWrapper": ("fn name dtype", "total count"),
    "Precision": ("thresholds top_k class_id name dtype", "true_positives false_positives"),
    "Recall": ("thresholds top_k class_id name dtype", "true_positives false_negatives"),
    **dict.fromkeys(
        ("TruePositives", "TrueNegatives", "FalsePositives", "FalseNegatives"),
        ("thresholds name dtype", "accumulator"),
    ),
    "AUC": (
        "num_thresholds=200 curve summation_method name dtype thresholds multi_label",
        _CONFUSION,
    ),
    "MeanTensor": ("name dtype shape", ""),
    "MeanIoU": ("num_classes name dtype", "total_confusion_matrix"),
}


class Metric(KerasLayer):
    def __init__(self, package: str, class_name: str) -> None:
        super().__init__(package, class_name, LayerKind(_METRICS[class_name][0]))
        self.types = (f"{package}.metrics.{class_name}", "tf.keras.metrics.Metric")
        self.label = Name(HOLE, certain=False)

    def _state_shape(self, rt: Runtime) -> Shape:
        given = self.arguments
        if "num_classes" in given:
            return (as_dim(given["num_classes"]),) * 2
        if "thresholds" not in given:
            return ()
        thresholds = given["thresholds"]
        if self.class_name == "AUC":
            plain = is_none(thresholds) and given["multi_label"].truth(rt) is False
            return (as_dim(given["num_thresholds"]),) if plain else None
        return (Dim(1) if isinstance(thresholds, Const) else as_dim(thresholds.length(rt)),)

    def set_name(self, rt: Runtime, name: Value) -> None:
        super().set_name(rt, name)
        spec = VariableSpec(shape=self._state_shape(rt), dtype=self.dtype_name(rt))
        for state in _METRICS[self.class_name][1].split():
            self.set_attribute(rt, state, self.add_state(rt, Name(state), spec))

    def add_own_weight(
        self, rt: Runtime, name: Name | None, spec: VariableSpec, regularized: bool
    ) -> Value:
        state = replace(spec, trainable=False, role=Role.OTHER, collections=(), of_metric=True)
        variable = super().add_own_weight(rt, name, state, regularized)
        if isinstance(variable, VariableValue) and is_eager(rt):
            rt.findings.note_metric(variable.serial, variable)
        return variable

    def run(self, rt: Runtime, inputs: Value, args: Args, kwargs: Kwargs) -> Value:
        rt.getattr(self.owner, "update_state").call(rt, (inputs, *args), kwargs)
        return rt.invoke(self.owner, "result")

    ignore = harmless("update_state", "reset_state", "reset_states")

    @method()
    def result(self, rt: Runtime) -> Value:
        return tensor(rt, (), self.dtype_name(rt))


class MeanTensor(Metric):
    """Its variables take the shape of the first values, unless it is given one."""

    def set_name(self, rt: Runtime, name: Value) -> None:
        need_keras_2(rt, self.package, "MeanTensor")
        super().set_name(rt, name)
        if not is_none(given := self.arguments["shape"]):
            self._build(rt, as_shape(rt, given))

    def _build(self, rt: Runtime, shape: Shape) -> None:
        def make() -> None:
            spec = VariableSpec(shape=shape, dtype=self.dtype_name(rt))
            for state in ("total", "count"):
                self.set_attribute(rt, state, self.add_state(rt, Name(state), spec))
            self.set_attribute(rt, "built", TRUE)

        unless_built(rt, self, make)

    @method(ignores="sample_weight")
    def update_state(self, rt: Runtime, values: Value) -> None:
        self._build(rt, as_tensor(rt, values).shape)

    @method()
    def result(self, rt: Runtime) -> Value:
        return tensor(rt, as_tensor(rt, self.option("total")).shape, self.dtype_name(rt))


def named(rt: Runtime, package: str, class_name: str, name: str) -> Metric:
    metric = Metric(package, class_name)
    metric.initialize(rt, name=string(name))
    return metric


def compiled(rt: Runtime, package: str, given: Value, outputs: int) -> list[Value]:
    """The objects that Keras 2 makes of `compile(metrics=...)`. A flat list is for each output."""

    def make(each: Value, *, again: bool) -> Value:
        if isinstance(inner := each.unwrap(), Metric):
            return inner.fresh_copy(rt) if again else each
        text = each.text(rt)
        return named(rt, package, text if text in _METRICS else "MeanMetricWrapper", text)

    leaves = [each for each in flatten(given) if not is_none(each)]
    is_flat = not isinstance(given, Dict) and all(each in leaves for each in given.parts())
    repeats = outputs if is_flat else 1
    return [make(each, again=repeats > 1) for _ in range(repeats) for each in leaves]


class Loss(Native):
    types = ("tf.keras.losses.Loss",)

    configure = harmless("__init__")

    def essence(self, rt: Runtime) -> Essence:
        return ("loss",)

    @method()
    def get_config(self, rt: Runtime) -> Value:
        return Dict.of({"name": Unknown(), "reduction": Unknown()})

    @method("__call__")
    def measure(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
        named = (kwargs[name] for name in ("y_true", "y_pred") if name in kwargs)
        losses = rt.invoke(self.owner, "call", *args[:2], *named)
        return tensor(rt, None, "float32", [losses, *kwargs.values()])

    @method("call")
    def compare(self, rt: Runtime, /, *args: Value) -> Value:
        return tensor(rt, None, "float32", args)


_LOSSES = """
    Loss BinaryCrossentropy BinaryFocalCrossentropy CategoricalCrossentropy CategoricalHinge
    CategoricalFocalCrossentropy CosineSimilarity Dice Hinge Huber KLDivergence LogCosh Poisson
    MeanAbsoluteError MeanAbsolutePercentageError MeanSquaredError MeanSquaredLogarithmicError
    SparseCategoricalCrossentropy SquaredHinge Tversky
""".split()  # noqa: SIM905


@models.fallback(*in_packages("metrics"))
def call_function(rt: Runtime, name: str, args: Args, kwargs: Kwargs) -> Value:
    """The functions among the metrics have no state."""
    function = name.rpartition(".")[2]
    if function[0].isupper() and not function.isupper():
        return rt.call_unknown(External(name), args, kwargs)
    return call_unmodelled(rt, f"tf.keras.losses.{function}", args, kwargs)


for _name in _LOSSES:
    models.cls(f"tf.keras.losses.{_name}", f"tf.losses.{_name}")(partial(Loss))
for _name in _METRICS:
    _class = MeanTensor if _name == "MeanTensor" else Metric
    models.alias(f"tf.keras.metrics.{_name}", f"tf.metrics.{_name}")
    for _package in PACKAGES:
        models.cls(f"{_package}.metrics.{_name}")(partial(_class, _package, _name))
