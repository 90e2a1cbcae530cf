"""Layers that keep their input's shape and have weights: normalizations and PReLU."""

from collections.abc import Iterator

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.inventory import Role
from tflint_ckpt.core.shape import Dim, Shape
from tflint_ckpt.frameworks.layers.conditions import is_given, unless
from tflint_ckpt.frameworks.layers.kind import LayerCall, LayerKind, Weight
from tflint_ckpt.interpreter.values import TRUE, is_none

BATCH_NORM_OPENING = """
    axis=-1 momentum epsilon center=True scale=True beta_initializer gamma_initializer
    moving_mean_initializer moving_variance_initializer beta_regularizer gamma_regularizer
    beta_constraint gamma_constraint
"""


def _affine(call: LayerCall, shape: Shape) -> list[Weight]:
    return [Weight("gamma", shape, call["scale"]), Weight("beta", shape, call["center"])]


def _statistics_shape(call: LayerCall) -> Shape:
    axes, virtual = call.axes("axis"), not is_none(call["virtual_batch_size"])
    if not virtual and (axes is None or len(axes) == 1):
        # A list of axes is rare enough that an unknown one is taken to be a number.
        return (call.size(axes[0] if axes else None),)
    if axes is None or not call.shape:
        return None
    kept = {axis % len(call.shape) for axis in axes}
    shape = tuple(dim if axis in kept else Dim(1) for axis, dim in enumerate(call.shape))
    return (Dim(1), *shape) if virtual else shape


def _batch_norm_weights(call: LayerCall) -> Iterator[Weight]:
    shape, renorm = _statistics_shape(call), call["renorm"]
    yield from _affine(call, shape)
    for name in ("moving_mean", "moving_variance"):
        yield Weight(name, shape, role=Role.STATISTIC)
    if renorm.truth(call.rt) is False:
        return
    # TensorFlow 1.15 replaced the scalar weight beside each renorm statistic.
    debiased = not call.rt.has(Behaviour.HAS_MOVING_STDDEV)
    if not debiased:
        yield Weight("moving_stddev", shape, renorm, Role.STATISTIC)
    for name in ("renorm_mean", "renorm_stddev"):
        yield Weight(name, shape, renorm, Role.STATISTIC)
        if debiased:
            yield Weight(f"{name}_weight", (), renorm, Role.STATISTIC)


BATCH_NORM = LayerKind(
    f"""
    {BATCH_NORM_OPENING} renorm=False renorm_clipping renorm_momentum fused trainable=True
    virtual_batch_size adjustment name synchronized
    """,
    _batch_norm_weights,
)


def _along_axes(call: LayerCall) -> Shape:
    axes = call.axes("axis")
    return None if axes is None else tuple(map(call.size, axes))


def _in_axis_order(call: LayerCall) -> Shape:
    axes = () if is_none(call["axis"]) else call.axes("axis")
    if axes is None or (len(axes) > 1 and not call.shape):
        return None
    rank = len(call.shape or ())
    return tuple(map(call.size, sorted(axes, key=lambda axis: axis + rank * (axis < 0))))


def _layer_norm_weights(call: LayerCall) -> list[Weight]:
    shape, rms = _along_axes(call), call["rms_scaling"]
    scaled = call["scale"] if rms.truth(call.rt) is False else rms
    centered = unless(call.rt, rms, call["center"])
    return [Weight("gamma", shape, scaled), Weight("beta", shape, centered)]


def _adapted_weights(call: LayerCall) -> Iterator[Weight]:
    adapts = unless(call.rt, is_given(call["mean"]), TRUE)
    yield Weight("mean", _in_axis_order(call), adapts, Role.STATISTIC)
    yield Weight("variance", _in_axis_order(call), adapts, Role.STATISTIC)
    yield Weight("count", (), adapts, Role.STATISTIC, dtype="int64")


LAYER_NORM = LayerKind("axis=-1 epsilon center=True scale=True rms_scaling", _layer_norm_weights)
GROUP_NORM = LayerKind(
    "groups axis=-1 epsilon center=True scale=True", lambda call: _affine(call, _along_axes(call))
)
CONTRIB_INSTANCE_NORM = LayerKind(
    "axis epsilon center=True scale=True",
    lambda call: _affine(call, (Dim(1),) if is_none(call["axis"]) else _along_axes(call)),
)
RMS_NORM = LayerKind("axis=-1 epsilon", lambda call: [Weight("scale", _along_axes(call))])
NORMALIZATION = LayerKind("axis=-1 mean variance invert", _adapted_weights)


def _prelu_weights(call: LayerCall) -> Iterator[Weight]:
    shared = () if is_none(call["shared_axes"]) else call.axes("shared_axes")
    if call.shape is None or shared is None or min(shared, default=1) < 1:
        yield Weight("alpha", None)
    else:
        sizes = (Dim(1) if axis in shared else dim for axis, dim in enumerate(call.shape))
        yield Weight("alpha", tuple(sizes)[1:])


PRELU = LayerKind(
    "alpha_initializer alpha_regularizer alpha_constraint shared_axes", _prelu_weights
)
