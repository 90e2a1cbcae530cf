"""SavedModel folders, whose variables are a bundle."""

import json
import os
from dataclasses import replace

from tflint_ckpt.cache import observed
from tflint_ckpt.checkpoints.bundle import read_bundle
from tflint_ckpt.checkpoints.protos import parse
from tflint_ckpt.checkpoints.unreadable import reading
from tflint_ckpt.core.checkpoint import Checkpoint, Format
from tflint_ckpt.core.errors import UsageError

SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")
_MAX_METADATA_SIZE = 32 * 2**20


def read_saved_model(folder: str) -> Checkpoint:
    prefix = os.path.join(folder, "variables", "variables")
    if not observed.is_file(f"{prefix}.index"):
        raise UsageError(f"{prefix}.index is missing: the SavedModel is frozen or incomplete")
    return replace(read_bundle(prefix), format=Format.SAVED_MODEL, config=_keras_config(folder))


def _keras_config(folder: str) -> object:
    """Keras 2 describes its models in a file of their own, from 2.5 on."""
    try:
        with reading(os.path.join(folder, "keras_metadata.pb")) as file:
            nodes = parse("SavedMetadata", file.read(_MAX_METADATA_SIZE)).nodes
        roots = (json.loads(node.metadata) for node in nodes if node.node_path == b"root")
        return next(roots, None)
    except (UsageError, ValueError, RecursionError):
        return None
