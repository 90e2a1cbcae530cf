"""The values in a checkpoint of any format, one at a time and without TensorFlow."""

import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import PureWindowsPath

import numpy as np

from tflint_ckpt.checkpoints.arrays import Array
from tflint_ckpt.checkpoints.bundle_values import BundleValues
from tflint_ckpt.checkpoints.hdf5_values import Hdf5Values
from tflint_ckpt.checkpoints.single_file_values import SingleFileValues
from tflint_ckpt.checkpoints.unreadable import Unreadable, corrupt, reading
from tflint_ckpt.core.checkpoint import ARCHIVED_ASSETS, ARCHIVED_WEIGHTS, Checkpoint, Format
from tflint_ckpt.core.errors import UsageError

_MAX_DOCUMENTS = 256 * 2**20


@contextmanager
def open_values(checkpoint: Checkpoint) -> Iterator[Callable[[str], Array]]:
    """Give `read(key)`, which keeps no array. One that it returns may be read-only.

    The optimizer's state in an `.h5` file is under its path, `optimizer_weights/...`. The value
    of an archive's asset is its lines.
    """
    path, kind = checkpoint.path, checkpoint.format
    if kind is Format.GRAPH:
        raise UsageError(f"{path} is a graph, which holds no values; name a checkpoint")
    if kind is Format.SINGLE_FILE:
        yield SingleFileValues(path).read
    elif kind in (Format.KERAS_H5, Format.KERAS_WEIGHTS, Format.KERAS_ARCHIVE):
        with closing(Hdf5Values(path, kind is Format.KERAS_ARCHIVE)) as values:

            def read(key: str) -> Array:
                assets = read_documents(checkpoint) if key.startswith(ARCHIVED_ASSETS) else {}
                if key in assets:
                    return np.array(assets[key].split(b"\n"), object)
                return values.read(key)

            yield read
    elif os.path.isfile(f"{path}.index"):
        yield BundleValues(path).read
    else:
        yield BundleValues(os.path.join(path, "variables", "variables")).read


def read_documents(checkpoint: Checkpoint) -> dict[str, bytes]:
    """A `.keras` archive's members beside the weights, such as `config.json` and `assets/...`."""
    if checkpoint.format is not Format.KERAS_ARCHIVE:
        return {}
    with reading(checkpoint.path, is_recognized=True) as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _documents(archive)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise corrupt(str(error)) from error


def _documents(archive: zipfile.ZipFile) -> dict[str, bytes]:
    members = [m for m in archive.infolist() if m.filename != ARCHIVED_WEIGHTS and not m.is_dir()]
    is_bounded = {m.compress_type for m in members} <= {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}
    if not is_bounded or sum(member.file_size for member in members) > _MAX_DOCUMENTS:
        raise Unreadable("holds assets that are too costly to unpack")
    documents = {}
    for member in members:
        # Keras unpacks the archive that these are written to.
        if (name := PureWindowsPath(member.filename)).anchor or ".." in name.parts:
            raise Unreadable(f"has the member {member.filename!r}, which lies outside it")
        with archive.open(member) as opened:
            documents[member.filename] = opened.read(member.file_size)
    return documents
