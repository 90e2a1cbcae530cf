"""Writing values to a new checkpoint of any format, one at a time and without TensorFlow."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

import numpy as np

from tflint_ckpt.checkpoints.arrays import Array, dtype_name
from tflint_ckpt.core.checkpoint import Format
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.host import doing
from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.outline import Outline
from tflint_ckpt.core.shape import format_shape, shape_of, sizes_of
from tflint_ckpt.repair.remap.formats.bundle import bundle_writer
from tflint_ckpt.repair.remap.formats.hdf5 import archive_writer, legacy_writer, weights_writer
from tflint_ckpt.repair.remap.formats.tensor import Add, OutgoingTensor
from tflint_ckpt.repair.remap.output import drafting
from tflint_ckpt.repair.remap.plan import Copy


def write(
    output: Path,
    format: Format,
    outline: Outline,
    tensors: Iterable[tuple[str, Array]],
    documents: Mapping[str, bytes] = {},
) -> None:
    """Make `output` appear whole, or not at all. `documents` are further members of a `.keras`.

    A tensor may be any view, and is cast slab by slab to the outline's dtype for its key.
    A key that the outline lacks is written as it comes. Keras matches an `.h5` file by position, so
    its tensors must come in the order of the restoring code's inventory.
    """
    variables = {w.variable.key: w.variable for owner in outline.walk() for w in owner.weights}
    repeats = {w.variable.key: w.repeats for owner in outline.walk() for w in owner.weights}
    written = set[str]()
    try:
        with (
            doing(lambda: f"writing {output.name}, {len(written)} tensors done"),
            drafting(output, format) as draft,
            _writer(draft, format, outline, documents) as add,
        ):
            for key, array in tensors:
                if key in written:
                    raise UsageError(f"two values have the key {key}")
                add(_outgoing(variables.get(key) or Variable(key, None, None), np.asarray(array)))
                for other in repeats.get(key, ()):
                    add(_outgoing(replace(variables[key], key=other), np.asarray(array)))
                written.add(key)
                # It would otherwise live until the next one has been read.
                del array
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise UsageError(f"cannot write {output}: {cause}") from error
    except MemoryError as error:
        raise UsageError("nothing was written: a tensor does not fit in memory") from error
    except UsageError as error:
        # A refusal keeps its type, and so its lines.
        error.args = (f"nothing was written: {error}",)
        raise


def tensors_of(copies: Iterable[Copy], read: Callable[[str], Array]) -> Iterator[tuple[str, Array]]:
    """What `write` takes. No array is kept, and none is cast here, which would copy it whole."""
    for copy in copies:
        arrays = (read(source.key) for source in copy.sources)
        yield copy.key, copy.make(*arrays) if copy.make else read(copy.source.key)


def _writer(
    draft: Path, format: Format, outline: Outline, documents: Mapping[str, bytes]
) -> AbstractContextManager[Add]:
    if format is Format.KERAS_WEIGHTS:
        return weights_writer(draft, outline)
    if format is Format.KERAS_ARCHIVE:
        return archive_writer(draft, outline, documents)
    if format is Format.KERAS_H5:
        return legacy_writer(draft)
    has_objects = format in (Format.OBJECT_GRAPH, Format.SAVED_MODEL)
    return bundle_writer(draft, outline if has_objects else None)


def _outgoing(variable: Variable, array: Array) -> OutgoingTensor:
    sizes = sizes_of(variable.shape)
    if sizes is not None and (
        len(sizes) != array.ndim
        or any(size not in (None, actual) for size, actual in zip(sizes, array.shape, strict=True))
    ):
        shapes = format_shape(variable.shape), format_shape(shape_of(array.shape))
        raise UsageError(f"{variable.key} has the shape {shapes[0]}, and its value {shapes[1]}")
    tensor = OutgoingTensor(variable, array, variable.dtype or dtype_name(array))
    if tensor.is_text != (tensor.dtype in ("string", "variant")):
        raise UsageError(f"{tensor.dtype} cannot hold the value of {variable.key}")
    return tensor
