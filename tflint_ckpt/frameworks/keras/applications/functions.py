"""The functions that build networks: from their arguments to a recorded variant, and a model."""

from contextlib import nullcontext
from functools import partial

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.events import Assign
from tflint_ckpt.core.identity import identity_of
from tflint_ckpt.core.shape import Dims
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base.tensors import Tensor, as_tensor
from tflint_ckpt.frameworks.base.variables import serials
from tflint_ckpt.frameworks.keras import nodes
from tflint_ckpt.frameworks.keras.applications import table
from tflint_ckpt.frameworks.keras.applications.input_shapes import obtain_input_shape
from tflint_ckpt.frameworks.keras.applications.preprocessing import preprocess_input
from tflint_ckpt.frameworks.keras.applications.replay import Replay
from tflint_ckpt.frameworks.keras.applications.table import RecordedNetwork, Variant
from tflint_ckpt.frameworks.keras.inputs import get_source_inputs
from tflint_ckpt.frameworks.keras.models import Model
from tflint_ckpt.frameworks.keras.versions import Configuration, in_packages, is_keras_3
from tflint_ckpt.interpreter.registry import External, Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.signature import Signature
from tflint_ckpt.interpreter.values import (
    NONE,
    Args,
    Const,
    Kwargs,
    Making,
    Unknown,
    Value,
    is_none,
    options_of,
    origins_of,
    string,
)
from tflint_ckpt.libraries.numpy.array_info import as_shape

models = Models()

_FREE = (
    "classes",
    "classifier_activation",
    "dropout",
    "input_shape",
    "input_tensor",
    "model_name",
    "name",
)
"""Arguments that may have any value."""
_RATES = ("drop_connect_rate", "dropout_rate")
"""Any rate gives the same layers, except for 0."""
_PUBLISHED_SIZES = {"MobileNet": (128, 160, 192, 224), "MobileNetV2": (96, 128, 160, 192, 224)}
"""These networks have the width and the image's size in their names."""
_UNCHANGED = ("VGG", "InceptionV3", "Xception")
_RENAMED_TOP = ("DenseNet", "ResNet")


class _NotRecorded(Exception):
    """The table has no variant for the value of this argument."""


@models.fallback(*in_packages("applications"))
def call(rt: Runtime, name: str, args: Args, kwargs: Kwargs) -> Value:
    package, _, below = name.partition(".applications.")
    family, _, function = below.rpartition(".")
    if function == "preprocess_input":
        return preprocess_input(rt, package, family, args, kwargs)
    if function.removeprefix("_") == "obtain_input_shape":
        return obtain_input_shape(rt, args, kwargs)
    if function == "decode_predictions":
        return Unknown(origins_of(*args), exists=True)
    keras = 3 if is_keras_3(rt, package) else 2
    if (network := table.network(function, keras)) is None:
        return rt.call_unknown(External(name), args, kwargs)
    given = Signature.of(network.defaults).bind(args, kwargs)
    try:
        variant = _variant(rt, network, given)
    except _NotRecorded as argument:
        rt.gap(f"`{function}` is not modelled with this `{argument}`", reach=())
        unknown = Unknown(origins_of(*given.values()), exists=True, library="keras")
        unknown.made_by = Making(External(name), frozenset(kwargs))
        return unknown
    older = f"`{function}` is only modelled from TensorFlow 2.2 on"
    with (
        nullcontext()
        if _is_as_recorded(rt, package, function, given)
        else rt.uncertain(older, is_local=True)
    ):
        model = _build(rt, package, function, variant, given)
    _label_outputs(rt, model)
    _load(rt, model, given["weights"])
    return model


def _label_outputs(rt: Runtime, model: Value) -> None:
    """What is not known of the shapes inside it follows from the call that made it."""
    network = model.network(rt) if isinstance(model, Model) else None
    outputs = (
        (each for node in network.nodes for each in nodes.flatten(node.outputs)) if network else ()
    )
    vague = [each for each in outputs if isinstance(each, Tensor) and each.lacks_identity]
    if vague and (call := rt.call_identity()):
        for index, output in enumerate(vague):
            output.labelled(identity_of([call, index]))


def _is_as_recorded(rt: Runtime, package: str, function: str, given: Kwargs) -> bool:
    if rt.env.may_have(Behaviour.OWNS_APPLICATIONS):
        return True
    # Standalone Keras, like TensorFlow before 1.15, has an older network under this name.
    if function == "ResNet50" and package == "keras":
        return False
    is_headless = function.startswith(_RENAMED_TOP) and given["include_top"].truth(rt) is False
    return (is_headless or function.startswith(_UNCHANGED)) and rt.has(Behaviour.HAS_NEW_RESNET50)


def _variant(rt: Runtime, network: RecordedNetwork, given: Kwargs) -> Variant:
    if rt.state(Configuration).data_format.get().text(rt) != "channels_last":
        raise _NotRecorded("image_data_format")
    options = network.variants[0].choice
    for key, value in given.items():
        if key in options or key in _FREE or (key in _RATES and value.truth(rt)):
            continue
        if _plain(key, value) != network.defaults.get(key, ...):
            raise _NotRecorded(key)
    variants = network.variants
    for key in options:
        wanted = _choice(rt, key, given)
        matching = tuple(variant for variant in variants if variant.choice[key] in wanted)
        if not matching:
            raise _NotRecorded(key if key in given else "input_shape")
        variants = matching
    if any(variant.steps != variants[0].steps for variant in variants):
        raise _NotRecorded("weights")
    return variants[0]


def _plain(key: str, value: Value) -> object:
    try:
        return value.plain()
    except NotKnown:
        raise _NotRecorded(key) from None


def _choice(rt: Runtime, key: str, given: Kwargs) -> tuple[object, ...]:
    """The recorded values of an option that the arguments may stand for."""
    if key == "weights":
        return tuple(
            {"imagenet" if _is_pretrained(rt, w) else None for w in options_of(given[key])}
        )
    if key == "pooling":
        pooling = None if given["include_top"].truth(rt) else _plain(key, given[key])
        return (pooling if pooling in ("avg", "max") else None,)
    if key == "alpha":
        return (_plain(key, given[key]),)
    if key == "grey":
        if is_none(given["input_shape"]):
            return (False,)
        channels = _dims(as_shape(rt, given["input_shape"]))[-1].size
        return (channels != 3,) if channels else ()
    if key == "sized":
        if is_none(given["input_shape"]) and is_none(given["input_tensor"]):
            return (False,)
        return (True,) if _image_dims(rt, given)[1].size else ()
    return (given[key].truth(rt),)


def _dims(shape: Dims | None) -> Dims:
    if shape is None or len(shape) != 3:
        raise _NotRecorded("input_shape")
    return shape


def _image_dims(rt: Runtime, given: Kwargs) -> Dims:
    if is_none(given["input_tensor"]):
        return _dims(as_shape(rt, given["input_shape"]))
    batch = as_tensor(rt, given["input_tensor"]).shape
    return _dims(batch and batch[1:])


def _is_pretrained(rt: Runtime, weights: Value) -> bool:
    return weights.text(rt).partition("-i")[0] == "imagenet"


def _build(rt: Runtime, package: str, function: str, variant: Variant, given: Kwargs) -> Value:
    def make(name: str, /, *args: object, **kwargs: object) -> Value:
        return rt.library.call(rt, f"{package}.{name}", *args, **kwargs)

    first, image = variant.steps[0], given["input_tensor"]
    if is_none(image):
        shape = tuple(first["shape"]) if is_none(given["input_shape"]) else given["input_shape"]
        image = make("Input", shape=shape, name=first.get("name"))
    elif not nodes.is_symbolic(rt, image):
        image = make("Input", tensor=image)
    name = _model_name(rt, function, variant, given)
    is_prefix = function.startswith(("ConvNeXt", "RegNet"))
    replay = Replay(
        rt,
        package,
        given["classes"],
        given.get("alpha", NONE).origins,
        (variant.name, name) if is_prefix else None,
    )
    with rt.paths.depending(origins_of(given["include_top"], given.get("minimalistic", NONE))):
        output = replay.run(variant.steps, image)
    inputs = image if is_none(given["input_tensor"]) else get_source_inputs(rt, image)
    return make("Model", inputs, output, name=name)


def _model_name(rt: Runtime, function: str, variant: Variant, given: Kwargs) -> Value:
    name = given.get("name") or given.get("model_name", NONE)
    if not is_none(name):
        return name
    if function not in _PUBLISHED_SIZES or is_none(given["input_shape"]):
        return Const(variant.name)
    rows, columns = (given["input_shape"].item(rt, Const(axis)) for axis in (0, 1))
    size = rows.text(rt)
    if variant.choice["weights"] and isinstance(rows, Const) and isinstance(columns, Const):
        is_published = rows.value == columns.value and rows.value in _PUBLISHED_SIZES[function]
        size = size if is_published else "224"
    return string(f"{variant.name.rpartition('_')[0]}_{size}", rows.origins)


def _load(rt: Runtime, model: Value, weights: Value) -> None:
    def load(source: Value) -> None:
        if _is_pretrained(rt, source):
            rt.emit(Assign, variables=serials([rt.getattr(model, "weights")]))
        elif source.text(rt) == HOLE:
            rt.gap("it is not known whether `weights` is a file")
        elif not is_none(source):
            rt.invoke(model, "load_weights", source)

    rt.paths.fork([partial(load, source) for source in options_of(weights)])
