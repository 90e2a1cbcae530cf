"""Checkpoint and graph files to inventories, from their metadata and without TensorFlow."""

from tflint_ckpt.checkpoints.exact_paths import newest_prefix, read_exact
from tflint_ckpt.checkpoints.typed_paths import looks_like_checkpoint, open_checkpoint

__all__ = ["looks_like_checkpoint", "newest_prefix", "open_checkpoint", "read_exact"]
