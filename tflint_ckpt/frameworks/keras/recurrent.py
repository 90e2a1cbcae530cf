"""Keras's recurrent layers and cells."""

from functools import partial

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.inventory import Role
from tflint_ckpt.core.shape import Shape
from tflint_ckpt.frameworks.base.eager import Eager, is_eager
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.tensor_shapes import TensorShape
from tflint_ckpt.frameworks.base.tensors import Tensor, as_tensor, tensor
from tflint_ckpt.frameworks.base.variables import VariableSpec, create, new_variable
from tflint_ckpt.frameworks.keras.built_in import BuiltInLayer, CompositeLayer
from tflint_ckpt.frameworks.keras.layer import KerasLayer, define
from tflint_ckpt.frameworks.keras.naming import snake_name
from tflint_ckpt.frameworks.layers.building import input_tensors, output_tensor
from tflint_ckpt.frameworks.layers.kind import LayerCall, LayerKind
from tflint_ckpt.frameworks.layers.layer import BASE, first_shape
from tflint_ckpt.frameworks.layers.recurrent import (
    CUDNN_LAYERS,
    KERAS_CELLS,
    CellKind,
    convolutional_lstm,
)
from tflint_ckpt.frameworks.layers.sequences import (
    all_steps,
    one_step,
    time_axis,
    time_steps,
    unpack_pair,
    without_time,
    zero_state,
)
from tflint_ckpt.frameworks.layers.weightless import CONCATENATE, MERGE
from tflint_ckpt.frameworks.objects.graph import Trackable
from tflint_ckpt.interpreter.containers import List, Sequence, Tuple
from tflint_ckpt.interpreter.native import attribute, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import bind
from tflint_ckpt.interpreter.values import (
    NONE,
    TRUE,
    Args,
    Const,
    Elements,
    Kwargs,
    Unknown,
    Value,
    is_none,
    opaque,
)
from tflint_ckpt.libraries.numpy.array_info import as_dim, as_shape

models = Models()

_LOOP = "return_sequences return_state go_backwards stateful unroll time_major"
_REGULARIZERS = ("kernel_regularizer", "bias_regularizer")


class KerasCell(BuiltInLayer):
    kind: CellKind

    def set_name(self, rt: Runtime, name: Value) -> None:
        if "reset_after" in self.attributes and is_none(self.option("reset_after")):
            self.set_attribute(rt, "reset_after", self._resets_after(rt))
        super().set_name(rt, name)

    def _resets_after(self, rt: Runtime) -> Value:
        """TensorFlow 2 changed the default, but not in `compat.v1`. It sets the bias's rank."""
        if not rt.has(Behaviour.GRU_RESETS_AFTER) or self.is_multi_backend(rt):
            return NONE
        if rt.state(Eager).has_v1_keras:
            return Unknown()
        return TRUE if is_eager(rt) else Unknown()

    def new_weight(
        self, rt: Runtime, name: Name | None, spec: VariableSpec, regularized: bool
    ) -> Value:
        # In a graph the name is the key, and the cell's part in it differs between releases.
        if name is not None and rt.env.may_have(Behaviour.CELL_SCOPE_VARIES) and not is_eager(rt):
            name = name._replace(certain=False)
        return super().new_weight(rt, name, spec, regularized)

    @attribute()
    def state_size(self, rt: Runtime) -> Value:
        size = self.output_size(rt)
        return List([size] * 2) if self.kind.has_memory else size

    @attribute()
    def output_size(self, rt: Runtime) -> Value:
        return self.option("filters" if self.kind.rank else "units")

    @method()
    def get_initial_state(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
        batch = as_dim(kwargs.get("batch_size", NONE))
        return zero_state(rt, self.state_size(rt), batch, self.dtype_name(rt))

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        return _advance(rt, self, self.kind, inputs, Tuple((inputs, *args, *kwargs.values())))


def _advance(
    rt: Runtime, layer: BuiltInLayer, kind: CellKind, step: Value, sources: Value
) -> Value:
    """The output and the states after one step of a layer that holds a cell's weights."""
    x = as_tensor(rt, step)
    shape = None if layer.uncertainty else kind.output(layer.layer_call(rt, (x.shape,)))
    dtype = layer.dtype_name(rt) if is_eager(rt) else x.dtype
    output = output_tensor(rt, shape, dtype, sources, layer.own_variables)
    return Tuple((output, List([output] * (1 + kind.has_memory))))


def _step(rt: Runtime, cell: Value, x: Value, states: Value) -> Value:
    """One step of a cell, from zeros when there are no states."""
    if is_none(states):
        first = as_tensor(rt, x)
        batch = LayerCall(rt, {}, (first.shape,)).size(0)
        states = zero_state(rt, rt.getattr(cell, "state_size"), batch, first.dtype)
    listed = states if isinstance(states.unwrap(), Sequence) else List([states])
    return rt.invoke(cell, "call", x, listed)


class StackedCells(CompositeLayer):
    def stacked(self, rt: Runtime) -> tuple[Value, ...]:
        cells, rest, _ = self.option("cells").elements(rt)
        if rest is not None:
            rt.gap("the number of stacked cells is not known")
        return cells

    @attribute()
    def state_size(self, rt: Runtime) -> Value:
        return Tuple(rt.getattr(cell, "state_size") for cell in self.stacked(rt))

    @method()
    def build(self, rt: Runtime, input_shape: Value = NONE) -> None:
        batch = LayerCall(rt, {}, (first_shape(rt, input_shape),)).size(0)
        for cell in self.stacked(rt):
            self.build_inner(rt, cell, input_shape, scoped=rt.env.may_have(Behaviour.SCOPES_CELLS))
            size = as_shape(rt, cell.attribute(rt, "output_size") or Unknown())
            input_shape = TensorShape(size and (batch, *size))
        self.set_attribute(rt, "built", TRUE)

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        before, after = args[0] if args else kwargs.get("states", NONE), []
        for index, cell in enumerate(self.stacked(rt)):
            inputs, states = unpack_pair(rt, _step(rt, cell, inputs, before.item(rt, Const(index))))
            after.append(states)
        return Tuple((inputs, List(after)))


class Rnn(CompositeLayer):
    """`RNN`, which runs the cell that it is given."""

    keywords = f"{KerasLayer.keywords} {_LOOP} input_length zero_output_for_mask use_cudnn"

    def set_name(self, rt: Runtime, name: Value) -> None:
        self.set_attribute(rt, "cell", self.make_cell(rt))
        super().set_name(rt, name)

    def make_cell(self, rt: Runtime) -> Value:
        cell = self.option("cell")
        several = isinstance(cell, Sequence)
        return self.sublayer(rt, "StackedRNNCells", cells=cell) if several else cell

    def axis(self, rt: Runtime) -> int | None:
        return time_axis(rt, self.option("time_major"))

    @method()
    def build(self, rt: Runtime, input_shape: Value = NONE) -> None:
        step = TensorShape(without_time(first_shape(rt, input_shape), self.axis(rt)))
        scoped = rt.env.may_have(Behaviour.SCOPES_CELLS) and not self.kind.rank
        self.build_inner(rt, self.option("cell"), step, scoped=scoped)
        self.note_state_gap(rt)
        self.set_attribute(rt, "built", TRUE)

    def note_state_gap(self, rt: Runtime) -> None:
        if self.option("stateful").truth(rt) is not False and not is_eager(rt):
            rt.gap("the state variables of a stateful Keras layer in a graph are not modelled")

    def advance(self, rt: Runtime, step: Value, states: Value) -> Value:
        return _step(rt, self.option("cell"), step, states)

    def first_states(self, rt: Runtime, step: Value) -> Value:
        return NONE

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        sequence, *others = input_tensors(rt, inputs)
        initial = List(others) if others else args[0] if args else kwargs.get("initial_state", NONE)
        axis = self.axis(rt)
        step = one_step(rt, sequence, axis)
        initial = self.first_states(rt, step) if is_none(initial) else initial
        output, states = unpack_pair(rt, self.advance(rt, step, initial))
        if is_none(self.option("states")) and self.option("stateful").truth(rt) is not False:
            rt.when(self.option("stateful"), partial(self._remember, rt, states))
        result = rt.when(
            self.option("return_sequences"),
            lambda: all_steps(rt, output, time_steps(sequence, axis), axis, states),
            lambda: output,
        )
        listed = states if isinstance(states.unwrap(), Sequence | Unknown) else List([states])
        return rt.when(
            self.option("return_state"),
            lambda: List(Elements((result,)).concat(listed.elements(rt))),
            lambda: result,
        )

    def _remember(self, rt: Runtime, states: Value) -> None:
        # They are not among the weights, and only Keras 3 lets a checkpoint find them.
        if self.is_keras_3(rt):
            self.set_attribute(rt, "states", _state_variables(rt, states))


def _state_variables(rt: Runtime, states: Value) -> Value:
    if not isinstance(states, Sequence):
        like = as_tensor(rt, states)
        spec = VariableSpec(shape=like.shape, dtype=like.dtype, trainable=False, role=Role.OTHER)
        return new_variable(rt, Name("rnn_state"), spec)
    holder = Trackable()
    for index, state in enumerate(states.content.items):
        holder.set_attribute(rt, str(index), _state_variables(rt, state))
    return holder


class BuiltInRnn(Rnn):
    """`LSTM` and its like, which make their own cell."""

    def run(self, rt: Runtime, inputs: Value, args: Args, kwargs: Kwargs) -> Value:
        return super().run(rt, _as_sequence(rt, self, inputs), args, kwargs)

    def make_cell(self, rt: Runtime) -> Value:
        stem = "ConvLSTM" if self.kind.rank else self.class_name
        cell = KerasCell(self.package, f"{stem}Cell", self.kind)
        names = (*self.kind.parameters, *_REGULARIZERS, "trainable")
        given = {name: self.option(name) for name in names}
        # Earlier releases number the cells, as they do all layers.
        if rt.env.may_have(Behaviour.CELLS_HAVE_FIXED_NAMES):
            given["name"] = Const(snake_name(rt, self.package, cell.class_name))
        with self.uncertain(rt):
            cell.initialize(rt, dtype=self.option("_dtype"), **given)
        return cell

    def first_states(self, rt: Runtime, step: Value) -> Value:
        cell = self.option("cell")
        if not (self.kind.rank and isinstance(cell, KerasCell)) or is_eager(rt):
            return NONE
        if not self.is_multi_backend(rt):
            return NONE
        # Up to Keras 2.2.5, the first state is a convolution with a variable full of zeros.
        call = cell.layer_call(rt, (as_tensor(rt, step).shape,))
        shape = (*call.dims("kernel_size"), call.channels, call.dim("filters"))
        name = default_graph(rt).unique(rt, Name("Variable", certain=False))
        return create(rt, name, VariableSpec(shape=shape, role=Role.OTHER))


class CudnnRnn(Rnn):
    """`CuDNNLSTM` and `CuDNNGRU`, which hold their weights themselves."""

    kind: CellKind

    def make_cell(self, rt: Runtime) -> Value:
        return NONE

    @method()
    def build(self, rt: Runtime, input_shape: Value = NONE) -> None:
        BuiltInLayer.build(self, rt, input_shape)
        self.note_state_gap(rt)

    def advance(self, rt: Runtime, step: Value, states: Value) -> Value:
        return _advance(rt, self, self.kind, step, Tuple((step, states)))


class Bidirectional(CompositeLayer):
    @method("__init__")
    def initialize(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> None:
        given = bind(self.kind.signature, args, kwargs)
        layer, backward = given["layer"], given["backward_layer"]
        self.set_attribute(rt, "forward_layer", _renamed(rt, _copy(rt, layer), "forward"))
        if is_none(backward):
            second = _renamed(rt, _copy(rt, layer), "backward")
        else:
            second = backward if self.is_keras_3(rt) else _renamed(rt, backward, "backward")
        self.set_attribute(rt, "backward_layer", second)
        # The layer that it was given is only a pattern, which Keras does not track.
        super().initialize(rt, **given | {"layer": NONE, "backward_layer": NONE})
        self.arguments = self.arguments | {"layer": layer, "backward_layer": backward}

    @property
    def directions(self) -> tuple[Value, Value]:
        return self.option("forward_layer"), self.option("backward_layer")

    def run(self, rt: Runtime, inputs: Value, args: Args, kwargs: Kwargs) -> Value:
        return super().run(rt, _as_sequence(rt, self.directions[0], inputs), args, kwargs)

    @method()
    def build(self, rt: Runtime, input_shape: Value = NONE) -> None:
        for layer in self.directions:
            self.build_inner(rt, layer, input_shape, scoped=True)
        self.set_attribute(rt, "built", TRUE)

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        sequence, *others = input_tensors(rt, inputs)
        initial = opaque(*others, *args[:1], kwargs.get("initial_state", NONE))
        results = [
            rt.invoke(layer, "call", sequence, initial_state=initial if initial.symbolic else NONE)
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
        mode = self.layer_call(rt, ()).word("merge_mode")
        call = LayerCall(rt, {"axis": Const(-1)}, tuple(half.shape for half in halves))
        shape: Shape = (
            None if mode is None else (CONCATENATE if mode == "concat" else MERGE).output(call)
        )
        return [tensor(rt, shape, halves[0].dtype, halves)]


def _as_sequence(rt: Runtime, layer: Value, inputs: Value) -> Value:
    """An `LSTM` and its like accept only three axes, so an input of unknown rank has those."""
    is_plain = isinstance(layer, BuiltInRnn) and not layer.kind.rank
    if is_plain and isinstance(inputs, Tensor):
        inputs.learn_rank(rt, 3)
    return inputs


def _copy(rt: Runtime, layer: Value) -> Value:
    if isinstance(inner := layer.unwrap(), KerasLayer):
        return inner.fresh_copy(rt)
    rt.gap("the layer inside `Bidirectional` is not known")
    return Unknown()


def _renamed(rt: Runtime, layer: Value, way: str) -> Value:
    if isinstance(inner := layer.unwrap(), KerasLayer):
        inner.label = inner.label._replace(text=f"{way}_{inner.label.text}")
    return layer


for _name, _kind in KERAS_CELLS.items():
    define(models, BuiltInRnn, _kind, _name)
    define(models, KerasCell, _kind, f"{_name}Cell")
for _name, _kind in CUDNN_LAYERS.items():
    define(models, CudnnRnn, _kind, _name)
for _rank in (1, 2, 3):
    define(models, BuiltInRnn, convolutional_lstm(_rank), f"ConvLSTM{_rank}D")
define(models, KerasLayer, BASE, "AbstractRNNCell")
define(models, StackedCells, LayerKind("cells"), "StackedRNNCells")
define(models, Rnn, LayerKind(f"cell {_LOOP}"), "RNN")
define(
    models,
    Bidirectional,
    LayerKind("layer merge_mode='concat' weights backward_layer"),
    "Bidirectional",
)
