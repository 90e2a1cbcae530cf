"""numpy's arrays, scalars and dtypes as values. Its functions are in `numpy_.py`."""

import math
import operator
from collections.abc import Sequence
from functools import reduce
from typing import Any
from weakref import WeakSet

from tflint_ckpt.core.identity import Identity
from tflint_ckpt.core.immutable import replace
from tflint_ckpt.core.origin import NO_ORIGINS, Origins
from tflint_ckpt.core.shape import Dims, labelled_dims, product
from tflint_ckpt.interpreter.containers import List, Slice, Tuple
from tflint_ckpt.interpreter.native import attribute, method
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    NONE,
    Args,
    Const,
    Elements,
    Essence,
    Kwargs,
    Unknown,
    Value,
    contents,
    is_none,
    opaque,
    origins_of,
)
from tflint_ckpt.libraries.numpy import array_info, dtypes, shapes
from tflint_ckpt.libraries.numpy.array_info import Arithmetic, ArrayInfo, Scalar, Shaped, dim_value
from tflint_ckpt.libraries.numpy.indexing import subscript

COMPARISONS = frozenset({"eq", "ne", "lt", "le", "gt", "ge"})


class NumpyType(dtypes.DataType):
    """Stands for both `np.float32` and `np.dtype("float32")`."""

    types = ("numpy.dtype",)

    def text(self, rt: Runtime) -> str:
        return self.name

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        return array_value(
            array_info.info_of(rt, args[0] if args else Const(0)).cast(self.name), *args
        )

    @attribute("type")
    def scalar_type(self, rt: Runtime) -> Value:
        return self


class Array(Shaped):
    """An array of known rank."""

    types = ("numpy.ndarray",)

    def __init__(self, info: ArrayInfo, origins: Origins = NO_ORIGINS) -> None:
        super().__init__(info)
        self.origins = origins | origins_of(*info.cells or ())
        self._views: WeakSet[Array] = WeakSet([self])
        """The arrays that may share its memory."""

    def __copy__(self) -> "Array":
        return Array(self.info, self.origins)

    def sharing(self, view: Value) -> Value:
        """`view`, which may share this array's memory."""
        if isinstance(view, Array):
            view._views = self._views
            self._views.add(view)
        return view

    @property
    def is_vague(self) -> bool:
        return self.info.cells is None

    def essence(self, rt: Runtime) -> Essence:
        content = super().essence(rt) if self.info.cells is None else self.info.cells
        return "array", self.dtype or "", *(dim.measure for dim in self.dims), *content

    @property
    def lacks_identity(self) -> bool:
        return self.identity is None and self.is_vague

    def labelled(self, identity: Identity) -> Value:
        """It may stand for many arrays, as the `rest` of a list does, and so stays as it is."""
        twin = self._with_identity(identity)
        self._views.add(twin)
        if any(dim.measure is None for dim in self.dims):
            twin.info = replace(self.info, shape=labelled_dims(self.dims, identity, of_data=True))
        return twin

    @property
    def dims(self) -> Dims:
        return self.shape or ()

    def tagged(self, origins: Origins) -> Value:
        if not self.info.cells or origins <= self.origins:
            return self
        cells = tuple(cell.tagged(origins) for cell in self.info.cells)
        return self.sharing(Array(replace(self.info, cells=cells)))

    def join(self, other: Value) -> Value | None:
        if isinstance(other, Array) and len(other.dims) == len(self.dims):
            return Array(self.info.join(other.info), self.origins | other.origins)
        return None

    def key(self) -> Any:
        raise NotKnown

    def truth(self, rt: Runtime) -> bool | None:
        cells = self.info.cells
        return cells[0].truth(rt) if cells and len(cells) == 1 else None

    def member(self, rt: Runtime, name: str) -> Value | None:
        if name in ("flat", "view", "data"):
            # What is written through these is not followed.
            self.scramble(rt)
        return super().member(rt, name) or rt.library.method(self, name)

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        if name == "shape" and value is not None:
            target = array_info.as_shape(rt, value)
            self.change(rt, self.info.reshaped(target and shapes.reshape(self.shape, target)))

    def item(self, rt: Runtime, key: Value) -> Value:
        try:
            return self.sharing(array_value(subscript(rt, self.info, key, fancy=True), self, key))
        except NotKnown:
            return opaque(self, key)

    def set_item(self, rt: Runtime, key: Value, value: Value | None) -> None:
        cells, new = self.info.cells, array_info.info_of(rt, value or NONE).cast(self.dtype)
        for view in self._views:
            if view is not self and view.info.cells:
                unknown = tuple(Unknown(origins_of(c, value or NONE)) for c in view.info.cells)
                view.change(rt, replace(view.info, cells=unknown))
        if not cells:
            return
        is_whole = isinstance(key, Slice) and all(map(is_none, key.bounds))
        index = array_info.as_dim(key).size
        if len(self.dims) == 1 and new.cells and index is not None and abs(index) < len(cells):
            changed = list(cells)
            changed[index] = new.cells[0]
        elif is_whole and new.cells and len(new.cells) == len(cells):
            changed = list(new.cells)
        else:
            changed = [Unknown(origins_of(cell, value or NONE)) for cell in cells]
        self.change(rt, replace(self.info, cells=tuple(changed)))

    def elements(self, rt: Runtime) -> Elements:
        if not self.dims:
            return Elements((), opaque(self), self.origins)
        first = self.dims[0]
        if first.size is None or first.size > array_info.MAX_CELLS:
            return Elements(
                (), Array(ArrayInfo(self.dims[1:], self.dtype), self.origins), first.origins
            )
        return Elements(
            tuple(self.item(rt, Const(i)) for i in range(first.size)), None, first.origins
        )

    def length(self, rt: Runtime) -> Value:
        return dim_value(self.dims[0]) if self.dims else opaque(self)

    def operate(self, rt: Runtime, op: str, other: Value, reflected: bool) -> Value | None:
        return _operate(rt, op, (other, self) if reflected else (self, other))

    def unary(self, rt: Runtime, op: str) -> Value:
        function = None if op == "invert" else getattr(operator, op, None)
        return array_value(array_info.elementwise(function, [self.info], self.dtype), self)

    @attribute("shape")
    def sizes(self, rt: Runtime) -> Value:
        return Tuple(map(dim_value, shapes.ranked(self.shape)))

    @attribute()
    def ndim(self, rt: Runtime) -> int:
        return len(shapes.ranked(self.shape))

    @attribute()
    def size(self, rt: Runtime) -> Value:
        return dim_value(product(shapes.ranked(self.shape)))

    @attribute("dtype")
    def element_type(self, rt: Runtime) -> Value:
        return NumpyType(self.dtype) if self.dtype else Unknown(exists=True)

    @attribute("T")
    def transposed(self, rt: Runtime) -> Value:
        return (
            self
            if len(self.dims) < 2
            else self.sharing(Array(ArrayInfo(self.dims[::-1], self.dtype)))
        )

    @method()
    def tolist(self, rt: Runtime) -> Value:
        return _as_python(rt, self)

    @method("item")
    def only(self, rt: Runtime) -> Value:
        return _as_python(rt, array_value(self.info.reshaped(()), self))

    @method("fill", "sort", "put", "itemset", "partition", ignores="**kwargs")
    def scramble(self, rt: Runtime, *args: Value) -> None:
        self.set_item(rt, Unknown(), opaque(NONE, *args))

    def forget(self, rt: Runtime) -> tuple[()]:
        self.scramble(rt)
        return ()

    @method(ignores="**kwargs")
    def resize(self, rt: Runtime, *args: Value) -> None:
        shape = array_info.as_shape(rt, args[0] if len(args) == 1 else Tuple(args))
        self.change(rt, ArrayInfo(shape, self.dtype))


class Number(Scalar):
    """A numpy scalar. Its dtype survives arithmetic, and decides that of a variable."""

    def __init__(self, cell: Const, dtype: str | None) -> None:
        super().__init__(cell.value, cell.origins)
        self.dtype = dtype

    @property
    def types(self) -> tuple[str, ...]:  # type: ignore[override]
        family = "numpy.integer" if dtypes.kind(self.dtype) == "int" else "numpy.floating"
        python = ("builtins.float",) if self.dtype == "float64" else ()
        return (f"numpy.{self.dtype}", family, "numpy.number", "numpy.generic", *python)

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return Array(array_info.info_of(rt, self)).attribute(rt, name)

    def operate(self, rt: Runtime, op: str, other: Value, reflected: bool) -> Value | None:
        if op in COMPARISONS or not isinstance(other, Const) or isinstance(other.value, str):
            return None
        return _operate(rt, op, (other, self) if reflected else (self, other))

    def unary(self, rt: Runtime, op: str) -> Value:
        return Array(array_info.info_of(rt, self)).unary(rt, op)


def array_value(info: ArrayInfo, *operands: Value) -> Value:
    """The value for a result that was computed from `operands`."""
    if info.shape is None:
        return opaque(NONE, *operands)
    if info.shape == () and info.cells:
        cell = info.cells[0]
        return Number(cell, info.dtype) if isinstance(cell, Const) else cell
    return Array(info, NO_ORIGINS if info.cells or info.shape else origins_of(*operands))


def result_type(operands: Sequence[ArrayInfo]) -> str | None:
    arrays = [info.dtype for info in operands if info.shape != ()]
    scalars = [info.dtype for info in operands if info.shape == ()]
    if not arrays:
        return reduce(dtypes.promote, scalars)
    return reduce(dtypes.promote_scalar, scalars, reduce(dtypes.promote, arrays))


def floating(dtype: str | None) -> str | None:
    """The dtype of a quotient or a root."""
    if dtypes.kind(dtype) in ("float", "complex"):
        return dtype
    return "float64" if dtype in ("int32", "int64") else None


def universal(
    rt: Runtime, function: Arithmetic | None, operands: Args, result: str = "same"
) -> Value:
    """Apply a function to each element. `result` is `same`, `float` or `bool`."""
    known = [array_info.info_of(rt, operand) for operand in operands]
    dtype = result_type(known)
    dtype = {"same": dtype, "float": floating(dtype), "bool": "bool"}[result]
    if function is operator.truediv and dtypes.kind(result_type(known)) == "int":
        dtype = "float64"
    return array_value(array_info.elementwise(function, known, dtype), *operands)


def _operate(rt: Runtime, op: str, operands: tuple[Value, Value]) -> Value | None:
    if any(value.symbolic for value in contents(operands)):
        return None
    if op == "matmul":
        return rt.call(rt.library.resolve(rt, "numpy.matmul"), *operands)
    result = "bool" if op in COMPARISONS else "float" if op == "truediv" else "same"
    return universal(rt, array_info.arithmetic(op), operands, result)


def _as_python(rt: Runtime, value: Value) -> Value:
    if isinstance(value, Const):
        return Const(value.value, value.origins)
    if not isinstance(value, Array) or not value.dims:
        cells = value.info.cells if isinstance(value, Array) else None
        return _as_python(rt, cells[0]) if cells else Unknown(value.origins, exists=True)
    items, rest, origins = value.elements(rt)
    if (
        value.info.cells is None
        and math.prod(d.size or 1 for d in value.dims) > array_info.MAX_CELLS
    ):
        row = _as_python(rt, Array(ArrayInfo(value.dims[1:], value.dtype)))
        return List(Elements((row,) * len(items), rest and row, origins))
    return List(Elements(tuple(_as_python(rt, i) for i in items), rest and opaque(rest), origins))
