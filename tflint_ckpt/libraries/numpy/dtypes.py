"""Element types, which go by their numpy names."""

from collections.abc import Hashable
from functools import cache

from tflint_ckpt.core.origin import Origins
from tflint_ckpt.interpreter.native import Native, attribute
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Const, Essence, Value, boolean

NAMES = (
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "float32", "float64", "complex64", "complex128"),
)
SYNONYMS = {
    **dict.fromkeys(("float", "float_", "double", "f8", "d"), "float64"),
    **dict.fromkeys(("single", "f4", "f"), "float32"),
    **dict.fromkeys(("int", "int_", "long", "i8"), "int64"),
    **dict.fromkeys(("intc", "i4", "i"), "int32"),
    **dict.fromkeys(("str", "bytes", "string"), "string"),
    "half": "float16",
    "f2": "float16",
    "i2": "int16",
    "i1": "int8",
    "u1": "uint8",
    "bool_": "bool",
    "b1": "bool",
    "complex": "complex128",
}
_KINDS = ("bool", "int", "float", "complex")


class DataType(Native):
    """A library's object for an element type."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name

    def key(self) -> Hashable:
        return ("dtype", self.name)

    def essence(self, rt: Runtime) -> Essence:
        return "dtype", self.name

    def tagged(self, origins: Origins) -> Value:
        return self._with_origins(origins)

    def join(self, other: Value) -> Value | None:
        return self if type(other) is type(self) and other.name == self.name else None

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        """All runs share it."""

    def operate(self, rt: Runtime, op: str, other: Value, reflected: bool) -> Value | None:
        if op not in ("eq", "ne") or (name := dtype_named(other)) is None:
            return None
        return boolean((name == self.name) == (op == "eq"), self.origins | other.origins)

    @attribute("name")
    def spelling(self, rt: Runtime) -> Value:
        return Const(self.name, self.origins)


def dtype_named(value: Value) -> str | None:
    """What numpy makes of a `dtype=` argument."""
    if isinstance(value, DataType):
        return value.name
    spelled = value.value if isinstance(value, Const) else getattr(value, "name", None)
    if not isinstance(spelled, str):
        return None
    name = spelled.removeprefix("builtins.").lstrip("<>|=")
    return name if name in NAMES else SYNONYMS.get(name)


@cache
def kind(dtype: str | None) -> str | None:
    """`bool`, `int`, `float` or `complex`."""
    return next((kind for kind in _KINDS if kind in (dtype or "")), None)


def promote(a: str | None, b: str | None) -> str | None:
    """The type that holds both."""
    if a == b:
        return a
    if a not in NAMES or b not in NAMES:
        return None
    low, high = sorted((a, b), key=NAMES.index)
    if low == "bool" or low.rstrip("0123456789") == high.rstrip("0123456789"):
        return high
    if kind(high) == "float":
        return high if low.endswith("8") else "float64" if not low.endswith("16") else None
    return None


def promote_scalar(array: str | None, scalar: str | None) -> str | None:
    """Before numpy 2, a scalar widens an array only when it is of a higher kind."""
    ours, theirs = kind(array), kind(scalar)
    if ours and theirs:
        return array if _KINDS.index(theirs) <= _KINDS.index(ours) else promote(array, scalar)
    return array if ours == "float" else None
