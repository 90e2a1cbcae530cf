"""A whole model from a library that has no model here, which is trained and saved as Keras's."""

from tflint_ckpt.core.identity import Identity
from tflint_ckpt.frameworks.base.names import Name
from tflint_ckpt.frameworks.keras.models import Model
from tflint_ckpt.frameworks.layers.kind import LayerKind
from tflint_ckpt.frameworks.objects.construction import Makeup
from tflint_ckpt.interpreter.native import method
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import TRUE, Elements, Unknown, Value, opaque

_TELLING = ("compile", "load_weights", "save_weights")
"""The methods that show an object to be a Keras model."""


class _ForeignModel(Model):
    """It is sealed by how the library's object was made, and what has been done to it since."""

    def __init__(self, original: Unknown) -> None:
        # The library may bring its own Keras, so none of Keras 3's refusals is proved.
        super().__init__("tf_keras", "Sequential", LayerKind("name"))
        self._original = original
        self.label = Name("model", certain=False)
        self.attributes["built"] = TRUE

    def graph_layers(self) -> Elements:
        return Elements((), Unknown())

    def structure(self, rt: Runtime) -> Makeup:
        return Makeup(members=[self._original], words=["itself"], is_exact=False)

    @method("call")
    def forward(self, rt: Runtime, /, inputs: Value, *args: Value, **kwargs: Value) -> Value:
        return opaque(inputs)


class _ForeignModels(dict[tuple[int, Identity | None], _ForeignModel]):
    """The copies of an unknown object share its history."""


def method_of(rt: Runtime, original: Unknown, name: str) -> Value | None:
    known, key = rt.state(_ForeignModels), (id(original.history), original.identity)
    if key not in known and name in _TELLING:
        known[key] = _ForeignModel(original)
    return known[key].member(rt, name) if key in known else None
