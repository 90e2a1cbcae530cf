"""The attention mechanisms of `tf.contrib.seq2seq`, and the cell that applies them."""

from functools import partial

from tflint_ckpt.core.shape import Dim, Dims
from tflint_ckpt.frameworks.base.dtypes import as_dtype
from tflint_ckpt.frameworks.base.scopes import enter_scope
from tflint_ckpt.frameworks.base.surface.arguments import given_arguments
from tflint_ckpt.frameworks.base.tensors import as_tensor, tensor
from tflint_ckpt.frameworks.base.variables import VariableSpec
from tflint_ckpt.frameworks.layers.building import output_tensor
from tflint_ckpt.frameworks.layers.kind import LayerKind
from tflint_ckpt.frameworks.layers.layer import snake_case
from tflint_ckpt.frameworks.layers.sequences import unpack_pair
from tflint_ckpt.frameworks.v1.get_variable import shared_variable
from tflint_ckpt.frameworks.v1.rnn.cells import CellWrapper
from tflint_ckpt.frameworks.v1.rnn.projections import width
from tflint_ckpt.interpreter.containers import Sequence, Tuple
from tflint_ckpt.interpreter.native import Native, attribute, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import Signature
from tflint_ckpt.interpreter.values import NONE, Const, Value, is_none, join_all, opaque
from tflint_ckpt.libraries.numpy.array_info import as_dim, dim_value
from tflint_ckpt.libraries.stdlib.simple_types import SimpleNamespace

models = Models("tf.contrib.seq2seq")
models.alias(models.prefix, f"{models.prefix}.attention_wrapper")

_MEMORY = "num_units memory memory_sequence_length"
_SCORING = "score_* sigmoid_* mode name dtype"


def _dense(rt: Runtime, units: Value, name: str) -> Value:
    return rt.library.call(rt, "tf.layers.Dense", units, use_bias=False, name=name)


def _each(value: Value) -> tuple[Value, ...]:
    return value.content.items if isinstance(value, Sequence) else (value,)


class AttentionMechanism(Native):
    """It projects the memory when it is made, and creates its other variables when called."""

    def __init__(self, style: str, *, monotonic: bool) -> None:
        super().__init__()
        self.style, self.monotonic = style, monotonic
        self.class_name = f"{style}{'Monotonic' * monotonic}Attention"
        self.real_name = f"{models.prefix}.{self.class_name}"
        self.types = (self.real_name, f"{models.prefix}.AttentionMechanism")
        switch = "normalize" if style == "Bahdanau" else "scale"
        self.signature = Signature.parse(f"{_MEMORY} scaled|{switch} probability_fn", _SCORING)

    def __getitem__(self, name: str) -> Value:
        return self.attributes.own(name) or NONE

    @method("__init__")
    def remember(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> None:
        additive = self.style == "Bahdanau"
        given = given_arguments(rt, self.real_name, self.signature, args, kwargs)
        units, memory = given["num_units"], given["memory"]
        for name, value in {
            "_num_units": units,
            "_scaled": given.get("scaled", NONE),
            "_normalizer": given.get("probability_fn", NONE),
            "query_layer": _dense(rt, units, "query_layer") if additive else NONE,
            "values": memory,
            "keys": rt.call(_dense(rt, units, "memory_layer"), memory),
        }.items():
            self.set_attribute(rt, name, value)

    @method("initial_alignments", "initial_state")
    def zeros(self, rt: Runtime, batch_size: Value, dtype: Value) -> Value:
        steps = (as_tensor(rt, self["keys"]).shape or ())[1:2] or (Dim(),)
        return tensor(rt, (as_dim(batch_size), *steps), as_dtype(dtype))

    @method("_probability_fn")
    def probabilities(self, rt: Runtime, score: Value, state: Value) -> Value:
        if is_none(self["_normalizer"]):
            x = as_tensor(rt, score)
            return tensor(rt, x.shape, x.dtype, [score])
        return rt.call(self["_normalizer"], score)

    @method("__call__", ignores="**kwargs")
    def align(self, rt: Runtime, query: Value, state: Value = NONE) -> Value:
        dtype, units = as_tensor(rt, query).dtype, (as_dim(self["_num_units"]),)
        additive = not is_none(self["query_layer"])

        def weight(name: str, shape: Dims) -> Value:
            return shared_variable(rt, name, VariableSpec(shape=shape, dtype=dtype))

        def scaling() -> Value:
            gain = weight("attention_g", ())
            return Tuple((gain, weight("attention_b", units))) if additive else gain

        with enter_scope(rt, NONE, snake_case(self.class_name)):
            parts = [query, self["keys"]]
            if additive:
                parts += [rt.call(self["query_layer"], query), weight("attention_v", units)]
            parts.append(rt.when(self["_scaled"], scaling))
            if self.monotonic:
                parts.append(weight("attention_score_bias", ()))
        alignments = tensor(rt, (Dim(), Dim()), dtype, [Tuple(parts)])
        return Tuple((alignments, alignments))


for _style in ("Bahdanau", "Luong"):
    models.cls(f"{_style}Attention")(partial(AttentionMechanism, _style, monotonic=False))
    models.cls(f"{_style}MonotonicAttention")(partial(AttentionMechanism, _style, monotonic=True))


class AttentionState(SimpleNamespace):
    """`AttentionWrapperState`. Only the inner cell's state and the attention size any variable."""

    def attribute(self, rt: Runtime, name: str) -> Value:
        return self.member(rt, name) or opaque(self)

    def join(self, other: Value) -> Value | None:
        if not isinstance(other, AttentionState):
            return None
        joined = AttentionState()
        joined.attributes = self.attributes.joined(other.attributes)
        return joined

    @method("clone", "_replace")
    def clone(self, rt: Runtime, **changes: Value) -> Value:
        return AttentionState(
            {str(name): value for name, value in self.attributes.items()} | changes
        )


class AttentionCell(CellWrapper):
    def _projections(self, rt: Runtime) -> tuple[Value, ...]:
        """The layer after each mechanism, if there are any."""
        sizes = self.option("_attention_layer_size")
        if is_none(self.option("_attention_layer")) and not is_none(sizes):
            layers = Tuple([_dense(rt, size, "attention_layer") for size in _each(sizes)])
            self.set_attribute(rt, "_attention_layer", layers)
        layers_given = self.option("_attention_layer")
        return () if is_none(layers_given) else _each(layers_given)

    def _attention_size(self, rt: Runtime) -> Dim:
        if layers := self._projections(rt):
            return sum((as_dim(rt.getattr(layer, "units")) for layer in layers), Dim(0))
        memories = (rt.getattr(m, "values") for m in _each(self.option("_attention_mechanism")))
        return sum((width(rt, memory) for memory in memories), Dim(0))

    @attribute()
    def output_size(self, rt: Runtime) -> Value:
        return rt.when(
            self.option("_output_attention"),
            lambda: dim_value(self._attention_size(rt)),
            lambda: rt.getattr(self.inner, "output_size"),
        )

    @method("zero_state")
    def zeros(self, rt: Runtime, batch_size: Value, dtype: Value) -> Value:
        inner = self.option("_initial_cell_state")
        if is_none(inner):
            inner = rt.invoke(self.inner, "zero_state", batch_size, dtype)
        attention = tensor(rt, (as_dim(batch_size), self._attention_size(rt)), as_dtype(dtype))
        return AttentionState({"cell_state": inner, "attention": attention})

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        state, x = join_all((*args, *kwargs.values())), as_tensor(rt, inputs)
        if not is_none(self.option("_attention_fn")):
            rt.gap("a custom `attention_fn` is not modelled")

        def vector(size: Dim, *sources: Value) -> Value:
            return output_tensor(rt, (Dim(), size), x.dtype, Tuple(sources), ())

        previous = vector(self._attention_size(rt), rt.getattr(state, "attention"))
        if is_none(merge := self.option("_cell_input_fn")):
            step = vector(width(rt, x) + width(rt, previous), inputs, previous)
        else:
            step = rt.call(merge, inputs, previous)
        output, inner = unpack_pair(rt, rt.call(self.inner, step, rt.getattr(state, "cell_state")))
        layers, contexts = self._projections(rt), []
        for index, mechanism in enumerate(_each(self.option("_attention_mechanism"))):
            memory = rt.getattr(mechanism, "values")
            alignments = rt.call(mechanism, output, opaque(state)).item(rt, Const(0))
            context = vector(width(rt, memory), alignments, memory)
            if index < len(layers):
                both = vector(width(rt, output) + width(rt, memory), output, context)
                context = rt.call(layers[index], both)
            contexts.append(context)
        attention = vector(self._attention_size(rt), *contexts)
        result = rt.when(self.option("_output_attention"), lambda: attention, lambda: output)
        return Tuple((result, AttentionState({"cell_state": inner, "attention": attention})))


_WRAPPER = LayerKind(
    """
    cell attention_mechanism attention_layer_size alignment_history cell_input_fn
    output_attention=True initial_cell_state name attention_layer attention_fn
    """
)
models.cls("AttentionWrapper")(partial(AttentionCell, "AttentionWrapper", _WRAPPER))
