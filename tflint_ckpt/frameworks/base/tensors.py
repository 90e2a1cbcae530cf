"""Tensors: a shape, a dtype, and the values that they were computed from."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from dataclasses import replace

from tflint_ckpt.core.events import Fetch, Restore
from tflint_ckpt.core.identity import Identity, drawn
from tflint_ckpt.core.shape import Dim, Shape, labelled_dims
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base import eager, nest
from tflint_ckpt.frameworks.base.ancestry import shared_inputs
from tflint_ckpt.frameworks.base.dtypes import dtype_value, has_gradient
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.tensor_shapes import TensorShape
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.native import attribute, method
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    NONE,
    Const,
    Elements,
    Essence,
    Unknown,
    Value,
    contents,
    is_none,
    string,
)
from tflint_ckpt.libraries.numpy import array_info, shapes
from tflint_ckpt.libraries.numpy.array_info import (
    Arithmetic,
    ArrayInfo,
    Cells,
    Scalar,
    Shaped,
    as_shape,
    dim_value,
)
from tflint_ckpt.libraries.numpy.arrays import COMPARISONS, Array
from tflint_ckpt.libraries.numpy.indexing import subscript

_OPERATOR_NAMES = {
    "lt": "Less",
    "le": "LessEqual",
    "gt": "Greater",
    "ge": "GreaterEqual",
    "and_": "and",
    "or_": "or",
    "neg": "Neg",
    "abs": "Abs",
    "invert": "LogicalNot",
}
_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
_NARROWED: dict[str | None, str] = {"float64": "float32", "int64": "int32"}


class Either(Unknown):
    """One of two tensors, which an unknown condition chooses between."""


class Tensor(Shaped):
    types: tuple[str, ...] = ("tf.Tensor",)
    symbolic = True
    is_mutable = False
    _rank_identity: Identity | None = None
    """That of a shape whose rank is not known."""
    width: Dim | None = None
    """Its last size, where that is known although its rank is not."""
    inputs: tuple[Value, ...] = ()
    """What a gradient flows back to. Through an `Unknown`, it only may."""
    input_tensors: tuple[Tensor, ...] = ()
    variable_bits = 0
    """A bit for the serial of each variable that a gradient surely reaches."""
    needs: tuple[Value, ...] = ()
    """What else has to be computed first: control inputs, and inputs without a gradient."""
    name: Name | None = None
    """The name of its op, when that is known."""
    output = 0
    """Which of its op's results it is."""
    serial = -1
    """That of a variable."""
    reads: int | None = None
    """The variable whose plain value it is."""
    is_random = False
    """It comes from random numbers that have no seed of their own."""
    follows_chance = False
    """One of its operands does, even where no gradient passes."""

    def __init__(
        self,
        shape: Shape,
        dtype: str | None,
        inputs: Iterable[Value] = (),
        cells: Cells | None = None,
    ) -> None:
        super().__init__(ArrayInfo(shape, dtype, cells))
        if inputs:
            self.connect(_symbolic(inputs))

    def release(self) -> None:
        vars(self).clear()

    def connect(self, inputs: tuple[Value, ...]) -> None:
        """Give a new tensor its inputs."""
        own, bits, tensors = vars(self), 0, []
        for value in inputs:
            if isinstance(value, Tensor):
                tensors.append(value)
                bits |= value.variable_bits
        own["inputs"], own["variable_bits"] = inputs, bits
        own["input_tensors"] = inputs if len(tensors) == len(inputs) else tuple(tensors)

    @property
    def birth(self) -> int:
        return self._born

    @property
    def is_operation(self) -> bool:
        return "tf.Operation" in self.types

    @property
    def copy_of(self) -> int | None:
        """The variable that it is, or merely reads."""
        return self.serial if self.serial >= 0 else self.reads

    def essence(self, rt: Runtime) -> Essence:
        """Its batch size is left out, and its numbers unless they may become sizes.

        A vector is a batch only if it holds ids, lengths or the like, and not floats.
        """
        shape, dtype, cells = self.shape, self.dtype or "", self.info.cells
        if shape is None:
            return (self._rank_identity,)
        if len(shape) > 1:
            return "tensor", dtype, *(dim.measure for dim in shape[1:])
        numbers = (None,) if eager.is_eager(rt) and "float" not in dtype else ()
        length = [dim.measure for dim in shape if has_gradient(self.dtype)]
        return "vector" if shape else "scalar", dtype, *length, *(cells or numbers)

    @property
    def batch_size(self) -> Essence:
        if not (shape := self.shape) or self.serial >= 0:
            return ()
        is_batch = len(shape) > 1 or not (has_gradient(self.dtype) or self.info.cells)
        return (shape[0].measure,) if is_batch else ()

    @property
    def lacks_identity(self) -> bool:
        if (shape := self.shape) is None:
            return self._rank_identity is None and not self.is_operation
        return None in [dim.identity for dim in shape[1:] if dim.size is None]

    def labelled(self, identity: Identity) -> Value:
        if (shape := self.shape) is None:
            vars(self)["_rank_identity"] = identity
        else:
            self._info.refine(replace(self.info, shape=labelled_dims(shape, identity, 1)))
        return self

    def learn_rank(self, rt: Runtime, rank: int) -> None:
        """Where its width is known, a rank that its consumer demands gives it a shape."""
        if self.shape is None and self.width:
            shape = (*shapes.unknown_dims(rank - 1), self.width)
            if self._rank_identity:
                shape = labelled_dims(shape, self._rank_identity, 1)
            self.change(rt, replace(self.info, shape=shape))

    def join(self, other: Value) -> Value | None:
        if type(self) is not Tensor or type(other) is not Tensor:
            return None
        info, either = self.info.join(other.info), Either(sources=(self, other))
        result = Tensor(info.shape, info.dtype, cells=info.cells)
        result.connect((*shared_inputs(self, other), either))
        if (self.name, self.output) == (other.name, other.output):
            result.name, result.output = self.name, self.output
        return result

    def truth(self, rt: Runtime) -> bool | None:
        return self.is_operation or None

    def item(self, rt: Runtime, key: Value) -> Value:
        if isinstance(key, List):
            key = Tuple(key.content)
        if isinstance(key, Shaped) and key.dtype == "bool":
            return rt.library.call(rt, "tf.boolean_mask", self, key)
        try:
            info = subscript(rt, self.info, key, fancy=False)
        except NotKnown:
            info = ArrayInfo(None, self.dtype)
        return _result(rt, "strided_slice", info, [self], [key])

    def elements(self, rt: Runtime) -> Elements:
        first, inner = (self.shape[0], self.shape[1:]) if self.shape else (Dim(), None)
        if first.size is None or first.size > array_info.MAX_CELLS:
            return Elements((), tensor(rt, inner, self.dtype, [self]), first.origins)
        rows = tuple(self.item(rt, Const(index)) for index in range(first.size))
        return Elements(rows, None, first.origins)

    def length(self, rt: Runtime) -> Value:
        return dim_value(self.shape[0] if self.shape else Dim())

    def operate(self, rt: Runtime, op: str, other: Value, reflected: bool) -> Value | None:
        # Only TensorFlow 2 compares tensors by value.
        if op in ("eq", "ne") and (is_none(other) or not eager.is_eager(rt)):
            return None
        operands = (other, self) if reflected else (self, other)
        if op == "matmul":
            return rt.library.call(rt, "tf.matmul", *operands, name="matmul")
        dtype = "bool" if op in COMPARISONS else common_dtype(rt, operands)
        dtype = quotient_dtype(dtype) if op == "truediv" else dtype
        info = broadcast(rt, array_info.arithmetic(op), operands, dtype)
        spelled = _MIRRORED.get(op, op) if reflected else op
        inputs, needs = ((), operands) if op == "floordiv" else (operands, ())
        return _result(rt, _OPERATOR_NAMES.get(spelled, spelled), info, inputs, needs)

    def unary(self, rt: Runtime, op: str) -> Value:
        function = operator.not_ if op == "invert" else getattr(operator, op, None)
        info = array_info.elementwise(function, [self.info], self.dtype)
        return _result(rt, _OPERATOR_NAMES.get(op, op), info, [self], ())

    @attribute("shape")
    def static_shape(self, rt: Runtime) -> Value:
        return TensorShape(self.shape, identity=self._rank_identity)

    @method()
    def get_shape(self, rt: Runtime) -> Value:
        return self.static_shape(rt)

    @method()
    def set_shape(self, rt: Runtime, shape: Value) -> None:
        self.change(rt, self.info.reshaped(shapes.merge(self.shape, as_shape(rt, shape))))

    @attribute("dtype")
    def element_type(self, rt: Runtime) -> Value:
        return dtype_value(self.dtype)

    @property
    def shown_name(self) -> Name | None:
        return self.name

    @attribute("name")
    def full_name(self, rt: Runtime) -> Value:
        name = self.shown_name
        suffix = "" if self.is_operation else f":{self.output}"
        return name.value(suffix) if name else Unknown(pattern=HOLE + suffix, exists=True)

    @attribute("op")
    def producer(self, rt: Runtime) -> Value:
        node = BareOp(None, None)
        node.needs, node.name = (self,), self.shown_name
        return node

    @attribute("graph")
    def own_graph(self, rt: Runtime) -> Value:
        return default_graph(rt)

    @attribute()
    def device(self, rt: Runtime) -> Value:
        return string(HOLE)

    @method("eval", "run")
    def evaluate(self, rt: Runtime, feed_dict: Value = NONE, session: Value = NONE) -> Value:
        """Sessions are built on tensors, and so it is their file that models this."""
        return rt.library.resolve(rt, "tf.Tensor._eval").call(rt, (self, session, feed_dict), {})

    @method()
    def numpy(self, rt: Runtime) -> Value:
        eager.need_eager(rt, "Tensor.numpy")
        tensor(rt, self.shape, self.dtype, [self])
        return snapshot(rt, self)


class BareOp(Tensor):
    """An op without a result."""

    types = ("tf.Operation",)


def _symbolic(values: Iterable[Value]) -> tuple[Value, ...]:
    """Those that are among them or inside them, each once."""
    found: list[Value] = []
    is_flat = True
    for value in values:
        if type(value) is not Const:
            found.append(value)
            is_flat &= value.symbolic
    if is_flat and (len(found) < 2 or len({*map(id, found)}) == len(found)):
        return tuple(found)
    return tuple([value for value in contents(found) if value.symbolic])


def tensor(
    rt: Runtime,
    shape: Shape,
    dtype: str | None,
    inputs: Iterable[Value] = (),
    needs: Iterable[Value] = (),
    cells: Cells | None = None,
) -> Tensor:
    """A new tensor in the default graph. No gradient passes integers, booleans or strings."""
    rt.exert(limits.TENSOR_EFFORT)
    flowing: list[Value] = []
    blocked = [*needs, *default_graph(rt).control_inputs]
    passes = has_gradient(dtype)
    for value in _symbolic(inputs):
        flows = passes and (not isinstance(value, Tensor) or has_gradient(value.dtype))
        (flowing if flows else blocked).append(value)
    result = Tensor(shape, dtype, cells=cells)
    result.connect(tuple(flowing))
    own = vars(result)  # A new object needs no journal.
    if blocked and (needed := _symbolic(blocked)):
        own["needs"] = needed
    serials, early = [], 0
    for value in (*flowing, *result.needs):
        early |= value.early_weights
        if isinstance(value, Tensor):
            if value.serial >= 0:
                serials.append(value.serial)
            if value.is_random or value.follows_chance:
                own["follows_chance"] = True
    if result.follows_chance and any(value.is_random for value in result.input_tensors):
        own["is_random"] = True
    if serials:
        eager.read(rt, serials)
        early |= sum(1 << serial for serial in {*serials}) if eager.computes(rt) else 0
    if early and Restore not in rt.findings.transfers:
        own["early_weights"] = early
    return result


def _result(
    rt: Runtime, name: str, info: ArrayInfo, inputs: Iterable[Value], needs: Iterable[Value]
) -> Tensor:
    result = tensor(rt, info.shape, info.dtype, inputs, needs, info.cells)
    vars(result)["name"] = default_graph(rt).unique(rt, Name(name))
    return result


def static(rt: Runtime, value: Value) -> ArrayInfo:
    """What is known of the tensor that a value converts to."""
    if isinstance(value, Shaped):
        return value.info
    info = array_info.info_of(rt, value)
    if type(value) is not Const and (tensors := _symbolic([value])):
        if isinstance(value, Unknown):
            return info
        dtype = _first_dtype(tensors)
    elif isinstance(value, Unknown) and any(isinstance(o, Array | Scalar) for o in value.options):
        dtype = None
    else:
        dtype = info.dtype if isinstance(value, Scalar) else _NARROWED.get(info.dtype, info.dtype)
    return ArrayInfo(info.shape, dtype, info.cells)


def _first_dtype(values: Iterable[Value]) -> str | None:
    return next((each.dtype for each in values if isinstance(each, Tensor) and each.dtype), None)


def as_tensor(rt: Runtime, value: Value) -> Tensor:
    """What `tf.convert_to_tensor` makes of a tensor, array, number or nested list."""
    if isinstance(value, Tensor):
        return value
    info = static(rt, value)
    return Tensor(info.shape, info.dtype, [value], info.cells)


def common_dtype(rt: Runtime, operands: Sequence[Value]) -> str | None:
    """The dtype of operands that must agree. Python's values take on that of a tensor."""
    is_plain = True
    for value in operands:
        if isinstance(value, Tensor):
            dtype = value.dtype
        elif isinstance(value, Unknown):
            dtype = static(rt, value).dtype
        elif type(value) is not Const and (tensors := _symbolic([value])):
            dtype = _first_dtype(tensors)
        else:
            continue
        if dtype:
            return dtype
        is_plain = False
    return static(rt, operands[0]).dtype if operands and is_plain else None


def quotient_dtype(dtype: str | None) -> str | None:
    if dtype is None or "int" not in dtype:
        return dtype
    return "float64" if dtype.endswith(("32", "64")) else "float32"


def broadcast(
    rt: Runtime, function: Arithmetic | None, operands: Sequence[Value], dtype: str | None
) -> ArrayInfo:
    """The result of an elementwise op."""
    known = [static(rt, operand) for operand in operands]
    for index, operand in enumerate(operands):
        # A Python value is a factor or an offset, which adds no axes to a batch.
        is_factor = known[index].shape is None and not operand.symbolic
        if is_factor and (rank := max(len(info.shape or ()) for info in known)) >= 2:
            known[index] = ArrayInfo(shapes.unknown_dims(rank))
    return array_info.elementwise(function, known, dtype)


def fetched(value: Value) -> Value:
    """The numpy arrays that running nested tensors gives."""
    return nest.mapped(_fetched, value)


class FetchedVariable(Array):
    """The value that a variable had at some moment."""

    variable: int | None
    """None once it may have been changed."""
    moment: int

    def set_item(self, rt: Runtime, key: Value, value: Value | None) -> None:
        self.variable = None
        super().set_item(rt, key, value)

    def sharing(self, view: Value) -> Value:
        self.variable = None
        return super().sharing(view)


def snapshot(rt: Runtime, value: Value) -> Value:
    """`fetched`, where the array of a variable tells where it is from."""

    def take(node: Value) -> Value:
        if not isinstance(node, Tensor) or node.serial < 0 or node.shape is None:
            is_drawn = isinstance(node, Tensor) and (node.is_random or node.follows_chance)
            return _fetched(node).labelled(drawn(rt.next_number())) if is_drawn else _fetched(node)
        array = FetchedVariable(ArrayInfo(node.shape, node.dtype))
        array.variable, array.moment = node.serial, len(rt.findings.events)
        return array

    tensors = (node for node in contents([value]) if isinstance(node, Tensor))
    if variables := frozenset(node.serial for node in tensors if node.serial >= 0):
        rt.emit(Fetch, variables=variables)
    return nest.mapped(take, value)


def _fetched(value: Value) -> Value:
    if is_none(value) or (isinstance(value, Tensor) and value.types == BareOp.types):
        return NONE
    if isinstance(value, Tensor) and value.shape is not None:
        array = Array(ArrayInfo(value.shape, value.dtype))
        array.early_weights = value.early_weights
        return array
    return Unknown()
