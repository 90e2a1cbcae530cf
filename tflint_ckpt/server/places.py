"""Between our locations, which count characters from 1, and the protocol's."""

import os
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from tflint_ckpt.core.location import Location, is_notebook
from tflint_ckpt.project.files import relative_path
from tflint_ckpt.project.project import Project
from tflint_ckpt.server.editor import Editor

TOP = types.Range(types.Position(0, 0), types.Position(0, 0))


@dataclass(frozen=True)
class Places:
    project: Project
    editor: Editor

    def file(self, location: Location) -> Path:
        return Path(os.path.normpath(self.project.root / location.path))

    def uri(self, location: Location) -> str:
        return self.editor.uri(self.file(location))

    def range(self, location: Location) -> types.Range:
        """A notebook's cells are no lines of its file, so its findings stand at the top."""
        if is_notebook(location.path):
            return TOP
        lines = self.project.lines(location.path) or [""]
        codec = PositionCodec(self.editor.encoding)

        def position(line: int, column: int) -> types.Position:
            index = min(line, len(lines)) - 1
            return types.Position(index, codec.client_num_units(lines[index][: column - 1]))

        start, end = location[1:3], location[3:5]
        return types.Range(position(*start), position(*max(start, end)))

    def location(self, file: Path, span: types.Range) -> Location:
        path = relative_path(file, self.project.root)
        codec = PositionCodec(self.editor.encoding)
        inner = codec.range_from_client_units(
            [f"{line}\n" for line in self.project.lines(path)], span
        )
        start, end = inner.start, inner.end
        return Location(path, start.line + 1, start.character + 1, end.line + 1, end.character + 1)
