"""`six` and `future`."""

from tflint_ckpt.interpreter.classes import METACLASS, Class
from tflint_ckpt.interpreter.containers import Iterator
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import Model
from tflint_ckpt.interpreter.values import Value
from tflint_ckpt.libraries.builtins.strings import decode

models = Models()

models.provider("six.PY2", "future.utils.PY2")(lambda rt: rt.code.python == 2)
models.provider("six.PY3", "future.utils.PY3")(lambda rt: rt.code.python != 2)
models.alias("builtins", "__builtin__", "six.moves.builtins", "future.builtins", "past.builtins")
models.alias("builtins.str", "six.text_type")
models.alias("builtins.bytes", "six.binary_type")
models.alias("builtins.print", "six.print_")
models.alias("functools.wraps", "six.wraps")
models.alias("itertools.zip_longest", "six.moves.zip_longest")
models.alias("io.StringIO", "six.StringIO", "six.moves.StringIO", "six.moves.cStringIO")
models.alias("pickle", "six.moves.cPickle")
models.alias("configparser", "six.moves.configparser")
for _name in ("filter", "input", "map", "range", "reduce", "xrange", "zip"):
    models.alias(f"builtins.{_name}", f"six.moves.{_name}")
for _name in ("callable", "next", "unichr"):
    models.alias(f"builtins.{_name}", f"six.{_name}")

models.provider("six.string_types")(lambda rt: (rt.library.resolve(rt, "builtins.str"),))
models.provider("six.integer_types")(lambda rt: (rt.library.resolve(rt, "builtins.int"),))
models.function("six.ensure_str", "six.ensure_text")(decode)


def _iterator(view: str) -> Model:
    return lambda rt, mapping: Iterator(rt.invoke(mapping, view).elements(rt))


for _name in ("keys", "values", "items"):
    _spellings = (f"{m}.{p}{_name}" for m in ("six", "future.utils") for p in ("iter", "view"))
    models.function(*_spellings)(_iterator(_name))


@models.function("six.with_metaclass", "future.utils.with_metaclass")
def with_metaclass(rt: Runtime, meta: Value, /, *bases: Value) -> Value:
    return Class("temporary_class", bases, Entries({METACLASS: meta}))


@models.function("six.add_metaclass")
def add_metaclass(rt: Runtime, meta: Value, /) -> Value:
    def remake(rt: Runtime, cls: Value) -> Value:
        is_own = isinstance(cls, Class) and not isinstance(meta, Builtin)
        return cls.create(rt, {"metaclass": meta}) if is_own and isinstance(cls, Class) else cls

    return Builtin("six.add_metaclass", remake)
