"""Strings and bytes: making them, their methods, and printing."""

from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter import counting, formatting, limits
from tflint_ckpt.interpreter.functions import keywords_of
from tflint_ckpt.interpreter.lazy import exhaust
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import Native
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.signature import Model
from tflint_ckpt.interpreter.values import (
    NONE,
    Const,
    Unknown,
    Value,
    boolean,
    origins_of,
    string,
)
from tflint_ckpt.libraries.adapters import EMPTY, BuiltinType, known_text, pure, spread_function

models = Models("builtins")
models.alias("builtins.str", "builtins.unicode", "builtins.basestring")

_UTF8, _STRICT = Const("utf-8"), Const("strict")
_ENCODINGS = ("utf8", "ascii", "latin1")
_METHODS = (
    *("capitalize", "count", "endswith", "find", "index", "isalnum", "isalpha", "isascii"),
    *("isdigit", "islower", "isspace", "istitle", "isupper", "lower", "lstrip", "partition"),
    *("removeprefix", "removesuffix", "rfind", "rindex", "rpartition", "rsplit", "rstrip"),
    *("split", "splitlines", "startswith", "strip", "swapcase", "title", "upper"),
)
_TEXT_METHODS = ("casefold", "isdecimal", "isidentifier", "isnumeric", "maketrans")

for _kind in (str, bytes):
    for _name in _METHODS + _TEXT_METHODS * (_kind is str):
        models.function(f"{_kind.__name__}.{_name}")(pure(getattr(_kind, _name)))
    for _name in ("center", "ljust", "rjust", "zfill"):
        models.function(f"{_kind.__name__}.{_name}")(pure(getattr(_kind, _name), sized=True))


def _str(
    rt: Runtime, value: Value = EMPTY, encoding: Value | None = None, errors: Value = _STRICT
) -> object:
    if encoding is not None:
        return decode(rt, value, encoding, errors)
    return counting.spelled(string(value.text(rt), origins_of(value)), value)


def _bytes(rt: Runtime, value: Value = EMPTY, encoding: Value = _UTF8) -> object:
    if isinstance(value.plain(), str):
        return encode(rt, value, encoding)
    return pure(bytes, sized=True)(rt, value)


models.define(BuiltinType("builtins.str", Unknown, _str), "str")
models.define(BuiltinType("builtins.bytes", Unknown, _bytes), "bytes")


def _plain_encoding(encoding: Value) -> Value:
    """Any other name would make Python import a codec."""
    if known_text(encoding).lower().replace("-", "").replace("_", "") not in _ENCODINGS:
        raise NotKnown
    return encoding


@models.function("str.encode")
def encode(rt: Runtime, text: Value, encoding: Value = _UTF8, errors: Value = _STRICT) -> object:
    if rt.code.python == 2:
        return text
    return pure(str.encode)(rt, text, _plain_encoding(encoding), errors)


@models.function("bytes.decode", "str.decode")
def decode(rt: Runtime, data: Value, encoding: Value = _UTF8, errors: Value = _STRICT) -> object:
    if "builtins.str" in (data.types or ()):
        return data
    return pure(bytes.decode)(rt, data, _plain_encoding(encoding), errors)


@models.function("str.replace", "bytes.replace")
def replace(rt: Runtime, text: Value, old: Value, new: Value, /, *count: Value) -> object:
    if isinstance(text, Const) and isinstance(text.value, bytes):
        if len(text.value) * len(new.text(rt)) > limits.TEXT:
            raise NotKnown
        return pure(bytes.replace)(rt, text, old, new, *count)
    if isinstance(text, Unknown) and not count and not known_text(new):
        return _without_extension(rt, text, old)
    whole, part, substitute = known_text(text), known_text(old), new.text(rt)
    if whole.count(part) * len(substitute) > limits.TEXT:
        raise NotKnown
    if HOLE not in substitute or count:
        return pure(str.replace)(rt, text, old, new, *count)
    return string(whole.replace(part, substitute), origins_of(text, old, new))


def _without_extension(rt: Runtime, text: Value, extension: Value) -> Value:
    """For a partly known name, which is seen to have the extension at its end alone."""
    whole, suffix = text.text(rt), known_text(extension)
    stem = whole.removesuffix(suffix)
    if stem == whole or not suffix.startswith(".") or suffix in stem:
        raise NotKnown
    return string(stem, origins_of(text, extension))


@models.function("str.join")
def join(rt: Runtime, separator: Value, pieces: Value, /) -> Value:
    items, rest, origins = exhaust(rt, pieces)
    glue, texts = separator.text(rt), [item.text(rt) for item in items]
    origins |= origins_of(separator, pieces)
    if sum(len(glue) + len(text) for text in texts) > limits.TEXT:
        return string(HOLE, origins)
    return string(glue.join(texts) + (HOLE if rest else ""), origins)


@spread_function(models, "str.format")
def format_(rt: Runtime, template: Value, /, *args: Value, **kwargs: Value) -> Value:
    return formatting.braces(rt, template, args, kwargs)


@models.function("str.format_map")
def format_map(rt: Runtime, template: Value, mapping: Value, /) -> Value:
    names = keywords_of(mapping) if isinstance(mapping, Dict) else {}
    return formatting.braces(rt, template, (), names)


def _affix_test(name: str, end: int) -> Model:
    """`startswith` or `endswith`, which the known end of a partly known text may settle."""
    exact = pure(getattr(str, name))

    def test(rt: Runtime, text: Value, affix: Value, /, *bounds: Value) -> object:
        if isinstance(text, Const) or bounds:
            return exact(rt, text, affix, *bounds)
        known, wanted = text.text(rt).split(HOLE)[end], known_text(affix)
        holds, possible = getattr(known, name)(wanted), getattr(wanted, name)(known)
        return boolean(holds or (None if possible else False), origins_of(text, affix))

    return test


models.function("str.startswith")(_affix_test("startswith", 0))
models.function("str.endswith")(_affix_test("endswith", -1))


@models.function("repr")
def represent(rt: Runtime, value: Value, /) -> Value:
    if isinstance(value, Instance):
        show = value.special(rt, "__repr__")
        return rt.call(show) if show else string(HOLE)
    return string(formatting.field(rt, value, "r", ""), origins_of(value))


@models.function("format")
def format_value(rt: Runtime, value: Value, spec: Value = EMPTY, /) -> Value:
    return string(formatting.field(rt, value, None, spec.text(rt)), origins_of(value, spec))


@spread_function(models, "print")
def print_(rt: Runtime, /, *values: Value, file: Value = NONE, **options: Value) -> None:
    if isinstance(file, Native):
        separator = options.get("sep", Const(" ")).text(rt)
        line = separator.join(value.text(rt) for value in values)
        rt.invoke(file, "write", string(line + options.get("end", Const("\n")).text(rt)))


@models.function("input", "raw_input")
def read_line(rt: Runtime, prompt: Value = NONE, /) -> Value:
    rt.may_raise()
    return string(HOLE)
