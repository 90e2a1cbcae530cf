"""`tf.losses`, and the regularizers that add to them."""

from tflint_ckpt.frameworks.base.collections import (
    LOSSES,
    NO_REGULARIZER,
    REGULARIZATION,
    get_collection,
)
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.tensors import tensor
from tflint_ckpt.frameworks.ops.table import Op, OpCall, Ops, Result, scalar
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, TRUE, Const, Value, is_none, opaque

models = Ops("tf")
op, rule = models.op, models.rule

for _name, _text in {
    "NONE": "none",
    "SUM": "weighted_sum",
    "MEAN": "weighted_mean",
    "SUM_OVER_BATCH_SIZE": "weighted_sum_over_batch_size",
    "SUM_BY_NONZERO_WEIGHTS": "weighted_sum_by_nonzero_weights",
    "SUM_OVER_NONZERO_WEIGHTS": "weighted_sum_by_nonzero_weights",
}.items():
    models.define(_text, f"losses.Reduction.{_name}")


@models.function("losses.add_loss", "contrib.losses.add_loss")
def add_loss(rt: Runtime, loss: Value, loss_collection: Value | None = None) -> None:
    if loss_collection is None or not is_none(loss_collection):
        key = LOSSES if loss_collection is None else loss_collection.text(rt)
        default_graph(rt).collect(rt, [key], loss)


def _loss(call: OpCall) -> Result:
    reduction = call["reduction"]
    if is_none(reduction) or (isinstance(reduction, Const) and reduction.value != "none"):
        loss = call.output((), part="value" if is_none(reduction) else "")
    else:
        loss = call.output(None)
    add_loss(call.rt, loss, call.arguments.get("loss_collection"))
    return loss


_CLOSING = "name|scope loss_collection reduction"
for _name, _signature, _label in (
    ("absolute_difference", "+labels +predictions +weights", "absolute_difference"),
    ("compute_weighted_loss", "+losses +weights", "weighted_loss"),
    ("cosine_distance", "+labels +predictions axis|dim +weights", "cosine_distance_loss"),
    ("hinge_loss", "+labels +logits +weights", "hinge_loss"),
    ("huber_loss", "+labels +predictions +weights delta", "huber_loss"),
    ("log_loss", "+labels +predictions +weights epsilon", "log_loss"),
    ("mean_squared_error", "+labels +predictions +weights", "mean_squared_error"),
    (
        "sigmoid_cross_entropy",
        "+multi_class_labels +logits +weights label_smoothing",
        "sigmoid_cross_entropy_loss",
    ),
    (
        "softmax_cross_entropy",
        "onehot_labels +logits +weights label_smoothing",
        "softmax_cross_entropy_loss",
    ),
    (
        "sparse_softmax_cross_entropy",
        "labels +logits +weights",
        "sparse_softmax_cross_entropy_loss",
    ),
):
    op(f"losses.{_name}", f"{_signature} {_CLOSING}", _loss, f"{_label}/", "float32")
    # The forerunners in `tf.contrib` take the same operands, with the first two swapped.
    _words = _signature.split()
    _words[:2] = _words[:2] if _name == "compute_weighted_loss" else _words[1::-1]
    op(f"contrib.losses.{_name}", f"{' '.join(_words)} name|scope", _loss, f"{_label}/", "float32")


@models.function("losses.get_losses", "contrib.losses.get_losses")
def get_losses(rt: Runtime, scope: Value = NONE, loss_collection: Value | str = LOSSES) -> List:
    return get_collection(rt, loss_collection, scope)


@models.function("losses.get_regularization_losses", "contrib.losses.get_regularization_losses")
def get_regularization_losses(rt: Runtime, scope: Value = NONE) -> List:
    return get_collection(rt, REGULARIZATION, scope)


_TOTAL = Op("tf.losses.get_total_loss", "+losses", scalar, "total_loss", "float32")
_PENALTY = Op(
    "tf.losses.get_regularization_loss", "+losses", scalar, "total_regularization_loss", "float32"
)


@models.function("losses.get_regularization_loss")
def get_regularization_loss(rt: Runtime, scope: Value = NONE, name: Value = NONE) -> Value:
    return rt.call(_PENALTY, get_regularization_losses(rt, scope), name)


@models.function("losses.get_total_loss", "contrib.losses.get_total_loss")
def get_total_loss(
    rt: Runtime, add_regularization_losses: Value = TRUE, name: Value = NONE, scope: Value = NONE
) -> Value:
    penalties = get_regularization_losses(rt, scope)
    added = {True: penalties, False: NONE, None: opaque(penalties)}[
        add_regularization_losses.truth(rt)
    ]
    return rt.call(_TOTAL, List([get_losses(rt, scope), added]), name)


def _regularizer(names: str, label: str, *, skips_zero: bool) -> None:
    penalty = Op(f"tf.{names.split()[0]}", "+weights|x", scalar, label, None)

    def make(rt: Runtime, *args: Value, **kwargs: Value) -> Value:
        scale = args[0] if args else kwargs.get("scale", TRUE)
        # With a scale of zero, `tf.contrib` gives a function that returns None.
        return NO_REGULARIZER if skips_zero and scale.truth(rt) is False else penalty

    models.function(*names.split())(make)


for _name in ("l1", "l2", "l1_l2"):
    _regularizer(
        f"contrib.layers.{_name}_regularizer", f"{_name}_regularizer", skips_zero=_name != "l1_l2"
    )
    _regularizer(
        f"keras.regularizers.{_name} keras.regularizers.{_name.upper().replace('_', '')}",
        "",
        skips_zero=False,
    )
_regularizer("contrib.layers.sum_regularizer", "sum_regularizer", skips_zero=False)


@models.function("contrib.layers.apply_regularization")
def apply_regularization(rt: Runtime, regularizer: Value, weights_list: Value = NONE) -> Value:
    graph = default_graph(rt)
    weights = get_collection(rt, "weights") if weights_list.truth(rt) is False else weights_list
    with graph.naming(rt, Name("get_regularization_penalty")) as scope:
        penalties = [rt.call(regularizer, weight) for weight in weights.elements(rt).all]
    total = tensor(rt, (), "float32", penalties)
    total.name = scope
    graph.collect(rt, [REGULARIZATION], total)
    return total
