"""Recurrent cells. TF1's multiply input and state by one kernel, and Keras's by two."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from tflint_ckpt.core.shape import Dim, Dims, Shape
from tflint_ckpt.frameworks.layers.conditions import is_given, unless
from tflint_ckpt.frameworks.layers.kind import LayerCall, LayerKind, Weight
from tflint_ckpt.frameworks.layers.linear import slide
from tflint_ckpt.interpreter.values import TRUE, is_none


@dataclass(frozen=True)
class CellKind(LayerKind):
    """Its input and output are those of one step."""

    has_memory: bool = False
    """Whether its state is a pair of memory and output, as an LSTM's is."""


def _affine(call: LayerCall, gates: int, prefix: str = "") -> list[Weight]:
    width = call.dim("num_units") * gates
    return [
        Weight(f"{prefix}kernel", (call.size(-1) + _output_size(call), width)),
        Weight(f"{prefix}bias", (width,)),
    ]


def _output_size(call: LayerCall) -> Dim:
    return call.dim("num_units" if is_none(call["num_proj"]) else "num_proj")


def _lstm_weights(call: LayerCall) -> Iterator[Weight]:
    units = call.dim("num_units")
    yield from _affine(call, 4)
    peepholes = call["use_peepholes" if "use_peepholes" in call.arguments else "use_peephole"]
    for gate in "fio":
        yield Weight(f"w_{gate}_diag", (units,), peepholes)
    yield Weight("projection/kernel", (units, _output_size(call)), is_given(call["num_proj"]))


def _gru_weights(call: LayerCall) -> list[Weight]:
    return _affine(call, 2, "gates/") + _affine(call, 1, "candidate/")


def _block_gru_weights(call: LayerCall) -> Iterator[Weight]:
    for name, weight in zip(("w_ru", "b_ru", "w_c", "b_c"), _gru_weights(call), strict=True):
        yield weight._replace(name=name)


def _compatible_gru_weights(call: LayerCall) -> Iterator[Weight]:
    units = call.dim("num_units")
    yield from _affine(call, 2, "gates/")
    yield Weight("candidate/input_projection/kernel", (call.size(-1), units))
    yield Weight("candidate/hidden_projection/kernel", (units, units))
    for part in ("input", "hidden"):
        yield Weight(f"candidate/{part}_projection/bias", (units,))


def _normalized_lstm_weights(call: LayerCall) -> Iterator[Weight]:
    kernel, bias = _affine(call, 4)
    yield kernel
    yield bias._replace(when=unless(call.rt, call["layer_norm"], TRUE))
    for gate in ("input", "transform", "forget", "output", "state"):
        for name in ("gamma", "beta"):
            yield Weight(f"{gate}/{name}", (call.dim("num_units"),), call["layer_norm"])


def _coupled_lstm_weights(call: LayerCall) -> Iterator[Weight]:
    if any(call.dim(f"num_{part}_shards").size != 1 for part in ("unit", "proj")):
        call.rt.gap("the shards of this cell are not modelled")
    (kernel, bias), units = _affine(call, 3), call.dim("num_units")
    yield from (kernel._replace(name="W_0"), bias._replace(name="B"))
    for gate in "FO":
        yield Weight(f"W_{gate}_diag", (units,), call["use_peepholes"])
    yield Weight("W_P_0", (units, _output_size(call)), is_given(call["num_proj"]))


def _nas_weights(call: LayerCall) -> Iterator[Weight]:
    units = call.dim("num_units")
    yield Weight("recurrent_kernel", (_output_size(call), units * 8))
    yield Weight("kernel", (call.size(-1), units * 8))
    yield Weight("bias", (units * 8,), call["use_bias"])
    yield Weight("projection_weights", (units, _output_size(call)), is_given(call["num_proj"]))


def _independent_weights(call: LayerCall) -> Iterator[Weight]:
    units = call.dim("num_units")
    yield Weight("kernel_w", (call.size(-1), units))
    yield Weight("kernel_u", (Dim(1), units))
    yield Weight("bias", (units,))


def _fused(
    signature: str, weights: Callable[[LayerCall], Iterable[Weight]], *, has_memory: bool = False
) -> CellKind:
    return CellKind(
        f"num_units {signature}",
        weights,
        lambda call: (call.size(0), _output_size(call)),
        has_memory=has_memory,
    )


def _lstm(
    signature: str, weights: Callable[[LayerCall], Iterable[Weight]] = _lstm_weights
) -> CellKind:
    return _fused(signature, weights, has_memory=True)


FUSED_CELLS = {
    "BasicRNNCell": _fused("activation reuse name", lambda call: _affine(call, 1)),
    "GRUCell": _fused("activation reuse kernel_initializer bias_initializer name", _gru_weights),
    "BasicLSTMCell": _lstm("forget_bias state_is_tuple=True activation reuse name"),
    "LSTMCell": _lstm(
        """
        use_peepholes=False cell_clip initializer num_proj proj_clip num_unit_shards num_proj_shards
        forget_bias state_is_tuple=True activation reuse name
        """
    ),
    "LSTMBlockCell": _lstm("forget_bias cell_clip use_peephole=False dtype reuse name='lstm_cell'"),
    "GRUBlockCell": _fused("cell_size reuse name='gru_cell'", _block_gru_weights),
    "GRUBlockCellV2": _fused("cell_size reuse name='gru_cell'", _gru_weights),
    "CudnnCompatibleLSTMCell": _lstm("reuse name='cudnn_compatible_lstm_cell'"),
    "CudnnCompatibleGRUCell": _fused("reuse kernel_initializer", _compatible_gru_weights),
    "UGRNNCell": _fused("initializer forget_bias activation reuse", lambda call: _affine(call, 2)),
    "IndRNNCell": _fused("activation reuse name", _independent_weights),
    "NASCell": _lstm("num_proj use_bias=False reuse", _nas_weights),
    "LayerNormBasicLSTMCell": _lstm(
        """
        forget_bias input_size activation layer_norm=True norm_gain norm_shift dropout_keep_prob
        dropout_prob_seed reuse
        """,
        _normalized_lstm_weights,
    ),
    # Its layer norm is left out, so that asking for it leaves a gap.
    "CoupledInputForgetGateLSTMCell": _lstm(
        """
        use_peepholes=False initializer num_proj proj_clip num_unit_shards=1 num_proj_shards=1
        forget_bias state_is_tuple=True activation reuse
        """,
        _coupled_lstm_weights,
    ),
}

BLOCK_FUSED_LSTM = _lstm(
    "forget_bias cell_clip use_peephole=False reuse dtype name='lstm_fused_cell'"
)


def _split(call: LayerCall, window: Dims, depth: Dim, units: Dim, gates: int) -> Iterator[Weight]:
    yield Weight("kernel", (*window, depth, units * gates))
    yield Weight("recurrent_kernel", (*window, units, units * gates))
    bias: Shape = (units * gates,)
    if (doubled := call["reset_after"].truth(call.rt)) is not False:
        bias = (Dim(2), units * gates) if doubled else None
    yield Weight("bias", bias, call["use_bias"])


def _keras(signature: str, gates: int) -> CellKind:
    return CellKind(
        f"units {signature}",
        lambda call: _split(call, (), call.size(-1), call.dim("units"), gates),
        lambda call: (call.size(0), call.dim("units")),
        has_memory=gates == 4,
    )


_DROPOUT = "dropout recurrent_dropout seed"
_GATED = f"activation recurrent_activation use_bias=True {_DROPOUT} implementation"

KERAS_CELLS = {
    "SimpleRNN": _keras(f"activation use_bias=True {_DROPOUT}", 1),
    "GRU": _keras(f"{_GATED} reset_after", 3),
    "LSTM": _keras(f"{_GATED} unit_forget_bias", 4),
}


def _cudnn(gates: int) -> CellKind:
    """Its bias is two in one: that of the input, and that of the state."""

    def weights(call: LayerCall) -> Iterator[Weight]:
        kernel, recurrent, _ = _split(call, (), call.size(-1), call.dim("units"), gates)
        yield from (kernel, recurrent, Weight("bias", (call.dim("units") * (2 * gates),)))

    return replace(_keras("unit_forget_bias", gates), weights=weights)


CUDNN_LAYERS = {"CuDNNGRU": _cudnn(3), "CuDNNLSTM": _cudnn(4)}


def convolutional_lstm(rank: int) -> CellKind:
    def weights(call: LayerCall) -> Iterator[Weight]:
        return _split(call, call.dims("kernel_size"), call.channels, call.dim("filters"), 4)

    return CellKind(
        f"""
        filters kernel_size strides=1 padding='valid' data_format dilation_rate=1 {_GATED}
        unit_forget_bias
        """,
        weights,
        lambda call: call.image(slide(call), call.dim("filters")),
        rank,
        has_memory=True,
    )
