"""V2 checkpoints: `PREFIX.index` describes the tensors that the data shards hold."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, BinaryIO

from tflint_ckpt.cache import observed
from tflint_ckpt.checkpoints.object_graph import with_paths
from tflint_ckpt.checkpoints.protos import parse
from tflint_ckpt.checkpoints.sstable import SSTable
from tflint_ckpt.checkpoints.tensors import decode_dtype, decode_name, decode_shape, stored_variable
from tflint_ckpt.checkpoints.unreadable import corrupt, head_of, reading, wrong_file_type
from tflint_ckpt.core.checkpoint import Checkpoint, Format
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.inventory import Inventory

_OBJECT_GRAPH = "_CHECKPOINTABLE_OBJECT_GRAPH"
_OBJECT_CONFIG = "/OBJECT_CONFIG_JSON"
_MAX_GRAPH_SIZE = 16 * 2**20


def read_bundle(prefix: str) -> Checkpoint:
    """List a bundle. A note that starts with a shard's path says what is wrong with that shard."""
    variables = []
    graph = None
    shard_sizes: dict[int, int] = {}
    with reading(f"{prefix}.index") as file:
        table = SSTable(file)
        shards = parse("BundleHeader", table.header()).num_shards
        if shards < 1:
            raise corrupt("its header is not that of an index")
        for name, value in table:
            if not name:
                continue
            entry = parse("BundleEntry", value)
            end = entry.offset + entry.size
            shard_sizes[entry.shard_id] = max(shard_sizes.get(entry.shard_id, 0), end)
            key = decode_name(name)
            if key == _OBJECT_GRAPH:
                graph = entry
            # A partitioned variable has an entry for the whole, and one under \0 for each slice.
            elif not key.startswith("\0") and not key.endswith(_OBJECT_CONFIG):
                shape, dtype = decode_shape(entry.shape), decode_dtype(entry.dtype)
                variables.append(stored_variable(key, shape, dtype))
    sizes = {shard_path(prefix, n, shards): size for n, size in shard_sizes.items()}
    if graph is not None:
        # The graph lies in a data shard. Without it, the index still lists everything.
        with suppress(UsageError):
            shard = shard_path(prefix, graph.shard_id, shards)
            with reading(shard) as file:
                variables = with_paths(variables, _string_at(file, graph.offset, graph.size))
    return Checkpoint(
        prefix,
        Format.BUNDLE if graph is None else Format.OBJECT_GRAPH,
        Inventory(tuple(variables)),
        by_name=graph is None,
        notes=tuple(_shard_notes(sizes)),
    )


def read_objects(prefix: str) -> tuple[Any, dict[str, bytes]]:
    """The nodes of the object graph, and by key the configs that TensorFlow 1.13 to 2.0 store."""
    with reading(f"{prefix}.index") as file:
        table = SSTable(file)
        shards = parse("BundleHeader", table.header()).num_shards
        entries = {
            key: parse("BundleEntry", value)
            for name, value in table
            if (key := decode_name(name)) == _OBJECT_GRAPH or key.endswith(_OBJECT_CONFIG)
        }
    strings, nodes = {}, ()
    for key, entry in entries.items():
        with reading(shard_path(prefix, entry.shard_id, shards)) as file:
            strings[key] = _string_at(file, entry.offset, entry.size)
            if key == _OBJECT_GRAPH:
                nodes = parse("ObjectGraph", strings.pop(key)).nodes
    return nodes, strings


def shard_path(prefix: str, number: int, count: int) -> str:
    return f"{prefix}.data-{number:05}-of-{count:05}"


def _string_at(file: BinaryIO, offset: int, size: int) -> bytes:
    """A scalar string, which follows its length as a varint and four bytes of checksum."""
    if not (0 <= offset <= os.fstat(file.fileno()).st_size and 0 <= size <= _MAX_GRAPH_SIZE):
        raise corrupt("its object graph is out of bounds")
    file.seek(offset)
    data = file.read(size)
    if len(data) < size:
        raise corrupt("its object graph is cut short")
    return data.lstrip(bytes(range(0x80, 0x100)))[5:]


def _shard_notes(sizes: Mapping[str, int]) -> Iterator[str]:
    missing = []
    for path, needed in sorted(sizes.items()):
        if not observed.is_file(path):
            missing.append(path)
        elif fault := _shard_fault(path, needed):
            yield fault
    if missing:
        which = f"and {len(missing) - 1} more are" if missing[1:] else "is"
        yield f"{missing[0]} {which} missing; the index lists the variables, but holds no values"


def _shard_fault(path: str, needed: int) -> str | None:
    size = observed.size(path)
    if size == needed:
        return None
    try:
        cause = wrong_file_type(head_of(path))
    except UsageError as error:
        return str(error)
    if cause is None and size < needed:
        cause = f"is truncated: it has {size:,} of {needed:,} bytes"
    return cause and f"{path} {cause}"
