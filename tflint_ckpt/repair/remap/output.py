"""Putting a new checkpoint in place: whole or not at all, and never over anything."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tflint_ckpt.checkpoints.saved_model import SAVED_MODEL_FILES
from tflint_ckpt.checkpoints.single_file import file_names
from tflint_ckpt.core.checkpoint import Format
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.events import STATE_FILE

_DRAFT_NAME = "draft"
_SUFFIXES = {
    Format.KERAS_WEIGHTS: (".weights.h5",),
    Format.KERAS_H5: (".h5", ".hdf5"),
    Format.KERAS_ARCHIVE: (".keras",),
}
"""Keras picks its reader by these. The other formats are written under a prefix."""
_SUFFIX = re.compile(r"(\.weights\.h5|\.weights\.json|\.h5|\.hdf5|\.keras|\.index|)\Z")


def output_path(typed: str, source: str, format: Format) -> Path:
    """The new file or prefix. In a folder, the checkpoint keeps its name, and so its step."""
    suffixes = _SUFFIXES.get(format, ("",))
    if not typed or "://" in typed:
        raise UsageError(f"--output must be a local path, such as remapped/model{suffixes[0]}")
    path = Path(os.path.expanduser(typed))
    if typed.endswith(("/", os.sep)) or os.path.isdir(path):
        path /= stem_of(source) + suffixes[0]
    stem, suffix = _split(path.name)
    if suffix not in suffixes:
        needs = f"end in {suffixes[0]}" if suffixes[0] else f"be a prefix, without {suffix}"
        raise UsageError(
            f"the output is the {format.value} that the restoring code reads, so --output must "
            f"{needs}, as in {path.parent / (stem + suffixes[0])}"
        )
    if taken := next(_in_the_way(path, format), None):
        raise UsageError(f"{taken} exists; remap never overwrites anything")
    if (model := _saved_model(source)) and Path(os.path.realpath(path)).is_relative_to(model):
        raise UsageError(f"{path} lies within the SavedModel, which remap never changes")
    return path


def checkpoint_name(source: str) -> str:
    """Without the pattern that stands for the shards of a V1 checkpoint."""
    return (_saved_model(source) or Path(source)).name.partition("-?????-of-")[0]


def stem_of(source: str) -> str:
    return _split(checkpoint_name(source))[0]


def _split(name: str) -> list[str]:
    return _SUFFIX.split(name, maxsplit=1)[:2]


def _saved_model(source: str) -> Path | None:
    """The folder of the one that `source` is, or whose variables it is the prefix of."""
    path = Path(os.path.abspath(source))
    folder = path.parents[1] if path.parts[-2:] == ("variables", "variables") else path
    is_model = any(os.path.isfile(folder / name) for name in SAVED_MODEL_FILES)
    return Path(os.path.realpath(folder)) if is_model else None


def _in_the_way(path: Path, format: Format) -> Iterator[Path]:
    if os.path.lexists(path):
        yield path
    if format not in _SUFFIXES:
        for name in file_names(str(path.parent)):
            if re.match(rf"{re.escape(path.name)}(\.index$|\.meta$|\.data-|-00000-of-)", name):
                yield path.with_name(name)


@contextmanager
def drafting(output: Path, format: Format) -> Iterator[Path]:
    """A file's name or a prefix in a hidden folder, which becomes `output` if nothing is raised."""
    folder = output.parent.absolute()
    with ExitStack() as undo:
        for each in reversed((folder, *folder.parents)):
            if not each.is_dir():
                undo.callback(_remove_if_empty, each)
                each.mkdir()
        is_empty = not any(folder.iterdir())
        with tempfile.TemporaryDirectory(".tmp", ".tflint-ckpt-", folder) as name:
            draft = Path(name, _DRAFT_NAME)
            yield draft
            # The index makes it a checkpoint, so it follows the data.
            parts = [*draft.parent.glob(f"{_DRAFT_NAME}.data-*"), draft.with_suffix(".index")]
            files = [draft] if format in _SUFFIXES else parts
            moves = {file: folder / (output.name + file.suffix) for file in files}
            # Beside other checkpoints, a state file would change which of them is the latest.
            if is_empty and format not in _SUFFIXES:
                draft.with_name(STATE_FILE).write_bytes(_state(output.name))
                moves[draft.with_name(STATE_FILE)] = folder / STATE_FILE
            for file, target in moves.items():
                undo.callback(_withdraw, target, file.stat())
                _publish(file, target)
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


def _withdraw(target: Path, ours: os.stat_result) -> None:
    with suppress(OSError):
        if os.path.samestat(target.lstat(), ours):
            target.unlink()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
