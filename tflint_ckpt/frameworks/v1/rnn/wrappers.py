"""The wrappers of `tf.contrib.rnn` that have attention or gates of their own."""

from functools import partial

from tflint_ckpt.core.shape import Dim
from tflint_ckpt.frameworks.base.scopes import enter_scope
from tflint_ckpt.frameworks.layers.kind import LayerKind
from tflint_ckpt.frameworks.layers.sequences import unpack_pair
from tflint_ckpt.frameworks.v1.rnn.cells import CellWrapper, RnnCell
from tflint_ckpt.frameworks.v1.rnn.projections import project, vector, weight, width
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.native import attribute, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Const, Value, is_none, join_all
from tflint_ckpt.libraries.numpy.array_info import as_dim, dim_value

models = Models("tf.contrib.rnn")


class WindowAttention(RnnCell):
    """It attends to the last outputs of its cell."""

    def _size(self, name: str, default: Dim) -> Dim:
        return default if is_none(self.option(name)) else as_dim(self.option(name))

    @attribute()
    def output_size(self, rt: Runtime) -> Value:
        inner = as_dim(rt.getattr(self.option("_cell"), "output_size"))
        return dim_value(self._size("_attn_size", inner))

    @attribute()
    def state_size(self, rt: Runtime) -> Value:
        size = self.output_size(rt)
        window = dim_value(as_dim(size) * as_dim(self.option("_attn_length")))
        return Tuple((rt.getattr(self.option("_cell"), "state_size"), size, window))

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        if not self.option("_state_is_tuple").truth(rt):
            rt.gap("an `AttentionCellWrapper` with a concatenated state is not modelled")
        state, size = join_all((*args, *kwargs.values())), as_dim(self.output_size(rt))
        inner, _, window = (state.item(rt, Const(index)) for index in range(3))
        units = self._size("_input_size", width(rt, inputs))
        joined = project(rt, Tuple((inputs, vector(rt, size, inputs))), units)
        output, inner = unpack_pair(rt, rt.call(self.option("_cell"), joined, inner))
        with enter_scope(rt, Const("attention")):
            hidden = self._size("_attn_vec_size", size)
            kernel = weight(rt, "attn_w", inputs, Dim(1), Dim(1), size, hidden)
            scores = weight(rt, "attn_v", inputs, hidden)
            context = vector(rt, size, project(rt, inner, hidden), kernel, scores)
        with enter_scope(rt, Const("attn_output_projection")):
            output = project(rt, Tuple((output, context)), size)
        return Tuple((output, Tuple((inner, context, window))))


class Highway(CellWrapper):
    """It opens no scope, so its gates lie beside its cell's scope."""

    @method("__call__")
    def step(
        self, rt: Runtime, /, inputs: Value, state: Value, scope: Value = NONE, **kwargs: Value
    ) -> Value:
        output, state = unpack_pair(rt, rt.call(self.inner, inputs, state, scope=scope))
        size = width(rt, inputs)

        def gate(name: str) -> Value:
            kernel = weight(rt, f"{name}_w", inputs, size, size)
            return vector(rt, size, inputs, kernel, weight(rt, f"{name}_b", inputs, size))

        carry, coupled = gate("carry"), self.option("_couple_carry_transform_gates")
        transform = rt.when(coupled, lambda: carry, lambda: gate("transform"))
        return Tuple((vector(rt, size, Tuple((output, carry, transform))), state))


_ATTENTION = LayerKind(
    "cell attn_length attn_size attn_vec_size input_size state_is_tuple=True reuse"
)
_HIGHWAY = LayerKind("cell couple_carry_transform_gates=True carry_bias_init")
models.cls("AttentionCellWrapper")(partial(WindowAttention, "AttentionCellWrapper", _ATTENTION))
models.cls("HighwayWrapper")(partial(Highway, "HighwayWrapper", _HIGHWAY))
