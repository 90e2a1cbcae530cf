"""Attention with several heads, whose projections are `EinsumDense` sublayers."""

from functools import partial
from string import ascii_uppercase

from tflint_ckpt.core.shape import Dim, Dims, Shape
from tflint_ckpt.frameworks.base.tensor_shapes import TensorShape
from tflint_ckpt.frameworks.base.tensors import Tensor, as_tensor, tensor
from tflint_ckpt.frameworks.keras.built_in import CompositeLayer
from tflint_ckpt.frameworks.keras.layer import define
from tflint_ckpt.frameworks.keras.layers import CatalogLayer
from tflint_ckpt.frameworks.layers import attention
from tflint_ckpt.frameworks.layers.building import input_tensors
from tflint_ckpt.frameworks.layers.kind import LayerCall, LayerKind
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.native import method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import bind
from tflint_ckpt.interpreter.values import NONE, TRUE, Const, Value, is_none, opaque
from tflint_ckpt.libraries.numpy.array_info import as_shape, dim_value

models = Models()

_PROJECTIONS = ("query", "key", "gate", "value")
_OPTIONS = "sliding_window flash_attention use_gate seed"


def _with_scores(rt: Runtime, wanted: Value, output: Value, shape: Shape) -> Value:
    def both() -> Value:
        return Tuple((output, tensor(rt, shape, as_tensor(rt, output).dtype, [opaque(output)])))

    return rt.when(wanted, both, lambda: output)


class Attention(CatalogLayer):
    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        given = bind("mask training return_attention_scores", args, kwargs)
        call = self.layer_call(rt, tuple(each.shape for each in input_tensors(rt, inputs)))
        scores = call.shape and (*call.shape[:-1], call.operand(1).size(-2))
        output = super().forward(rt, inputs)
        return _with_scores(rt, given["return_attention_scores"], output, scores)


class MultiHead(CompositeLayer):
    def heads(self, call: LayerCall, projection: str) -> Dims:
        """The number and the size of the heads of a projection."""
        valued = projection in ("value", "gate") and not is_none(call["value_dim"])
        return call.dim("num_heads"), call.dim("value_dim" if valued else "key_dim")

    def properties(self, rt: Runtime) -> dict[str, Value]:
        names = ("query_dense", "key_dense", "value_dense", "output_dense")
        return {name: self.option(f"_{name}") for name in names if self.is_keras_3(rt)}

    def member(self, rt: Runtime, name: str) -> Value | None:
        return super().member(rt, name) or self.attributes.own(f"_{name}")

    @method("build", "_build_from_signature")
    def build(self, rt: Runtime, input_shape: Value = NONE, *args: Value, **kwargs: Value) -> None:
        """Given the query alone, it leaves the work to the first call."""
        given = {name.removesuffix("_shape"): value for name, value in kwargs.items()}
        operands = bind("query value key", (input_shape, *args), given)
        if not is_none(operands["value"]):
            shapes = {
                name: operand.shape if isinstance(operand, Tensor) else as_shape(rt, operand)
                for name, operand in operands.items()
                if not is_none(operand)
            }
            self._project(rt, shapes)

    def _project(self, rt: Runtime, shapes: dict[str, Shape]) -> None:
        call = self.layer_call(rt, (shapes.get("query"),))
        shapes = {"key": shapes["value"], "query": call.shape, "gate": call.shape} | shapes

        def add(held: str, name: str, equation: str, sizes: Dims, shape: Shape) -> None:
            axes = Const(equation.rpartition(".")[2])
            layer = self.sublayer(
                rt,
                "EinsumDense",
                equation=equation,
                output_shape=Tuple(map(dim_value, sizes)),
                bias_axes=rt.when(call["use_bias"], lambda: axes, lambda: NONE),
                name=name,
            )
            self.set_attribute(rt, f"_{held}_dense", layer)
            self.build_inner(rt, layer, TensorShape(shape), scoped=True)

        for name in _PROJECTIONS:
            heads = self.heads(call, name)
            make = partial(add, name, name, "...a,abc->...bc", heads, shapes[name])
            rt.when(call["use_gate"] if name == "gate" else TRUE, make)
        # These two have no weights, but they take numbers from the layers that follow.
        self.set_attribute(rt, "_softmax", self.sublayer(rt, "Softmax"))
        self.set_attribute(rt, "_dropout_layer", self.sublayer(rt, "Dropout", rate=call["dropout"]))
        wanted = call["output_shape"]
        sizes = (call.size(-1),) if is_none(wanted) else as_shape(rt, wanted)
        if sizes is None:
            rt.gap("the `output_shape` of this attention layer is not known")
        else:
            axes = ascii_uppercase[: len(sizes)]
            equation = f"...ab,ab{axes}->...{axes}"
            add("output", "attention_output", equation, sizes, self._attended(call))
        self.set_attribute(rt, "_built_from_signature", TRUE)
        self.set_attribute(rt, "built", TRUE)

    def _attended(self, call: LayerCall) -> Dims:
        return (*(call.shape or (Dim(),) * 3)[:-1], *self.heads(call, "gate"))

    @method("call")
    def forward(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
        given = bind("query value key", args, kwargs)
        if len(args) > 4:
            rt.gap("the order of these arguments differs between versions of Keras")
        query, value = as_tensor(rt, given["query"]), as_tensor(rt, given["value"])
        key = value if is_none(given["key"]) else as_tensor(rt, given["key"])
        operands = {"query": query, "key": key, "gate": query, "value": value}
        shapes = {name: operand.shape for name, operand in operands.items()}
        project = partial(self._project, rt, shapes)
        rt.when(self.option("_built_from_signature"), lambda: None, project)
        projected = [
            rt.invoke(layer, "call", operand)
            for name, operand in operands.items()
            if not is_none(layer := self.option(f"_{name}_dense"))
        ]
        call = self.layer_call(rt, (query.shape, key.shape))
        attended = tensor(rt, query.shape and self._attended(call), self.dtype_name(rt), projected)
        output = rt.invoke(self.option("_output_dense"), "call", attended)
        scores = None
        if len(query.shape or ()) == 3:
            count = self.heads(call, "query")[0]
            scores = (call.size(0), count, call.size(1), call.operand(1).size(1))
        return _with_scores(rt, given.get("return_attention_scores", NONE), output, scores)


class GroupedQuery(MultiHead):
    def heads(self, call: LayerCall, projection: str) -> Dims:
        count = "num_key_value_heads" if projection in ("key", "value") else "num_query_heads"
        return call.dim(count), call.dim("head_dim")

    def properties(self, rt: Runtime) -> dict[str, Value]:
        return {}


define(models, Attention, attention.DOT_PRODUCT, "Attention")
define(models, Attention, attention.ADDITIVE, "AdditiveAttention")
define(
    models,
    MultiHead,
    LayerKind(
        f"num_heads key_dim value_dim dropout use_bias=True output_shape attention_axes {_OPTIONS}"
    ),
    "MultiHeadAttention",
)
define(
    models,
    GroupedQuery,
    LayerKind(f"head_dim num_query_heads num_key_value_heads dropout use_bias=True {_OPTIONS}"),
    "GroupedQueryAttention",
    "GroupQueryAttention",
)
