"""V1 checkpoints: a table for each shard, whose header lists the tensors that follow."""

import fnmatch
import os

from tflint_ckpt.cache import observed
from tflint_ckpt.checkpoints.protos import parse
from tflint_ckpt.checkpoints.sstable import SSTable
from tflint_ckpt.checkpoints.tensors import decode_dtype, decode_name, decode_shape, stored_variable
from tflint_ckpt.checkpoints.unreadable import Unreadable, reading
from tflint_ckpt.core.checkpoint import Checkpoint, Format
from tflint_ckpt.core.inventory import Inventory, Variable


def file_names(folder: str) -> list[str]:
    """The sorted names of a folder's regular files; none when it cannot be listed."""
    names = (entry.name for entry in observed.entries(folder or "."))
    return [name for name in names if observed.is_file(os.path.join(folder, name))]


def matching_files(pattern: str) -> list[str]:
    """A V1 path is a pattern: a sharded save returns `model-?????-of-00002`."""
    if observed.is_file(pattern):
        return [pattern]
    folder, name = os.path.split(pattern)
    if not any(wildcard in name for wildcard in "?*["):
        return []
    return [os.path.join(folder, match) for match in fnmatch.filter(file_names(folder), name)]


def read_single_files(pattern: str) -> Checkpoint:
    # Every shard that holds a slice of a variable lists the whole of it.
    variables = {v.key: v for path in matching_files(pattern) for v in _read_shard(path)}
    inventory = Inventory(tuple(variables[key] for key in sorted(variables)))
    return Checkpoint(pattern, Format.SINGLE_FILE, inventory)


def _read_shard(path: str) -> list[Variable]:
    with reading(path) as file:
        header = parse("SavedTensorSlices", SSTable(file).header())
        if not header.HasField("meta"):
            raise Unreadable("is the index of a V2 checkpoint, which is read only as PREFIX.index")
    return [
        stored_variable(decode_name(each.name), decode_shape(each.shape), decode_dtype(each.type))
        for each in header.meta.tensor
    ]
