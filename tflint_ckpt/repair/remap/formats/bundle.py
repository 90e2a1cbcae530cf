"""Writing a V2 checkpoint: one data shard, and the table that describes it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from tflint_ckpt.checkpoints.bundle import shard_path
from tflint_ckpt.checkpoints.bundle_values import summed_length
from tflint_ckpt.checkpoints.protos import serialize
from tflint_ckpt.checkpoints.sstable import FOOTER_SIZE, MAGIC, Checksum
from tflint_ckpt.checkpoints.tensors import DATA_TYPES, decode_dtype
from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.outline import Outline
from tflint_ckpt.repair.remap.formats.object_graph import object_graph
from tflint_ckpt.repair.remap.formats.tensor import Add, OutgoingTensor

_GRAPH = Variable("_CHECKPOINTABLE_OBJECT_GRAPH", (), "string")
_TYPE_NUMBERS = {decode_dtype(number): number for number in range(len(DATA_TYPES))}
_BLOCK_ENTRIES = 64


@contextmanager
def bundle_writer(prefix: Path, objects: Outline | None) -> Iterator[Add]:
    """Without an outline of its objects, the checkpoint is name-based."""
    entries = {b"": serialize("BundleHeader", num_shards=1, version={"producer": 1})}
    variables = []
    with open(shard_path(str(prefix), 0, 1), "wb") as shard:

        def add(tensor: OutgoingTensor) -> None:
            entries[tensor.variable.key.encode()] = _append(shard, tensor)
            variables.append(tensor.variable)

        yield add
        if objects:
            graph = np.array(object_graph(variables, objects), object)
            add(OutgoingTensor(_GRAPH, graph, "string"))
    Path(f"{prefix}.index").write_bytes(_table(entries))


def _append(shard: BinaryIO, tensor: OutgoingTensor) -> bytes:
    """Write the value, and return its entry."""
    offset, checksum = shard.tell(), Checksum()

    def put(data: bytes) -> None:
        shard.write(data)
        checksum.add(data)

    if tensor.dtype == "string":
        texts = tensor.texts()
        shard.writelines(_varint(len(text)) for text in texts)
        checksum.add(b"".join(summed_length(len(text)) for text in texts))
        for data in (bytes(checksum), *texts):
            put(data)
    elif tensor.dtype == "variant":
        for data in tensor.texts():
            shard.write(_varint(len(data)))
            checksum.add(len(data).to_bytes(8, "little"))
            put(data)
            put(bytes(checksum))
    else:
        for _, slab in tensor.slabs():
            put(slab.tobytes())
    return serialize(
        "BundleEntry",
        dtype=_TYPE_NUMBERS[tensor.dtype],
        shape={"dim": [{"size": size} for size in tensor.array.shape]},
        offset=offset,
        size=shard.tell() - offset,
        crc32c=checksum.masked,
    )


def _table(entries: Mapping[bytes, bytes]) -> bytes:
    """The layout that `checkpoints/sstable.py` reads."""
    table = bytearray()

    def add_block(items: list[tuple[bytes, bytes]]) -> bytes:
        start, block = len(table), _block(items)
        uncompressed = block + b"\0"
        table.extend(uncompressed + bytes(Checksum(uncompressed)))
        return _varint(start) + _varint(len(block))

    items = sorted(entries.items())
    blocks = [items[n : n + _BLOCK_ENTRIES] for n in range(0, len(items), _BLOCK_ENTRIES)]
    index = [(block[-1][0], add_block(block)) for block in blocks]
    footer = add_block([]) + add_block(index)
    return bytes(table) + footer.ljust(FOOTER_SIZE - len(MAGIC), b"\0") + MAGIC


def _block(items: list[tuple[bytes, bytes]]) -> bytes:
    """No key shares a start with the one before it, so a search can restart at each."""
    block, starts = bytearray(), []
    for key, value in items:
        starts.append(len(block))
        block += b"\0" + _varint(len(key)) + _varint(len(value)) + key + value
    starts = starts or [0]
    return bytes(block) + b"".join(n.to_bytes(4, "little") for n in (*starts, len(starts)))


def _varint(number: int) -> bytes:
    rest, low = divmod(number, 0x80)
    return bytes([low | 0x80]) + _varint(rest) if rest else bytes([low])
