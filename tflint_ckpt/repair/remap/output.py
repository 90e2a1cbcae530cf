"""Putting a new checkpoint in place: whole or not at all, and never over anything."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tflint_ckpt.checkpoints.single_file import file_names
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.events import STATE_FILE

DRAFT_NAME = "draft"


def output_prefix(typed: str, source: str) -> Path:
    """In a folder, the checkpoint keeps its name, and so its step."""
    if not typed or "://" in typed:
        raise UsageError("--output must be a local path, such as remapped/model.ckpt")
    prefix = Path(os.path.expanduser(typed))
    if typed.endswith(("/", os.sep)) or os.path.isdir(prefix):
        prefix /= checkpoint_name(source)
    own = (f"{prefix.name}.index", f"{prefix.name}.meta", prefix.name)
    for name in file_names(str(prefix.parent)):
        is_v1_shard = name.startswith(f"{prefix.name}-00000-of-")
        if name in own or is_v1_shard or name.startswith(f"{prefix.name}.data-"):
            raise UsageError(f"{prefix.with_name(name)} exists; remap never overwrites anything")
    return prefix


def checkpoint_name(source: str) -> str:
    """Without the pattern that stands for the shards of a V1 checkpoint."""
    return os.path.basename(source).partition("-?????-of-")[0]


@contextmanager
def drafting(prefix: Path) -> Iterator[Path]:
    """A hidden folder, whose checkpoint `DRAFT_NAME` becomes `prefix` if nothing is raised."""
    folder = prefix.parent.absolute()
    with ExitStack() as undo:
        for each in reversed((folder, *folder.parents)):
            if not each.is_dir():
                each.mkdir()
                undo.callback(_remove_if_empty, each)
        is_empty = not any(folder.iterdir())
        with tempfile.TemporaryDirectory(".tmp", ".tflint-ckpt-", folder) as name:
            draft = Path(name)
            yield draft
            # The index makes it a checkpoint, so it follows the data.
            files = [*sorted(draft.glob(f"{DRAFT_NAME}.data-*")), draft / f"{DRAFT_NAME}.index"]
            moves = {file: folder / (prefix.name + file.suffix) for file in files}
            # Beside other checkpoints, a state file would change which of them is the latest.
            if is_empty:
                (draft / STATE_FILE).write_bytes(_state(prefix.name))
                moves[draft / STATE_FILE] = folder / STATE_FILE
            for file, target in moves.items():
                _publish(file, target)
                undo.callback(target.unlink)
        undo.pop_all()


def _state(name: str) -> bytes:
    quoted = os.fsencode(name).replace(b"\\", b"\\\\").replace(b'"', b'\\"')
    return b'model_checkpoint_path: "%b"\nall_model_checkpoint_paths: "%b"\n' % (quoted, quoted)


def _publish(file: Path, target: Path) -> None:
    with file.open("rb+") as opened:
        os.fsync(opened.fileno())
    try:
        # Unlike a rename, a link fails on a file that has appeared in the meantime.
        os.link(file, target)
    except OSError:
        if os.path.lexists(target):
            raise UsageError(f"{target} exists; remap never overwrites anything") from None
        file.rename(target)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
