"""What a load will find at its path: the file on disk, or what an earlier save writes there."""

from collections.abc import Iterable
from typing import NamedTuple

from tflint_ckpt.core.checkpoint import Format
from tflint_ckpt.core.events import Matching, Save
from tflint_ckpt.core.inventory import Inventory
from tflint_ckpt.core.run import Load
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


def stored_at(rt: Runtime, filepath: Value, harmless: Iterable[Matching] = ()) -> StoredFile | None:
    """With a save in a `harmless` format, the caller does the same as without one."""
    path = disk.resolve(rt, filepath)
    rt.disk.sought.add(path)
    if isinstance(
        presumed := rt.disk.past.presumed.get(Load(rt.location, path, filepath.origins)), Save
    ):
        return _predicted(presumed, certain=True)
    save = last_save(rt, path, harmless) or _own_save(rt, path, filepath)
    override = rt.disk.override()
    if file_comes_first(rt, save, override):
        found = on_disk(rt, path)
        if file := found or override:
            is_bare = file.config is None and file.format not in _WHOLE
            return StoredFile(file.matching, file.inventory, file.config, bool(found), is_bare)
    if save is None or save.rejection:
        return None
    certain = save.path == path or not (path.endswith(HOLE) or save.path.endswith(HOLE))
    return _predicted(save, certain=certain)


def _own_save(rt: Runtime, path: str, filepath: Value) -> Save | None:
    """Within one run, a path that is not known is still the same when it has the same source."""
    saves = (event for event in reversed(rt.findings.events) if isinstance(event, Save))
    same = (save for save in saves if (save.path, save.path_origins) == (path, filepath.origins))
    return next(same, None) if filepath.origins else None


def _predicted(save: Save, *, certain: bool) -> StoredFile:
    may_be_folder = save.matching is Matching.OBJECT and not save.listed
    is_bare = save.config is None and not may_be_folder
    return StoredFile(save.matching, save.inventory, save.config, certain, is_bare, predicted=True)
