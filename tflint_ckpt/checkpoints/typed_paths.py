"""Paths as a person types them: a prefix, a folder, or any one of a checkpoint's files."""

import os
import re
from dataclasses import replace
from pathlib import Path

from tflint_ckpt.cache import observed
from tflint_ckpt.checkpoints.bundle import read_bundle
from tflint_ckpt.checkpoints.graph import GRAPH_SUFFIXES, read_graph
from tflint_ckpt.checkpoints.hdf5 import HDF5_SIGNATURE, ZIP_SIGNATURE, read_archive, read_hdf5
from tflint_ckpt.checkpoints.saved_model import SAVED_MODEL_FILES, read_saved_model
from tflint_ckpt.checkpoints.sharded_weights import SHARD_MAP, read_sharded_weights
from tflint_ckpt.checkpoints.single_file import file_names, matching_files, read_single_files
from tflint_ckpt.checkpoints.sstable import is_table
from tflint_ckpt.checkpoints.state import is_state, locate, recorded_prefixes
from tflint_ckpt.checkpoints.unreadable import (
    Unreadable,
    corrupt,
    head_of,
    reading,
    wrong_file_type,
)
from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.events import STATE_FILE

_KERAS_SUFFIXES = (".h5", ".hdf5", ".keras")
_OTHER_SOURCES = (".py", ".pyw", ".ipynb", ".sh", ".lock")
_DATA_SHARD = re.compile(r"\.data(-[\d?*]+(-of-[\d?*]+)?|\*)?$")
_V1_SHARD = re.compile(r"-[\d?]{5}-of-(\d{5})$")
_STEP = re.compile(r"-(\d{1,30})(-\?{5}-of-\d{5})?$")
_CHECKPOINT_NAME = re.compile(
    r"(\.(index|meta|pb|pbtxt|h5|hdf5|keras|weights\.json|pt|pth|zip|tar|gz|tgz)|-\d+|ckpt|checkpoints?|/)$"
)


def open_checkpoint(path: str | Path) -> Checkpoint:
    """Read whatever the path most plausibly means, or raise a `UsageError` that names the cause."""
    path = observed.expand_user(path)
    if observed.is_file(f"{path}.index") and os.path.basename(path):
        return read_bundle(path)
    if observed.is_dir(path):
        return _open_folder(path)
    if shard := _DATA_SHARD.search(path):
        return _open_data_shard(path, path[: shard.start()])
    if observed.exists(path):
        return _open_file(path)
    return _open_v1(path) if _is_pattern(path) else _open_absent(path)


def looks_like_checkpoint(path: str | Path) -> bool:
    """Whether a source is meant as a checkpoint or graph, even a broken one, and not as a run."""
    path = observed.expand_user(path)
    if observed.is_dir(path) or observed.is_file(f"{path}.index"):
        return True
    if path.endswith(_OTHER_SOURCES):
        return False
    named_so = _CHECKPOINT_NAME.search(path) is not None
    if not observed.is_file(path):
        return (named_so and len(path.split()) == 1) or bool(_completions(path))
    try:
        head = head_of(path)
    except UsageError:
        return named_so
    return named_so or b"\0" in head or is_state(head) or wrong_file_type(head) is not None


def _open_file(path: str) -> Checkpoint:
    folder, name = os.path.split(path)
    head = head_of(path)
    if name.endswith(".index"):
        return read_bundle(path.removesuffix(".index"))
    if name in SAVED_MODEL_FILES:
        return read_saved_model(folder)
    if head.startswith(HDF5_SIGNATURE):
        return read_hdf5(path)
    if head.startswith(ZIP_SIGNATURE):
        return read_archive(path)
    if name.endswith(SHARD_MAP):
        return read_sharded_weights(path)
    if name.endswith(GRAPH_SUFFIXES):
        return read_graph(path)
    if _is_table(path):
        return _open_v1(_all_shards(path))
    if name == STATE_FILE or is_state(head):
        return _open_state(path)
    with reading(path):
        if name.endswith(_KERAS_SUFFIXES):
            raise corrupt("it starts as neither an HDF5 file nor a Keras archive does")
        raise Unreadable("is not a checkpoint or graph file, or is a truncated or corrupt one")


def _open_prefix(prefix: str) -> Checkpoint:
    if observed.is_file(f"{prefix}.index"):
        return read_bundle(prefix)
    if prefix.endswith((*_KERAS_SUFFIXES, *GRAPH_SUFFIXES)):
        return _open_file(prefix)
    return _open_v1(prefix)


def _open_v1(pattern: str) -> Checkpoint:
    found = len(matching_files(pattern))
    if (sharded := _V1_SHARD.search(pattern)) and found < int(sharded[1]):
        raise UsageError(f"{pattern} is incomplete: it has {found} of {int(sharded[1])} shards")
    return read_single_files(pattern)


def _open_data_shard(path: str, prefix: str) -> Checkpoint:
    if not observed.is_file(f"{prefix}.index"):
        if not observed.is_file(path):
            raise UsageError(f"{path} does not exist")
        with reading(path):
            raise Unreadable(f"holds only values; their names are in the missing {prefix}.index")
    checkpoint = read_bundle(prefix)
    for note in checkpoint.notes:
        if note.startswith(f"{path} ") and observed.is_file(path):
            raise UsageError(note)
    return checkpoint


def _open_folder(folder: str) -> Checkpoint:
    names = file_names(folder)
    if any(name in names for name in SAVED_MODEL_FILES):
        return read_saved_model(folder)
    if STATE_FILE in names and not _is_table(state := os.path.join(folder, STATE_FILE)):
        return _open_state(state)
    if candidates := _candidates(folder):
        return _open_newest(folder, candidates)
    raise UsageError(f"{folder} holds no checkpoint")


def _open_state(path: str) -> Checkpoint:
    folder = os.path.dirname(path)
    try:
        recorded = recorded_prefixes(path)
        fault = f"{path} names {recorded[0]}, which is not there"
    except UsageError as error:
        recorded, fault = [], str(error)
    if prefix := next(filter(None, (locate(folder, name) for name in recorded)), None):
        checkpoint = _open_prefix(prefix)
        if prefix == os.path.join(folder, recorded[0]):
            return checkpoint
    elif candidates := _candidates(folder):
        checkpoint = _open_prefix(_newest(folder, candidates))
    else:
        raise UsageError(f"{fault}, and no checkpoint lies beside it")
    return _noted(checkpoint, f"{fault}; using {checkpoint.path}")


def _open_absent(path: str) -> Checkpoint:
    if candidates := _completions(path):
        return _open_newest(path, candidates)
    folder, name = os.path.split(path)
    if name and any(
        each.startswith((f"{name}.data-", f"{name}.meta")) for each in file_names(folder)
    ):
        raise UsageError(f"{path}.index is missing, and it is the file that lists the variables")
    nearby = _candidates(folder)
    raise UsageError(
        f"{path} does not exist" + (f"; did you mean {_some(nearby)}?" if nearby else "")
    )


def _open_newest(typed: str, candidates: list[str]) -> Checkpoint:
    checkpoint = _open_prefix(_newest(typed, candidates))
    if len(candidates) == 1:
        return _noted(checkpoint, f"using {checkpoint.path}")
    return _noted(checkpoint, f"using {checkpoint.path}, the highest of {len(candidates)} steps")


def _newest(place: str, candidates: list[str]) -> str:
    """The highest step of one series. File times are no guide, since copies reset them."""
    if len({_STEP.sub("", candidate) for candidate in candidates}) > 1:
        raise UsageError(f"{place or '.'} holds several checkpoints; name one: {_some(candidates)}")
    return max(candidates, key=lambda each: int(step[1]) if (step := _STEP.search(each)) else -1)


def _candidates(folder: str) -> list[str]:
    """A folder's checkpoints, or failing that its Keras files, or failing that its graphs."""
    paths = [os.path.join(folder, name) for name in file_names(folder)]
    return (
        [path.removesuffix(".index") for path in paths if path.endswith(".index")]
        or sorted({_all_shards(path) for path in paths if _is_table(path)})
        or [path for path in paths if path.endswith(_KERAS_SUFFIXES)]
        or [path for path in paths if path.endswith(GRAPH_SUFFIXES)]
    )


def _completions(path: str) -> list[str]:
    """The checkpoints that an absent path names but for their step or shard suffix."""
    folder, name = os.path.split(path)
    typed = re.compile(rf"{re.escape(name)}(-\d+)?(-\?{{5}}-of-\d{{5}})?")
    return [each for each in _candidates(folder) if typed.fullmatch(os.path.basename(each))]


def _all_shards(path: str) -> str:
    return _V1_SHARD.sub(r"-?????-of-\1", path)


def _is_pattern(path: str) -> bool:
    """Whether a path stands for the shards of one V1 checkpoint."""
    return _V1_SHARD.search(path) is not None and bool(matching_files(path))


def _is_table(path: str) -> bool:
    try:
        with reading(path) as file:
            return is_table(file)
    except UsageError:
        return False


def _some(paths: list[str]) -> str:
    return ", ".join(paths[:5]) + (f" and {len(paths) - 5} more" if paths[5:] else "")


def _noted(checkpoint: Checkpoint, note: str) -> Checkpoint:
    return replace(checkpoint, notes=(note, *checkpoint.notes))
