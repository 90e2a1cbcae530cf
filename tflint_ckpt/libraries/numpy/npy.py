"""Loading arrays from files. Only the header of a `.npy` file is read, never its data."""

import re

from tflint_ckpt.core.origin import Origins
from tflint_ckpt.core.shape import Dim
from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Const, Unknown, Value
from tflint_ckpt.libraries.numpy import dtypes
from tflint_ckpt.libraries.numpy.array_info import ArrayInfo
from tflint_ckpt.libraries.numpy.arrays import Array
from tflint_ckpt.libraries.stdlib.file_objects import File, data_origins

models = Models("numpy")

_HEADER = re.compile(
    rb"\x93NUMPY.{4,6}\{'descr': '([<>|=]\w+)', 'fortran_order': \w+,"
    rb" 'shape': \(((?:\d{1,18}L?, ?)*(?:\d{1,18}L?)?)\)",
    re.DOTALL,
)
_HEADER_SIZE = 1024


def _header(data: bytes, origins: Origins) -> ArrayInfo | None:
    match = _HEADER.match(data[:_HEADER_SIZE])
    # An array of objects or text says nothing about what the program takes out of it.
    if match is None or (dtype := dtypes.dtype_named(Const(match[1].decode()))) is None:
        return None
    return ArrayInfo(
        tuple(Dim(int(size), origins) for size in re.findall(rb"\d+", match[2])), dtype
    )


def _path(rt: Runtime, file: Value) -> str:
    return file.path if isinstance(file, File) else disk.resolve(rt, file)


@models.function(ignores="*args **kwargs")
def load(rt: Runtime, file: Value) -> Value:
    rt.may_raise()
    path = _path(rt, file)
    origins = data_origins(rt, path)
    info = _header(disk.read(rt, path) or b"", origins)
    return Unknown(origins, exists=True) if info is None else Array(info, origins)


@models.function("loadtxt", "genfromtxt", "fromfile", "memmap", ignores="*args **kwargs")
def load_unread(rt: Runtime, fname: Value) -> Value:
    rt.may_raise()
    return Unknown(data_origins(rt, _path(rt, fname)), exists=True)
