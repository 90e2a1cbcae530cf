"""Keras files: `.h5`, `.weights.h5`, and the `.keras` archive that holds one."""

import json
import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from tflint_ckpt.cache import observed
from tflint_ckpt.checkpoints.tensors import stored_variable
from tflint_ckpt.checkpoints.unreadable import Unreadable, corrupt, reading
from tflint_ckpt.core.checkpoint import Checkpoint, Format
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.inventory import Inventory, Variable
from tflint_ckpt.core.shape import shape_of

HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
ZIP_SIGNATURE = b"PK\x03\x04"

_WALKER = Path(__file__).with_name("hdf5_walker.py")
_TIMEOUT = 20


class Structure(NamedTuple):
    """What a Keras file holds beside the model's weights."""

    layers: list[str]
    """The top layers of an `.h5` file in order, those without weights too."""
    optimizer: list[Variable]
    """The state in an `.h5` file, in order."""
    backend: str
    objects: dict[str, str]
    """In a file by path, the group of each object, and its name if that is stored."""


def read_structure(checkpoint: Checkpoint) -> Structure:
    container = "archive" if checkpoint.format is Format.KERAS_ARCHIVE else "file"
    with reading(checkpoint.path):
        found = _walk(checkpoint.path, container, "structure")
    state = [_stored(*each) for each in found["optimizer"]]
    return Structure(**found | {"optimizer": state})


def _stored(key: str, sizes: list[int] | None, dtype: str | None) -> Variable:
    return stored_variable(key, None if sizes is None else shape_of(sizes), dtype)


def read_hdf5(path: str) -> Checkpoint:
    with reading(path):
        found = _walk(path, "file")
    return _checkpoint(path, Format.KERAS_H5 if found["legacy"] else Format.KERAS_WEIGHTS, found)


def read_archive(path: str) -> Checkpoint:
    with reading(path):
        try:
            found = _walk(path, "archive")
        except Unreadable as error:
            # Any other zip file is better described by what it starts with.
            if path.endswith(".keras"):
                raise UsageError(f"{path} {error}") from error
            raise
    return _checkpoint(path, Format.KERAS_ARCHIVE, found)


def _checkpoint(path: str, kind: Format, found: Any) -> Checkpoint:
    stored = {
        key: _stored(key, sizes, dtype)
        for key, sizes, dtype in sorted(found["datasets"], key=lambda each: _natural(each[0]))
    }
    if kind is Format.KERAS_H5:
        layers = found["layers"]
    else:
        layers = {key: f"/{key}".rpartition("/vars/")[0][1:] for key in stored}
    variables = (
        _in_layer(stored[key], layers.get(key, key.partition("/")[0]), kind)
        for key in layers | stored
        if key in stored
    )
    return Checkpoint(path, kind, Inventory(tuple(variables)), False, config=found["config"])


def _in_layer(variable: Variable, layer: str, kind: Format) -> Variable:
    """Below its layer, an `.h5` file has a weight under its own name."""
    name = variable.key.removeprefix(f"{layer}/").removesuffix(":0")
    return replace(variable, layer=layer, name=name if kind is Format.KERAS_H5 else variable.key)


def _natural(key: str) -> str:
    """Sorts `vars/10` after `vars/9`."""
    return re.sub(r"\d+", lambda number: number[0].zfill(9), key)


def _walk(path: str, container: str, question: str = "weights") -> Any:
    """The HDF5 library crashes or spins on some damaged files, so it gets a process of its own."""
    import subprocess

    # Run by path, because `-m` would let modules in the user's folder stand in for ours.
    command = [sys.executable, str(_WALKER), container, path, question]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TIMEOUT, check=True
        )
    except subprocess.TimeoutExpired as error:
        # This, like a crash, may be the fault of a busy machine.
        observed.unrepeatable()
        raise corrupt(f"the HDF5 library did not list it in {_TIMEOUT} seconds") from error
    except subprocess.CalledProcessError as error:
        observed.unrepeatable()
        raise corrupt("the HDF5 library crashed on it") from error
    found = json.loads(done.stdout)
    if "refusal" in found:
        raise Unreadable(found["refusal"])
    return found
