"""A Keras 2 layer, as the Keras 3 layer that computes the same."""

from collections.abc import Callable

from tflint_ckpt.frameworks.base.surface.table import Release, parameters
from tflint_ckpt.repair.remap.whole import parts
from tflint_ckpt.repair.remap.whole.einsum import with_sizes
from tflint_ckpt.repair.remap.whole.entries import (
    ConfigReader,
    Json,
    Untranslatable,
    bare,
    custom_entry,
    custom_function,
    is_entry,
    is_librarys,
    library_entry,
    new_name,
    saved_name,
)

Nested = Callable[[Json], Json]
"""Translates a layer or a model that another holds."""

_INHERITED = ("name", "trainable", "dtype", "activity_regularizer")
_RECURRENT = ("zero_output_for_mask", "unroll")
_HELD = ("layer", "backward_layer", "cell", "cells")
_OF_APPLICATIONS = {
    ("LayerScale", "init_values", "projection_dim"): "convnext",
    ("StochasticDepth", "drop_path_rate"): "convnext",
    ("CustomScaleLayer", "scale"): "inception_resnet_v2",
}
"""The module of each layer that only an application has, by its class and its arguments."""
_RENAMED = {
    "BatchNormalizationV1": "BatchNormalization",
    "BatchNormalizationV2": "BatchNormalization",
    "SyncBatchNormalization": "BatchNormalization",
    "CuDNNGRU": "GRU",
    "CuDNNLSTM": "LSTM",
    "ThresholdedReLU": "ReLU",
}
_WITHOUT_EFFECT = {
    "Embedding": "input_length",
    "MultiHeadAttention": "query_shape key_shape value_shape",
    "LSTM GRU SimpleRNN RNN LSTMCell GRUCell": "implementation input_dim input_length",
    "DepthwiseConv1D DepthwiseConv2D SeparableConv1D SeparableConv2D": (
        "kernel_initializer kernel_regularizer kernel_constraint"
    ),
    "SpatialDropout1D SpatialDropout2D SpatialDropout3D": "noise_shape",
    "StringLookup IntegerLookup TextVectorization": "has_input_vocabulary",
    # It moves to the layer's calls.
    "Attention AdditiveAttention": "causal",
}


def layer(reader: ConfigReader, entry: Json, nested: Nested) -> Json:
    name, config = saved_name(entry), entry.get("config")
    if not isinstance(config, dict):
        raise Untranslatable("it was saved without a config")
    config = _basics(config)
    if parts.is_supplied(reader, entry):
        own = {key: _custom_value(reader, key, each, nested) for key, each in config.items()}
        return custom_entry(reader.name_of(name), own)
    module = _OF_APPLICATIONS.get((bare(name), *sorted(config.keys() - _INHERITED)))
    if module and is_librarys(entry) is not False:
        return library_entry(f"keras.src.applications.{module}", bare(name), config)
    kind = _RENAMED.get(name, name)
    if is_librarys(entry) is False or Release.NEWEST not in parameters(f"keras.layers.{kind}"):
        raise Untranslatable(f"`{name}` is not Keras 3's, and the loading code lacks it")
    if name == "Lambda":
        return library_entry("keras.layers", name, _lambda(reader, config))
    config = with_sizes(config, entry) if kind == "EinsumDense" else config
    idle = " ".join(keys for kinds, keys in _WITHOUT_EFFECT.items() if kind in kinds.split())
    config = {key: each for key, each in _changed(name, config).items() if key not in idle.split()}
    inherited = (*_INHERITED, "vocabulary_size", *_RECURRENT * ("return_sequences" in config))
    kept = parts.arguments(f"keras.layers.{kind}", config, inherited)
    values = {key: _value(reader, key, each, nested) for key, each in kept.items()}
    if kind == "TimeDistributed" and values["layer"]["registered_name"] in reader.shapeless:
        inner = values["layer"]["class_name"]
        raise Untranslatable(f"in Keras 3, `{inner}` needs a `compute_output_shape` for that")
    return library_entry("keras.layers", kind, values)


def input_layer(config: Json) -> Json:
    if config.get("ragged") or config.get("batch_input_shape") is None:
        raise Untranslatable("Keras 3 has no input that is ragged, or of unknown rank")
    new = {
        "batch_shape": config["batch_input_shape"],
        "dtype": config.get("dtype") or "float32",
        "sparse": config.get("sparse", False),
        "name": new_name(config["name"]),
    }
    return library_entry("keras.layers", "InputLayer", new)


def _basics(config: Json) -> Json:
    """The arguments that every layer has."""
    new = {key: each for key, each in config.items() if key not in ("batch_input_shape", "dynamic")}
    if isinstance(new.get("name"), str):
        new["name"] = new_name(new["name"])
    if is_entry(new.get("dtype")):
        new["dtype"] = new["dtype"]["config"]["name"]
    return new


def _changed(name: str, config: Json) -> Json:
    """With the arguments that Keras 3 names or reads in another way."""
    new = dict(config)
    if new.get("groups") == 1:
        del new["groups"]
    if "output_padding" in new and new["output_padding"] is None:
        del new["output_padding"]
    if new.get("trainable") is True or name == "Discretization":
        new.pop("trainable", None)
    match name:
        case "LeakyReLU":
            new["negative_slope"] = _number(new.pop("alpha"))
        case "ThresholdedReLU":
            new["threshold"] = _number(new.pop("theta"))
        case "ReLU" | "ELU":
            new = {key: _number(each) for key, each in new.items()}
        case "CuDNNLSTM" | "CuDNNGRU":
            new |= {"activation": "tanh", "recurrent_activation": "sigmoid"}
            new |= {"reset_after": True} if name == "CuDNNGRU" else {}
        case "GRU" | "GRUCell":
            new.setdefault("reset_after", False)
        case "AdditiveAttention":
            new.pop("score_mode", None)
        case _ if "BatchNormalization" in name:
            if new.pop("renorm", False):
                raise Untranslatable("batch renormalization is not translated")
            if isinstance(axes := new["axis"], list) and len(axes) == 1:
                new["axis"] = axes[0]
            elif isinstance(axes, list):
                raise Untranslatable("Keras 3 normalizes a batch along only one axis")
            new |= {"synchronized": True} if name.startswith("Sync") else {}
    return new


def _number(data: Json) -> Json:
    """Keras 2 keeps some as arrays without dimensions."""
    if is_entry(data) and data["class_name"] == "__numpy__":
        return data["config"]["value"]
    return data["value"] if isinstance(data, dict) and data.get("type") == "ndarray" else data


def _is_layer(data: Json) -> bool:
    config = data["config"] if is_entry(data) else None
    return isinstance(config, dict) and ("trainable" in config or "layers" in config)


def _value(reader: ConfigReader, key: str, data: Json, nested: Nested) -> Json:
    if data is None:
        return None
    if key in _HELD or _is_layer(data):
        return [nested(each) for each in data] if isinstance(data, list) else nested(data)
    if key.endswith("activation"):
        return parts.activation(reader, data)
    if key.endswith(parts.FAMILIES):
        return parts.part(reader, f"{key.rpartition('_')[2]}s", data)
    if key in ("standardize", "split") and (is_entry(data) or data in reader.supplied):
        return custom_function(reader.name_of(parts.function_name(data) or "<lambda>"))
    return _data(data)


def _data(data: Json) -> Json:
    if isinstance(data, list):
        return [_data(each) for each in data]
    if is_entry(data) and data["class_name"] in ("__numpy__", "__tensor__"):
        return data["config"]["value"]
    if is_entry(data):
        raise Untranslatable(f"its config holds a `{data['class_name']}`")
    return data


def _custom_value(reader: ConfigReader, key: str, data: Json, nested: Nested) -> Json:
    """Only what is surely one of Keras's objects is translated. The rest is the class's affair."""
    if _is_layer(data):
        return nested(data)
    if data == "hard_sigmoid":
        raise Untranslatable("`hard_sigmoid` has another slope in Keras 3")
    if isinstance(data, list):
        return [_custom_value(reader, key, each, nested) for each in data]
    if not isinstance(data, dict):
        return data
    if not is_entry(data):
        return {name: _custom_value(reader, name, each, nested) for name, each in data.items()}
    if data["class_name"] in ("function", "__lambda__"):
        return parts.activation(reader, data)
    if data["class_name"].startswith("__"):
        return data
    families = (f"{each}s" for each in parts.FAMILIES)
    known = (each for each in families if each[:4] in key or each in str(data.get("module")))
    if family := next(known, None):
        return parts.part(reader, family, data)
    return custom_entry(reader.name_of(saved_name(data)), data["config"])


def _lambda(reader: ConfigReader, config: Json) -> Json:
    new = {key: config[key] for key in _INHERITED if key in config}
    for key in ("function", "output_shape", "mask"):
        kind, stored = config.get(f"{key}_type", "raw"), config.get(key)
        if kind == "lambda":
            raise Untranslatable("its function is stored as bytecode, which is never carried over")
        if kind == "function":
            new[key] = custom_function(reader.name_of(parts.function_name(stored) or "<lambda>"))
        elif stored is not None:
            new[key] = _data(stored)
    given = (config.get("arguments") or {}).items()
    return new | {"arguments": {key: _data(_number(each)) for key, each in given}}
