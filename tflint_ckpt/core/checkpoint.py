"""What a checkpoint or graph file holds."""

from dataclasses import dataclass
from enum import Enum

from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.exports import StoredSignature
from tflint_ckpt.core.inventory import Inventory

ARCHIVED_WEIGHTS = "model.weights.h5"
"""The member of a `.keras` archive that holds its values."""
ARCHIVED_ASSETS = "assets/"


class Format(Enum):
    BUNDLE = "checkpoint"
    """A V2 checkpoint with name-based keys."""
    SINGLE_FILE = "V1 checkpoint"
    OBJECT_GRAPH = "object-based checkpoint"
    SAVED_MODEL = "SavedModel"
    GRAPH = "graph"
    KERAS_H5 = "Keras HDF5 file"
    KERAS_WEIGHTS = "Keras weights file"
    KERAS_ARCHIVE = "Keras archive"


@dataclass(frozen=True)
class Checkpoint:
    path: str
    """The prefix or file that was read, which may differ from what was asked for."""
    format: Format
    inventory: Inventory
    by_name: bool = True
    """Whether its keys are the names of variables in a graph."""
    notes: tuple[str, ...] = ()
    """What the user should know about how it was found."""
    config: object = None
    """For a whole Keras model, the JSON from which `load_model` builds it again."""
    signatures: tuple[StoredSignature, ...] | None = None
    """For a SavedModel, where they could be read."""

    @property
    def matching(self) -> Matching:
        if self.format is Format.KERAS_H5:
            return Matching.ORDER
        if self.format in (Format.KERAS_WEIGHTS, Format.KERAS_ARCHIVE):
            return Matching.PATH
        return Matching.NAME if self.by_name else Matching.OBJECT
