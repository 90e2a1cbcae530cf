"""SavedModel folders, whose variables are a bundle."""

import json
import os
from dataclasses import replace
from typing import Any

from tflint_ckpt.cache import observed
from tflint_ckpt.checkpoints.bundle import read_bundle
from tflint_ckpt.checkpoints.protos import parse
from tflint_ckpt.checkpoints.tensors import decode_dtype, decode_name, decode_shape
from tflint_ckpt.checkpoints.unreadable import reading
from tflint_ckpt.core.checkpoint import Checkpoint, Format
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.exports import StoredSignature, TensorForm
from tflint_ckpt.core.shape import OPEN, Dim

SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")
_MAX_METADATA_SIZE = 32 * 2**20
_MAX_GRAPH_SIZE = 64 * 2**20
_INITIALIZER = b"__saved_model_init_op"


def read_saved_model(folder: str) -> Checkpoint:
    prefix = os.path.join(folder, "variables", "variables")
    if not observed.is_file(f"{prefix}.index"):
        raise UsageError(f"{prefix}.index is missing: the SavedModel is frozen or incomplete")
    return replace(
        read_bundle(prefix),
        format=Format.SAVED_MODEL,
        config=_keras_config(folder),
        signatures=_signatures(folder),
    )


def _signatures(folder: str) -> tuple[StoredSignature, ...] | None:
    """Only those of TensorFlow 2, which writes one graph, and its objects with it."""
    try:
        with reading(os.path.join(folder, SAVED_MODEL_FILES[0])) as file:
            graphs = parse("SavedModel", file.read(_MAX_GRAPH_SIZE)).meta_graphs
    except UsageError:
        return None
    if len(graphs) != 1 or not graphs[0].object_graph_def:
        return None
    return tuple(
        StoredSignature(
            decode_name(entry.key),
            tuple((decode_name(each.key), _form(each.value)) for each in entry.value.inputs),
            tuple(decode_name(each.key) for each in entry.value.outputs),
        )
        for entry in graphs[0].signature_def
        if entry.key != _INITIALIZER
    )


def _form(tensor: Any) -> TensorForm:
    """A sparse or ragged tensor has no name, and describes its parts elsewhere."""
    if not tensor.name:
        return TensorForm(None, None)
    shape = decode_shape(tensor.tensor_shape)
    dims = shape and tuple(Dim(None, identity=OPEN) if d.size is None else d for d in shape)
    return TensorForm(dims, decode_dtype(tensor.dtype))


def _keras_config(folder: str) -> object:
    """Keras 2 describes its models in a file of their own, from 2.5 on."""
    try:
        with reading(os.path.join(folder, "keras_metadata.pb")) as file:
            nodes = parse("SavedMetadata", file.read(_MAX_METADATA_SIZE)).nodes
        roots = (json.loads(node.metadata) for node in nodes if node.node_path == b"root")
        return next(roots, None)
    except (UsageError, ValueError, RecursionError):
        return None
