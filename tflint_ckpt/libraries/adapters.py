"""Ways to present our functions, and some of Python's own, as those of the standard library."""

from collections.abc import Callable, Hashable
from functools import partial

from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.classes import Class
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.division import NumberByPython, either, in_both, in_python
from tflint_ckpt.interpreter.functions import Bound
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.native import Builtin, NativeClass
from tflint_ckpt.interpreter.objects import Descriptor
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.signature import M, Model, signature_of
from tflint_ckpt.interpreter.values import Args, Const, Kwargs, Value, is_none, opaque, origins_of

EMPTY, ZERO, ONE = Const(""), Const(0), Const(1)


class SpreadBuiltin(Builtin):
    """A function whose model finds unknown arguments in its `**kwargs`, under `SPREAD`."""

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        signature = signature_of(self.model)
        if not signature.accepts(len(args), kwargs):
            return opaque(*args, *kwargs.values())
        taken, named = signature.taken(args, kwargs)
        try:
            return lift(self.model(rt, *taken, **named))
        except NotKnown:
            return opaque(*args, *kwargs.values())


def spread_function(models: Models, *names: str) -> Callable[[M], M]:
    """Like `Models.function`, for a `SpreadBuiltin`."""

    def register(model: M) -> M:
        models.define(SpreadBuiltin(f"{models.prefix}.{names[0]}".lstrip("."), model), *names)
        return model

    return register


class Method(Descriptor):
    """A callable that binds to an instance, as the user's functions do."""

    types = ("types.FunctionType",)

    def __init__(self, function: Value) -> None:
        self.function = function

    def get(self, rt: Runtime, instance: Value | None, owner: Class) -> Value:
        return self if instance is None else Bound(self.function, instance)

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return self.function.attribute(rt, name)

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        return self.function.call(rt, args, kwargs)


class BuiltinType(NativeClass):
    """A type whose instances are not `Native`. Calling it goes to `convert`, if there is one."""

    def __init__(self, name: str, make: Callable[[], Value], convert: Model | None = None) -> None:
        super().__init__(name, make)
        self._convert = convert

    def key(self) -> Hashable:
        return ("type", self.name)

    def text(self, rt: Runtime) -> str:
        return f"<class '{self.name.removeprefix('builtins.')}'>"

    def operate(self, rt: Runtime, op: str, other: Value, reflected: bool) -> Value | None:
        """To `isinstance`, a union is as good as a tuple."""
        if op != "or_":
            return None
        return Tuple(
            (self, rt.library.resolve(rt, "builtins.NoneType") if is_none(other) else other)
        )

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        full_name = f"{self.name}.{name}"
        if name in ("__name__", "fromkeys", "maketrans"):
            return super().attribute(rt, name)
        if name in ("__new__", "__setattr__", "__getattribute__"):
            return rt.library.find(rt, f"builtins.object.{name}")

        def unbound(rt: Runtime, receiver: Value, /, *args: Value, **kwargs: Value) -> Value:
            member = receiver.unwrap().attribute(rt, name) or opaque(receiver)
            return member.call(rt, args, kwargs)

        return Method(SpreadBuiltin(full_name, unbound))

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        if self._convert is None:
            return super().call(rt, args, kwargs)
        return Builtin(self.name, self._convert).call(rt, args, kwargs)


def pure(function: Callable[..., object], *, sized: bool = False) -> Model:
    """A model that applies one of Python's own harmless functions to known values.

    The cost of a `sized` function grows with its integer arguments, so large ones are refused.
    """

    def model(rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
        if any(isinstance(value, NumberByPython) for value in args):
            return in_both(partial(model, rt, **kwargs), *args)
        plain = [value.plain() for value in args]
        named = {name: value.plain() for name, value in kwargs.items()}
        numbers = (abs(x) for x in (*plain, *named.values()) if isinstance(x, int))
        if sized and max(numbers, default=0) > limits.INTEGER_BITS:
            raise NotKnown
        origins = origins_of(*args, *kwargs.values())
        try:
            return lift(function(*plain, **named), origins)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            return rt.fail(type(error).__name__).tagged(origins)

    return model


def by_python(old: Callable[..., object], new: Callable[..., object]) -> Model:
    """`pure`, for a function of numbers that Python 2 computes as `old` does."""

    def model(rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
        def under(python: int) -> Value:
            operands = (in_python(value, python) for value in args)
            return lift(pure(old if python == 2 else new)(rt, *operands, **kwargs))

        python = rt.code.python
        return under(python) if python else either(under(2), under(3))

    return model


def integer(value: Value) -> int:
    """A known integer. Raises `NotKnown`."""
    number = value.plain()
    # Python 2 code divides integers with `/`, and would not run if the result were a float.
    if isinstance(number, int) or (isinstance(number, float) and number.is_integer()):
        return int(number)
    raise NotKnown


def known_text(value: Value) -> str:
    """A known string. Raises `NotKnown`."""
    if isinstance(value, Const) and isinstance(value.value, str):
        return value.value
    raise NotKnown
