"""TensorFlow's sorted string table, which holds a V2 index and a whole V1 checkpoint.

The layout is LevelDB's: data blocks, an index block that points at each of them, and a footer that
points at the index block. Every block is followed by its compression and a checksum.
"""

import os
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from tflint_ckpt.checkpoints.unreadable import Unreadable, corrupt

MAGIC = (0xDB4775248B80FB57).to_bytes(8, "little")
FOOTER_SIZE = 48
_TRAILER_SIZE = 5
_PLAIN, _SNAPPY = 0, 1

# Far above any real index, which takes about a hundred bytes for each variable.
_MAX_BYTES = 64 * 2**20
_MAX_ENTRIES = 500_000
_MAX_KEY_SIZE = 4096
_MAX_FIRST_BLOCK = 16 * 2**20
# Snappy's densest element spends three bytes on a copy of 64.
_MAX_SNAPPY_RATIO = 22
_SUMMED_AT_ONCE = 2**20


class _Handle(NamedTuple):
    offset: int
    size: int


class ByteCursor:
    def __init__(self, data: bytes | memoryview) -> None:
        self._data = memoryview(data)
        self.position = 0

    def take(self, size: int) -> memoryview:
        start, self.position = self.position, self.position + size
        if self.position > len(self._data):
            raise corrupt("an entry runs past the end of its block")
        return self._data[start : self.position]

    def varint(self) -> int:
        value = 0
        for shift in range(0, 64, 7):
            (byte,) = self.take(1)
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value
        raise corrupt("a length has no end")

    def handle(self) -> _Handle:
        return _Handle(self.varint(), self.varint())


def is_table(file: BinaryIO) -> bool:
    if file.seek(0, os.SEEK_END) < FOOTER_SIZE:
        return False
    file.seek(-len(MAGIC), os.SEEK_END)
    return file.read() == MAGIC


class SSTable:
    """Reads blocks as they are needed, within a budget that no length in the file can lift."""

    def __init__(self, file: BinaryIO) -> None:
        if not is_table(file):
            raise corrupt("it does not end as a checkpoint does (bad magic number)")
        self._file = file
        self._bytes_left = _MAX_BYTES
        self._entries_left = _MAX_ENTRIES
        self._end = file.seek(-FOOTER_SIZE, os.SEEK_END)
        footer = ByteCursor(file.read(FOOTER_SIZE))
        footer.handle()  # The metaindex, which TensorFlow leaves empty.
        self._index = footer.handle()

    def __iter__(self) -> Iterator[tuple[bytes, bytes]]:
        previous = None
        for handle in self._handles():
            for key, value in self._entries(handle):
                if previous is not None and key <= previous:
                    raise corrupt("its keys are out of order")
                previous = key
                yield key, bytes(value)

    def find(self, key: bytes) -> memoryview:
        """A value of any size, without a copy. Empty if it is absent."""
        self._bytes_left += (_MAX_SNAPPY_RATIO + 1) * self._end
        for last, handle in self._entries(self._index):
            if key <= last:
                for found, value in self._entries(ByteCursor(handle).handle()):
                    if found == key:
                        return value
                break
        return memoryview(b"")

    def header(self) -> bytes:
        """The value of the empty key, where both kinds of checkpoint describe themselves."""
        handle = next(self._handles(), None)
        if handle is not None:
            key, value = self._first_entry(handle)
            if not key:
                return bytes(value)
        raise Unreadable("is a table without a checkpoint's header")

    def _first_entry(self, handle: _Handle) -> tuple[bytes, memoryview]:
        # A V1 header shares its block with a tensor of any size, and the checksum covers both.
        # Such a block goes unverified, so that the tensor goes unread.
        if handle.size > _MAX_FIRST_BLOCK and self._read(sum(handle), 1)[0] == _PLAIN:
            return self._entry(ByteCursor(self._read(handle.offset, _MAX_FIRST_BLOCK)), b"")
        for entry in self._entries(handle):
            return entry
        raise corrupt("its first block is empty")

    def _handles(self) -> Iterator[_Handle]:
        return (ByteCursor(value).handle() for _, value in self._entries(self._index))

    def _entries(self, handle: _Handle) -> Iterator[tuple[bytes, memoryview]]:
        block = self._block(handle)
        # A block ends with restart offsets and their count, which only a search needs.
        end = len(block) - 4 * (int.from_bytes(block[-4:], "little") + 1)
        if end < 0:
            raise corrupt("a block is shorter than it says")
        cursor, key = ByteCursor(block[:end]), b""
        while cursor.position < end:
            key, value = self._entry(cursor, key)
            yield key, value

    def _entry(self, cursor: ByteCursor, previous: bytes) -> tuple[bytes, memoryview]:
        shared, unshared, size = cursor.varint(), cursor.varint(), cursor.varint()
        if shared > len(previous):
            raise corrupt("a key shares more than the key before it holds")
        if shared + unshared > _MAX_KEY_SIZE:
            raise corrupt("a key is longer than any real name")
        self._entries_left -= 1
        self._spend(shared)
        return previous[:shared] + cursor.take(unshared), cursor.take(size)

    def _block(self, handle: _Handle) -> memoryview:
        data = memoryview(self._read(handle.offset, handle.size + _TRAILER_SIZE))
        if Checksum(data[:-4]).masked != int.from_bytes(data[-4:], "little"):
            raise corrupt("a block's checksum does not match")
        block, compression = data[: handle.size], data[handle.size]
        if compression == _PLAIN:
            return block
        if compression == _SNAPPY:
            return self._decompress(block)
        raise corrupt(f"a block has the unknown compression {compression}")

    def _decompress(self, block: memoryview) -> memoryview:
        import cramjam

        size = ByteCursor(block).varint()
        if size > _MAX_SNAPPY_RATIO * len(block):
            raise corrupt("a compressed block claims more than it can hold")
        self._spend(size)
        try:
            return memoryview(bytes(cramjam.snappy.decompress_raw(bytes(block))))
        except cramjam.DecompressionError as error:
            raise corrupt("a compressed block does not unpack") from error

    def _read(self, offset: int, size: int) -> bytes:
        if offset + size > self._end:
            raise corrupt("a block lies past the end of the file")
        self._spend(size)
        self._file.seek(offset)
        data = self._file.read(size)
        if len(data) < size:
            raise corrupt("it shrank while it was read")
        return data

    def _spend(self, size: int) -> None:
        self._bytes_left -= size
        if self._bytes_left < 0 or self._entries_left < 0:
            raise corrupt("its index is larger than that of any real checkpoint")


class Checksum:
    """CRC-32C."""

    def __init__(self, data: bytes | memoryview = b"") -> None:
        self._crc = 0
        self.add(data)

    def add(self, data: bytes | memoryview) -> None:
        import google_crc32c

        # The library takes no view.
        for start in range(0, len(data), _SUMMED_AT_ONCE):
            piece = bytes(data[start : start + _SUMMED_AT_ONCE])
            self._crc = google_crc32c.extend(self._crc, piece)

    @property
    def masked(self) -> int:
        """Rotated and offset, as LevelDB stores it."""
        return ((self._crc >> 15 | self._crc << 17) + 0xA282EAD8) & 0xFFFFFFFF

    def __bytes__(self) -> bytes:
        return self.masked.to_bytes(4, "little")
