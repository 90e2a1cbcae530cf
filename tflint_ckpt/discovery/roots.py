"""Which project a folder belongs to, and which projects lie inside another."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from tflint_ckpt.cache import observed
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.location import is_notebook
from tflint_ckpt.core.roots import REPOSITORY, SETTINGS_FILES
from tflint_ckpt.discovery.files import is_within, relative_path
from tflint_ckpt.discovery.settings import has_settings, read_settings
from tflint_ckpt.lock.entries import LOCK_FILE


class NestedProject(NamedTuple):
    """A project inside another, from whose root these paths start."""

    root: str
    import_paths: tuple[str, ...] = ()

    def holds(self, path: str) -> bool:
        return is_within(path, self.root)

    def can_read(self, path: str) -> bool:
        return any(is_within(path, folder) for folder in (self.root, *self.import_paths))


def find_root(start: Path) -> Path | None:
    """The nearest folder with settings or a lock, else the git root, from `start` upwards."""
    repository = None
    for folder in (start, *start.parents):
        # A lock speaks for no repository below it, whereas settings do.
        if has_settings(folder) or (repository is None and observed.exists(folder / LOCK_FILE)):
            return folder
        if repository is None and observed.exists(folder / REPOSITORY):
            repository = folder
    return repository


def nested_projects(root: Path, paths: Iterable[str]) -> tuple[NestedProject, ...]:
    """The projects, at any depth below `root`, that hold the code or settings among `paths`."""
    relevant = (
        PurePosixPath(path)
        for path in paths
        if path.endswith((".py", *SETTINGS_FILES)) or is_notebook(path)
    )
    folders = {str(folder) for path in relevant for folder in path.parents} - {"."}
    return tuple(_nested(root, folder) for folder in sorted(folders) if _is_root(root / folder))


def _is_root(folder: Path) -> bool:
    if not any(observed.exists(folder / name) for name in (*SETTINGS_FILES, LOCK_FILE, REPOSITORY)):
        return False
    # Damaged settings are reported when their own project is checked.
    with suppress(UsageError):
        return find_root(folder) == folder
    return True


def _nested(root: Path, folder: str) -> NestedProject:
    with suppress(UsageError):
        imports = read_settings(root / folder).import_path
        return NestedProject(
            folder, tuple(relative_path(root / folder / path, root) for path in imports)
        )
    return NestedProject(folder)
