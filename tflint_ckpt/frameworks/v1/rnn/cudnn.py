"""The layers of `tf.contrib.cudnn_rnn`, which keep all their weights in one opaque variable.

A Saver over everything also writes those weights as the equivalent cells would name them.
"""

from collections.abc import Iterator
from functools import partial

from tflint_ckpt.core.identity import derive
from tflint_ckpt.core.inventory import Role
from tflint_ckpt.core.shape import Dim, Dims, shape_origins
from tflint_ckpt.frameworks.base.collections import SAVEABLE
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.scopes import AUTO_REUSE, current_scope
from tflint_ckpt.frameworks.base.tensors import as_tensor
from tflint_ckpt.frameworks.base.variables import VariableSpec
from tflint_ckpt.frameworks.layers.building import output_tensor
from tflint_ckpt.frameworks.layers.kind import LayerKind
from tflint_ckpt.frameworks.layers.layer import first_shape
from tflint_ckpt.frameworks.v1.get_variable import shared_variable
from tflint_ckpt.frameworks.v1.layers import ScopedLayer
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.native import attribute, method
from tflint_ckpt.interpreter.operators import identical
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, TRUE, Const, Value
from tflint_ckpt.libraries.numpy.array_info import as_dim, dim_value

models = Models("tf.contrib.cudnn_rnn")
models.define("unidirectional", "CUDNN_RNN_UNIDIRECTION")
models.define("bidirectional", "CUDNN_RNN_BIDIRECTION")

_KIND = LayerKind(
    """
    num_layers num_units input_mode='linear_input' direction='unidirectional' dropout=0.0 seed
    dtype kernel_initializer bias_initializer name
    """
)
_CELL_NAMES = {
    "CudnnLSTM": "cudnn_compatible_lstm_cell",
    "CudnnGRU": "cudnn_compatible_gru_cell",
    "CudnnRNNTanh": "basic_rnn_cell",
    "CudnnRNNRelu": "basic_rnn_cell",
}
_PLACES = {
    "unidirectional": ["rnn/multi_rnn_cell/cell_{}"],
    "bidirectional": [
        f"stack_bidirectional_rnn/cell_{{}}/bidirectional_rnn/{way}" for way in ("fw", "bw")
    ],
}


class CudnnLayer(ScopedLayer):
    def default_dtype(self, rt: Runtime) -> str | None:
        return "float32"

    def _ways(self, rt: Runtime) -> Dim:
        direction = self.option("direction")
        return Dim(len(_PLACES.get(direction.text(rt), ())) or None, direction.origins)

    @attribute()
    def num_dirs(self, rt: Runtime) -> Value:
        return dim_value(self._ways(rt))

    def _cell_weights(self, depth: Dim, units: Dim) -> Iterator[tuple[str, Dims]]:
        if self.class_name == "CudnnGRU":
            kernels = {
                "gates/": (depth + units, units * 2),
                "candidate/input_projection/": (depth, units),
                "candidate/hidden_projection/": (units, units),
            }
        else:
            kernels = {"": (depth + units, units * (4 if self.class_name == "CudnnLSTM" else 1))}
        for part, shape in kernels.items():
            yield f"{part}kernel", shape
            yield f"{part}bias", shape[1:]

    def _add_cells(self, rt: Runtime, depth: Dim, units: Dim, layers: Dim) -> None:
        places = _PLACES.get(self.option("direction").text(rt))
        if places is None or layers.size is None:
            message = f"the layers of this `{self.class_name}` are not known"
            rt.gap(message, identity=derive(self.label.text, self._sizes(rt, depth).identity))
            return
        for index in range(layers.size):
            for place in places:
                for name, shape in self._cell_weights(depth, units):
                    spec = VariableSpec(
                        shape=shape,
                        dtype=self.dtype_name(rt),
                        trainable=False,
                        collections=(SAVEABLE,),
                        role=Role.OTHER,
                    )
                    key = f"{place.format(index)}/{_CELL_NAMES[self.class_name]}/{name}"
                    shared_variable(rt, key, spec)
            depth = units * len(places)

    def _sizes(self, rt: Runtime, depth: Dim) -> Dim:
        """The length of the opaque variable, which only cuDNN can compute."""
        counts = (as_dim(self.option(name)) for name in ("num_layers", "num_units"))
        sizes = (depth, self._ways(rt), *counts)
        mode = self.option("input_mode")
        identity = derive(
            _CELL_NAMES[self.class_name],
            mode.value if isinstance(mode, Const) else mode.identity,
            *(size.measure for size in sizes),
        )
        return Dim(None, shape_origins(sizes), identity)

    @method()
    def build(self, rt: Runtime, input_shape: Value = NONE) -> None:
        if self.option("built").truth(rt):
            return
        depth = self.layer_call(rt, (first_shape(rt, input_shape),)).size(-1)
        spec = VariableSpec(shape=(self._sizes(rt, depth),), dtype=self.dtype_name(rt))
        reuse = current_scope(rt).reuse
        with self.uncertain(rt):
            kernel = self.add_own_weight(rt, Name("opaque_kernel"), spec, regularized=False)
            self.set_attribute(rt, "kernel", kernel)
            if identical(reuse, AUTO_REUSE) or not reuse.truth(rt):
                units, layers = (as_dim(self.option(n)) for n in ("num_units", "num_layers"))
                self._add_cells(rt, depth, units, layers)
        self.set_attribute(rt, "built", TRUE)

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        x, sources = as_tensor(rt, inputs), Tuple((inputs, *args, *kwargs.values()))
        call, ways = self.layer_call(rt, (x.shape,)), self._ways(rt)
        units = call.dim("num_units")
        outputs, state = (
            output_tensor(rt, shape, x.dtype, sources, self.own_variables)
            for shape in (
                (call.size(0), call.size(1), units * ways),
                (call.dim("num_layers") * ways, call.size(1), units),
            )
        )
        return Tuple((outputs, Tuple([state] * (2 if self.class_name == "CudnnLSTM" else 1))))


for _name in _CELL_NAMES:
    models.cls(_name)(partial(CudnnLayer, _name, _KIND))
