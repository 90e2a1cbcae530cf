"""V2 checkpoints: `PREFIX.index` describes the tensors that the data shards hold."""

import os
from collections.abc import Iterator, Mapping

from tflint_ckpt.checkpoints.messages import parse
from tflint_ckpt.checkpoints.refusal import corrupt, head_of, impostor, reading
from tflint_ckpt.checkpoints.table import Table
from tflint_ckpt.checkpoints.tensors import decode_dtype, decode_name, decode_shape, stored_variable
from tflint_ckpt.core.checkpoint import Checkpoint, Format
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.inventory import Inventory

_OBJECT_GRAPH = "_CHECKPOINTABLE_OBJECT_GRAPH"
_OBJECT_CONFIG = "/OBJECT_CONFIG_JSON"


def read_bundle(prefix: str) -> Checkpoint:
    """List a bundle. A note that starts with a shard's path says what is wrong with that shard."""
    variables = []
    has_object_graph = False
    shard_sizes: dict[int, int] = {}
    with reading(f"{prefix}.index") as file:
        table = Table(file)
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
                has_object_graph = True
            # A partitioned variable has an entry for the whole, and one under \0 for each slice.
            elif not key.startswith("\0") and not key.endswith(_OBJECT_CONFIG):
                shape, dtype = decode_shape(entry.shape), decode_dtype(entry.dtype)
                variables.append(stored_variable(key, shape, dtype))
    sizes = {f"{prefix}.data-{n:05}-of-{shards:05}": size for n, size in shard_sizes.items()}
    return Checkpoint(
        prefix,
        Format.OBJECT_GRAPH if has_object_graph else Format.BUNDLE,
        Inventory(tuple(variables)),
        by_name=not has_object_graph,
        notes=tuple(_shard_notes(sizes)),
    )


def _shard_notes(sizes: Mapping[str, int]) -> Iterator[str]:
    missing = []
    for path, needed in sorted(sizes.items()):
        if not os.path.isfile(path):
            missing.append(path)
        elif fault := _shard_fault(path, needed):
            yield fault
    if missing:
        which = f"and {len(missing) - 1} more are" if missing[1:] else "is"
        yield f"{missing[0]} {which} missing; the index lists the variables, but holds no values"


def _shard_fault(path: str, needed: int) -> str | None:
    size = os.path.getsize(path)
    if size == needed:
        return None
    try:
        cause = impostor(head_of(path))
    except UsageError as error:
        return str(error)
    if cause is None and size < needed:
        cause = f"is truncated: it has {size:,} of {needed:,} bytes"
    return cause and f"{path} {cause}"
