"""The functions that make one array from others. They import numpy only when they run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.shape import format_shape, is_known, shape_of, sizes_of
from tflint_ckpt.repair.remap.dtypes import may_convert
from tflint_ckpt.repair.remap.plan import CannotRemap, Copy

Array = Any
Sizes = tuple[int, ...]


@dataclass(frozen=True)
class Adjusted:
    """Makes a weight by changing values too, where its slots must only be moved."""

    for_weight: Callable[..., Array]
    for_slots: Callable[..., Array] | None

    def __call__(self, *arrays: Array) -> Array:
        return self.for_weight(*arrays)


def for_slots(copy: Copy) -> Callable[..., Array] | None:
    return copy.make.for_slots if isinstance(copy.make, Adjusted) else copy.make


def followed_by(
    make: Callable[..., Array] | None, step: Callable[[Array], Array]
) -> Callable[..., Array]:
    return (lambda *arrays: step(make(*arrays))) if make else step


def sizes(variable: Variable) -> Sizes:
    """Those of a saved variable, which a file gives unless it is damaged."""
    if not is_known(variable.shape):
        raise CannotRemap(f"the shape of the saved {variable.key} is not known")
    return tuple(size or 0 for size in sizes_of(variable.shape) or ())


def fits(wanted: Variable, given: Sizes) -> bool:
    known = sizes_of(wanted.shape)
    return known is None or (
        len(known) == len(given) and all(a in (None, b) for a, b in zip(known, given, strict=True))
    )


def copy_of(
    wanted: Variable,
    *sources: Variable,
    make: Callable[..., Array] | None = None,
    gives: Sizes | None = None,
    conversion: str = "",
) -> Copy:
    """Refuses a result of another shape, and a dtype that would lose values."""
    first = sources[0]
    shape = first.shape if gives is None else shape_of(gives)
    if is_known(shape) and not fits(wanted, sizes(first) if gives is None else gives):
        raise CannotRemap(
            f"{wanted.key} has the shape {format_shape(wanted.shape)}, and the saved {first.key} "
            f"gives {format_shape(shape)}; build the layer with the sizes that it was saved with"
        )
    dtype = wanted.dtype or first.dtype
    if lossy := [source for source in sources if not may_convert(source, dtype)]:
        raise CannotRemap(
            f"{wanted.key} is {dtype}, which cannot hold every value of the saved "
            f"{lossy[0].dtype} {lossy[0].key}; build the layer as {lossy[0].dtype}"
        )
    return Copy(wanted.key, dtype, sources, make, shape if make else None, conversion)


def reshaped(wanted: Variable, saved: Variable, shape: Sizes) -> Copy:
    return copy_of(
        wanted, saved, make=lambda a: a.reshape(shape), gives=shape, conversion="reshaped"
    )


def constant(wanted: Variable, value: object, shape: Sizes, conversion: str) -> Copy:
    dtype = wanted.dtype or "float32"

    def make() -> Array:
        import numpy as np

        return np.broadcast_to(np.asarray(value), shape)

    return Copy(wanted.key, dtype, (), make, shape_of(shape), conversion)


def joined(*blocks: Array) -> Array:
    import numpy as np

    return np.concatenate(blocks, axis=-1)


def gates(array: Array, count: int) -> list[Array]:
    """Views of the equal blocks along the last axis."""
    units = array.shape[-1] // count
    return [array[..., index * units : (index + 1) * units] for index in range(count)]
