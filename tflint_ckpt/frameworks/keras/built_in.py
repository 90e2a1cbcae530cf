"""What Keras's own layers share: where they hold their weights, and how they make sublayers."""

from tflint_ckpt.frameworks.base.eager import is_eager
from tflint_ckpt.frameworks.base.tensor_shapes import TensorShape
from tflint_ckpt.frameworks.base.tensors import Tensor, tensor
from tflint_ckpt.frameworks.keras import policies
from tflint_ckpt.frameworks.keras.layer import KerasLayer
from tflint_ckpt.frameworks.keras.old_arguments import respelled
from tflint_ckpt.frameworks.layers.building import unless_built
from tflint_ckpt.interpreter.native import method
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.surface import Arranged
from tflint_ckpt.interpreter.values import TRUE, Args, Kwargs, Value, is_none


class BuiltInLayer(KerasLayer):
    def arranged(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Arranged:
        newer = respelled(self.class_name, kwargs)
        if newer.keys() != kwargs.keys() and self.is_multi_backend(rt):
            kwargs = newer
        return super().arranged(rt, args, kwargs)

    def properties(self, rt: Runtime) -> dict[str, Value]:
        """Sublayers under their public names, which Keras's own files prefer to the attributes."""
        return {}

    def dtype_name(self, rt: Runtime) -> str | None:
        given = self.option("_dtype")
        if self.kind.dtype == "float32":
            # An embedding never takes the type of its input.
            return policies.variable_dtype(rt, self.configured_dtype if is_none(given) else given)
        return super().dtype_name(rt)

    def sublayer(self, rt: Runtime, class_name: str, /, **arguments: object) -> Value:
        """A new layer of the same Keras, with this one's type."""
        with self.uncertain(rt):
            return rt.library.call(
                rt, f"{self.package}.layers.{class_name}", dtype=self.option("_dtype"), **arguments
            )

    def build_inner(self, rt: Runtime, layer: Value, input_shape: Value, *, scoped: bool) -> None:
        """Build a wrapped layer without calling it. Keras 3 always enters its name scope."""

        def build() -> None:
            rt.invoke(layer, "build", input_shape)
            layer.set_attribute(rt, "built", TRUE)

        inner = layer.unwrap()
        if isinstance(inner, KerasLayer) and (scoped or self.is_keras_3(rt)):
            inner.build_once(rt, input_shape)
        else:
            unless_built(rt, layer, build)

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        # TensorFlow 2 computes in the layer's type, also on images of bytes.
        converts = self.learned.content.all or self.class_name in ("Rescaling", "Normalization")
        if converts and isinstance(inputs, Tensor) and not self.kind.dtype and is_eager(rt):
            inputs = tensor(rt, inputs.shape, self.dtype_name(rt), [inputs])
        return super().forward(rt, inputs, *args, **kwargs)


class CompositeLayer(BuiltInLayer):
    """A layer whose output its `LayerKind` does not give."""

    @method()
    def compute_output_shape(self, rt: Runtime, input_shape: Value) -> Value:
        return TensorShape(None)
