"""Writing Keras's files: `.weights.h5`, the `.keras` archive around one, and the older `.h5`."""

import os
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from tflint_ckpt.checkpoints.arrays import numpy_dtype
from tflint_ckpt.core.checkpoint import ARCHIVED_ASSETS, ARCHIVED_WEIGHTS
from tflint_ckpt.core.outline import Outline
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.repair.remap.formats.tensor import Add, OutgoingTensor

_CONTAINERS = ("", "list", "tuple", "dict", "set")
_OWN_WEIGHTS = "top_level_model_weights"
_MAX_ATTRIBUTE_BYTES = 60_000


@contextmanager
def weights_writer(path: Path, outline: Outline) -> Iterator[Add]:
    with _created(path) as root:
        # Keras 2 and the first releases of Keras 3 open it even if the model has no weight itself.
        root.create_group("vars")
        for owner in outline.walk():
            if owner.kind not in _CONTAINERS and HOLE not in owner.place:
                group = root.require_group(f"{owner.place}/vars")
                if owner.name and HOLE not in owner.name:
                    group.attrs["name"] = owner.name
        yield lambda tensor: _add_dataset(root, tensor)


@contextmanager
def archive_writer(path: Path, outline: Outline, documents: Mapping[str, bytes]) -> Iterator[Add]:
    weights, members = path.with_name(ARCHIVED_WEIGHTS), dict(documents)
    with weights_writer(weights, outline) as add_weight:

        def add(tensor: OutgoingTensor) -> None:
            if tensor.is_text and tensor.variable.key.startswith(ARCHIVED_ASSETS):
                members[tensor.variable.key] = b"\n".join(tensor.texts())
            else:
                add_weight(tensor)

        yield add
    with zipfile.ZipFile(path, "w", strict_timestamps=False) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
        archive.write(weights, ARCHIVED_WEIGHTS)


@contextmanager
def legacy_writer(path: Path) -> Iterator[Add]:
    layers = defaultdict[str, list[str]](list)
    with _created(path) as root:

        def add(tensor: OutgoingTensor) -> None:
            key = tensor.variable.key
            layer = tensor.variable.layer or key.partition("/")[0]
            layers[layer].append(key.removeprefix(f"{layer}/"))
            # No reader of this format knows bfloat16, and each casts what it reads.
            is_brain_float = tensor.dtype == "bfloat16"
            _add_dataset(root, tensor._replace(dtype="float32") if is_brain_float else tensor)

        yield add
        # Without a version, Keras rearranges the weights as if they were those of Keras 1.
        root.attrs["keras_version"] = np.bytes_("2.15.0")
        root.attrs["backend"] = np.bytes_("tensorflow")
        _list_names(root, "layer_names", [name for name in layers if name != _OWN_WEIGHTS])
        for layer, names in layers.items():
            _list_names(root[layer], "weight_names", names)


def _list_names(group: Any, attribute: str, names: list[str]) -> None:
    """A list that is too long for one attribute is split over numbered ones."""
    listed = np.array([name.encode() for name in names], "S")
    if listed.nbytes <= _MAX_ATTRIBUTE_BYTES:
        group.attrs[attribute] = listed
        return
    step = _MAX_ATTRIBUTE_BYTES // listed.itemsize
    for number, start in enumerate(range(0, len(listed), step)):
        group.attrs[f"{attribute}{number}"] = listed[start : start + step]


def _add_dataset(root: Any, tensor: OutgoingTensor) -> None:
    key, shape = tensor.variable.key, tensor.array.shape
    if tensor.is_text:
        texts = np.array(tensor.texts(), object).reshape(shape)
        root.create_dataset(key, data=texts, dtype=h5py.string_dtype())
        return
    dataset = root.create_dataset(key, shape, numpy_dtype(tensor.dtype))
    if tensor.dtype == "bfloat16":
        dataset.attrs["dtype"] = "bfloat16"
    for index, slab in tensor.slabs():
        dataset[index] = slab


@contextmanager
def _created(path: Path) -> Iterator[Any]:
    access = h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    access.set_libver_bounds(h5py.h5f.LIBVER_EARLIEST, h5py.h5f.LIBVER_LATEST)
    # A buffered value is written when its dataset is collected, where a full disk goes unnoticed.
    access.set_sieve_buf_size(0)
    with _system_errors():
        root = h5py.File(h5py.h5f.create(os.fsencode(path), fapl=access))
        try:
            yield root
        except BaseException:
            with suppress(Exception):
                root.close()
            raise
        root.close()


@contextmanager
def _system_errors() -> Iterator[None]:
    """A failed write has the type of whatever h5py was doing, and its cause only in the text."""
    try:
        yield
    except (KeyError, RuntimeError, ValueError) as error:
        if number := re.search(r"errno = (\d+)", str(error)):
            raise OSError(int(number[1]), str(error)) from error
        raise
