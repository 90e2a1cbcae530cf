"""The gates of other recurrent cells in Keras's order: i, f, c, o for LSTM and z, r, h for GRU."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.repair.remap.layouts import names
from tflint_ckpt.repair.remap.layouts.arrays import (
    Adjusted,
    Array,
    copy_of,
    fits,
    gates,
    joined,
    reshaped,
    sizes,
)
from tflint_ckpt.repair.remap.layouts.parts import LayerPart
from tflint_ckpt.repair.remap.plan import CannotRemap, Copy
from tflint_ckpt.restore.wording import some

Weights = Mapping[str, Variable]

_KERAS = {"kernel", "recurrent_kernel", "bias"}
_GRU = {"gates/kernel", "gates/bias", "candidate/kernel", "candidate/bias"}
_PROJECTED = [f"candidate/{side}_projection" for side in ("input", "hidden")]
_CUDNN_GRU = {f"{scope}/{leaf}" for scope in ("gates", *_PROJECTED) for leaf in ("kernel", "bias")}
_EXTRAS = {
    "w_f_diag": "peepholes (`use_peepholes`)",
    "projection/kernel": "a projection (`num_proj`)",
}
_UNROLLED = re.compile(r"rnn(_\d+)?|[fb]w(_\d+)?|cell_\d+")
_NAMED_CELL = "LSTM or SimpleRNN"
_IJFO = "gates i, j, f, o to i, f, c, o"
_RUC = "gates r, u and the candidate to z, r, h"


def cell_family(part: LayerPart) -> str:
    """That of a cell of `tf.nn.rnn_cell`, which has one kernel for its input and its state."""
    found = part.by_name
    if part.owner.is_custom or "recurrent_kernel" in found or "" in found:
        return ""
    if "gates/kernel" in found:
        return "GRU"
    # Anyone may call a scope `lstm`, so only the name of a cell tells its class.
    if "kernel" not in found or part.family not in ("", *names.RECURRENT):
        return ""
    if part.owner.kind.endswith("Cell"):
        return part.family
    scope = next((s for s in reversed(part.scopes) if s.lower() not in names.CELL_SCOPES), "")
    if "cell" in scope.lower():
        return names.family_of(scope) * (found["kernel"].name in ("kernel", "weights", "Matrix"))
    # A cell with a name of its own is known only by the scope that unrolls it.
    is_unrolled = any(map(_UNROLLED.fullmatch, part.scopes[-2:]))
    return _NAMED_CELL * (is_unrolled and found["kernel"].name == "kernel")


def converted(old: LayerPart, new: LayerPart) -> list[Copy] | None:
    """None where the layouts agree."""
    saved, wanted = ({n: w.variable for n, w in part.by_name.items()} for part in (old, new))
    if "recurrent_kernel" not in wanted or new.family not in names.RECURRENT or "" in saved:
        return None
    if "recurrent_kernel" in saved:
        return _between_keras_cells(old, new, saved, wanted)
    if new.family not in cell_family(old).split():
        raise CannotRemap(
            f"the saved {old.title} is no {new.family} cell of TensorFlow's, so the order of its "
            "gates is not known; port the cell as a custom layer"
        )
    for name, extra in _EXTRAS.items():
        if name in saved:
            raise CannotRemap(
                f"the saved {old.title} has {extra}, and Keras's LSTM has none; "
                "port the cell as a custom layer"
            )
    if "bias" not in wanted:
        raise CannotRemap(f"{new.title} has no place for the saved bias; pass `use_bias=True`")
    if new.family == "GRU" and saved.keys() in (_GRU, _CUDNN_GRU):
        _require_reset(old, new, wanted, after=saved.keys() == _CUDNN_GRU)
        return list((_gru if saved.keys() == _GRU else _cudnn_compatible_gru)(saved, wanted))
    if saved.keys() == {"kernel", "bias"} and new.family in ("LSTM", "SimpleRNN"):
        return list(_lstm(old, saved, wanted) if new.family == "LSTM" else _simple(saved, wanted))
    raise CannotRemap(
        f"Keras's {new.family} does not compute what the saved {old.title} does with "
        f"{some(saved)}; port the cell as a custom layer"
    )


def _split(
    wanted: Weights,
    sources: tuple[Variable, ...],
    units: int,
    arrange: Callable[..., Array],
    order: str,
) -> Iterator[Copy]:
    """A fused kernel has the input's rows first, and the state's last."""
    if any(len(sizes(source)) != 2 or sizes(source)[0] <= units for source in sources):
        raise CannotRemap(f"the saved {sources[0].key} is too small for a cell of {units} units")
    inputs, width = sizes(sources[0])[0] - units, sum(sizes(each)[1] for each in sources)

    def rows(name: str, taken: slice, count: int) -> Copy:
        return copy_of(
            wanted[name],
            *sources,
            make=lambda *arrays: arrange(*(array[taken] for array in arrays)),
            gives=(count, width),
            conversion=", ".join(filter(None, ("kernel split by rows", order))),
        )

    yield rows("kernel", slice(inputs), inputs)
    yield rows("recurrent_kernel", slice(inputs, None), units)


def _simple(saved: Weights, wanted: Weights) -> Iterator[Copy]:
    yield from _split(wanted, (saved["kernel"],), sizes(saved["bias"])[-1], lambda a: a, "")
    yield copy_of(wanted["bias"], saved["bias"])


def _ifco(array: Array) -> Array:
    i, j, f, o = gates(array, 4)
    return joined(i, f, j, o)


def _lstm(old: LayerPart, saved: Weights, wanted: Weights) -> Iterator[Copy]:
    if old.config.get("cell_clip") not in (None, -1):
        raise CannotRemap(
            f"the saved {old.title} has a `cell_clip`, and Keras's LSTM has none; "
            "port the cell as a custom layer"
        )
    units = sizes(saved["bias"])[-1] // 4
    offset, caveats = _forget_bias(old)
    if cell_family(old) == _NAMED_CELL:
        caveats += (f"The saved {old.title} is taken for one of TensorFlow's own LSTM cells.",)

    def with_offset(bias: Array) -> Array:
        i, j, f, o = gates(bias, 4)
        return joined(i, f + offset, j, o)

    yield from _split(wanted, (saved["kernel"],), units, _ifco, _IJFO)
    bias = copy_of(
        wanted["bias"],
        saved["bias"],
        make=Adjusted(with_offset, _ifco),
        conversion=f"a forget_bias of {offset:g} added",
    )
    yield replace(bias, caveats=caveats)


def _forget_bias(old: LayerPart) -> tuple[float, tuple[str, ...]]:
    """TensorFlow's cells add it at each step, where Keras's keep it in the bias."""
    for given in (old.by_name["bias"].variable.forget_bias, old.config.get("forget_bias")):
        if isinstance(given, int | float):
            return given, ()
    if "cudnn" in old.owner.kind.lower() or "cudnn_compatible_lstm_cell" in old.scopes:
        return 0, ()
    return 1, (
        "A checkpoint does not record an LSTM cell's `forget_bias`, so the default of 1 is "
        "assumed. If the old code passed another, name that code with --saved-by.",
    )


def _zrh(both: Array, candidate: Array) -> Array:
    reset, update = gates(both, 2)
    return joined(update, reset, candidate)


def _gru(saved: Weights, wanted: Weights) -> Iterator[Copy]:
    units = sizes(saved["candidate/bias"])[-1]
    yield from _split(wanted, (saved["gates/kernel"], saved["candidate/kernel"]), units, _zrh, _RUC)
    biases = saved["gates/bias"], saved["candidate/bias"]
    yield copy_of(
        wanted["bias"], *biases, make=_zrh, gives=(3 * units,), conversion="biases joined"
    )


def _cudnn_compatible_gru(saved: Weights, wanted: Weights) -> Iterator[Copy]:
    both = saved["gates/kernel"]
    of_input, of_state = (saved[f"{scope}/kernel"] for scope in _PROJECTED)
    inputs, units = sizes(of_input)[0], sizes(of_state)[0]

    def biases(gate: Array, first: Array, second: Array) -> Array:
        return joined(_zrh(gate, first), gate * 0, second).reshape(2, -1)

    for name, sources, make, gives in (
        ("kernel", (both, of_input), lambda a, b: _zrh(a[:inputs], b), inputs),
        ("recurrent_kernel", (both, of_state), lambda a, b: _zrh(a[inputs:], b), units),
        ("bias", [saved[f"{scope}/bias"] for scope in ("gates", *_PROJECTED)], biases, 2),
    ):
        yield copy_of(wanted[name], *sources, make=make, gives=(gives, 3 * units), conversion=_RUC)


def _require_reset(old: LayerPart, new: LayerPart, wanted: Weights, *, after: bool) -> None:
    shape = wanted["bias"].shape
    if shape is not None and (len(shape) == 2) != after:
        raise CannotRemap(
            f"the saved {old.title} applies its reset gate {'after' if after else 'before'} the "
            f"recurrent kernel, and no weights make {new.title} do so; pass `reset_after={after}`"
        )


def _between_keras_cells(
    old: LayerPart, new: LayerPart, saved: Weights, wanted: Weights
) -> list[Copy] | None:
    if not saved.keys() == wanted.keys() == _KERAS or new.family not in ("LSTM", "GRU"):
        return None
    width, bias = sizes(saved["recurrent_kernel"])[-1], sizes(saved["bias"])
    if new.owner.kind.startswith("CuDNN"):
        return None
    if new.family == "GRU":
        _require_reset(old, new, wanted, after=bias != (width,))
    return list(_from_cudnn(saved, wanted, is_lstm=new.family == "LSTM")) if is_cudnn(old) else None


def is_cudnn(part: LayerPart) -> bool:
    """Keras's CuDNNLSTM and CuDNNGRU have two biases in one vector."""
    kernel, bias = (part.by_name.get(name) for name in ("recurrent_kernel", "bias"))
    return bool(kernel and bias and sizes(bias.variable) == (2 * sizes(kernel.variable)[-1],))


def _from_cudnn(saved: Weights, wanted: Weights, *, is_lstm: bool) -> Iterator[Copy]:
    """CuDNNLSTM and CuDNNGRU hand each gate's memory to cuDNN, which reads it column by column."""

    def by_columns(kernel: Array) -> Array:
        blocks = gates(kernel, 4 if is_lstm else 3)
        return joined(*(block.reshape(block.shape[::-1]).T for block in blocks))

    for name in ("kernel", "recurrent_kernel"):
        yield copy_of(wanted[name], saved[name], make=by_columns, conversion="from cuDNN's order")
    width = sizes(saved["bias"])[0] // 2
    if is_lstm:
        # Both get the same gradient, so the slots of one serve for their sum.
        make = Adjusted(lambda bias: bias[:width] + bias[width:], lambda slot: slot[:width])
        conversion = "the sum of cuDNN's two biases"
        yield copy_of(
            wanted["bias"], saved["bias"], make=make, gives=(width,), conversion=conversion
        )
    else:
        yield reshaped(wanted["bias"], saved["bias"], (2, width))


def is_same_size(old: LayerPart, new: LayerPart) -> bool:
    """Whether the cells have the same inputs and gates, though they may not compute the same."""
    saved = {name: sizes(weight.variable) for name, weight in old.by_name.items()}
    kernel = saved.get("kernel") or saved.get("gates/kernel") or ()
    if "recurrent_kernel" in saved:
        return fits(new.by_name["kernel"].variable, kernel)
    if len(kernel) != 2 or not cell_family(old):
        return False
    count = {"LSTM": 4, "GRU": 3}.get(new.family, 1)
    units = kernel[1] // (2 if "gates/kernel" in saved else count)
    state = saved.get("projection/kernel", (units,))[-1]
    return fits(new.by_name["kernel"].variable, (kernel[0] - state, count * units))
