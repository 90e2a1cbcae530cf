"""What a load will find at its path: the file on disk, or what an earlier save writes there."""

from typing import NamedTuple

from tflint_ckpt.core.checkpoint import Format
from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.inventory import Inventory
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base.checkpoints import file_comes_first, last_save, on_disk
from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value

_WHOLE = (Format.SAVED_MODEL, Format.KERAS_ARCHIVE)


class StoredFile(NamedTuple):
    matching: Matching
    inventory: Inventory
    config: object
    certain: bool
    """It is surely what the path leads to, and not merely something that may be."""
    weights_only: bool
    predicted: bool = False


def stored_at(rt: Runtime, filepath: Value) -> StoredFile | None:
    path = disk.resolve(rt, filepath)
    rt.disk.sought.add(path)
    save, override = last_save(rt, path), rt.disk.override()
    if file_comes_first(rt, save, override):
        found = on_disk(rt, path)
        if file := found or override:
            is_bare = file.config is None and file.format not in _WHOLE
            return StoredFile(file.matching, file.inventory, file.config, bool(found), is_bare)
    if save is None or save.rejection:
        return None
    certain = save.path == path or not (path.endswith(HOLE) or save.path.endswith(HOLE))
    may_be_folder = save.matching is Matching.OBJECT and not save.listed
    is_bare = save.config is None and not may_be_folder
    return StoredFile(save.matching, save.inventory, save.config, certain, is_bare, predicted=True)
