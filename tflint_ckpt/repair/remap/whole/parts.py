"""What a Keras 2 layer is given, for Keras 3: arguments, activations, initializers and the like."""

from collections.abc import Collection

from tflint_ckpt.frameworks.base.surface.table import Release, parameters
from tflint_ckpt.frameworks.keras.saving.part_names import is_built_in
from tflint_ckpt.repair.remap.whole.entries import (
    ConfigReader,
    Json,
    Untranslatable,
    custom_entry,
    custom_function,
    is_entry,
    is_librarys,
    library_entry,
    saved_name,
)

FAMILIES = ("initializer", "regularizer", "constraint")

_SAME_ACTIVATIONS = """
    elu exponential gelu leaky_relu linear log_softmax mish relu relu6 selu sigmoid silu softmax
    softplus softsign tanh
""".split()  # noqa: SIM905
_ACTIVATIONS = {name: name for name in _SAME_ACTIVATIONS} | {
    "swish": "silu",
    "softmax_v2": "softmax",
    "log_softmax_v2": "log_softmax",
}


def arguments(name: str, config: Json, inherited: Collection[str] = ()) -> Json:
    """Those that the class takes in Keras 3. Another may go only if it was never in effect."""
    signatures = parameters(name)
    if (new := signatures.get(Release.NEWEST)) is None:
        return config
    taken = {*new.names, *(inherited if new.takes_kwargs else ())}
    defaults = signatures[Release.TF_2].defaults if Release.TF_2 in signatures else {}
    for key in sorted(config.keys() - taken):
        if config[key] != defaults.get(key) and (key in defaults or config[key] is not False):
            raise Untranslatable(f"Keras 3 has no `{key}={config[key]!r}`")
    return {key: each for key, each in config.items() if key in taken}


def is_supplied(reader: ConfigReader, data: Json) -> bool:
    """Whether a name or an entry is a custom object of the loading code."""
    if isinstance(data, str):
        return data in reader.supplied
    return not is_librarys(data) and saved_name(data) in reader.supplied


def function_name(data: Json) -> str | None:
    if is_entry(data) and data["class_name"] == "function":
        return saved_name(data)
    return data if isinstance(data, str) else None


def activation(reader: ConfigReader, data: Json) -> Json:
    if (name := function_name(data)) is None:
        raise Untranslatable("a function is stored as bytecode, which is never carried over")
    if not is_supplied(reader, data):
        if name == "hard_sigmoid":
            reader.need_recent("Keras 2's `hard_sigmoid`")
            return hard_sigmoid()
        if name in _ACTIVATIONS:
            return _ACTIVATIONS[name]
    return custom_function(reader.name_of(name))


def hard_sigmoid() -> Json:
    """Its slope is 1/5 in Keras 2, and 1/6 in Keras 3."""
    steps = [
        library_entry("keras.layers", "Rescaling", {"scale": 0.2, "offset": 0.5}),
        library_entry("keras.layers", "ReLU", {"max_value": 1.0}),
    ]
    return library_entry("keras", "Sequential", {"name": "hard_sigmoid", "layers": steps})


def part(reader: ConfigReader, family: str, data: Json) -> Json:
    """An object or function of `keras.<family>`, or its name."""
    if data is None:
        return None
    name = function_name(data) or saved_name(data)
    is_own = is_supplied(reader, data) or not is_built_in(name, 3)
    if function_name(data):
        return custom_function(reader.name_of(name)) if is_own else name
    config = dict(data["config"])
    if is_own:
        return custom_entry(reader.name_of(name), config)
    if family == "initializers":
        # It is the variable's, which TensorFlow 1 repeats here.
        config.pop("dtype", None)
        if name in ("Orthogonal", "Identity") and not reader.is_recent:
            name += "Initializer"
    kept = arguments(f"keras.{family}.{name}", config, ("name", "dtype"))
    return library_entry(f"keras.{family}", name, kept)
