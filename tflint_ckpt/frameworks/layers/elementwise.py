"""Layers that keep their input's shape and have weights: normalizations and PReLU."""

from collections.abc import Iterator

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.inventory import Role
from tflint_ckpt.core.shape import Dim, Shape
from tflint_ckpt.frameworks.layers.conditions import is_given, unless
from tflint_ckpt.frameworks.layers.kind import Kind, Setup, Weight
from tflint_ckpt.interpreter.values import TRUE, is_none

BATCH_NORM_OPENING = """
    axis=-1 momentum epsilon center=True scale=True beta_initializer gamma_initializer
    moving_mean_initializer moving_variance_initializer beta_regularizer gamma_regularizer
    beta_constraint gamma_constraint
"""


def _affine(setup: Setup, shape: Shape) -> list[Weight]:
    return [Weight("gamma", shape, setup["scale"]), Weight("beta", shape, setup["center"])]


def _statistics_shape(setup: Setup) -> Shape:
    axes, virtual = setup.axes("axis"), not is_none(setup["virtual_batch_size"])
    if not virtual and (axes is None or len(axes) == 1):
        # A list of axes is rare enough that an unknown one is taken to be a number.
        return (setup.size(axes[0] if axes else None),)
    if axes is None or not setup.shape:
        return None
    kept = {axis % len(setup.shape) for axis in axes}
    shape = tuple(dim if axis in kept else Dim(1) for axis, dim in enumerate(setup.shape))
    return (Dim(1), *shape) if virtual else shape


def _batch_norm_weights(setup: Setup) -> Iterator[Weight]:
    shape, renorm = _statistics_shape(setup), setup["renorm"]
    yield from _affine(setup, shape)
    for name in ("moving_mean", "moving_variance"):
        yield Weight(name, shape, role=Role.STATISTIC)
    if renorm.truth(setup.rt) is False:
        return
    # TensorFlow 1.15 replaced the scalar weight beside each renorm statistic.
    debiased = not setup.rt.has(Behaviour.HAS_MOVING_STDDEV)
    if not debiased:
        yield Weight("moving_stddev", shape, renorm, Role.STATISTIC)
    for name in ("renorm_mean", "renorm_stddev"):
        yield Weight(name, shape, renorm, Role.STATISTIC)
        if debiased:
            yield Weight(f"{name}_weight", (), renorm, Role.STATISTIC)


BATCH_NORM = Kind(
    f"""
    {BATCH_NORM_OPENING} renorm=False renorm_clipping renorm_momentum fused trainable=True
    virtual_batch_size adjustment name synchronized
    """,
    _batch_norm_weights,
)


def _along_axes(setup: Setup) -> Shape:
    axes = setup.axes("axis")
    return None if axes is None else tuple(map(setup.size, axes))


def _in_axis_order(setup: Setup) -> Shape:
    axes = () if is_none(setup["axis"]) else setup.axes("axis")
    if axes is None or (len(axes) > 1 and not setup.shape):
        return None
    rank = len(setup.shape or ())
    return tuple(map(setup.size, sorted(axes, key=lambda axis: axis + rank * (axis < 0))))


def _layer_norm_weights(setup: Setup) -> list[Weight]:
    shape, rms = _along_axes(setup), setup["rms_scaling"]
    scaled = setup["scale"] if rms.truth(setup.rt) is False else rms
    centered = unless(setup.rt, rms, setup["center"])
    return [Weight("gamma", shape, scaled), Weight("beta", shape, centered)]


def _adapted_weights(setup: Setup) -> Iterator[Weight]:
    adapts = unless(setup.rt, is_given(setup["mean"]), TRUE)
    yield Weight("mean", _in_axis_order(setup), adapts, Role.STATISTIC)
    yield Weight("variance", _in_axis_order(setup), adapts, Role.STATISTIC)
    yield Weight("count", (), adapts, Role.STATISTIC, dtype="int64")


LAYER_NORM = Kind("axis=-1 epsilon center=True scale=True rms_scaling", _layer_norm_weights)
GROUP_NORM = Kind(
    "groups axis=-1 epsilon center=True scale=True",
    lambda setup: _affine(setup, _along_axes(setup)),
)
RMS_NORM = Kind("axis=-1 epsilon", lambda setup: [Weight("scale", _along_axes(setup))])
NORMALIZATION = Kind("axis=-1 mean variance invert", _adapted_weights)


def _prelu_weights(setup: Setup) -> Iterator[Weight]:
    shared = () if is_none(setup["shared_axes"]) else setup.axes("shared_axes")
    if setup.shape is None or shared is None or min(shared, default=1) < 1:
        yield Weight("alpha", None)
    else:
        sizes = (Dim(1) if axis in shared else dim for axis, dim in enumerate(setup.shape))
        yield Weight("alpha", tuple(sizes)[1:])


PRELU = Kind("alpha_initializer alpha_regularizer alpha_constraint shared_axes", _prelu_weights)
