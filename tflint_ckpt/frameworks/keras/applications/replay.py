"""The recorded steps of a network, run through the models of Keras's layers."""

from collections.abc import Sequence
from dataclasses import dataclass

from tflint_ckpt.core.origin import Origins
from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.tensors import as_tensor
from tflint_ckpt.frameworks.base.variables import VariableSpec
from tflint_ckpt.frameworks.keras.applications.table import Step
from tflint_ckpt.frameworks.keras.layer import KerasLayer
from tflint_ckpt.frameworks.layers.kind import LayerCall, LayerKind, Weight
from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.lifting import lift
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Const, Value, opaque, string

_OPERATORS = {"+": "add", "*": "mul"}
_HALVING = "$halving"


def _scale_weights(call: LayerCall) -> list[Weight]:
    return [Weight("gamma", (call.dim("projection_dim"),))]


class _LayerScale(KerasLayer):
    def add_own_weight(
        self, rt: Runtime, name: Name | None, spec: VariableSpec, regularized: bool
    ) -> Value:
        return super().add_own_weight(rt, None if self.is_keras_3(rt) else name, spec, regularized)


_OWN_LAYERS: dict[str, tuple[type[KerasLayer], LayerKind]] = {
    "CustomScaleLayer": (KerasLayer, LayerKind("scale")),
    "LayerScale": (_LayerScale, LayerKind("projection_dim", _scale_weights)),
}
"""Those that the networks' modules define for themselves."""


@dataclass(frozen=True)
class Replay:
    rt: Runtime
    package: str
    classes: Value
    width: Origins
    """Where `alpha` came from, which decides the numbers of filters."""
    prefix: tuple[str, Value] | None
    """The recorded name of the model and its actual one, where the layers are named after it."""

    def run(self, steps: Sequence[Step], image: Value) -> Value:
        """The output of the last step. The first is the input."""
        count = self._count(steps)
        outputs = [image]
        for step in steps[1:]:
            inputs = [outputs[-distance] for distance in step.get("inputs", (1,))]
            if operator := _OPERATORS.get(step["kind"]):
                other = inputs[1] if len(inputs) > 1 else Const(1.0)
                result = inputs[0].operate(self.rt, operator, other, False)
                outputs.append(result or opaque(*inputs))
            else:
                layer = self._layer(step, inputs[0], count)
                outputs.append(self.rt.call(layer, List(inputs) if inputs[1:] else inputs[0]))
        return outputs[-1]

    def _count(self, steps: Sequence[Step]) -> int:
        """How many networks with a numbered stem there are, with this one."""
        if not any("$count" in step.get("name", "") for step in steps):
            return 0
        return default_graph(self.rt).layer_counts.increment(self.rt, "stem_").times + 1

    def _layer(self, step: Step, source: Value, count: int) -> Value:
        rt, kind = self.rt, step["kind"]
        name = self._name(step["name"], count) if "name" in step else NONE
        if kind == "Sequential":
            layers = [self._layer(inner, source, count) for inner in step["layers"]]
            return rt.library.call(rt, f"{self.package}.{kind}", layers, name=name)
        arguments = {
            key: self._argument(key, value, source)
            for key, value in step.items()
            if key not in ("kind", "name", "inputs")
        }
        if kind in _OWN_LAYERS:
            make, description = _OWN_LAYERS[kind]
            layer = make(self.package, kind, description)
            layer.initialize(rt, name=name, **arguments)
            return layer
        made = rt.library.call(rt, f"{self.package}.layers.{kind}", name=name, **arguments)
        if isinstance(made, KerasLayer):
            made.is_replayed = True
        return made

    def _name(self, recorded: str, count: int) -> Value:
        if self.prefix and recorded.startswith(self.prefix[0]):
            default, given = self.prefix
            return string(given.text(self.rt) + recorded.removeprefix(default), given.origins)
        return Const(recorded.replace("$count", str(count)))

    def _argument(self, key: str, recorded: object, source: Value) -> Value:
        if isinstance(recorded, list):
            return Tuple([self._argument(key, item, source) for item in recorded])
        if recorded == "$classes":
            return self.classes
        if isinstance(recorded, str) and recorded.startswith(_HALVING):
            return self._halving(int(recorded.removeprefix(_HALVING)), source)
        return lift(recorded, self.width) if key == "filters" else lift(recorded)

    def _halving(self, kernel: int, source: Value) -> Value:
        """The padding before a stride of 2, which is one less in front of an even size."""
        shape, half = as_tensor(self.rt, source).shape, kernel // 2
        sizes = [dim.size for dim in shape[1:3]] if shape else [None, None]
        return lift(tuple((half - 1 + (size or 0) % 2, half) for size in sizes))
