"""A script that prints what a Keras file holds as JSON.

hdf5_walker.py file|archive PATH weights|structure
"""

import io
import itertools
import json
import os
import struct
import sys
import zipfile
from collections.abc import Iterator
from typing import Any, BinaryIO

_MEMBER = "model.weights.h5"
_MAX_UNPACKED = 256 * 2**20
_MAX_CONFIG = 16 * 2**20
_BOUNDED = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_MAX_LINKS = 200_000
_MAX_KEY_LENGTH = 4096


class Refusal(Exception):
    """What is wrong with the file, worded to follow its path."""


class Window(io.RawIOBase):
    """A range of a file. Before Python 3.12, `zipfile` seeks by reading all that lies between."""

    def __init__(self, file: BinaryIO, start: int, size: int) -> None:
        self._file, self._start, self._size = file, start, size
        self._position = 0

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = (0, self._position, self._size)[whence] + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._start + self._position)
        data = self._file.read(max(0, min(len(buffer), self._size - self._position)))
        memoryview(buffer)[: len(data)] = data
        self._position += len(data)
        return len(data)


def archived_weights(file: BinaryIO) -> io.IOBase:
    with zipfile.ZipFile(file) as archive:
        if _MEMBER not in archive.namelist():
            raise Refusal(f"is a zip archive without the {_MEMBER} of a Keras model")
        member = archive.getinfo(_MEMBER)
        if member.compress_type == zipfile.ZIP_STORED:
            # The local header has 30 bytes, and ends with the lengths of two fields that follow it.
            file.seek(member.header_offset + 26)
            start = member.header_offset + 30 + sum(struct.unpack("<HH", file.read(4)))
            return Window(file, start, member.file_size)
        # Keras never compresses. Of the methods that a repacker may use, only this one is bounded.
        if member.compress_type != zipfile.ZIP_DEFLATED or member.file_size > _MAX_UNPACKED:
            raise Refusal(f"holds weights that are too costly to unpack; give its {_MEMBER}")
        with archive.open(member) as packed:
            return io.BytesIO(packed.read(member.file_size))


def datasets(root: Any) -> Iterator[tuple[str, Any]]:
    import h5py

    return ((key, item) for key, item in members(root) if isinstance(item, h5py.Dataset))


def members(root: Any) -> Iterator[tuple[str, Any]]:
    import h5py

    pending, seen, links = [("", root)], {root.id}, 0
    while pending:
        folder, group = pending.pop()
        for name in group:
            key, link = f"{folder}{name}", group.get(name, getlink=True)
            links += 1
            if links > _MAX_LINKS or len(key) > _MAX_KEY_LENGTH:
                raise Refusal("is corrupt: it is larger or deeper than any Keras file")
            if isinstance(link, h5py.ExternalLink):
                raise Refusal(f"has an external link at {key!r}, and those are not followed")
            # A soft link is a second name, and may lead through an external one.
            if not isinstance(link, h5py.HardLink):
                continue
            item = group[name]
            if isinstance(item, h5py.Dataset):
                yield key, item
            elif isinstance(item, h5py.Group) and item.id not in seen:
                seen.add(item.id)
                pending.append((f"{key}/", item))
                yield key, item


def describe(key: str, dataset: Any) -> tuple[str, Any, str | None]:
    # Asking for the shape of a virtual dataset can open the files that it draws on.
    if dataset.is_virtual or dataset.external:
        raise Refusal(f"keeps {key!r} in an external file, and those are not followed")
    dtype = dataset.dtype
    if dtype.kind == "V":
        # HDF5 has no bfloat16, so Keras stores opaque pairs of bytes.
        return key, dataset.shape, "bfloat16" if dtype.itemsize == 2 else None
    return key, dataset.shape, "string" if dtype.kind in "OSU" else dtype.name


def names(group: Any, attribute: str) -> list[str]:
    """A list that Keras splits over numbered attributes when it is too long for one."""
    numbered = (f"{attribute}{number}" for number in itertools.count())
    parts = itertools.takewhile(group.attrs.__contains__, numbered)
    listed = [attribute] if attribute in group.attrs else parts
    return [text(name) for part in listed for name in group.attrs[part]]


def text(value: Any) -> str:
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def legacy_layers(top: Any, keys: list[str]) -> dict[str, str]:
    """The layer of each dataset of an `.h5` file, in the order in which Keras reads them."""
    # Only groups that the walk has been through are opened, so that no link is followed.
    walked = {key[:end] for key in keys for end, letter in enumerate(key) if letter == "/"}
    return {
        f"{layer}/{weight}".replace("//", "/"): layer
        for layer in (*names(top, "layer_names"), "top_level_model_weights")
        if layer in walked
        for weight in names(top[layer], "weight_names")
    }


def decoded(source: str | bytes | None) -> Any:
    try:
        return json.loads(source or "null")
    except (ValueError, RecursionError):
        return None


def legacy_config(root: Any) -> Any:
    config = decoded(root.attrs.get("model_config"))
    if not isinstance(config, dict):
        return None
    training, version = root.attrs.get("training_config"), root.attrs.get("keras_version")
    return config | {"compile_config": decoded(training), "keras_version": text(version)}


def archived_config(file: BinaryIO) -> Any:
    with zipfile.ZipFile(file) as archive:
        config, metadata = (document(archive, name) for name in ("config.json", "metadata.json"))
    return config | {"keras_version": metadata.get("keras_version")} if config else None


def document(archive: zipfile.ZipFile, name: str) -> dict[str, Any]:
    if name not in archive.namelist() or archive.getinfo(name).compress_type not in _BOUNDED:
        return {}
    with archive.open(name) as member:
        found = decoded(member.read(_MAX_CONFIG))
    return found if isinstance(found, dict) else {}


def list_weights(source: BinaryIO | io.IOBase) -> dict[str, Any]:
    import h5py

    with h5py.File(source, "r") as root:
        found = dict(datasets(root))
        whole_model = "model_weights" in list(root)
        scope = "model_weights/" if whole_model else ""
        listed = [
            describe(key.removeprefix(scope), dataset)
            for key, dataset in found.items()
            if key.startswith(scope)
        ]
        top = root[scope] if whole_model and listed else root
        return {
            "legacy": whole_model or any(name.startswith("layer_names") for name in root.attrs),
            "datasets": listed,
            "layers": legacy_layers(top, [key for key, *_ in listed]),
            "config": legacy_config(root),
        }


def list_structure(source: BinaryIO | io.IOBase) -> dict[str, Any]:
    import h5py

    with h5py.File(source, "r") as root:
        found = dict(members(root))
        top, optimizer = found.get("model_weights", root), found.get("optimizer_weights")
        listed = [] if optimizer is None else names(optimizer, "weight_names")
        state = ((key := f"optimizer_weights/{name}", found.get(key)) for name in listed)
        return {
            "layers": names(top, "layer_names"),
            "optimizer": [describe(*each) for each in state if isinstance(each[1], h5py.Dataset)],
            "backend": text(top.attrs.get("backend", "")),
            "objects": {
                key.removesuffix("vars").rstrip("/"): text(item.attrs.get("name", ""))
                for key, item in found.items()
                if f"/{key}".endswith("/vars")
            },
        }


def answer(container: str, path: str, question: str) -> dict[str, Any]:
    try:
        # Given an open file, HDF5 takes no lock that could disturb a training run.
        with open(path, "rb") as file:
            if question == "structure":
                return list_structure(archived_weights(file) if container == "archive" else file)
            if container == "archive":
                return list_weights(archived_weights(file)) | {"config": archived_config(file)}
            return list_weights(file)
    except Refusal as refusal:
        return {"refusal": str(refusal)}
    except ImportError as error:
        return {"refusal": f"needs h5py, which cannot be imported: {error}"}
    except Exception as error:  # h5py and zipfile report damage with a dozen types.
        return {"refusal": f"is truncated or corrupt: {error}"}


if __name__ == "__main__":
    json.dump(answer(*sys.argv[1:]), sys.stdout)
