"""`pickle` and its twins. No pickle is ever read, but another run may show what it holds."""

from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Const, Value, opaque
from tflint_ckpt.libraries.settings import documents, parsers
from tflint_ckpt.libraries.settings.sketches import recall, sketch_at, sketch_of
from tflint_ckpt.libraries.settings.unpickled import Unpickled
from tflint_ckpt.libraries.stdlib import simple_types
from tflint_ckpt.libraries.stdlib.copying import note_duplicate
from tflint_ckpt.libraries.stdlib.file_objects import Dumped, File, data_origins, open_file

models = Models()
models.alias("pickle", "cPickle", "_pickle")


class _Attributes(dict[str, object]):
    """Stored settings that come back as the attributes of a namespace."""


@models.function("pickle.load", "dill.load", "joblib.load")
def load(rt: Runtime, file: Value, *args: Value, **kwargs: Value) -> Value:
    path = file.path if isinstance(file, File) else disk.resolve(rt, file)
    stored, sketch = documents.stored_at(rt, path), sketch_at(rt, path)
    if not rt.paths.speculating:
        rt.disk.sketches[path] = None
    if not stored:
        rt.may_raise()
        origins = file.origins if isinstance(file, File) else data_origins(rt, path)
        return recall(sketch, origins) if sketch else Unpickled(origins)
    settings = documents.read_back(rt, stored, sketch)
    if not isinstance(stored, _Attributes):
        return settings
    namespace = parsers.Namespace()
    namespace.attributes.absorb(rt.heap, settings.entries)
    return namespace


@models.function("pickle.dump", "dill.dump", "joblib.dump")
def dump(rt: Runtime, obj: Value, file: Value, *args: Value, **kwargs: Value) -> None:
    note_duplicate(rt, obj)
    opened = file if isinstance(file, File) else open_file(rt, file, Const("wb"))
    content = opaque(obj, obj.attribute(rt, "__dict__") or NONE)
    # A file may hold one pickle after another, and those are not told apart.
    is_first = opened.is_blank(rt)
    opened.write(rt, Dumped(content, _settings(obj) if is_first else None, sketch_of(rt, obj)))
    if not is_first and not rt.paths.speculating:
        rt.disk.documents.pop(opened.path, None)


@models.function("pickle.dumps", "dill.dumps", ignores="*args **kwargs")
def dumps(rt: Runtime, obj: Value) -> Value:
    note_duplicate(rt, obj)
    return opaque(obj)


def _settings(obj: Value) -> dict[str, object] | None:
    if isinstance(obj, parsers.Namespace | simple_types.SimpleNamespace):
        return _Attributes(documents.storable(Dict(obj.attributes)))
    if type(obj) is not Dict or obj.pairs()[1] is not None:
        return None
    if not all(isinstance(key, Const) and type(key.value) is str for key, _ in obj.pairs()[0]):
        return None
    stored = documents.storable(obj)
    return None if documents.is_table(stored) else stored
