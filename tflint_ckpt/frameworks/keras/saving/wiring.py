"""The calls in a functional model's config, in the dialects of Keras 2 and Keras 3."""

from collections.abc import Callable
from dataclasses import dataclass, field

from tflint_ckpt.core.shape import Dim, Shape
from tflint_ckpt.frameworks.base.tensor_shapes import TensorShape
from tflint_ckpt.frameworks.base.tensors import Tensor, tensor
from tflint_ckpt.frameworks.keras.nodes import flatten
from tflint_ckpt.frameworks.keras.saving.stored_config import TENSOR, UNKNOWN, Json, identity_in
from tflint_ckpt.interpreter.containers import List
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Unknown, Value


def _shape(sizes: Json) -> Shape:
    sizes = sizes.get("items") if isinstance(sizes, dict) else sizes
    if not isinstance(sizes, list) or any(isinstance(size, list) for size in sizes):
        return None
    return tuple(Dim(s) if isinstance(s, int) else Dim(identity=identity_in(s)) for s in sizes)


def recorded_shape(entry: Json) -> Shape:
    """The shape that a layer with one input was built for."""
    return _shape((entry.get("build_config") or {}).get("input_shape"))


def input_of(rt: Runtime, package: str, config: Json) -> Value:
    shape = _shape(config.get("batch_shape") or config.get("batch_input_shape"))
    sizes = Unknown(exists=True) if shape is None else TensorShape(shape)
    dtype = config.get("dtype")
    return rt.library.call(
        rt,
        f"{package}.Input",
        batch_shape=sizes,
        dtype=dtype if isinstance(dtype, str) else Unknown(exists=True),
        name=config.get("name") or "input",
    )


class _NotYet(LookupError):
    """A call needs a tensor that a later entry makes."""


@dataclass
class _Entry:
    data: Json
    layer: Value | None
    """A layer or an op. None for an op that is not followed."""
    outputs: list[list[Value]] = field(default_factory=list)
    """Those of each call so far."""


@dataclass
class Wiring:
    rt: Runtime
    value: Callable[[Json], Value]
    _entries: dict[str, _Entry] = field(default_factory=dict)

    def add(self, data: Json, layer: Value | None) -> None:
        self._entries[data["name"]] = _Entry(data, layer)

    def add_input(self, data: Json, placeholder: Value) -> None:
        self._entries[data["name"]] = _Entry({}, None, [[placeholder]])

    def connect(self) -> bool:
        """Make all calls; False when some wait for each other."""
        pending = list(self._entries.values())
        while pending:
            before = sum(len(entry.outputs) for entry in pending)
            left = [entry for entry in pending if not self._advance(entry)]
            if left and sum(len(entry.outputs) for entry in pending) == before:
                return False
            pending = left
        return True

    def ends(self, data: Json) -> Value:
        return self._argument(data)

    def _advance(self, entry: _Entry) -> bool:
        for node in entry.data.get("inbound_nodes", [])[len(entry.outputs) :]:
            try:
                args, kwargs = self._arguments(node)
            except _NotYet:
                return False
            if entry.layer is None:
                inputs = flatten(List([*args, *kwargs.values()]))
                entry.outputs.append([tensor(self.rt, None, None, inputs)])
                continue
            if args and isinstance(args[0], Tensor):
                args[0].shape = args[0].shape or recorded_shape(entry.data)
            outputs = entry.layer.call(self.rt, args, kwargs)
            entry.outputs.append(list(flatten(outputs)))
        return True

    def _arguments(self, node: Json) -> tuple[list[Value], dict[str, Value]]:
        if isinstance(node, dict):
            args, kwargs = node["args"], node["kwargs"]
        elif _is_reference(node):
            args, kwargs = [node], _keywords(node)
        else:
            args = node if isinstance(node, list) and len(node) == 1 else [node]
            kwargs = _keywords(node[0])
        named = {name: self._argument(each) for name, each in kwargs.items()}
        return [self._argument(each) for each in args], named

    def _argument(self, data: Json) -> Value:
        if _is_reference(data):
            return self.value(data[2]) if data[0] == "_CONSTANT_VALUE" else self._tensor(*data[:3])
        if isinstance(data, list):
            return List(map(self._argument, data))
        if not isinstance(data, dict) or data == UNKNOWN:
            return self.value(data)
        if data.get("class_name") == "__tuple__":
            return self._argument(data["items"] if "items" in data else data["config"]["value"])
        if data.get("class_name") != TENSOR:
            return Dict.of({name: self._argument(each) for name, each in data.items()})
        config = data["config"]
        found = self._tensor(*config["keras_history"])
        if isinstance(found, Tensor):
            found.shape = found.shape or _shape(config["shape"])
            found.dtype = found.dtype or config["dtype"]
        return found

    def _tensor(self, name: str, call: int, place: int) -> Value:
        entry = self._entries[name]
        calls = entry.data.get("inbound_nodes", ())
        # Keras 2 counts the call by which a nested model was built.
        is_nested = entry.data.get("class_name") in ("Sequential", "Functional", "Model")
        if is_nested and call > 0 and not any(isinstance(node, dict) for node in calls):
            call -= 1
        if call >= len(entry.outputs):
            raise _NotYet
        outputs = entry.outputs[call]
        while place >= len(outputs) and len(outputs) < _MOST_OUTPUTS:
            outputs.append(tensor(self.rt, None, None, outputs[:1]))
        return outputs[place]


_MOST_OUTPUTS = 1_000


def _is_reference(data: Json) -> bool:
    """Keras 2 writes a tensor as its layer's name, the call, the output and maybe keywords."""
    is_sized = isinstance(data, list) and len(data) in (3, 4)
    return is_sized and isinstance(data[0], str) and isinstance(data[1], int)


def _keywords(reference: Json) -> Json:
    return reference[3] if _is_reference(reference) and reference[3:] else {}
