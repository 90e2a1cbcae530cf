"""`tf.layers`, whose variables come from `get_variable` in a scope that the layer captures."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain

from tflint_ckpt.frameworks.base.graph import default_graph
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.base.scopes import VariableScope, enter_scope
from tflint_ckpt.frameworks.base.surface.arguments import arrange
from tflint_ckpt.frameworks.base.variables import VariableSpec
from tflint_ckpt.frameworks.layers.building import UPDATE_OPS, collect_updates
from tflint_ckpt.frameworks.layers.catalog import KINDS, spellings
from tflint_ckpt.frameworks.layers.elementwise import BATCH_NORM, BATCH_NORM_OPENING
from tflint_ckpt.frameworks.layers.kind import LayerKind
from tflint_ckpt.frameworks.layers.layer import BASE, Layer, snake_case
from tflint_ckpt.frameworks.v1.get_variable import shared_variable
from tflint_ckpt.interpreter.native import Native, attribute
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import Signature
from tflint_ckpt.interpreter.values import FALSE, NONE, TRUE, Args, Essence, Kwargs, Value, is_none

models = Models("tf.layers")
models.alias("tf.layers", "tf.python.layers.layers", "tf.python.layers.pooling")


class ScopedLayer(Layer):
    types: tuple[str, ...] = ("tf.layers.Layer", "tf.keras.layers.Layer")
    keywords = "trainable=True name dtype _scope _reuse"

    def __init__(self, class_name: str = "Layer", kind: LayerKind = BASE) -> None:
        super().__init__(class_name, kind)
        self.types = (f"tf.layers.{class_name}", *self.types)
        self.stem = Name()
        """The name of its scope, before that gets a number."""
        self.named = False

    def essence(self, rt: Runtime) -> Essence:
        """Its arguments, its scope and its weights. A rate of dropout changes no variable."""
        entries = [
            (key, value if is_certain else None)
            for key, value, is_certain in self.attributes.listing()
            if not key.text(rt).endswith("keep_prob")
        ]
        stem = self.stem.text if self.stem.certain else None
        making = self.making if self.uncertainty else ""
        return self.class_name, stem, self.named, making, *chain.from_iterable(entries)

    def set_name(self, rt: Runtime, name: Value) -> None:
        if isinstance(name, VariableScope):
            self.label = self.stem = name.name
        elif name.truth(rt) is not False:
            self.label = self.stem = Name.of(rt, name)
            self.named = True
        else:
            # The count is tf.keras's, so this shifts the names of Keras layers of the same class.
            self.stem = Name(self.base_name)
            before = default_graph(rt).layer_counts.increment(rt, self.stem.text)
            self.label = self.stem.numbered(before.times + 1, certain=before.certain)
        scope = self.option("_scope")
        self.set_attribute(rt, "_scope", NONE)
        if scope.truth(rt) is not False:
            self.capture(rt, scope)

    def capture(self, rt: Runtime, scope: Value = NONE) -> Value:
        """Its scope, which is fixed the first time that it is needed."""
        if is_none(self.option("_scope")):
            chosen: Value | Name = scope
            stem = self.stem if self.stem.text else Name(self.base_name)
            reuse = self.option("_reuse").truth(rt)
            if is_none(scope) and reuse:
                chosen = stem
            with enter_scope(rt, chosen, stem, parameter="name") as captured:
                numbered = not captured.name.text.endswith(stem.text)
                if is_none(scope) and reuse is None and numbered:
                    captured.name = captured.name._replace(certain=False)
                if is_none(scope) and not reuse and self.named and not numbered:
                    captured.name = captured.name._replace(automatic=captured.name.automatic[:-1])
                self.set_attribute(rt, "_scope", captured)
        return self.option("_scope")

    @contextmanager
    def inside(self, rt: Runtime, scope: Value = NONE) -> Iterator[VariableScope]:
        captured = self.capture(rt, scope)
        reuse = TRUE if self.option("built").truth(rt) else self.option("_reuse")
        with (
            enter_scope(rt, captured, reuse=reuse, open_name_scope=False) as entered,
            default_graph(rt).naming(rt, entered.name_scope),
        ):
            yield entered

    def new_weight(
        self, rt: Runtime, name: Name | None, spec: VariableSpec, regularized: bool
    ) -> Value:
        trainable = spec.trainable and self.option("trainable").truth(rt)
        with self.inside(rt):
            return shared_variable(
                rt, name or "Variable", replace(spec, trainable=trainable), regularized=regularized
            )

    def run(self, rt: Runtime, inputs: Value, args: Args, kwargs: Kwargs) -> Value:
        rest = dict(kwargs)
        with self.inside(rt, rest.pop("scope", NONE)) as scope:
            if (own := self.user_method("call")) and "scope" in own.parameters:
                rest["scope"] = scope
            outputs = self.build_and_call(rt, inputs, args, rest)
        if self.kind is BATCH_NORM:
            training = args[0] if args else rest.get("training", FALSE)
            collect_updates(rt, [UPDATE_OPS], training, inputs, self.own_variables)
        return outputs

    @attribute()
    def scope_name(self, rt: Runtime) -> Value:
        return rt.getattr(self.option("_scope"), "name")


models.cls("Layer")(ScopedLayer)

_FUNCTION_PARAMETERS = {
    "BatchNormalization": f"""
        {BATCH_NORM_OPENING} training trainable name reuse renorm renorm_clipping renorm_momentum
        fused virtual_batch_size adjustment
    """,
    "Dropout": "rate noise_shape seed training name",
    "Flatten": "name data_format",
}
"""Where a function's parameters are not its class's, followed by `trainable name reuse`."""


def _kind(class_name: str) -> LayerKind:
    """Keras's description, without the parameters that tf.layers lacks."""
    kind = KINDS[class_name]
    if not kind.rank:
        return kind
    absent = ("groups", "output_padding", *(("dilation_rate=1",) * ("Transpose" in class_name)))
    words = [word for word in kind.signature.split() if word not in absent]
    return replace(kind, signature=" ".join(words + ["name"] * ("Pooling" in class_name)))


def _define(class_name: str, *, has_weights: bool) -> None:
    kind = _kind(class_name)
    parameters = _FUNCTION_PARAMETERS.get(class_name, f"{kind.signature} trainable name reuse")
    name, signature = snake_case(class_name), Signature.parse(f"inputs {parameters}")

    def function(rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
        given = arrange(rt, f"tf.layers.{name}", signature, args, kwargs).given(signature)
        inputs = given.pop("inputs", NONE)
        training = given.pop("training", FALSE)
        if has_weights:
            given |= {"_scope": given.get("name", NONE), "_reuse": given.pop("reuse", NONE)}
        layer = ScopedLayer(class_name, kind)
        layer.initialize(rt, **given)
        return layer.run(rt, inputs, (), {"training": training})

    models.cls(*spellings(class_name))(partial(ScopedLayer, class_name, kind))
    models.function(name)(function)


for _name in (
    *("Dense", "BatchNormalization", "Conv1D", "Conv2D", "Conv3D", "Conv2DTranspose"),
    *("Conv3DTranspose", "SeparableConv1D", "SeparableConv2D"),
):
    _define(_name, has_weights=True)
for _name in (
    *("Dropout", "Flatten"),
    *(f"{way}Pooling{rank}D" for way in ("Max", "Average") for rank in (1, 2, 3)),
):
    _define(_name, has_weights=False)


class InputSpec(Native):
    """It only checks a layer's inputs."""

    def essence(self, rt: Runtime) -> Essence:
        return ("input spec",)


@models.function("InputSpec", ignores="*args **kwargs")
def input_spec(rt: Runtime) -> Value:
    return InputSpec()
