"""Paths as a program gives them to TensorFlow, which forgives nothing."""

import os
from dataclasses import replace

from tflint_ckpt.cache import observed
from tflint_ckpt.checkpoints.bundle import read_bundle
from tflint_ckpt.checkpoints.graph import GRAPH_SUFFIXES, read_graph
from tflint_ckpt.checkpoints.hdf5 import HDF5_SIGNATURE, ZIP_SIGNATURE, read_archive, read_hdf5
from tflint_ckpt.checkpoints.saved_model import SAVED_MODEL_FILES, read_saved_model
from tflint_ckpt.checkpoints.single_file import matching_files, read_single_files
from tflint_ckpt.checkpoints.state import locate, recorded_prefixes
from tflint_ckpt.checkpoints.unreadable import head_of
from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.events import STATE_FILE


def read_exact(prefix: str) -> Checkpoint | None:
    """The checkpoint with this prefix, or what is in this file or SavedModel; None if nothing."""
    try:
        if observed.is_file(f"{prefix}.index"):
            return read_bundle(prefix)
        if any(observed.is_file(os.path.join(prefix, name)) for name in SAVED_MODEL_FILES):
            model = read_saved_model(prefix)
            # A Saver takes no folder.
            return None if model.by_name else replace(model, path=prefix)
        head = head_of(prefix) if observed.is_file(prefix) else b""
        if head.startswith(HDF5_SIGNATURE):
            return read_hdf5(prefix)
        if head.startswith(ZIP_SIGNATURE):
            return read_archive(prefix)
        if prefix.endswith(GRAPH_SUFFIXES):
            return read_graph(prefix)
        return read_single_files(prefix) if matching_files(prefix) else None
    except UsageError:
        return None


def newest_prefix(folder: str) -> str | None:
    """The checkpoint that a folder's state file names, or the one beside it of that name."""
    try:
        return locate(folder, recorded_prefixes(os.path.join(folder, STATE_FILE))[0])
    except UsageError:
        return None
