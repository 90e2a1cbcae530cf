"""Which Keras wrote a file."""

import re
from dataclasses import replace

from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.outline import Outline

_OF_KERAS_3 = re.compile(r"(^|/)(_operations|_kernel|_embeddings|seed_generator)/")


def keras_of(checkpoint: Checkpoint, outline: Outline) -> int | None:
    """Its major release, with 2 for anything older. None for Keras 2 or an early Keras 3."""
    config, variables = checkpoint.config, checkpoint.inventory.variables
    if version := isinstance(config, dict) and config.get("keras_version"):
        return 3 if str(version).startswith("3") else 2
    if checkpoint.matching is Matching.OBJECT:
        keys = (key for each in variables for key in (each.key, *each.aliases))
        return 3 if any(map(_OF_KERAS_3.search, keys)) else 2
    if checkpoint.matching is Matching.NAME or any(each.key.endswith(":0") for each in variables):
        return 2
    return 3 if any(each.name for each in outline.walk()) else None


def made_by(outline: Outline, keras: int | None) -> Outline:
    return replace(
        outline, keras=keras, children=tuple(made_by(c, keras) for c in outline.children)
    )
