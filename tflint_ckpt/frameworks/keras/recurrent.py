"""Keras's recurrent layers and cells."""

from tflint_ckpt.core.inventory import Role
from tflint_ckpt.core.shape import Shape
from tflint_ckpt.frameworks.keras.layer import KerasLayer, define
from tflint_ckpt.frameworks.keras.layers import build_inside
from tflint_ckpt.frameworks.layers.building import input_tensors, output_tensor
from tflint_ckpt.frameworks.layers.kind import Kind, Setup
from tflint_ckpt.frameworks.layers.layer import first_shape, snake_case
from tflint_ckpt.frameworks.layers.recurrent import CONV_LSTM, KERAS_CELLS, CellKind
from tflint_ckpt.frameworks.layers.sequences import (
    all_steps,
    duration,
    one_step,
    time_axis,
    without_time,
    zero_state,
)
from tflint_ckpt.frameworks.layers.weightless import CONCATENATE, MERGE
from tflint_ckpt.frameworks.tensors import as_tensor, shape_value, tensor
from tflint_ckpt.frameworks.v1.graph import default_graph
from tflint_ckpt.frameworks.v1.names import Name
from tflint_ckpt.frameworks.v1.rnn.cells import pair
from tflint_ckpt.frameworks.v1.variables import Spec, create
from tflint_ckpt.interpreter.containers import List, Sequence, Tuple
from tflint_ckpt.interpreter.native import attribute, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import (
    NONE,
    Const,
    Elements,
    Unknown,
    Value,
    is_none,
    opaque,
)

models = Models()

_LOOP = "return_sequences return_state go_backwards stateful unroll time_major"


class Cell(KerasLayer):
    kind: CellKind

    def christen(self, rt: Runtime, name: Value) -> None:
        # TensorFlow 2 changed the default, and with it the rank of a GRU's bias.
        if "reset_after" in self.attributes and is_none(self.option("reset_after")):
            self.set_attribute(rt, "reset_after", NONE if rt.target.high < (2, 0) else Unknown())
        super().christen(rt, name)

    def new_weight(self, rt: Runtime, name: Name | None, spec: Spec, regularized: bool) -> Value:
        # Some releases of TensorFlow 2 put the cell's name between the layer's and the weight's.
        if name is not None and rt.target.high >= (2, 0):
            name = name._replace(certain=False)
        return super().new_weight(rt, name, spec, regularized)

    @attribute()
    def state_size(self, rt: Runtime) -> Value:
        return List([self.option("units")] * 2) if self.kind.has_memory else self.option("units")

    @attribute()
    def output_size(self, rt: Runtime) -> Value:
        return self.option("units")

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        x, sources = as_tensor(rt, inputs), Tuple((inputs, *args, *kwargs.values()))
        shape = None if self.doubt else self.kind.output(self.setup(rt, (x.shape,)))
        output = output_tensor(rt, shape, x.dtype, sources, self.own_variables)
        return Tuple((output, List([output] * (1 + self.kind.has_memory))))


class Loop(KerasLayer):
    """`RNN`, which runs the cell that it is given."""

    keywords = f"{KerasLayer.keywords} {_LOOP} input_length"

    def axis(self, rt: Runtime) -> int | None:
        return time_axis(rt, self.option("time_major"))

    def build_cell(self, rt: Runtime, step: Value) -> None:
        if isinstance(self.option("cell"), Sequence):
            rt.gap("a list of cells in a Keras `RNN` is not modelled")
        else:
            build_inside(rt, self.option("cell"), step)

    def call_cell(self, rt: Runtime, step: Value, initial: Value) -> Value:
        cell, x = self.option("cell"), as_tensor(rt, step)
        if isinstance(cell, Sequence):
            return opaque(step, cell)
        if is_none(initial):
            batch = Setup(rt, {}, (x.shape,)).size(0)
            initial = zero_state(rt, rt.getattr(cell, "state_size"), batch, x.dtype)
        states = initial if isinstance(initial.unwrap(), Sequence) else List([initial])
        return rt.invoke(cell, "call", step, states)

    @method()
    def build(self, rt: Runtime, input_shape: Value = NONE) -> None:
        self.build_cell(rt, shape_value(without_time(first_shape(rt, input_shape), self.axis(rt))))
        if self.option("stateful").truth(rt) is not False:
            rt.gap("the state variables of a stateful Keras layer are not modelled")

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        sequence, *others = input_tensors(rt, inputs)
        initial = List(others) if others else args[0] if args else kwargs.get("initial_state", NONE)
        axis = self.axis(rt)
        output, states = pair(rt, self.call_cell(rt, one_step(rt, sequence, axis), initial))
        result = rt.when(
            self.option("return_sequences"),
            lambda: all_steps(rt, output, duration(sequence, axis), axis, states),
            lambda: output,
        )
        return rt.when(
            self.option("return_state"),
            lambda: List(Elements((result,)).concat(states.elements(rt))),
            lambda: result,
        )


class Recurrent(Loop, Cell):
    """`LSTM` and its like, which are their own cell."""

    def christen(self, rt: Runtime, name: Value) -> None:
        # In Keras the cell is a layer apart, which uses up a number.
        self.next_name(rt, snake_case(f"{self.class_name}Cell"))
        super().christen(rt, name)

    def build_cell(self, rt: Runtime, step: Value) -> None:
        Cell.build(self, rt, step)

    def call_cell(self, rt: Runtime, step: Value, initial: Value) -> Value:
        return Cell.forward(self, rt, step, initial)


class ConvolutionalLSTM(Recurrent):
    def call_cell(self, rt: Runtime, step: Value, initial: Value) -> Value:
        if is_none(initial) and self.is_multi_backend(rt) is not False:
            # Up to Keras 2.2.5, the first state is a convolution with a variable full of zeros.
            setup = self.setup(rt, (as_tensor(rt, step).shape,))
            shape = (*setup.dims("kernel_size"), setup.channels, setup.dim("filters"))
            name = default_graph(rt).unique(rt, Name("Variable", certain=False))
            initial = create(rt, name, Spec(shape=shape, role=Role.OTHER))
        return super().call_cell(rt, step, initial)


class Bidirectional(KerasLayer):
    def christen(self, rt: Runtime, name: Value) -> None:
        forward = self.option("layer")
        backward = (
            forward if is_none(self.option("backward_layer")) else self.option("backward_layer")
        )
        for way, original in (("forward", forward), ("backward", backward)):
            self.set_attribute(rt, f"{way}_layer", _twin(rt, original, way))
        super().christen(rt, name)

    @property
    def directions(self) -> tuple[Value, Value]:
        return self.option("forward_layer"), self.option("backward_layer")

    @method()
    def build(self, rt: Runtime, input_shape: Value = NONE) -> None:
        for layer in self.directions:
            if isinstance(layer, KerasLayer):
                with default_graph(rt).naming(rt, layer.label):
                    build_inside(rt, layer, input_shape)

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        sequence, *others = input_tensors(rt, inputs)
        initial = opaque(*others, *args, *kwargs.values())
        results = [
            rt.invoke(layer, "call", sequence, initial if initial.symbolic else NONE)
            for layer in self.directions
        ]
        lists = [result.content.all for result in results if isinstance(result, List)]
        merged = self._merge(rt, [each[0] for each in lists] or results)
        states = [state for each in lists for state in each[1:]]
        return List(merged + states) if states or len(merged) > 1 else merged[0]

    def _merge(self, rt: Runtime, outputs: list[Value]) -> list[Value]:
        if is_none(self.option("merge_mode")):
            return outputs
        halves = [as_tensor(rt, output) for output in outputs]
        mode = self.setup(rt, ()).word("merge_mode")
        setup = Setup(rt, {"axis": Const(-1)}, tuple(half.shape for half in halves))
        shape: Shape = (
            None if mode is None else (CONCATENATE if mode == "concat" else MERGE).output(setup)
        )
        return [tensor(rt, shape, halves[0].dtype, halves)]


def _twin(rt: Runtime, layer: Value, way: str) -> Value:
    """An unbuilt copy for one direction, as Keras makes from the layer's configuration."""
    if not isinstance(layer, Recurrent):
        rt.gap("this layer inside `Bidirectional` is not modelled")
        return Unknown()
    twin = type(layer)(layer.package, layer.class_name, layer.kind)
    twin.attributes.update({k: v for k, v in layer.attributes.items() if k not in twin.attributes})
    twin.attributes["trainable"], twin.doubt = layer.option("trainable"), layer.doubt
    twin.christen(rt, Const(way))
    twin.label = layer.label._replace(text=f"{way}_{layer.label.text}")
    return twin


for _name, _kind in KERAS_CELLS.items():
    define(models, Recurrent, _kind, _name)
    define(models, Cell, _kind, f"{_name}Cell")
define(models, ConvolutionalLSTM, CONV_LSTM, "ConvLSTM2D")
define(models, Loop, Kind(f"cell {_LOOP}"), "RNN")
define(
    models, Bidirectional, Kind("layer merge_mode='concat' weights backward_layer"), "Bidirectional"
)
