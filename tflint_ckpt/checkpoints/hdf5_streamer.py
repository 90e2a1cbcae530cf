"""A script that sends a Keras file's values: `hdf5_streamer.py file|archive SECONDS PATH...`.

It takes a key on each line of its input, as JSON, and answers in frames: a line of JSON, and as
many bytes as that announces. The first frame of a value describes it, and the others hold slabs.
"""

import faulthandler
import json
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, BinaryIO

import h5py
import numpy as np

from tflint_ckpt.checkpoints.arrays import SLAB_BYTES, slabs
from tflint_ckpt.checkpoints.hdf5_walker import Refusal, archived_weights, datasets, describe
from tflint_ckpt.core.checkpoint import ARCHIVED_WEIGHTS


@contextmanager
def watched(seconds: float) -> Iterator[None]:
    """End the process with code 1 if the library spins, which no Python thread could do."""
    faulthandler.dump_traceback_later(seconds, exit=True)
    yield
    faulthandler.cancel_dump_traceback_later()


def send(data: bytes = b"", **fields: object) -> None:
    sys.stdout.buffer.write(json.dumps({"size": len(data), **fields}).encode() + b"\n")
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def verified_weights(file: BinaryIO, stack: ExitStack) -> Any:
    """`zipfile` compares a member's checksum when it has been read to its end."""
    with zipfile.ZipFile(file) as archive, archive.open(ARCHIVED_WEIGHTS) as member:
        if archive.getinfo(ARCHIVED_WEIGHTS).compress_type != zipfile.ZIP_STORED:
            unpacked = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(member, unpacked)
            return unpacked
        while member.read(SLAB_BYTES):
            pass
    return archived_weights(file)


def send_value(key: str, root: Any, name: str, seconds: float) -> None:
    with watched(seconds):
        dataset = root[name]
        _, shape, dtype = describe(key, dataset)[:3]
        # HDF5 makes up the values that were never written.
        if shape is None or (dataset.size and not dataset.id.get_storage_size()):
            raise Refusal(f"holds no value for {key}; the save was cut short")
    send(shape=shape, dtype=dtype)
    for index in slabs(shape, 8 if dtype == "string" else dataset.dtype.itemsize):
        with watched(seconds):
            slab = np.asarray(dataset[index])
        if dtype == "string":
            send(b"".join(slab.flat), lengths=[len(text) for text in slab.flat])
        else:
            send(slab.astype(slab.dtype.newbyteorder("="), copy=False).tobytes())


def serve(container: str, seconds: float, paths: list[str]) -> None:
    with ExitStack() as stack:
        # An open dataset keeps a cache, so only the names are kept.
        roots = dict[str, Any]()
        for path in paths:
            file = stack.enter_context(open(path, "rb"))
            source = verified_weights(file, stack) if container == "archive" else file
            with watched(seconds):
                root = stack.enter_context(h5py.File(source, "r"))
                roots |= {name: root for name, _ in datasets(root)}
        for key in map(json.loads, sys.stdin):
            name = f"model_weights/{key}" if f"model_weights/{key}" in roots else key
            if name not in roots:
                raise Refusal(f"holds no value for {key}")
            send_value(key, roots[name], name, seconds)


if __name__ == "__main__":
    try:
        serve(sys.argv[1], float(sys.argv[2]), sys.argv[3:])
    except Refusal as refusal:
        send(refusal=str(refusal))
    except Exception as error:  # h5py and zipfile report damage with a dozen types.
        send(refusal=f"is truncated or corrupt: {error}")
