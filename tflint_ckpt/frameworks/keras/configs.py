"""`get_config` and `from_config` of layers."""

from tflint_ckpt.frameworks.base import nest
from tflint_ckpt.frameworks.keras.holdings import is_metric
from tflint_ckpt.frameworks.keras.tracking import TrackingLayer
from tflint_ckpt.frameworks.layers.building import as_keywords
from tflint_ckpt.frameworks.layers.layer import BASE, PER_AXIS
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.functions import Function
from tflint_ckpt.interpreter.native import NativeClass
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Const, Value, is_none


def constructor_arguments(rt: Runtime, owner: Value) -> dict[str, Value]:
    """The arguments of the running `__init__` of the program's class, which Keras remembers."""
    constructor = owner.cls.lookup("__init__") if isinstance(owner, Instance) else None
    if not isinstance(constructor, Function):
        return {}
    for caller in reversed(rt.code.callers):
        if caller.receiver is owner and caller.definition is constructor.node:
            names, more = caller.locals, constructor.node.args.kwarg
            given = {name: names[name] for name in constructor.parameters[1:] if name in names}
            return given | (as_keywords(rt, names[more.arg]) if more and more.arg in names else {})
    return {}


def base_config(rt: Runtime, layer: TrackingLayer) -> dict[str, Value]:
    """What the library's `get_config` returns, with nested layers left as they are."""
    common = {"name": layer.label.value(), "trainable": layer.option("trainable")}
    if is_metric(layer) and isinstance(layer.owner, Instance):
        return {"name": common["name"], "dtype": layer.option("_dtype")}
    if layer.class_name == "Layer":
        common["dtype"] = layer.option("_dtype")
    # A built-in layer has a `get_config` of its own, which records no subclass's arguments.
    records = layer.class_name in ("Layer", "Model", "Sequential") and not layer.user_method(
        "get_config"
    )
    if records and (constructor := layer.user_method("__init__")):
        remembered = layer.own_arguments
        if constructor.node.args.kwarg:
            remembered = remembered | common
        if not layer.is_keras_3(rt):
            return remembered
        if f"{layer.package}.Model" in (layer.types or ()):
            # A model forgets its arguments, and comes back with the constructor's defaults.
            remembered = {**constructor.defaults, **(common if constructor.node.args.kwarg else {})}
        return remembered | {"trainable": common["trainable"]}
    if layer.class_name == "Model" and is_none(layer.option("input")):
        return common | {"dtype": layer.option("_dtype")} if layer.is_keras_3(rt) else {}
    given = {name: value for name, value in layer.arguments.items() if not is_none(value)}
    if layer.kind is not BASE:
        given |= {name: layer.arguments[name] for name in layer.kind.parameters}
    if "data_format" in given:
        given["data_format"] = layer.option("data_format")
    given.pop("weights", None)
    if "pool_size" in given and is_none(given.get("strides", NONE)):
        given["strides"] = given["pool_size"]
    for name in given.keys() & PER_AXIS if layer.kind.rank else ():
        if isinstance(size := given[name], Const) and isinstance(size.value, int):
            given[name] = Tuple([size] * layer.kind.rank)
    return given | common


def construct(rt: Runtime, cls: Value, config: Value) -> Value:
    def renew(value: Value) -> Value:
        inner = value.unwrap()
        if not isinstance(inner, TrackingLayer):
            return value
        return rt.invoke(
            rt.getattr(value, "__class__"), "from_config", rt.invoke(value, "get_config")
        )

    # The library's wrappers make their inner layers anew, where a subclass passes them on.
    fresh = nest.mapped(renew, config) if isinstance(cls, NativeClass) else config
    return cls.call(rt, (), as_keywords(rt, fresh))
