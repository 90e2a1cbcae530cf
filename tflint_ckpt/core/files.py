"""The interface through which a project's files are read."""

from typing import Protocol

from tflint_ckpt.core.checkpoint import Checkpoint


class Files(Protocol):
    """A project's files. Paths use `/`, are normalized, and are relative to the root."""

    @property
    def root(self) -> str:
        """The absolute path of the root."""

    def read(self, path: str) -> bytes | None:
        """A regular file's content; None when it is absent, too large or out of bounds."""

    def is_file(self, path: str) -> bool: ...

    def is_dir(self, path: str) -> bool: ...

    def listing(self, path: str) -> tuple[str, ...]:
        """The sorted names in a folder; none when it is absent."""

    def checkpoint(self, prefix: str) -> Checkpoint | None:
        """What TensorFlow would read at exactly this prefix, or in this graph file.

        None when there is nothing, or nothing readable.
        """

    def newest_checkpoint(self, folder: str) -> str | None:
        """The prefix that a folder's `checkpoint` file names, or the one beside it of that name."""
