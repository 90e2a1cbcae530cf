"""Inception v1, v2 and v3: how their tables are built, and the classifiers on top of them."""

from collections.abc import Iterator
from contextlib import contextmanager

from tflint_ckpt.core.shape import Dim
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.scopes import enter_scope
from tflint_ckpt.frameworks.base.tensors import as_tensor
from tflint_ckpt.frameworks.slim.nets import inception_tables as tables
from tflint_ckpt.frameworks.slim.nets.calls import LINEAR, NETS, arg_scope, call, function, squeezed
from tflint_ckpt.frameworks.slim.nets.specs import Width, avg_pool, chain, conv
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.operators import binary, compare
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import Raised, exception_names
from tflint_ckpt.interpreter.values import NONE, TRUE, Const, Value, origins_of, string
from tflint_ckpt.libraries.numpy.array_info import dim_value

models = Models(NETS)

_V1, _V2, _V3 = Const("InceptionV1"), Const("InceptionV2"), Const("InceptionV3")
_MIXED_5C, _MIXED_7C = Const("Mixed_5c"), Const("Mixed_7c")
_CLASSES, _KEEP, _MIN_DEPTH, _FULL_WIDTH = Const(1000), Const(0.8), Const(16), Const(1.0)
_WEIGHT_DECAY, _DECAY, _EPSILON = Const(0.00004), Const(0.9997), Const(0.001)
_MOVING, _UPDATES = Const("moving_vars"), Const("update_ops")
_WINDOWED = ("conv2d", "max_pool2d", "avg_pool2d")

for _version, _size in (("v1", 224), ("v2", 224), ("v3", 299)):
    _module = f"inception_{_version}"
    models.define(_size, f"{_module}.{_module}.default_image_size")
    for _name in (_module, f"{_module}_base", f"{_module}_arg_scope"):
        models.alias(f"{NETS}.{_module}.{_name}", f"{NETS}.inception.{_name}")


# The bases


def _builtin(rt: Runtime, name: str, *args: Value) -> Value:
    return rt.library.call(rt, f"builtins.{name}", *args).tagged(origins_of(*args))


def _width(rt: Runtime, multiplier: Value, minimum: Value) -> Width:
    def width(depth: int) -> Value:
        scaled = _builtin(rt, "int", binary(rt, "mul", Const(depth), multiplier))
        return _builtin(rt, "max", scaled, minimum)

    return width


def _base(
    rt: Runtime, inputs: Value, table: tables.Table, final: Value, width: Width = Const
) -> Tuple:
    """The output at the end point `final`, and all end points up to it."""
    end_points = Dict()

    def build(x: Value, rows: tables.Table) -> Value:
        if not rows:
            raise Raised(exception_names("ValueError"), rt.location)
        name, output = Const(rows[0].scope), rows[0].apply(rt, x, width)
        end_points.set_item(rt, name, output)
        is_last = compare(rt, "eq", final, name)
        return rt.when(is_last, lambda: output, lambda: build(output, rows[1:]))

    with arg_scope(rt, *_WINDOWED, "separable_conv2d", stride=1, padding="SAME"):
        return Tuple((build(inputs, table), end_points))


@models.function("inception_v1.inception_v1_base")
def v1_base(
    rt: Runtime, inputs: Value, final_endpoint: Value = _MIXED_5C, scope: Value = _V1
) -> Tuple:
    with enter_scope(rt, scope, _V1.value):
        return _base(rt, inputs, tables.V1, final_endpoint)


@models.function("inception_v2.inception_v2_base")
def v2_base(
    rt: Runtime,
    inputs: Value,
    final_endpoint: Value = _MIXED_5C,
    min_depth: Value = _MIN_DEPTH,
    depth_multiplier: Value = _FULL_WIDTH,
    scope: Value = NONE,
) -> Tuple:
    width = _width(rt, depth_multiplier, min_depth)
    depthwise = _builtin(rt, "min", binary(rt, "floordiv", width(64), Const(3)), Const(8))
    with enter_scope(rt, scope, _V2.value):
        return _base(rt, inputs, tables.v2(depthwise), final_endpoint, width)


@models.function("inception_v3.inception_v3_base")
def v3_base(
    rt: Runtime,
    inputs: Value,
    final_endpoint: Value = _MIXED_7C,
    min_depth: Value = _MIN_DEPTH,
    depth_multiplier: Value = _FULL_WIDTH,
    scope: Value = NONE,
) -> Tuple:
    with enter_scope(rt, scope, _V3.value):
        return _base(rt, inputs, tables.V3, final_endpoint, _width(rt, depth_multiplier, min_depth))


# The classifiers


@contextmanager
def _classifier(
    rt: Runtime, scope: Value, default: Const, reuse: Value, training: Value
) -> Iterator[Value]:
    with (
        enter_scope(rt, scope, default.value, reuse=reuse) as opened,
        arg_scope(rt, "batch_norm", "dropout", is_training=training),
    ):
        yield opened


def _fitted(rt: Runtime, x: Value, size: int, stem: str) -> dict[str, object]:
    """The keywords of a layer whose kernel shrinks to fit a small input, and is in its name."""
    shape = as_tensor(rt, x).shape
    grid = shape[1:3] if shape and len(shape) == 4 else (Dim(), Dim())
    kernel = [dim_value(dim.combine(size, min)) for dim in grid]
    scope = string(f"{stem}_{'x'.join(side.text(rt) for side in kernel)}", origins_of(*kernel))
    return {"kernel_size": kernel, "padding": "VALID", "scope": scope}


def _pooled(rt: Runtime, x: Value, size: int, keep: Value) -> Value:
    x = call(rt, "avg_pool2d", x, **_fitted(rt, x, size, "AvgPool_1a"))
    return call(rt, "dropout", x, keep, scope="Dropout_1b")


def _logits(rt: Runtime, x: Value, classes: Value, squeeze: Value, scope: str) -> Value:
    x = call(rt, "conv2d", x, classes, 1, scope=scope, **LINEAR)
    return squeezed(rt, x, squeeze, "SpatialSqueeze")


def _predict(rt: Runtime, logits: Value, end_points: Value, prediction_fn: Value | None) -> Value:
    predictions = rt.call(prediction_fn or function(rt, "softmax"), logits, scope="Predictions")
    end_points.set_item(rt, Const("Logits"), logits)
    end_points.set_item(rt, Const("Predictions"), predictions)
    return Tuple((logits, end_points))


@models.function("inception_v1.inception_v1")
def v1(
    rt: Runtime,
    inputs: Value,
    num_classes: Value = _CLASSES,
    is_training: Value = TRUE,
    dropout_keep_prob: Value = _KEEP,
    prediction_fn: Value | None = None,
    spatial_squeeze: Value = TRUE,
    reuse: Value = NONE,
    scope: Value = _V1,
) -> Value:
    with _classifier(rt, scope, _V1, reuse, is_training) as opened:
        x, end_points = v1_base(rt, inputs, scope=opened).content.items
        with enter_scope(rt, Name("Logits")):
            x = chain(rt, x, [avg_pool("MaxPool_0a_7x7", stride=1)])
            x = call(rt, "dropout", x, dropout_keep_prob, scope="Dropout_0b")
            logits = _logits(rt, x, num_classes, spatial_squeeze, "Conv2d_0c_1x1")
            return _predict(rt, logits, end_points, prediction_fn)


@models.function("inception_v2.inception_v2")
def v2(
    rt: Runtime,
    inputs: Value,
    num_classes: Value = _CLASSES,
    is_training: Value = TRUE,
    dropout_keep_prob: Value = _KEEP,
    min_depth: Value = _MIN_DEPTH,
    depth_multiplier: Value = _FULL_WIDTH,
    prediction_fn: Value | None = None,
    spatial_squeeze: Value = TRUE,
    reuse: Value = NONE,
    scope: Value = _V2,
) -> Value:
    with _classifier(rt, scope, _V2, reuse, is_training) as opened:
        base = v2_base(rt, inputs, _MIXED_5C, min_depth, depth_multiplier, opened)
        x, end_points = base.content.items
        with enter_scope(rt, Name("Logits")):
            x = _pooled(rt, x, 7, dropout_keep_prob)
            logits = _logits(rt, x, num_classes, spatial_squeeze, "Conv2d_1c_1x1")
        return _predict(rt, logits, end_points, prediction_fn)


_AUXILIARY = (avg_pool("AvgPool_1a_5x5", stride=3, padding="VALID"), conv("Conv2d_1b_1x1", 128))


def _auxiliary(
    rt: Runtime, end_points: Value, width: Width, classes: Value, squeeze: Value
) -> None:
    with arg_scope(rt, *_WINDOWED, stride=1, padding="SAME"), enter_scope(rt, Name("AuxLogits")):
        x = chain(rt, end_points.item(rt, Const("Mixed_6e")), _AUXILIARY, width)
        x = call(rt, "conv2d", x, width(768), **_fitted(rt, x, 5, "Conv2d_2a"))
        logits = _logits(rt, x, classes, squeeze, "Conv2d_2b_1x1")
        end_points.set_item(rt, Const("AuxLogits"), logits)


@models.function("inception_v3.inception_v3")
def v3(
    rt: Runtime,
    inputs: Value,
    num_classes: Value = _CLASSES,
    is_training: Value = TRUE,
    dropout_keep_prob: Value = _KEEP,
    min_depth: Value = _MIN_DEPTH,
    depth_multiplier: Value = _FULL_WIDTH,
    prediction_fn: Value | None = None,
    spatial_squeeze: Value = TRUE,
    reuse: Value = NONE,
    scope: Value = _V3,
    *,
    create_aux_logits: Value = TRUE,
) -> Value:
    """Only `tf_slim` has `create_aux_logits`."""
    width = _width(rt, depth_multiplier, min_depth)
    with _classifier(rt, scope, _V3, reuse, is_training) as opened:
        base = v3_base(rt, inputs, _MIXED_7C, min_depth, depth_multiplier, opened)
        x, end_points = base.content.items
        rt.when(
            create_aux_logits,
            lambda: _auxiliary(rt, end_points, width, num_classes, spatial_squeeze),
        )
        with enter_scope(rt, Name("Logits")):
            x = _pooled(rt, x, 8, dropout_keep_prob)
            end_points.set_item(rt, Const("PreLogits"), x)
            logits = _logits(rt, x, num_classes, spatial_squeeze, "Conv2d_1c_1x1")
        return _predict(rt, logits, end_points, prediction_fn)


# The arg scopes


def _normalization(collection: Value, **keywords: Value) -> Value:
    """The keywords of `batch_norm`, which leave out `scale`: no Inception has a `gamma`."""
    moving = {"moving_mean": [collection], "moving_variance": [collection]}
    usual = {"decay": _DECAY, "epsilon": _EPSILON, "updates_collections": _UPDATES}
    collections = {"beta": None, "gamma": None, **moving}
    return lift({**usual, **keywords, "variables_collections": collections})


def _arg_scope(rt: Runtime, weight_decay: Value, normalizer: Value, keywords: Value) -> Value:
    regularizer, relu = call(rt, "l2_regularizer", weight_decay), function(rt, "tf.nn.relu")
    normalized = {"normalizer_fn": normalizer, "normalizer_params": keywords}
    with (
        arg_scope(rt, "conv2d", "fully_connected", weights_regularizer=regularizer),
        arg_scope(rt, "conv2d", activation_fn=relu, **normalized) as scope,
    ):
        return scope


@models.function("inception_v1.inception_v1_arg_scope")
def v1_arg_scope(
    rt: Runtime,
    weight_decay: Value = _WEIGHT_DECAY,
    use_batch_norm: Value = TRUE,
    batch_norm_var_collection: Value = _MOVING,
) -> Value:
    normalizer = rt.when(use_batch_norm, lambda: function(rt, "batch_norm"))
    keywords = _normalization(batch_norm_var_collection)
    return _arg_scope(rt, weight_decay, normalizer.tagged(use_batch_norm.origins), keywords)


@models.function("inception_v2.inception_v2_arg_scope")
def v2_arg_scope(
    rt: Runtime, weight_decay: Value = _WEIGHT_DECAY, batch_norm_var_collection: Value = _MOVING
) -> Value:
    return v1_arg_scope(rt, weight_decay, TRUE, batch_norm_var_collection)


@models.function("inception_v3.inception_v3_arg_scope")
def v3_arg_scope(
    rt: Runtime,
    weight_decay: Value = _WEIGHT_DECAY,
    batch_norm_var_collection: Value = _MOVING,
    batch_norm_decay: Value = _DECAY,
    batch_norm_epsilon: Value = _EPSILON,
    updates_collections: Value = _UPDATES,
    use_fused_batchnorm: Value = TRUE,
) -> Value:
    keywords = _normalization(
        batch_norm_var_collection,
        decay=batch_norm_decay,
        epsilon=batch_norm_epsilon,
        updates_collections=updates_collections,
        fused=use_fused_batchnorm,
    )
    return _arg_scope(rt, weight_decay, function(rt, "batch_norm"), keywords)
