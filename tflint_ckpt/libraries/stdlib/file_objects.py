"""`open`, the file objects that it gives, and the readers that take them as they are."""

import csv
import io
import json
import re
from typing import Any

from tflint_ckpt.core.events import STATE_FILE
from tflint_ckpt.core.identity import Identity
from tflint_ckpt.core.origin import Origin, Origins, Source
from tflint_ckpt.core.sketch import Sketch
from tflint_ckpt.core.text import HOLE, display
from tflint_ckpt.interpreter import disk, overwrites
from tflint_ckpt.interpreter.containers import Iterator, List
from tflint_ckpt.interpreter.heap import Cell
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Builtin, Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    NONE,
    Const,
    Elements,
    Essence,
    Stamp,
    Unknown,
    Value,
    is_none,
    opaque,
    origins_of,
    string,
)
from tflint_ckpt.libraries.adapters import EMPTY
from tflint_ckpt.syntax import decode

models = Models()

SMALL = 512 * 2**10
"""Bytes in a file whose content is worth knowing."""
_LOST = -1
"""The position in a file, when it is not known."""
_READ = Const("r")


class _Written(Entries):
    """What this run has put into files, by resolved path."""


def data_origins(rt: Runtime, path: str) -> Origins:
    return frozenset({Origin(Source.DATA, display(path), rt.location)})


def was_written(rt: Runtime, path: Value) -> bool:
    resolved = disk.resolve(rt, path)
    return HOLE not in resolved and rt.state(_Written).has(resolved) is True


def read_text(rt: Runtime, path: str, encoding: str = "utf-8") -> str | None:
    """The text of a small file at a resolved path."""
    data = disk.read(rt, path)
    if data is None or len(data) > SMALL or b"\0" in data:
        return None
    try:
        text = data.decode(encoding)
    except (LookupError, ValueError):
        return None
    return None if HOLE in text else text


def config_text(rt: Runtime, path: str) -> str | None:
    """The same in whatever encoding, since a config's stray bytes are nearly always in comments."""
    data = disk.read(rt, path)
    if data is None or len(data) > SMALL:
        return None
    # What stands for a stray byte may be a control character, which YAML forbids.
    text = re.sub(r"[\x80-\x9f]", "\ufffd", decode(data))
    return None if HOLE in text or "\0" in text else text


def read_config(rt: Runtime, source: Value) -> Value:
    """The text that a parser of settings gets, from a file or a string."""
    content = source.read(rt) if isinstance(source, File) else source
    text = config_text(rt, content.path) if isinstance(content, Absent) else None
    return content if text is None else Const(text, content.origins)


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


class Serialized(Const):
    """The JSON text of a document, which later runs can read back from a file."""

    def __init__(self, document: dict[str, object]) -> None:
        super().__init__(json.dumps(document))
        self.document = document


class Dumped(Unknown):
    """Serialized text. It keeps the value, so that each entry comes back with its own origins."""

    def __init__(
        self, value: Value, document: dict[str, object] | None, sketch: Sketch | None = None
    ) -> None:
        super().__init__(origins_of(value), exists=True)
        self.value = value
        self.document = document
        self.sketch = sketch


class Absent(Unknown):
    """The whole text of a file that is not on this disk, and that another run may write."""

    def __init__(self, path: str, origins: Origins) -> None:
        super().__init__(origins, exists=True)
        self.path = path


class File(Native):
    types = ("io.TextIOWrapper", "io.IOBase")
    is_stream = True

    def __init__(self, path: str, content: Value, origins: Origins) -> None:
        super().__init__()
        self.path = path
        self.origins = origins
        self._content = content
        self._position = Cell(0, lambda a, b: a if a == b else _LOST)

    @property
    def is_vague(self) -> bool:
        return not isinstance(self._remaining(), Const)

    def essence(self, rt: Runtime) -> Essence:
        return super().essence(rt) if self.is_vague else ("file", self._remaining())

    @property
    def lacks_identity(self) -> bool:
        return self.identity is None and self.is_vague

    def labelled(self, identity: Identity) -> Value:
        vars(self).update(identity=identity, history=Cell(Stamp(), Stamp.join))
        return self

    def _remaining(self) -> Value:
        position, content = self._position.get(), self._content
        if position == 0:
            return content
        if position == _LOST or not isinstance(content, Const):
            return Unknown(content.origins, exists=True)
        return Const(content.value[position:], content.origins)

    def _take(self, rt: Runtime, part: Value) -> Value:
        position = self._position.get()
        if isinstance(part, Const) and position != _LOST:
            self._position.set(rt.heap, position + len(part.value))
        else:
            self._position.set(rt.heap, _LOST)
        return part

    @method()
    def read(self, rt: Runtime, size: Value = NONE) -> Value:
        rest = self._remaining()
        if is_none(size):
            return self._take(rt, rest)
        if isinstance(rest, Const) and isinstance(size, Const) and isinstance(size.value, int):
            end = size.value if size.value >= 0 else None
            return self._take(rt, Const(rest.value[:end], rest.origins))
        return self._take(rt, Unknown(rest.origins, exists=True))

    @method("readline", "next", "__next__")
    def readline(self, rt: Runtime) -> Value:
        rest = self._remaining()
        if not isinstance(rest, Const):
            return self._take(rt, Unknown(rest.origins, exists=True))
        line = _buffer(rest.value).readline()
        return self._take(rt, Const(line, rest.origins))

    @method("readlines", "xreadlines")
    def readlines(self, rt: Runtime) -> Value:
        lines = self.elements(rt)
        self.read(rt)
        return List(lines)

    def elements(self, rt: Runtime) -> Elements:
        rest = self._remaining()
        if not isinstance(rest, Const):
            return Elements((), Unknown(rest.origins, exists=True), rest.origins)
        return lift(_buffer(rest.value).readlines(), rest.origins).elements(rt)

    @method()
    def seek(self, rt: Runtime, offset: Value, whence: Value = NONE) -> None:
        rewinds = isinstance(offset, Const) and offset.value == 0 and not whence.truth(rt)
        self._position.set(rt.heap, 0 if rewinds else _LOST)

    def is_blank(self, rt: Runtime) -> bool:
        """Whether it was opened for writing, and nothing is written yet."""
        written = rt.state(_Written).own(self.path)
        return isinstance(written, Const) and written.value == ""

    @method()
    def write(self, rt: Runtime, data: Value) -> Value:
        rt.settings.stored(data.origins, display(self.path))
        if isinstance(data, Serialized | Dumped) and data.document and not rt.paths.speculating:
            rt.disk.documents[self.path] = data.document
        if not rt.paths.speculating:
            sketch = data.sketch if isinstance(data, Dumped) and self.is_blank(rt) else None
            if rt.disk.sketches.setdefault(self.path, sketch) != sketch:
                rt.disk.sketches[self.path] = None
        written = rt.state(_Written)
        if not self.is_blank(rt):
            before = written.own(self.path) or Unknown()
            data = string(before.text(rt) + data.text(rt), before.origins | data.origins)
        if isinstance(data, Const) and not isinstance(data.value, str):
            data = Unknown(data.origins)
        rt.heap.write(written, self.path, data)
        return Unknown(exists=True)

    @method()
    def writelines(self, rt: Runtime, lines: Value) -> None:
        self.write(rt, opaque(lines))

    @method("close", "flush", "__exit__", ignores="*args")
    def close(self, rt: Runtime) -> None:
        """Writes take effect at once."""

    @method("__enter__", "__iter__")
    def itself(self, rt: Runtime) -> Value:
        return self


def _buffer(content: str | bytes) -> io.StringIO | io.BytesIO:
    return io.StringIO(content) if isinstance(content, str) else io.BytesIO(content)


@models.function("builtins.open", "builtins.file", "io.open")
def open_file(
    rt: Runtime, file: Value = NONE, mode: Value = _READ, *args: Value, **options: Value
) -> File:
    """Open a file. `name` is the spelling of `file` in Python 2 and in TensorFlow."""
    file = options.get("name", file)
    path, how, written = disk.resolve(rt, file), mode.text(rt), rt.state(_Written)
    origins = data_origins(rt, path)
    content: Value = Unknown(origins, exists=True)
    if "w" not in how and not rt.paths.speculating:
        rt.disk.sketches[path] = None
    if any(letter in how for letter in "wxa+"):
        overwrites.touch(rt, [file.text(rt)], folders=False)
    if any(letter in how for letter in "wxa"):
        rt.heap.write(written, path, Unknown() if "a" in how else EMPTY)
        if path.rpartition("/")[2] == STATE_FILE:
            disk.change(rt, written=file)
    elif (own := written.own(path)) is not None:
        # Whatever was handed the file, such as `print`, may have written to it unseen.
        unseen = isinstance(own, Const) and not own.value
        if written.has(path) and HOLE not in path and not unseen and "b" not in how:
            content = own
    else:
        encoding = options.get("encoding", NONE)
        text = read_text(rt, path, "utf-8" if is_none(encoding) else encoding.text(rt))
        if text is None:
            rt.may_raise()
            content = Absent(path, origins)
        elif HOLE not in how:
            content = Const(text.encode() if "b" in how else unix_lines(text), origins)
    opened = File(path, content, origins)
    opened.attributes["name"] = string(file.text(rt), file.origins)
    return opened


class Buffer(File):
    """A file in memory. What is written to it is not followed."""

    types = ("io.StringIO", "io.IOBase")

    @method()
    def getvalue(self, rt: Runtime) -> Value:
        return self._content

    @method("write", "writelines", "truncate")
    def write(self, rt: Runtime, data: Value = NONE) -> Value:
        self._content = Unknown(self.origins | data.origins, exists=True)
        return Unknown(exists=True)


@models.function("io.StringIO", "io.BytesIO", "StringIO.StringIO", "cStringIO.StringIO")
def open_buffer(rt: Runtime, initial_value: Value = NONE, *args: Value, **kwargs: Value) -> File:
    # Whatever is handed an empty one, such as `print`, may write to it unseen.
    is_known = isinstance(initial_value, Const) and initial_value.truth(rt)
    content = initial_value if is_known else Unknown(initial_value.origins, exists=True)
    return Buffer(HOLE, content, initial_value.origins)


@models.function("codecs.open", ignores="**kwargs")
def open_encoded(rt: Runtime, filename: Value, mode: Value = _READ, encoding: Value = NONE) -> File:
    text_mode = mode if is_none(encoding) else string(mode.text(rt).replace("b", ""))
    return open_file(rt, filename, text_mode, encoding=encoding)


@models.function("codecs.getreader", "codecs.getwriter")
def codec(rt: Runtime, encoding: Value) -> Value:
    def wrap(rt: Runtime, stream: Value, errors: Value = NONE) -> Value:
        if not isinstance(stream, File):
            raise NotKnown
        content = stream.read(rt)
        if isinstance(content, Const) and isinstance(content.value, bytes):
            text = read_text(rt, stream.path, encoding.text(rt))
            content = opaque(content) if text is None else Const(text, content.origins)
        return File(stream.path, content, stream.origins)

    return Builtin("codecs.StreamReaderWriter", wrap)


@models.function("gzip.open", "gzip.GzipFile", "bz2.open", "bz2.BZ2File", "lzma.open")
def open_compressed(rt: Runtime, filename: Value, *args: Value, **kwargs: Value) -> File:
    path = disk.resolve(rt, filename)
    origins = data_origins(rt, path)
    rt.may_raise()
    return File(path, Unknown(origins, exists=True), origins)


@models.function("csv.reader")
def csv_rows(rt: Runtime, lines: Value, **dialect: Value) -> Value:
    items, rest, origins = lines.elements(rt)
    if rest is not None:
        raise NotKnown
    options: dict[str, Any] = {name: value.plain() for name, value in dialect.items()}
    try:
        rows = list(csv.reader([item.plain() for item in items], **options))
    except (csv.Error, TypeError, ValueError):
        raise NotKnown from None
    return Iterator(lift(rows, origins).elements(rt))
