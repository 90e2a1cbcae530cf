"""The layers of `tf.contrib.rnn` that take a whole sequence at once, time first."""

from functools import partial

from tflint_ckpt.frameworks.base.tensors import as_tensor
from tflint_ckpt.frameworks.layers.building import output_tensor
from tflint_ckpt.frameworks.layers.recurrent import BLOCK_FUSED_LSTM
from tflint_ckpt.frameworks.layers.sequences import all_steps, time_steps, without_time
from tflint_ckpt.frameworks.v1.layers import ScopedLayer
from tflint_ckpt.frameworks.v1.rnn.cells import state_tuple
from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.native import Builtin, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import FALSE, NONE, Value

models = Models("tf.contrib.rnn")


class BlockLstm(ScopedLayer):
    def attribute_name(self, parameter: str) -> str:
        return "_reuse" if parameter == "reuse" else super().attribute_name(parameter)

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        x, sources = as_tensor(rt, inputs), Tuple((inputs, *args, *kwargs.values()))
        shape = self.kind.output(self.layer_call(rt, (without_time(x.shape, 0),)))
        last = output_tensor(rt, shape, x.dtype, sources, self.own_variables)
        outputs = all_steps(rt, last, time_steps(x, 0), 0)
        return Tuple((outputs, rt.call(state_tuple(rt), last, last)))


models.cls("LSTMBlockFusedCell")(partial(BlockLstm, "LSTMBlockFusedCell", BLOCK_FUSED_LSTM))


@models.function("TimeReversedFusedRNN")
def time_reversed(rt: Runtime, cell: Value) -> Value:
    """The direction changes no name and no shape."""
    return cell


@models.function("FusedRNNCellAdaptor")
def adaptor(rt: Runtime, cell: Value, use_dynamic_rnn: Value = FALSE) -> Value:
    def run(
        rt: Runtime,
        inputs: Value,
        initial_state: Value = NONE,
        dtype: Value = NONE,
        sequence_length: Value = NONE,
        scope: Value = NONE,
    ) -> Value:
        # Both loops make the same variables, so the form of the input picks one.
        name = "static_rnn" if isinstance(inputs, List) else "dynamic_rnn"
        given = {"initial_state": initial_state, "dtype": dtype, "scope": scope}
        return rt.library.call(rt, f"tf.nn.{name}", cell, inputs, time_major=True, **given)

    return Builtin("tf.contrib.rnn.FusedRNNCellAdaptor", run)
