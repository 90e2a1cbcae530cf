"""`tf.summary` and `tf.metrics`. Neither adds to a checkpoint, but both take names."""

import re
from collections.abc import Callable

from tflint_ckpt.core.shape import Shape
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base.collections import LOCAL, get_collection, keys_of
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.scopes import enter_scope
from tflint_ckpt.frameworks.base.tensors import tensor
from tflint_ckpt.frameworks.base.variables import VariableSpec, new_variable
from tflint_ckpt.frameworks.ops.table import OpCall, Ops, Result, Rule, scalar
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.values import NONE

models = Ops("tf")
op, rule = models.op, models.rule

_SUMMARIES = "summaries"


def _summary(call: OpCall) -> Result:
    rt = call.rt
    parts = (call[part].text(rt) for part in ("family", "name") if call.has(part))
    # TensorFlow replaces what is not allowed in a name.
    tag = re.sub(rf"[^-/\w.{HOLE}]", "_", "/".join(parts)).lstrip("/")
    name = default_graph(rt).unique(rt, Name.of(rt, tag))
    summary = tensor(rt, (), "string", needs=[call["tensor"]])
    summary.name = name
    keys = keys_of(rt, call["collections"]) if call.has("collections") else [_SUMMARIES]
    default_graph(rt).collect(rt, keys, summary)
    return summary


op(
    "summary.scalar summary.histogram summary.text",
    "name tensor|values collections family",
    _summary,
)
op("summary.image", "name tensor max_outputs collections family", _summary)
op("summary.audio", "name tensor sample_rate max_outputs collections family", _summary)
op("summary.merge", "inputs collections", scalar, "Merge/", "string")


@rule("summary.merge_all", "key scope", "Merge/", "string")
def merge_all(call: OpCall) -> Result:
    key = call["key"] if call.has("key") else _SUMMARIES
    summaries = get_collection(call.rt, key, call["scope"])
    if summaries.truth(call.rt) is False:
        return NONE
    call.arguments["inputs"] = summaries
    return ()


def _metric(
    scope: str,
    variables: str,
    sizes: Callable[[OpCall], Shape] = lambda call: (),
    dtype: str = "float32",
) -> Rule:
    def measure(call: OpCall) -> Result:
        rt = call.rt
        keys = (LOCAL, "metric_variables")
        spec = VariableSpec(shape=sizes(call), dtype=dtype, trainable=False, collections=keys)
        with enter_scope(rt, call["name"], scope):
            state = [new_variable(rt, Name(name), spec) for name in variables.split()]
        value = tensor(rt, (), "float32", needs=state)
        needs = [*state, *call.arguments.values()]
        update = tensor(rt, spec.shape if call.has("num_classes") else (), dtype, needs=needs)
        default_graph(rt).collect(rt, keys_of(rt, call["metrics_collections"]), value)
        default_graph(rt).collect(rt, keys_of(rt, call["updates_collections"]), update)
        return Tuple([value, update])

    return measure


_PAIR = "labels predictions"
_COLLECTIONS = "metrics_collections updates_collections"
_OUTCOMES = ("true_positives", "false_negatives", "true_negatives", "false_positives")


def _define(name: str, operands: str, variables: str = "total count", scope: str = "") -> None:
    op(f"metrics.{name}", f"{operands} weights {_COLLECTIONS}", _metric(scope or name, variables))


for _name in ("accuracy", "mean_absolute_error", "mean_squared_error", "root_mean_squared_error"):
    _define(_name, _PAIR)
for _name in _OUTCOMES:
    _define(_name, _PAIR, "count")
_define("mean", "values")
_define("mean_cosine_distance", f"{_PAIR} dim")
_define("mean_relative_error", f"{_PAIR} normalizer")
_define("percentage_below", "values threshold", scope="percentage_below_threshold")
_define("precision", _PAIR, "true_positives/count false_positives/count")
_define("recall", _PAIR, "true_positives/count false_negatives/count")

_BY_CLASS = f"{_PAIR} num_classes weights {_COLLECTIONS}"
op(
    "metrics.auc",
    f"{_PAIR} weights num_thresholds {_COLLECTIONS} curve",
    _metric("auc", " ".join(_OUTCOMES), lambda c: (c.size("num_thresholds", 200),)),
)
op(
    "metrics.mean_iou",
    _BY_CLASS,
    _metric(
        "mean_iou", "total_confusion_matrix", lambda c: (c.size("num_classes"),) * 2, "float64"
    ),
)
op(
    "metrics.mean_per_class_accuracy",
    _BY_CLASS,
    _metric("mean_accuracy", "total count", lambda c: (c.size("num_classes"),)),
)
