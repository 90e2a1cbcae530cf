"""How an op is declared: its spellings, its signature, and a rule for the shape of its result.

    op("nn.bias_add", "+value +bias data_format", same)

`interpreter/signature.py` gives the notation. `name` comes last unless it is listed. A parameter
called `dtype` sets the dtype of the result, which is otherwise that of the operands.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from functools import cache, cached_property
from typing import TypeVar

from tflint_ckpt.core.origin import Origins
from tflint_ckpt.core.shape import Dim, Dims, Shape
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base import tensors
from tflint_ckpt.frameworks.base.dtypes import as_dtype
from tflint_ckpt.frameworks.base.eager import is_eager
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.surface.arguments import arrange
from tflint_ckpt.frameworks.base.tensors import Tensor
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.signature import Signature
from tflint_ckpt.interpreter.values import (
    NONE,
    SPREAD,
    Args,
    Const,
    Elements,
    Essence,
    Kwargs,
    Unknown,
    Value,
    is_none,
    opaque,
)
from tflint_ckpt.libraries.numpy import array_info, shapes
from tflint_ckpt.libraries.numpy.array_info import ArrayInfo, as_dim, as_shape

Result = Shape | ArrayInfo | Value
Rule = Callable[["OpCall"], Result]
"""Gives one result's shape or `ArrayInfo`, or else a finished value. `NotKnown` means any shape."""
_R = TypeVar("_R", bound=Rule)


class Op(Value):
    """A function that adds an op. `label` is its default name.

    A label that ends in `/` is only a name scope around several ops, and an empty one claims no
    name at all.
    """

    types = ("types.FunctionType",)

    def __init__(
        self, name: str, signature: str, rule: Rule, label: str, dtype: str | None
    ) -> None:
        self.name, self.rule, self.label, self.dtype = name, rule, label, dtype
        self._parameters = signature
        self.spelling = ""
        """The real function whose parameters its arguments go by, if there is one."""

    @cached_property
    def signature(self) -> Signature:
        return Signature.parse(f"{self._parameters} name")

    def __repr__(self) -> str:
        return f"Op({self.name})"

    def tagged(self, origins: Origins) -> Value:
        return self._with_origins(origins)

    def key(self) -> Hashable:
        return ("op", self.name)

    def essence(self, rt: Runtime) -> Essence:
        return (rt.library.identity(self.name),)

    def join(self, other: Value) -> Value | None:
        same = isinstance(other, Op) and other.name == self.name
        return self.tagged(other.origins) if same else None

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        return Const(self.name.rpartition(".")[2]) if name == "__name__" else Unknown()

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        arranged = arrange(rt, self.spelling, self.signature, args, kwargs)
        call = OpCall(rt, self, arranged.given(self.signature))
        try:
            result = self.rule(call)
        except NotKnown:
            result = None
        made = result if isinstance(result, Value) else call.output(result)
        return Unknown(sources=opaque(made).sources, exists=True) if arranged.unread else made


class OpCall:
    """The arguments of one call of an op. Its readers raise `NotKnown`."""

    def __init__(self, rt: Runtime, op: Op, arguments: dict[str, Value]) -> None:
        self.rt, self.op = rt, op
        self.label = op.label
        self._name: Name | None = None
        self._dtype: tuple[str | None] | None = None
        self.arguments = arguments

    def __getitem__(self, parameter: str) -> Value:
        if parameter in self.arguments:
            return self.arguments[parameter]
        return NONE if parameter in ("name", "dtype") else self.arguments.get(SPREAD, NONE)

    def has(self, parameter: str) -> bool:
        return (value := self[parameter]) is not NONE and not is_none(value)

    @property
    def first(self) -> ArrayInfo:
        return self.info(self.op.signature.positional[0])

    def info(self, parameter: str) -> ArrayInfo:
        return tensors.static(self.rt, self[parameter])

    def shape(self, parameter: str) -> Shape:
        return self.info(parameter).shape

    def dims(self, parameter: str, rank: int | None = None) -> Dims:
        """An operand's dimensions. Those of an operand that must have `rank` are always there."""
        shape = self.shape(parameter)
        return shapes.ranked(shape) if rank is None else shapes.with_rank(shape, rank)

    def sizes(self, parameter: str, count: int | None = None) -> Dims:
        """The content of an argument that lists sizes."""
        sizes = as_shape(self.rt, self[parameter])
        return shapes.ranked(sizes) if count is None else shapes.with_rank(sizes, count)

    def size(self, parameter: str, default: int | None = None) -> Dim:
        return as_dim(self[parameter]) if self.has(parameter) else Dim(default)

    def integer(self, parameter: str, default: int = 0) -> int:
        return array_info.as_int(self[parameter]) if self.has(parameter) else default

    def axes(self, parameter: str = "axis") -> list[int] | None:
        return array_info.as_ints(self.rt, self[parameter]) if self.has(parameter) else None

    def flag(self, parameter: str) -> bool:
        if (truth := self[parameter].truth(self.rt)) is None:
            raise NotKnown
        return truth

    def text(self, parameter: str, default: str = "") -> str:
        return str(self[parameter].plain()) if self.has(parameter) else default

    def members(self, parameter: str) -> Elements:
        return self[parameter].elements(self.rt)

    def claim(self) -> Name:
        """The op's unique name, which it takes only once."""
        if self._name is None:
            given = self.arguments.get("name", NONE)
            if given is NONE or given.truth(self.rt) is False:
                chosen = _default_name(self.label)
            else:
                chosen = Name.of(self.rt, given)
            self._name = default_graph(self.rt).unique(self.rt, chosen) if chosen.text else Name()
        return self._name

    @property
    def dtype(self) -> str | None:
        if self._dtype is None:
            self._dtype = (self._default_dtype(),)
        return self._dtype[0]

    @dtype.setter
    def dtype(self, dtype: str | None) -> None:
        self._dtype = (dtype,)

    def _default_dtype(self) -> str | None:
        if "dtype" in self.arguments and self.has("dtype"):
            return as_dtype(self["dtype"])
        if self.op.dtype is not None:
            return self.op.dtype or None
        deciding = self.op.signature.differentiable or self.op.signature.positional[:1]
        operands = [value for name in deciding if not is_none(value := self[name])]
        return tensors.common_dtype(self.rt, operands)

    def output(
        self, result: Shape | ArrayInfo, dtype: str | None = None, *, index: int = 0, part: str = ""
    ) -> Tensor:
        """One of the op's results. `part` names the op inside its scope that produces it."""
        info = result if isinstance(result, ArrayInfo) else ArrayInfo(result)
        flowing = self.op.signature.differentiable
        inputs = [self[name] for name in flowing]
        needs = [value for name, value in self.arguments.items() if name not in flowing]
        shape = _possible(info.shape)
        made = tensors.tensor(self.rt, shape, dtype or self.dtype, inputs, needs, info.cells)
        name = self.claim().child(Name(part)) if part else self.claim()
        is_named = part or (name.text and not self.label.endswith("/"))
        vars(made).update(output=index, name=name if is_named else None)
        if is_named and not index and self.has("name") and not is_eager(self.rt):
            self.rt.heap.write(default_graph(self.rt).tensors, name.text, made)
        return made

    def outputs(self, results: Iterable[Shape | ArrayInfo], count: Dim) -> List:
        """`count` results. Where that is unknown, the one that is given stands for each."""
        made = tuple(self.output(result, index=index) for index, result in enumerate(results))
        if count.size is not None:
            return List(Elements(made, None, count.origins))
        made[0].name = None
        return List(Elements((), made[0], count.origins))


@cache
def _default_name(label: str) -> Name:
    return Name(label.removesuffix("/"), HOLE not in label)


def _possible(shape: Shape) -> Shape:
    return shape and tuple([Dim(None, d.origins) if (d.size or 0) < 0 else d for d in shape])


class Ops(Models):
    """The models of a file of ops."""

    def op(
        self,
        names: str,
        signature: str,
        rule: Rule,
        label: str | None = None,
        dtype: str | None = None,
    ) -> None:
        """Add an op under the spellings in `names`. An empty `dtype` is one that is not known."""
        spellings = names.split()
        if label is None:
            label = "".join(map(str.capitalize, spellings[0].rpartition(".")[2].split("_")))
        for spelling in spellings:
            op = Op(f"tf.{spellings[0]}", signature, rule, label, dtype)
            op.spelling = self._full(spelling)
            self.define(op, spelling)

    def rule(
        self, names: str, signature: str, label: str | None = None, dtype: str | None = None
    ) -> Callable[[_R], _R]:
        """`op`, for a rule that needs more than a line."""

        def register(rule: _R) -> _R:
            self.op(names, signature, rule, label, dtype)
            return rule

        return register


def same(call: OpCall) -> Shape:
    return call.first.shape


def unchanged(call: OpCall) -> ArrayInfo:
    return call.first


def scalar(call: OpCall) -> Shape:
    return ()


def vector(call: OpCall) -> Shape:
    return (Dim(),)


def node(call: OpCall) -> Value:
    """An op that is only run for its effect, or for those of its operands."""
    result = tensors.BareOp(None, None)
    made = call.output(None)
    result.needs, result.name = (*made.inputs, *made.needs), made.name
    return result
