"""The door through which every read goes."""

from typing import Protocol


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
