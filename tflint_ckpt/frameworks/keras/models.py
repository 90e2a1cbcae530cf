"""Keras's models, as far as they create variables. Their own training and saving leave gaps."""

from collections.abc import Iterable
from functools import partial

from tflint_ckpt.core.inventory import Role
from tflint_ckpt.core.shape import Dim
from tflint_ckpt.frameworks import nest
from tflint_ckpt.frameworks.keras.layer import PACKAGES, KerasLayer
from tflint_ckpt.frameworks.keras.layers import first_input
from tflint_ckpt.frameworks.layers.kind import Kind
from tflint_ckpt.frameworks.layers.layer import is_shape_list
from tflint_ckpt.frameworks.objects import unmodelled_restore, unmodelled_save
from tflint_ckpt.frameworks.tensors import Tensor, as_shape, as_tensor, tensor
from tflint_ckpt.frameworks.v1.variables import VariableValue
from tflint_ckpt.interpreter import decisions
from tflint_ckpt.interpreter.containers import List, Sequence
from tflint_ckpt.interpreter.native import attribute, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import (
    NONE,
    TRUE,
    Elements,
    Unknown,
    Value,
    contents,
    is_none,
    opaque,
)

models = Models()


class Model(KerasLayer):
    """A functional model, or the base of a subclassed one."""

    def __init__(self, package: str, class_name: str, kind: Kind) -> None:
        super().__init__(package, class_name, kind)
        self.types = (f"{package}.{class_name}", f"{package}.Model", f"{package}.layers.Layer")

    def christen(self, rt: Runtime, name: Value) -> None:
        super().christen(rt, name)
        inputs, outputs = self.option("inputs"), self.option("outputs")
        if not is_none(outputs):
            self.connect(rt, inputs, outputs)
            for variable in _variables_between(inputs, outputs):
                learned = variable.spec.role is Role.WEIGHT and variable.spec.trainable is not False
                (self.learned if learned else self.fixed).append(rt, variable)

    def connect(self, rt: Runtime, inputs: Value, outputs: Value) -> None:
        for name, ends in (("input", inputs), ("output", outputs)):
            listed = ends if isinstance(ends, Sequence) else List([ends])
            only = listed.content.all
            self.set_attribute(rt, name, only[0] if len(only) == 1 else ends)
            self.set_attribute(rt, f"{name}s", listed)
        self.set_attribute(rt, "built", TRUE)

    def parts(self) -> Iterable[Value]:
        return (*super().parts(), self.option("outputs"), *self.sublayers())

    def ensure_built(self, rt: Runtime, inputs: Value) -> None:
        if self.user_method("build"):
            super().ensure_built(rt, inputs)
        self.set_attribute(rt, "built", TRUE)

    @method()
    def build(self, rt: Runtime, input_shape: Value = NONE) -> None:
        def fed(shape: Value) -> Value:
            return tensor(rt, as_shape(rt, shape), "float32")

        if is_none(self.option("outputs")):
            several = is_shape_list(input_shape)
            inputs = List(map(fed, input_shape.elements(rt).all)) if several else fed(input_shape)
            rt.invoke(self.owner, "call", inputs)
        self.set_attribute(rt, "built", TRUE)

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        """Its layers are built, so only the shapes and the paths of gradients matter."""

        def again(output: Value) -> Value:
            first = as_tensor(rt, output)
            shape = first.shape and (Dim(), *first.shape[1:])
            return tensor(rt, shape, first.dtype, [output, inputs])

        if is_none(self.option("outputs")):
            rt.gap("the outputs of this Keras model are not known")
            return opaque(inputs)
        return nest.mapped(again, self.option("output"))

    @attribute("layers")
    def listed_layers(self, rt: Runtime) -> Value:
        return List(Elements((), opaque(self)))

    @method("compile", "fit", "fit_generator", "train_on_batch", "_set_inputs")
    def train(self, rt: Runtime, /, *_: Value, **__: Value) -> Value:
        rt.gap("compiling and fitting a Keras model is not modelled")
        return Unknown()

    @method("predict", "predict_on_batch", "evaluate", "test_on_batch")
    def predict(self, rt: Runtime, /, *_: Value, **__: Value) -> Value:
        if not self.option("built").truth(rt):
            rt.gap("building a Keras model from data is not modelled")
        return Unknown()

    @method("save", "save_weights")
    def save(self, rt: Runtime, /, filepath: Value, *_: Value, **__: Value) -> Value:
        return unmodelled_save(rt, filepath, "Model.save")

    @method()
    def load_weights(self, rt: Runtime, /, filepath: Value, *_: Value, **__: Value) -> Value:
        return unmodelled_restore(rt, filepath, "Model.load_weights")


def _variables_between(inputs: Value, outputs: Value) -> list[VariableValue]:
    seen, pending = {id(value) for value in contents([inputs])}, contents([outputs])
    found = []
    while pending:
        value = pending.pop()
        if id(value) not in seen:
            seen.add(id(value))
            if isinstance(value, VariableValue):
                found.append(value)
            pending += (*value.inputs, *value.needs) if isinstance(value, Tensor) else value.parts()
    return sorted(found, key=lambda variable: variable.identity)


class Sequential(Model):
    """Once it knows its input, each layer is built as it is added, outside the model's scope."""

    def attribute_name(self, parameter: str) -> str:
        return "_given" if parameter == "layers" else super().attribute_name(parameter)

    def christen(self, rt: Runtime, name: Value) -> None:
        super().christen(rt, name)
        self.set_attribute(rt, "layers", List())
        given = self.option("_given")
        self.set_attribute(rt, "_given", None)
        if not is_none(given):
            items, rest, origins = given.elements(rt)
            with decisions.depending(rt, origins):
                for layer in items:
                    self.add(rt, layer)
            if rest is not None:
                self.add(rt, opaque(rest))

    @method()
    def add(self, rt: Runtime, layer: Value) -> None:
        layers, inner = self.option("layers"), layer.unwrap()
        source = self.option("output")
        if isinstance(layer, Tensor):
            self.connect(rt, layer, layer)
            return
        if layers.truth(rt) is False and is_none(source):
            if not isinstance(inner, KerasLayer):
                rt.gap("the first layer of this `Sequential` is not known")
            elif isinstance(inner, Model):
                source = inner.option("input")
            else:
                source = first_input(rt, inner) or NONE
        if isinstance(layers, List):
            layers.append(rt, layer)
        if not is_none(source):
            first = source if is_none(self.option("input")) else self.option("input")
            self.connect(rt, first, rt.call(layer, source))

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        items, rest, origins = self.option("layers").elements(rt)
        with decisions.depending(rt, origins):
            for layer in items:
                inputs = rt.call(layer, inputs)
        if rest is not None:
            rt.gap("some layers of this `Sequential` are not known")
            return opaque(inputs, rest)
        return inputs


def load_model(rt: Runtime, /, filepath: Value, *_: Value, **__: Value) -> Value:
    rt.gap("the variables of a loaded Keras model are not known")
    unmodelled_restore(rt, filepath, "load_model")
    return Unknown(exists=True, library="keras")


def save_model(rt: Runtime, /, model: Value, filepath: Value, *_: Value, **__: Value) -> Value:
    return unmodelled_save(rt, filepath, "save_model")


for _package in PACKAGES:
    for _class, _signature in ((Model, "inputs outputs name"), (Sequential, "layers name")):
        _name = _class.__name__
        _make = partial(_class, _package, _name, Kind(_signature))
        models.cls(f"{_package}.{_name}", f"{_package}.models.{_name}")(_make)
    for _function in (load_model, save_model):
        models.function(f"{_package}.models.{_function.__name__}")(_function)
