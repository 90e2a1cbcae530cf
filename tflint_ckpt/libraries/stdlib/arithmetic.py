"""`math` and `operator`."""

import math
from functools import reduce

from tflint_ckpt.interpreter import operators
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.operators import BINARY
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import Model
from tflint_ckpt.interpreter.values import Value
from tflint_ckpt.libraries.adapters import by_python, known_text, pure

models = Models()

for _name in ("e", "inf", "nan", "pi", "tau"):
    models.define(getattr(math, _name), f"math.{_name}")
for _name in (
    *("acos", "asin", "atan", "atan2", "copysign", "cos", "degrees", "exp", "fabs"),
    *("fmod", "fsum", "gcd", "hypot", "isclose", "isfinite", "isinf", "isnan", "isqrt"),
    *("log", "log10", "log1p", "log2", "modf", "pow", "radians", "sin", "sqrt", "tan", "tanh"),
    "trunc",
):
    models.function(f"math.{_name}")(pure(getattr(math, _name)))
models.function("math.ceil")(by_python(lambda x: float(math.ceil(x)), math.ceil))
models.function("math.floor")(by_python(lambda x: float(math.floor(x)), math.floor))
for _name in ("comb", "factorial", "lcm", "perm"):
    models.function(f"math.{_name}")(pure(getattr(math, _name), sized=True))


@models.function("math.prod")
def product(rt: Runtime, factors: Value, /, **options: Value) -> Value:
    multiply = rt.library.resolve(rt, "operator.mul")
    fold = rt.library.resolve(rt, "functools.reduce")
    return rt.call(fold, multiply, factors, options.get("start", 1))


def _binary(op: str) -> Model:
    return lambda rt, a, b: operators.binary(rt, op, a, b)


def _comparison(op: str) -> Model:
    return lambda rt, a, b: operators.compare(rt, op, a, b)


for _name in BINARY.values():
    models.function(f"operator.{_name}", f"operator.__{_name.rstrip('_')}__")(_binary(_name))
for _name in ("eq", "ne", "lt", "le", "gt", "ge"):
    models.function(f"operator.{_name}")(_comparison(_name))
models.function("operator.neg")(lambda rt, a: operators.unary(rt, "neg", a))
models.function("operator.not_")(operators.negate)
models.function("operator.contains")(operators.contains)
models.function("operator.getitem")(lambda rt, a, b: a.item(rt, b))


@models.function("operator.itemgetter")
def item_getter(rt: Runtime, /, *keys: Value) -> Value:
    def get(rt: Runtime, owner: Value) -> Value:
        return _one_or_all([owner.item(rt, key) for key in keys])

    return Builtin("operator.itemgetter", get)


@models.function("operator.attrgetter")
def attribute_getter(rt: Runtime, /, *names: Value) -> Value:
    def get(rt: Runtime, owner: Value) -> Value:
        return _one_or_all(
            [reduce(rt.getattr, known_text(n).split("."), owner).tagged(n.origins) for n in names]
        )

    return Builtin("operator.attrgetter", get)


@models.function("operator.methodcaller")
def method_caller(rt: Runtime, name: Value, /, *args: Value, **kwargs: Value) -> Value:
    def call(rt: Runtime, owner: Value) -> Value:
        return rt.invoke(owner, known_text(name), *args, **kwargs)

    return Builtin("operator.methodcaller", call)


def _one_or_all(values: list[Value]) -> Value:
    return values[0] if len(values) == 1 else Tuple(values)
