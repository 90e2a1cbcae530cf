"""The layer object of tf.layers and Keras: built by its first call, and open to subclassing."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from typing import ClassVar

from tflint_ckpt.core.identity import Identity
from tflint_ckpt.core.inventory import Role
from tflint_ckpt.core.shape import Shape
from tflint_ckpt.frameworks.base.collections import penalizes
from tflint_ckpt.frameworks.base.dtypes import as_dtype, dtype_value
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.surface.arguments import arrange, describe_unread, read_arguments
from tflint_ckpt.frameworks.base.tensor_shapes import TensorShape
from tflint_ckpt.frameworks.base.tensors import Tensor
from tflint_ckpt.frameworks.base.variables import VariableSpec
from tflint_ckpt.frameworks.layers.building import (
    apply_optional,
    input_tensors,
    make_weights,
    output_tensor,
    unless_built,
    weight_dtype,
)
from tflint_ckpt.frameworks.layers.kind import HARMLESS, LayerCall, LayerKind, Weight
from tflint_ckpt.interpreter.containers import List, Sequence, Tuple
from tflint_ckpt.interpreter.functions import Function
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import Native, attribute, harmless, method
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import Signature
from tflint_ckpt.interpreter.surface import Arranged
from tflint_ckpt.interpreter.values import (
    FALSE,
    NONE,
    SPREAD,
    TRUE,
    Args,
    Const,
    Elements,
    Kwargs,
    Value,
    is_none,
)
from tflint_ckpt.libraries.numpy.array_info import as_shape

BASE = LayerKind("trainable=True name dtype dynamic")

_WORD_START = re.compile(r"(?<=.)(?=[A-Z][a-z0-9])|(?<=[a-z])(?=[A-Z])")
PER_AXIS = ("kernel_size", "strides", "dilation_rate", "pool_size")
_ADD_WEIGHT = "name shape dtype initializer regularizer trainable constraint partitioner"
_HINTS = "aggregation synchronization *autocast use_resource overwrite_with_gradient"


@cache
def snake_case(class_name: str) -> str:
    """The automatic name of a layer's class: `conv2d`, `max_pooling2d`, `conv_lst_m2d`."""
    name = _WORD_START.sub("_", class_name).lower()
    return f"private{name}" if name.startswith("_") else name


class Layer(Native):
    """Subclasses say how it is named, which scopes it enters and how its variables are made."""

    keywords: ClassVar[str] = "trainable=True name dtype"
    """What every layer of the library accepts, after its kind's own parameters."""

    unjournalled: ClassVar[tuple[str, ...]] = ("input_dtype", "making")
    """Each path that builds the layer sets it first."""

    label = Name()
    uncertainty: str | None = None
    """Why its weights and output may not be what its kind says."""
    making: Identity | None = None
    """For one that is uncertain, the identity of the call that made it."""
    input_dtype: str | None = "float32"
    """That of its first input, and until then the default."""

    def __init__(self, class_name: str = "Layer", kind: LayerKind = BASE) -> None:
        super().__init__()
        self.class_name = class_name
        self.kind = kind
        self.learned, self.fixed = List(), List()
        self.attributes.update(
            built=FALSE,
            trainable=TRUE,
            _trainable_weights=self.learned,
            _non_trainable_weights=self.fixed,
        )

    def release(self) -> None:
        vars(self).clear()

    # What the libraries do differently

    def note_construction(self, rt: Runtime, arguments: dict[str, Value], given: Kwargs) -> None:
        """Its constructor begins. `given` are the keywords, as the program spelled them."""

    def set_name(self, rt: Runtime, name: Value) -> None:
        raise NotImplementedError

    def new_weight(
        self, rt: Runtime, name: Name | None, spec: VariableSpec, regularized: bool
    ) -> Value:
        raise NotImplementedError

    def run(self, rt: Runtime, inputs: Value, args: Args, kwargs: Kwargs) -> Value:
        """Build it if need be and call it, inside the library's scopes."""
        raise NotImplementedError

    def default_dtype(self, rt: Runtime) -> str | None:
        return self.input_dtype

    def attribute_name(self, parameter: str) -> str:
        """Where it keeps an argument or a weight."""
        return f"_{parameter}" if parameter in ("dtype", "weights", "input_shape") else parameter

    # Construction

    def option(self, name: str) -> Value:
        return self.attributes.own(name) or NONE

    @property
    def signature(self) -> Signature:
        return Signature.parse(f"{self.kind.signature} {self.keywords}", HARMLESS)

    @property
    def real_name(self) -> str:
        """The full name of the library's class."""
        return (self.types or ("tf.layers.Layer",))[0]

    def arranged(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Arranged:
        return arrange(rt, self.real_name, self.signature, args, kwargs)

    @property
    def base_name(self) -> str:
        owner = self.owner
        return snake_case(owner.cls.name if isinstance(owner, Instance) else self.class_name)

    @method("__init__")
    def initialize(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> None:
        call = self.arranged(rt, args, kwargs)
        arguments = call.bound(self.signature)
        self.note_construction(rt, arguments, kwargs)
        if rt.findings.uncertainty:
            self.uncertainty = rt.findings.uncertainty
        elif call.unread:
            self.uncertainty = describe_unread(self.class_name, call)
        elif SPREAD in kwargs:
            self.uncertainty = f"some arguments of `{self.class_name}` are not known"
        self.making = rt.call_identity() if self.uncertainty else None
        for parameter, value in arguments.items():
            if parameter != "name":
                self._keep_argument(rt, parameter, value)
        self.set_name(rt, arguments["name"])

    def _keep_argument(self, rt: Runtime, parameter: str, value: Value) -> None:
        key = self.attribute_name(parameter)
        if not isinstance(value, Const):
            self.set_attribute(rt, key, value)
        elif parameter in PER_AXIS and value.value is not None:
            self.set_attribute(rt, key, Tuple([value] * self.kind.rank))
        elif key not in self.attributes:
            # Most are such, and leave nothing to track or to replace.
            rt.heap.write(self.attributes, key, value)
        elif value.value is not None:
            # None keeps what a subclass, or another spelling of the argument, has set.
            self.set_attribute(rt, key, value)

    @attribute("name", "_name")
    def full_name(self, rt: Runtime) -> Value:
        return self.label.value()

    def dtype_name(self, rt: Runtime) -> str | None:
        given = self.option("_dtype")
        return self.kind.dtype or (self.default_dtype(rt) if is_none(given) else as_dtype(given))

    @attribute()
    def dtype(self, rt: Runtime) -> Value:
        return dtype_value(self.dtype_name(rt))

    # Building

    def uncertain(self, rt: Runtime) -> AbstractContextManager[None]:
        return rt.uncertain(self.uncertainty, is_local=True) if self.uncertainty else nullcontext()

    def layer_call(self, rt: Runtime, shapes: tuple[Shape, ...]) -> LayerCall:
        return LayerCall(rt, _LayerOptions(self), shapes, self.kind.rank)

    def ensure_built(self, rt: Runtime, inputs: Value) -> None:
        unless_built(rt, self, partial(self.build_on, rt, inputs))

    def build_on(self, rt: Runtime, inputs: Value) -> None:
        self.input_dtype = input_tensors(rt, inputs)[0].dtype
        rt.invoke(self.owner, "build", shapes_of(rt, inputs))
        self.set_attribute(rt, "built", TRUE)

    @method()
    def build(self, rt: Runtime, input_shape: Value = NONE) -> None:
        def make(weight: Weight) -> Value:
            dtype = weight.dtype or weight_dtype(self.kind, self.dtype_name(rt))
            spec = VariableSpec(
                shape=None if self.uncertainty else weight.shape,
                dtype=dtype,
                trainable=weight.role is Role.WEIGHT,
                role=weight.role,
            )
            regularized = penalizes(self.option(f"{weight.name}_regularizer"))
            return self.add_own_weight(rt, Name(weight.name), spec, regularized)

        described = self.kind.weights(self.layer_call(rt, (first_shape(rt, input_shape),)))
        with self.uncertain(rt):
            for name, variable in make_weights(rt, described, make).items():
                self.set_attribute(rt, self.attribute_name(name), variable)
        self.set_attribute(rt, "built", TRUE)

    def add_own_weight(
        self, rt: Runtime, name: Name | None, spec: VariableSpec, regularized: bool
    ) -> Value:
        variable = self.new_weight(rt, name, spec, regularized)
        (self.fixed if spec.trainable is False else self.learned).append(rt, variable)
        return variable

    @method("add_weight", "add_variable")
    def add_weight(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
        if args and isinstance(args[0], Sequence):
            # Keras 1 takes the shape first, as Keras 3 does.
            kwargs["shape"], args = args[0], args[:0]
        given = read_arguments(
            rt, f"{self.real_name}.add_weight", _ADD_WEIGHT, args, kwargs, _HINTS
        )
        trainable = is_none(given["trainable"]) or given["trainable"].truth(rt)
        spec = VariableSpec(
            shape=() if is_none(given["shape"]) else as_shape(rt, given["shape"]),
            dtype=self.dtype_name(rt) if is_none(given["dtype"]) else as_dtype(given["dtype"]),
            trainable=trainable,
            role=Role.WEIGHT if trainable else None,
            partitioned=not is_none(given["partitioner"]),
        )
        name = None if is_none(given["name"]) else Name.of(rt, given["name"])
        return self.add_own_weight(rt, name, spec, penalizes(given["regularizer"]))

    # Calling

    @method("__call__")
    def enter_call(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        return self.run(rt, inputs, args, kwargs)

    @method()
    def apply(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
        return self.owner.call(rt, args, kwargs)

    def user_method(self, name: str) -> Function | None:
        found = self.owner.cls.lookup(name) if isinstance(self.owner, Instance) else None
        return found if isinstance(found, Function) else None

    def build_and_call(self, rt: Runtime, inputs: Value, args: Args, kwargs: Kwargs) -> Value:
        self.ensure_built(rt, inputs)
        own = self.user_method("call")
        if own and "training" not in own.parameters and not own.node.args.kwarg:
            kwargs = {key: value for key, value in kwargs.items() if key != "training"}
        return rt.getattr(self.owner, "call").call(rt, (inputs, *args), kwargs)

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        tensors = input_tensors(rt, inputs)
        call = self.layer_call(rt, tuple(each.shape for each in tensors))
        shape = None if self.uncertainty else self.kind.output(call)
        dtype = self.dtype_name(rt) if self.kind.dtype else tensors[0].dtype
        output = output_tensor(rt, shape, dtype, inputs, self.own_variables)
        if shape is None and not self.uncertainty:
            kept = tensors[0].width if "Dropout" in self.class_name else None
            output.width = call.dim(self.kind.width) if self.kind.width else kept
        return self.activate(rt, output)

    def activate(self, rt: Runtime, outputs: Tensor) -> Value:
        return apply_optional(rt, self.option("activation"), outputs)

    @method()
    def compute_output_shape(self, rt: Runtime, input_shape: Value) -> Value:
        known = not self.uncertainty and not self.user_method("call")
        call = self.layer_call(rt, (first_shape(rt, input_shape),))
        return TensorShape(self.kind.output(call) if known else None)

    @method("_track_checkpointable", "_track_trackable", ignores="overwrite")
    def track(self, rt: Runtime, trackable: Value, name: Value) -> Value:
        """Where an attribute of that name holds the object, it adds nothing."""
        if self.attributes.own(name.text(rt)) is not trackable:
            rt.gap("tracking an object by hand is not modelled", reach=[self.owner])
        return trackable

    ignore = harmless("add_loss", "add_update", "add_metric", "reset_states")

    # Its weights

    @property
    def own_variables(self) -> tuple[Value, ...]:
        return (self.learned, self.fixed)

    def parts(self) -> Iterable[Value]:
        return self.own_variables

    def sublayers(self) -> list[Layer]:
        """The layers among its attributes, also inside lists and dicts."""
        found = _layers_in(tuple(value for _, value, _ in self.attributes.listing()), depth=3)
        return [layer for layer in dict.fromkeys(found) if layer is not self]

    def _gather(self, rt: Runtime, seen: set[Layer]) -> tuple[Elements, Elements]:
        """Its trainable and its other weights, with those of its sublayers."""
        seen.add(self)
        learned, fixed = self.learned.content, self.fixed.content
        for layer in self.sublayers():
            if layer not in seen:
                more_learned, more_fixed = layer._gather(rt, seen)
                learned, fixed = learned.concat(more_learned), fixed.concat(more_fixed)
        if self.option("trainable").truth(rt) is False:
            return Elements(), learned.concat(fixed)
        return learned, fixed

    @attribute("trainable_weights", "trainable_variables")
    def trainable_weights(self, rt: Runtime) -> Value:
        return List(self._gather(rt, set())[0])

    @attribute("non_trainable_weights", "non_trainable_variables")
    def non_trainable_weights(self, rt: Runtime) -> Value:
        return List(self._gather(rt, set())[1])

    @attribute("weights", "variables")
    def weights(self, rt: Runtime) -> Value:
        return List(Elements.concat(*self._gather(rt, set())))


class _LayerOptions(Mapping[str, Value]):
    """The present values of a layer's parameters, of which a call reads only a few."""

    def __init__(self, layer: Layer) -> None:
        self._layer, self._names = layer, layer.kind.parameters

    def __getitem__(self, name: str) -> Value:
        if name not in self._names:
            raise KeyError(name)
        return self._layer.option(self._layer.attribute_name(name))

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def _layers_in(values: tuple[Value, ...], depth: int) -> Iterator[Layer]:
    for value in values:
        if isinstance(inner := value.unwrap(), Layer):
            yield inner
        elif depth and isinstance(inner, Sequence | Dict):
            yield from _layers_in(tuple(inner.parts()), depth - 1)


def shapes_of(rt: Runtime, inputs: Value) -> Value:
    """What `build` receives."""
    shapes = [TensorShape(each.shape) for each in input_tensors(rt, inputs)]
    return List(shapes) if isinstance(inputs, Sequence) and len(shapes) > 1 else shapes[0]


def is_shape_list(input_shape: Value) -> bool:
    """Whether `build` received the shapes of several inputs."""
    items = input_shape.content.items if isinstance(input_shape, Sequence) else ()
    return bool(items) and isinstance(items[0], Sequence | TensorShape)


def first_shape(rt: Runtime, input_shape: Value) -> Shape:
    return as_shape(
        rt, input_shape.item(rt, Const(0)) if is_shape_list(input_shape) else input_shape
    )
