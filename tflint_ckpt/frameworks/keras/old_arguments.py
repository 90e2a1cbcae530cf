"""The names that Keras 1 gave to arguments, which standalone Keras 2 still reads."""

from fnmatch import fnmatchcase
from functools import cache

from tflint_ckpt.interpreter.values import Const, Kwargs, Value

_KERNEL = """
    init:kernel_initializer W_regularizer:kernel_regularizer b_regularizer:bias_regularizer
    W_constraint:kernel_constraint b_constraint:bias_constraint bias:use_bias
"""
_WINDOW = "nb_filter:filters border_mode:padding"
_RECURRENT = f"{_KERNEL} inner_init:recurrent_initializer inner_activation:recurrent_activation"
_RENAMED = {
    "Dense": f"{_KERNEL} output_dim:units",
    "*Dropout*": "p:rate",
    "Embedding": """
        init:embeddings_initializer W_regularizer:embeddings_regularizer
        W_constraint:embeddings_constraint
    """,
    "*Pooling1D": "pool_length:pool_size stride:strides border_mode:padding",
    "*Pooling[23]D": "border_mode:padding",
    "PReLU": "init:alpha_initializer",
    "GaussianNoise": "sigma:stddev",
    "SimpleRNN LSTM GRU": f"""
        {_RECURRENT} output_dim:units U_regularizer:recurrent_regularizer dropout_W:dropout
        dropout_U:recurrent_dropout
    """,
    "UpSampling1D": "length:size",
    "Conv1D": f"{_KERNEL} {_WINDOW} filter_length:kernel_size subsample_length:strides",
    "Conv[23]D Conv2DTranspose SeparableConv2D": f"{_KERNEL} {_WINDOW} subsample:strides",
    "BatchNormalization": "beta_init:beta_initializer gamma_init:gamma_initializer",
    "fit": "nb_epoch:epochs nb_val_samples:validation_steps nb_worker:workers",
}
"""By patterns for the name of a layer or method."""
_ORDERINGS: dict[object, str | None] = {
    "tf": "channels_last",
    "th": "channels_first",
    "default": None,
}


@cache
def _new_names(callee: str) -> dict[str, str]:
    return dict(
        pair.split(":")
        for patterns, pairs in _RENAMED.items()
        if any(fnmatchcase(callee, pattern) for pattern in patterns.split())
        for pair in pairs.split()
    )


def respelled(callee: str, kwargs: Kwargs) -> dict[str, Value]:
    """A call's keywords under the names of Keras 2."""
    renamed = _new_names(callee)
    result = {name: value for name, value in kwargs.items() if name not in renamed}
    result |= {renamed[name]: value for name, value in kwargs.items() if name in renamed}
    ordering = result.get("dim_ordering")
    if isinstance(ordering, Const) and ordering.value in _ORDERINGS:
        del result["dim_ordering"]
        result["data_format"] = Const(_ORDERINGS[ordering.value]).tagged(ordering.origins)
    return result
