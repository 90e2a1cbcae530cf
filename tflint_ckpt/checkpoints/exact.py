"""Paths as a program gives them to TensorFlow, which forgives nothing."""

import os

from tflint_ckpt.checkpoints.bundle import read_bundle
from tflint_ckpt.checkpoints.graph import GRAPH_SUFFIXES, read_graph
from tflint_ckpt.checkpoints.single_file import matching_files, read_single_files
from tflint_ckpt.checkpoints.state import STATE_FILE, locate, recorded_prefixes
from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.errors import UsageError


def read_exact(prefix: str) -> Checkpoint | None:
    """What a Saver would read at this prefix, or the graph in this file; None if nothing."""
    try:
        if os.path.isfile(f"{prefix}.index"):
            return read_bundle(prefix)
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
