"""The shape algebra that array libraries share.

Every dimension keeps just the origins that it was computed from. A function raises `NotKnown`
when an axis is out of range or when the rank of its result cannot be told.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from itertools import zip_longest

from tflint_ckpt.core.identity import derive
from tflint_ckpt.core.shape import Dim, Dims, Shape, product, shape_origins
from tflint_ckpt.interpreter.signals import NotKnown

MAX_RANK = 32


def ranked(shape: Shape) -> Dims:
    if shape is None:
        raise NotKnown
    return shape


def unknown_dims(rank: int) -> Dims:
    if rank > MAX_RANK:
        raise NotKnown
    return tuple(Dim() for _ in range(rank))


def with_rank(shape: Shape, rank: int) -> Dims:
    """The dimensions of an operand that must have this rank."""
    return shape if shape is not None and len(shape) == rank else unknown_dims(rank)


def position(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise NotKnown
    return axis % rank


def replaced(dims: Dims, axis: int, *new: Dim) -> Dims:
    at = position(axis, len(dims))
    return (*dims[:at], *new, *dims[at + 1 :])


def inserted(dims: Dims, axis: int, new: Dim) -> Dims:
    at = position(axis, len(dims) + 1)
    return (*dims[:at], new, *dims[at:])


def merge_dims(a: Dim, b: Dim) -> Dim:
    """What is known of a dimension that equals both."""
    if a.size is None and b.size is None and a.identity and a.identity != b.identity:
        # Either may be the one that is left open, or be 1.
        origins = a.origins | b.origins
        if b.identity is None:
            return Dim(None, origins)
        merges = (a.merges or frozenset([a.identity])) | (b.merges or frozenset([b.identity]))
        identity = derive("merged", *sorted(merges, key=repr))
        return Dim(None, origins, identity, a.is_static and b.is_static, merges)
    if a.size is None and b.size is None and a.identity and not b.origins <= a.origins:
        return replace(a, origins=a.origins | b.origins)
    if a is b or (b.size is None and (a.size is not None or b.origins <= a.origins)):
        return a
    return b if a.size is None and b.size is not None else a.join(b)


def merge(*shapes: Shape) -> Shape:
    """What is known of a shape that equals all of them."""
    known = [shape for shape in shapes if shape is not None]
    if len(set(map(len, known))) != 1:
        return None
    return tuple(reduce(merge_dims, dims) for dims in zip(*known, strict=True))


def broadcast(*shapes: Dims) -> Dims:
    return reduce(_broadcast_pair, shapes, ())


def _broadcast_pair(a: Dims, b: Dims) -> Dims:
    if not (rank := min(len(a), len(b))):
        return a or b
    return (*a[:-rank], *b[:-rank], *map(_broadcast_dims, a[-rank:], b[-rank:]))


def _broadcast_dims(a: Dim, b: Dim) -> Dim:
    if (a.size == 1) != (b.size == 1):
        return b if a.size == 1 else a
    return merge_dims(a, b)


def reshape(shape: Shape, target: Dims) -> Dims:
    """`target`, with its -1 worked out."""
    given = [dim for dim in target if dim.size != -1]
    if len(given) == len(target):
        return target
    missing = (
        _quotient(shape, given) if shape is not None and len(target) - len(given) == 1 else None
    )
    return tuple((missing or Dim()) if dim.size == -1 else dim for dim in target)


def _quotient(dividend: Dims, divisor: list[Dim]) -> Dim:
    """Equal factors cancel first, so that a batch size leaves no trace in the result."""
    above, below = list(dividend), []
    for dim in divisor:
        # Two unknown sizes are equal only when one was read from the other.
        same = [i for i, other in enumerate(above) if other is dim or (dim.size and other == dim)]
        if same and (dim.size or len(same) == 1):
            del above[same[0]]
        elif dim.size and dim is divisor[0] and above and above[0].size == dim.size:
            del above[0]
        else:
            below.append(dim)
    if len(above) == 1 and not below:
        return above[0]
    whole, factor = product(above), product(below)
    total, part = whole.size, factor.size
    size = total // part if total is not None and part and total % part == 0 else None
    ours, theirs = whole.origins, factor.origins
    # A size that is not known may hide the very factor that it is divided by.
    identity = None if size else derive("quotient", whole.measure, factor.measure)
    return Dim(size, ours - theirs if total is None else ours ^ theirs, identity)


def concat(shapes: Sequence[Shape], axis: int) -> Dims:
    rank = len(ranked(next((shape for shape in shapes if shape is not None), None)))
    operands = [with_rank(shape, rank) for shape in shapes]
    at = position(axis, rank)
    total = sum((dims[at] for dims in operands), Dim(0))
    return ranked(merge(*(replaced(dims, at, total) for dims in operands)))


def reduced(dims: Dims, axes: Iterable[int] | None, *, keep: bool = False) -> Dims:
    gone = range(len(dims)) if axes is None else {position(axis, len(dims)) for axis in axes}
    return tuple(
        Dim(1) if i in gone else dim for i, dim in enumerate(dims) if keep or i not in gone
    )


def squeeze(dims: Dims, axes: Sequence[int] | None) -> Dims:
    if axes:
        return reduced(dims, axes)
    if any(dim.size is None for dim in dims):
        raise NotKnown
    return tuple(dim for dim in dims if dim.size != 1)


def transpose(shape: Shape, order: Sequence[int] | None) -> Dims:
    if order is None:
        return ranked(shape)[::-1]
    dims = with_rank(shape, len(order))
    return tuple(dims[position(axis, len(dims))] for axis in order)


def tile(dims: Dims, multiples: Dims) -> Dims:
    pairs = zip_longest(reversed(dims), reversed(multiples), fillvalue=Dim(1))
    return tuple(dim if times == Dim(1) else dim * times for dim, times in pairs)[::-1]


def matmul(a: Dims, b: Dims) -> Dims:
    if not a or not b:
        raise NotKnown
    return (*broadcast(a[:-2], b[:-2]), *a[-2:-1], *(b[-1:] if len(b) > 1 else ()))


def einsum(equation: str, operands: Sequence[Shape]) -> Dims:
    left, arrow, right = equation.replace(" ", "").partition("->")
    terms = left.split(",")
    if len(terms) != len(operands):
        raise NotKnown
    sizes: dict[str, Dim] = {}
    batch: Dims = ()
    for term, shape in zip(terms, operands, strict=True):
        head, dots, tail = term.partition("...")
        dims = ranked(shape) if dots else with_rank(shape, len(term))
        end = len(dims) - len(tail)
        batch = broadcast(batch, dims[len(head) : end])
        for letter, dim in zip(head + tail, dims[: len(head)] + dims[end:], strict=False):
            sizes[letter] = _broadcast_dims(sizes.get(letter, dim), dim)
    if not arrow:
        right = "..." + "".join(sorted(letter for letter in sizes if left.count(letter) == 1))
    groups = (batch if x == "*" else (sizes.get(x, Dim()),) for x in right.replace("...", "*"))
    return tuple(dim for group in groups for dim in group)


def sliced(dim: Dim, start: Dim | None, stop: Dim | None, step: Dim | None) -> Dim:
    """The length of a slice. A bound that is left out is None."""
    bounds = tuple(bound for bound in (start, stop, step) if bound)
    if not bounds:
        return dim
    origins = shape_origins(bounds)
    if dim.size is None or any(bound.size is None for bound in bounds) or (step and not step.size):
        return Dim(None, origins | dim.origins)
    first, last, stride = (bound.size if bound else None for bound in (start, stop, step))
    size = len(range(dim.size)[first:last:stride])
    # `x[:3]` and `x[-3:]` are three long, however long `x` is.
    from_start = last is not None and 0 <= (first or 0) <= last <= dim.size
    from_end = first is not None and -dim.size <= first <= (last or 0) <= 0
    return Dim(size, origins if from_start or from_end else origins | dim.origins)
