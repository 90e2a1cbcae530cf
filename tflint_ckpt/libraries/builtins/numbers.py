"""Numbers and truth values."""

from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal

from tflint_ckpt.interpreter import limits, operators
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.signature import Model
from tflint_ckpt.interpreter.values import FALSE, NONE, Const, Unknown, Value, boolean, origins_of
from tflint_ckpt.libraries.adapters import BuiltinType, by_python, pure

models = Models("builtins")
models.alias("builtins.int", "builtins.long")


def _conversion(kind: Callable[..., object], hook: str) -> Model:
    compute = pure(kind)

    def convert(rt: Runtime, /, *args: Value, **kwargs: Value) -> object:
        first = args[0] if args else NONE
        if isinstance(first, Instance) and (special := first.special(rt, hook)):
            return rt.call(special)
        is_float = isinstance(first, Const) and isinstance(first.value, float)
        if kind is int and is_float and first.plain().is_integer():
            # The very same origins, so that a divisor still cancels in `int(a / b) * b`.
            return Const(int(first.plain()), first.origins)
        try:
            if isinstance(first, Const) and len(first.text(rt)) > limits.INTEGER_BITS:
                raise NotKnown
            return compute(rt, *args, **kwargs)
        except NotKnown:
            rt.may_raise()
            return Unknown(origins_of(*args), exists=True)

    return convert


def _bool(rt: Runtime, value: Value = FALSE, /) -> Value:
    return boolean(value.truth(rt), value.origins)


for _name, _convert in {
    "int": _conversion(int, "__int__"),
    "float": _conversion(float, "__float__"),
    "complex": _conversion(complex, "__complex__"),
    "bool": _bool,
    "NoneType": lambda rt: None,
}.items():
    models.define(BuiltinType(f"builtins.{_name}", Unknown, _convert), _name)

for _function in (bin, chr, hex, oct, ord):
    models.function(_function.__name__)(pure(_function))
models.alias("builtins.chr", "builtins.unichr")
for _method in ("int.bit_length", "float.is_integer", "float.as_integer_ratio"):
    _kind, _, _name = _method.partition(".")
    models.function(_method)(pure(getattr(int if _kind == "int" else float, _name)))


@models.function("abs")
def absolute(rt: Runtime, number: Value, /) -> Value:
    return operators.unary(rt, "abs", number)


@models.function("round")
def rounded(rt: Runtime, number: Value, ndigits: Value = NONE) -> object:
    if isinstance(ndigits, Const) and isinstance(ndigits.value, int):
        ndigits = Const(max(ndigits.value, -limits.INTEGER_BITS), ndigits.origins)
    return by_python(_round_half_away, round)(rt, number, ndigits)


def _round_half_away(number: float, ndigits: int | None) -> float:
    return float(Decimal(number).quantize(Decimal(1).scaleb(-(ndigits or 0)), ROUND_HALF_UP))


@models.function("divmod")
def quotient_and_remainder(rt: Runtime, a: Value, b: Value, /) -> object:
    return operators.binary(rt, "floordiv", a, b), operators.binary(rt, "mod", a, b)


@models.function("pow")
def power(rt: Runtime, base: Value, exp: Value, mod: Value | None = None) -> object:
    return operators.binary(rt, "pow", base, exp) if mod is None else pure(pow)(rt, base, exp, mod)


@models.function("id", "hash")
def identity(rt: Runtime, value: Value, /) -> Value:
    return Unknown(exists=True)
