"""The values in a Keras file. The HDF5 library reads them in a process of its own, as it lists."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

from tflint_ckpt.checkpoints.arrays import Array, allocate, fill, slabs
from tflint_ckpt.checkpoints.sharded_weights import SHARD_MAP, shards_of
from tflint_ckpt.checkpoints.unreadable import Unreadable, corrupt, reading

_STREAMER = Path(__file__).with_name("hdf5_streamer.py")
_TIMEOUT = 60
"""Seconds for each slab."""


class Hdf5Values:
    def __init__(self, path: str, is_archive: bool) -> None:
        self._path = path
        container = "archive" if is_archive else "file"
        files = shards_of(path) if path.endswith(SHARD_MAP) else [path]
        self._child = subprocess.Popen(
            [sys.executable, str(_STREAMER), container, str(_TIMEOUT), *files],
            # Run by path, because `-m` would let modules in the user's folder stand in for ours.
            env=os.environ | {"PYTHONPATH": _import_path(), "OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._keys = cast(IO[bytes], self._child.stdin)
        self._frames = cast(IO[bytes], self._child.stdout)

    def close(self) -> None:
        with suppress(OSError), self._child:
            self._child.kill()

    def read(self, key: str) -> Array:
        with reading(self._path, is_recognized=True):
            # A process that has ended has left its reason to be read.
            with suppress(OSError):
                self._keys.write(json.dumps(key).encode() + b"\n")
                self._keys.flush()
            form, _ = self._frame()
            array = allocate(form["shape"], form["dtype"])
            for index in slabs(array.shape, 8 if array.dtype.kind == "O" else array.itemsize):
                fields, data = self._frame()
                if "lengths" in fields:
                    _fill_texts(array[index], data, fields["lengths"])
                else:
                    fill(array[index], data)
            return array

    def _frame(self) -> tuple[Any, bytes]:
        line = self._frames.readline()
        if line.endswith(b"\n"):
            fields = json.loads(line)
            if "refusal" in fields:
                raise Unreadable(fields["refusal"])
            if len(data := self._frames.read(fields["size"])) == fields["size"]:
                return fields, data
        if self._child.wait() == 1:
            raise corrupt(f"the HDF5 library did not read it in {_TIMEOUT} seconds")
        raise corrupt("the HDF5 library crashed on it")


def _import_path() -> str:
    folders = (os.environ.get("PYTHONPATH"), str(Path(__file__).parents[2]))
    return os.pathsep.join(filter(None, folders))


def _fill_texts(view: Array, data: bytes, lengths: list[int]) -> None:
    start = 0
    for number, length in enumerate(lengths):
        view.flat[number] = data[start : start + length]
        start += length
