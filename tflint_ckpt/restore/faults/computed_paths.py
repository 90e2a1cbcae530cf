"""Paths that a program works out by itself, in a way that is not followed."""

import posixpath
from collections.abc import Iterator, Sequence

from tflint_ckpt.core.events import STATE_FILE, Matching, Restore, Save, Transfer
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.origin import Source
from tflint_ckpt.core.text import HOLE, display, may_equal


def computed_path(restore: Restore, save: Save, saves: Sequence[Save]) -> Iterator[Gap]:
    """Why a name that is not known may be another than that of `save`, which is among `saves`."""
    name = posixpath.basename(restore.path)
    if HOLE not in name or restore.state_file:
        return
    read = _files_behind(restore) - _files_behind(save)
    read = {path for path in read if posixpath.basename(path) != STATE_FILE}
    if unexplained := sorted(path for path in read if not _lists(path, restore, save)):
        message = f"its path comes from {unexplained[0]}, and may name no saved checkpoint"
        yield Gap(restore.location, message)
    elif read:
        listed = (other for other in saves if may_equal(other.path, restore.path))
        if any(other.inventory.by_key.keys() != save.inventory.by_key.keys() for other in listed):
            yield Gap(restore.location, "it picks among checkpoints that differ")
    elif name == HOLE and not restore.path_origins and restore.path != save.path:
        yield Gap(restore.location, "its path is computed in a way that is not followed")


def _files_behind(transfer: Transfer) -> set[str]:
    """The files that are read, and the folders and patterns that are listed, for its path."""
    return {origin.name for origin in transfer.path_origins if origin.source is Source.DATA}


def _lists(listing: str, restore: Restore, save: Save) -> bool:
    """Whether the path is an entry of a listing, less the suffix that a prefix needs taken off."""
    folder = posixpath.dirname(restore.path)
    is_prefix = save.matching in (Matching.NAME, Matching.OBJECT) and not save.path_exists
    suffixes = (".index", ".meta") if is_prefix else ("",)
    if any(listing == display(restore.path + suffix) for suffix in suffixes):
        return True
    is_near = display(folder) in (listing.removesuffix("."), posixpath.dirname(listing))
    is_listing = "*" in posixpath.basename(listing) or listing == display(folder or ".")
    # Only the step is taken from the listing, or each entry is a whole checkpoint.
    return is_near and is_listing and (restore.path == save.path or not is_prefix)
