"""`tf.signal`: frames and spectra along the last axis."""

from tflint_ckpt.core.shape import Dim, Dims
from tflint_ckpt.frameworks.ops.table import OpCall, Ops, Result, same
from tflint_ckpt.libraries.numpy import shapes

models = Ops("tf.signal")
op, rule = models.op, models.rule
models.alias("tf.signal", "tf.contrib.signal")

_COMPLEX: dict[str | None, str] = {"float32": "complex64", "float64": "complex128"}

for _name in ("fft", "fft2d", "fft3d", "ifft", "ifft2d", "ifft3d"):
    op(_name, "+input", same, _name.upper())
op("mfccs_from_log_mel_spectrograms", "+log_mel_spectrograms", same, "")
for _name in ("hann_window", "hamming_window"):
    op(_name, "window_length periodic dtype", lambda c: (c.size("window_length"),), "", "float32")
op(
    "linear_to_mel_weight_matrix",
    "num_mel_bins num_spectrogram_bins sample_rate lower_edge_hertz upper_edge_hertz dtype",
    lambda c: (c.size("num_spectrogram_bins", 129), c.size("num_mel_bins", 20)),
    "linear_to_mel_weight_matrix/",
    "float32",
)


def _framed(call: OpCall, axis: int) -> Dims:
    dims, length = call.dims("signal"), call.size("frame_length")
    whole = dims[shapes.position(axis, len(dims))]
    starts = whole if call.flag("pad_end") else (whole - length + 1).combine(0, max)
    return shapes.replaced(dims, axis, starts.ceil_div(call.size("frame_step")), length)


@rule("frame", "+signal frame_length frame_step pad_end pad_value axis", "frame/")
def frame(call: OpCall) -> Result:
    return _framed(call, call.integer("axis", -1))


@rule("stft", "+signal|signals frame_length frame_step fft_length window_fn pad_end", "stft/")
def stft(call: OpCall) -> Result:
    call.dtype = _COMPLEX.get(call.dtype)
    enclosing = call.size("frame_length").combine(1, lambda n, one: one << (n - 1).bit_length())
    length = call.size("fft_length") if call.has("fft_length") else enclosing
    return (*_framed(call, -1)[:-1], length // 2 + 1)


@rule("rfft", "+input_tensor fft_length", "rfft")
def rfft(call: OpCall) -> Result:
    call.dtype = _COMPLEX.get(call.dtype)
    *outer, last = call.dims("input_tensor") or (Dim(),)
    length = call.sizes("fft_length", 1)[0] if call.has("fft_length") else last
    return (*outer, length // 2 + 1)
