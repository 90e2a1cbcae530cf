"""`ConvLSTMCell`, whose state is an image."""

from functools import partial

from tflint_ckpt.core.shape import Dim
from tflint_ckpt.frameworks.base.tensor_shapes import TensorShape
from tflint_ckpt.frameworks.base.tensors import as_tensor
from tflint_ckpt.frameworks.base.variables import VariableSpec
from tflint_ckpt.frameworks.layers.building import output_tensor
from tflint_ckpt.frameworks.layers.kind import LayerKind
from tflint_ckpt.frameworks.v1.get_variable import shared_variable
from tflint_ckpt.frameworks.v1.rnn.cells import RnnCell, state_tuple
from tflint_ckpt.frameworks.v1.rnn.projections import weight, width
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.native import attribute, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value
from tflint_ckpt.libraries.numpy.array_info import as_dim, as_shape

models = Models("tf.contrib.rnn")


class ConvolutionalCell(RnnCell):
    @attribute()
    def output_size(self, rt: Runtime) -> Value:
        image = as_shape(rt, self.option("_input_shape"))
        return TensorShape(image and (*image[:-1], as_dim(self.option("_output_channels"))))

    @attribute()
    def state_size(self, rt: Runtime) -> Value:
        return rt.call(state_tuple(rt), self.output_size(rt), self.output_size(rt))

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        x, channels = as_tensor(rt, inputs), as_dim(self.option("_output_channels"))
        window = as_shape(rt, self.option("_kernel_shape"))
        # With a skip connection, the depth of the state depends on the step.
        depth = channels if self.option("_skip_connection").truth(rt) is False else Dim()
        sizes = window and (*window, width(rt, inputs) + depth, channels * 4)
        kernel = shared_variable(rt, "kernel", VariableSpec(shape=sizes, dtype=x.dtype))
        bias = rt.when(self.option("_use_bias"), lambda: weight(rt, "biases", inputs, channels * 4))
        sources = Tuple((inputs, *args, *kwargs.values()))
        shape = x.shape and (*x.shape[:-1], depth)
        output = output_tensor(rt, shape, x.dtype, sources, (kernel, bias))
        return Tuple((output, rt.call(state_tuple(rt), output, output)))


_SIGNATURE = """
    conv_ndims input_shape output_channels kernel_shape use_bias=True skip_connection=False
    forget_bias initializers
"""
_SIGNATURES = {
    "ConvLSTMCell": f"{_SIGNATURE} name='conv_lstm_cell'",
    **{f"Conv{n}DLSTMCell": f"name='conv_{n}d_lstm_cell' {_SIGNATURE}" for n in (1, 2, 3)},
}
for _name, _signature in _SIGNATURES.items():
    models.cls(_name)(partial(ConvolutionalCell, _name, LayerKind(_signature)))
