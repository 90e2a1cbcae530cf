"""`tf.nn.rnn_cell`. A cell is a layer, so it keeps the scope of its first call."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.identity import identity_of
from tflint_ckpt.core.inventory import Hides
from tflint_ckpt.core.shape import Dim
from tflint_ckpt.frameworks.base.dtypes import as_dtype
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.scopes import current_scope, enter_scope
from tflint_ckpt.frameworks.base.tensors import as_tensor, tensor
from tflint_ckpt.frameworks.base.variables import VariableSpec
from tflint_ckpt.frameworks.layers.building import apply_optional, output_tensor
from tflint_ckpt.frameworks.layers.kind import LayerKind
from tflint_ckpt.frameworks.layers.layer import BASE
from tflint_ckpt.frameworks.layers.recurrent import FUSED_CELLS, CellKind
from tflint_ckpt.frameworks.layers.sequences import first_tensor, unpack_pair, zero_state
from tflint_ckpt.frameworks.v1.get_variable import shared_variable
from tflint_ckpt.frameworks.v1.layers import ScopedLayer
from tflint_ckpt.frameworks.v1.rnn.projections import OLD_NAMES, project
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.identities import identify
from tflint_ckpt.interpreter.native import attribute, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, TRUE, Const, Value, is_none, join_all, opaque
from tflint_ckpt.libraries.numpy.array_info import as_dim, dim_value

models = Models("tf")
for _private in ("python", "ops", "rnn", "rnn_cell", "core_rnn_cell", "lstm_ops"):
    models.alias("tf.contrib.rnn", f"tf.contrib.rnn.{_private}")
for _name in ("CudnnCompatibleLSTMCell", "CudnnCompatibleGRUCell"):
    models.alias(f"tf.contrib.rnn.{_name}", f"tf.contrib.cudnn_rnn.{_name}")

_SHARDS = {"kernel": "_num_unit_shards", "projection/kernel": "_num_proj_shards"}


class _RecordTypes(dict[str, Value]):
    """The library's named tuples, which each run defines for itself."""


def record_type(rt: Runtime, name: str, fields: str) -> Value:
    known = rt.state(_RecordTypes)
    if name not in known:
        with rt.heap.preexisting():
            known[name] = rt.library.call(rt, "collections.namedtuple", name, fields)
    return known[name]


def _public(name: str) -> tuple[str, str]:
    return f"nn.rnn_cell.{name}", f"contrib.rnn.{name}"


@models.provider(*_public("LSTMStateTuple"))
def state_tuple(rt: Runtime) -> Value:
    return record_type(rt, "LSTMStateTuple", "c h")


@models.function(*_public("_zero_state_tensors"))
def zero_tensors(rt: Runtime, state_size: Value, batch_size: Value, dtype: Value) -> Value:
    return zero_state(rt, state_size, as_dim(batch_size), as_dtype(dtype))


@models.function("nn.rnn_cell.assert_like_rnncell")
def assert_like_cell(rt: Runtime, cell_name: Value, cell: Value) -> None:
    """The program's own decoders and wrappers check their arguments with it."""


@models.cls(*_public("RNNCell"))
class RnnCell(ScopedLayer):
    types: tuple[str, ...] = (*(f"tf.{name}" for name in _public("RNNCell")), *ScopedLayer.types)

    def __init__(self, class_name: str = "RNNCell", kind: LayerKind = BASE) -> None:
        super().__init__(class_name, kind)
        self.types = (*(f"tf.{name}" for name in _public(class_name)), *self.types)

    def attribute_name(self, parameter: str) -> str:
        return parameter if parameter == "trainable" else f"_{parameter.lstrip('_')}"

    def blank_copy(self) -> "RnnCell | None":
        if not is_none(self.option("_scope")):
            return None
        twin = type(self)(self.class_name, self.kind)
        twin.label, twin.stem = self.label, self.stem
        twin.named, twin.uncertainty = self.named, self.uncertainty
        return twin

    @method("__call__")
    def step(
        self, rt: Runtime, /, inputs: Value, state: Value, scope: Value = NONE, **kwargs: Value
    ) -> Value:
        with enter_scope(rt, current_scope(rt) if is_none(scope) else scope) as entered:
            return self.run(rt, inputs, (state,), {"scope": scope if is_none(scope) else entered})

    @method("zero_state")
    def zeros(self, rt: Runtime, batch_size: Value, dtype: Value) -> Value:
        size = rt.getattr(self.owner, "state_size")
        return zero_state(rt, size, as_dim(batch_size), as_dtype(dtype))


@models.cls(*_public("LayerRNNCell"))
class LayerCell(RnnCell):
    @method("__call__")
    def step(
        self, rt: Runtime, /, inputs: Value, state: Value, scope: Value = NONE, **kwargs: Value
    ) -> Value:
        return self.run(rt, inputs, (state,), {"scope": scope, **kwargs})


class FusedCell(LayerCell):
    kind: CellKind

    def set_name(self, rt: Runtime, name: Value) -> None:
        if not rt.env.may_have(Behaviour.NAMES_CELL_KERNELS):
            self.uncertainty = OLD_NAMES
        super().set_name(rt, name)

    def new_weight(
        self, rt: Runtime, name: Name | None, spec: VariableSpec, regularized: bool
    ) -> Value:
        if name and name.text in _SHARDS and not is_none(self.option(_SHARDS[name.text])):
            spec = replace(spec, partitioned=True)
        offset = self.option("_forget_bias")
        if "forget_bias" in self.kind.parameters and isinstance(offset, Const):
            given = 1.0 if offset.value is None else offset.value
            spec = replace(spec, forget_bias=given if isinstance(given, int | float) else None)
        return super().new_weight(rt, name, spec, regularized)

    def _state(self, rt: Runtime, whole: Callable[[Value], Value]) -> Value:
        """Its state, given how to make one part from the part's size."""
        memory, output = self.option("_num_units"), self.output_size(rt)
        if not self.kind.has_memory:
            return whole(output)
        return rt.when(
            self.attributes.own("_state_is_tuple") or TRUE,
            lambda: rt.call(state_tuple(rt), whole(memory), whole(output)),
            lambda: whole(dim_value(as_dim(memory) + as_dim(output))),
        )

    @attribute()
    def output_size(self, rt: Runtime) -> Value:
        projected = self.option("_num_proj")
        return self.option("_num_units") if is_none(projected) else projected

    @attribute()
    def state_size(self, rt: Runtime) -> Value:
        return self._state(rt, lambda size: size)

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        x, sources = as_tensor(rt, inputs), Tuple((inputs, *args, *kwargs.values()))
        batch = self.layer_call(rt, (x.shape,)).size(0)

        def result(size: Value) -> Value:
            return output_tensor(rt, (batch, as_dim(size)), x.dtype, sources, self.own_variables)

        return Tuple((result(self.output_size(rt)), self._state(rt, result)))


class MultiCell(RnnCell):
    def _each(self, rt: Runtime, action: Callable[[Value], Value]) -> Value:
        parts = Tuple(self.option("_cells").elements(rt).map(action))
        return parts if self.option("_state_is_tuple").truth(rt) else opaque(parts)

    @attribute()
    def state_size(self, rt: Runtime) -> Value:
        return self._each(rt, lambda cell: rt.getattr(cell, "state_size"))

    @attribute()
    def output_size(self, rt: Runtime) -> Value:
        return rt.getattr(self.option("_cells").item(rt, Const(-1)), "output_size")

    @method("zero_state")
    def zeros(self, rt: Runtime, batch_size: Value, dtype: Value) -> Value:
        return self._each(rt, lambda cell: rt.invoke(cell, "zero_state", batch_size, dtype))

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        items, rest, origins = self.option("_cells").elements(rt)
        state, states = join_all((*args, *kwargs.values())), []
        nested = self.option("_state_is_tuple").truth(rt)
        with rt.paths.depending(origins):
            for index, cell in enumerate(items):
                own = state.item(rt, Const(index)) if nested else opaque(state)
                with enter_scope(rt, Const(f"cell_{index}")):
                    inputs, own = unpack_pair(rt, rt.call(cell, inputs, own))
                states.append(own)
        if rest is not None:
            identity = identify(rt, self.option("_cells"), inputs, self.option("_state_is_tuple"))
            message = "the number of cells in this `MultiRNNCell` is not known"
            rt.gap(message, hides=Hides.VARIABLES, identity=identity)
            results = opaque(inputs), opaque(*states)
            return Tuple(
                result.labelled(identity_of([identity, index])) if identity else result
                for index, result in enumerate(results)
            )
        return Tuple((inputs, Tuple(states) if nested else opaque(*states)))


class CellWrapper(RnnCell):
    """A cell around another one, whose state it shares."""

    @property
    def inner(self) -> Value:
        return self.option("_cell")

    @attribute()
    def state_size(self, rt: Runtime) -> Value:
        return rt.getattr(self.inner, "state_size")

    @attribute()
    def output_size(self, rt: Runtime) -> Value:
        return self.attributes.own("_output_size") or rt.getattr(self.inner, "output_size")

    @method("zero_state")
    def zeros(self, rt: Runtime, batch_size: Value, dtype: Value) -> Value:
        return rt.invoke(self.inner, "zero_state", batch_size, dtype)


class TransparentWrapper(CellWrapper):
    """It opens no scope, so adding dropout renames nothing."""

    @method("__call__")
    def step(
        self, rt: Runtime, /, inputs: Value, state: Value, scope: Value = NONE, **kwargs: Value
    ) -> Value:
        output, state = unpack_pair(rt, rt.call(self.inner, inputs, state, scope=scope))
        if not is_none(merge := self.option("_residual_fn")):
            output = rt.call(merge, inputs, output)
        return Tuple((output, state))


class ProjectingWrapper(CellWrapper):
    def _project(self, rt: Runtime, value: Value, units: Value) -> Value:
        projected = project(rt, value, as_dim(units))
        return apply_optional(rt, self.option("_activation"), projected)

    def _embed(self, rt: Runtime, ids: Value, state: Value) -> Value:
        shape = tuple(as_dim(self.option(f"_embedding_{part}")) for part in ("classes", "size"))
        dtype = first_tensor(state).dtype
        table = shared_variable(rt, "embedding", VariableSpec(shape=shape, dtype=dtype))
        return tensor(rt, (Dim(), shape[1]), dtype, [table], [ids])

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        state = join_all((*args, *kwargs.values()))
        if "_embedding_size" in self.attributes:
            inputs = self._embed(rt, inputs, state)
        if units := self.attributes.own("_num_proj"):
            inputs = self._project(rt, inputs, units)
        output, state = unpack_pair(rt, rt.call(self.inner, inputs, state))
        if units := self.attributes.own("_output_size"):
            output = self._project(rt, output, units)
        return Tuple((output, state))


_CELLS: dict[str, tuple[type[RnnCell], LayerKind]] = {
    **{name: (FusedCell, kind) for name, kind in FUSED_CELLS.items()},
    "MultiRNNCell": (MultiCell, LayerKind("cells state_is_tuple=True")),
    "DropoutWrapper": (
        TransparentWrapper,
        LayerKind(
            """
            cell input_keep_prob output_keep_prob state_keep_prob variational_recurrent input_size
            dtype seed dropout_state_filter_visitor
            """
        ),
    ),
    "ResidualWrapper": (TransparentWrapper, LayerKind("cell residual_fn")),
    "CompiledWrapper": (TransparentWrapper, LayerKind("cell compile_stateful")),
    "DeviceWrapper": (TransparentWrapper, LayerKind("cell device")),
    "OutputProjectionWrapper": (ProjectingWrapper, LayerKind("cell output_size activation reuse")),
    "InputProjectionWrapper": (
        ProjectingWrapper,
        LayerKind("cell num_proj activation input_size reuse"),
    ),
    "EmbeddingWrapper": (
        ProjectingWrapper,
        LayerKind("cell embedding_classes embedding_size initializer reuse"),
    ),
}
for _name, (_class, _kind) in _CELLS.items():
    models.cls(*_public(_name))(partial(_class, _name, _kind))
