"""Files whose content is held in memory, such as an editor's buffers or the result of a fix."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass

from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.files import Files


@dataclass(frozen=True)
class Overlay:
    below: Files
    contents: Mapping[str, bytes]

    @property
    def root(self) -> str:
        return self.below.root

    def read(self, path: str) -> bytes | None:
        return self.contents[path] if path in self.contents else self.below.read(path)

    def is_file(self, path: str) -> bool:
        return path in self.contents or self.below.is_file(path)

    def is_dir(self, path: str) -> bool:
        return self.below.is_dir(path)

    def listing(self, path: str) -> tuple[str, ...]:
        held = map(posixpath.split, self.contents)
        names = {name for folder, name in held if (folder or ".") == posixpath.normpath(path)}
        return tuple(sorted(names.union(self.below.listing(path))))

    def checkpoint(self, prefix: str) -> Checkpoint | None:
        return self.below.checkpoint(prefix)

    def newest_checkpoint(self, folder: str) -> str | None:
        return self.below.newest_checkpoint(folder)
