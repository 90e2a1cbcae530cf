"""A saved file as a tree of owners, with all that it tells of them and no more."""

from tflint_ckpt.checkpoints.outlines.h5 import h5_outline
from tflint_ckpt.checkpoints.outlines.identify import identified
from tflint_ckpt.checkpoints.outlines.objects import object_outline
from tflint_ckpt.checkpoints.outlines.paths import path_outline
from tflint_ckpt.checkpoints.outlines.release import keras_of, made_by
from tflint_ckpt.checkpoints.outlines.tf1 import tf1_outline
from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.outline import Outline

__all__ = ["outline_of"]

_READERS = {
    Matching.ORDER: h5_outline,
    Matching.PATH: path_outline,
    Matching.OBJECT: object_outline,
    Matching.NAME: tf1_outline,
}


def outline_of(checkpoint: Checkpoint) -> Outline:
    """Each of the file's variables is in it once."""
    try:
        outline = identified(_READERS[checkpoint.matching](checkpoint))
        return made_by(outline, keras_of(checkpoint, outline))
    except RecursionError as error:
        raise UsageError(f"{checkpoint.path} is nested more deeply than any model") from error
