"""SavedModel folders, whose variables are a bundle."""

import json
import os
from contextlib import suppress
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


def variables_prefix(checkpoint: Checkpoint) -> str:
    """A SavedModel's path is its folder or its bundle, as it was found."""
    if checkpoint.format is Format.SAVED_MODEL and not os.path.isfile(f"{checkpoint.path}.index"):
        return os.path.join(checkpoint.path, "variables", "variables")
    return checkpoint.path


def keras_metadata(checkpoint: Checkpoint) -> dict[int, dict[str, Any]]:
    """Keras 2's description of each layer and model, by its number in the object graph."""
    folder = os.path.dirname(os.path.dirname(variables_prefix(checkpoint)))
    texts = {}
    with suppress(UsageError), reading(os.path.join(folder, "keras_metadata.pb")) as file:
        nodes = parse("SavedMetadata", file.read(_MAX_METADATA_SIZE)).nodes
        texts = {node.node_id: node.metadata for node in nodes}
    if not texts:
        # Until 2.4 it is in the graph.
        with suppress(UsageError), reading(os.path.join(folder, SAVED_MODEL_FILES[0])) as file:
            for graph in parse("SavedModel", file.read(_MAX_GRAPH_SIZE)).meta_graphs[:1]:
                nodes = parse("ExportedObjects", graph.object_graph_def).nodes
                texts = {number: node.user_object.metadata for number, node in enumerate(nodes)}
    return {number: found for number, text in texts.items() if (found := decoded(text))}


def whole_config(checkpoint: Checkpoint) -> object:
    """Its `config`, or else the one that Keras kept in a SavedModel's graph until 2.4."""
    if checkpoint.config is None and checkpoint.format is Format.SAVED_MODEL:
        return keras_metadata(checkpoint).get(0)
    return checkpoint.config


def decoded(text: bytes) -> dict[str, Any]:
    """Keras's JSON, with lists for the tuples and shapes that it tags. Empty if it is damaged."""

    def untagged(value: dict[str, Any]) -> object:
        is_tagged = value.get("class_name") in ("__tuple__", "TensorShape") and "items" in value
        return value["items"] if is_tagged else value

    try:
        found = json.loads(text, object_hook=untagged)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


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
