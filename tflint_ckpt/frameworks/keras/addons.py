"""TensorFlow Addons: its normalizations, its optimizers and its plain ops."""

from functools import partial

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.events import Assign
from tflint_ckpt.frameworks.base.imports import ADDONS
from tflint_ckpt.frameworks.base.unmodelled import call_unmodelled
from tflint_ckpt.frameworks.base.variables import writing_op
from tflint_ckpt.frameworks.keras.layers import CatalogLayer
from tflint_ckpt.frameworks.keras.optimizer_slots import ADDONS_ALGORITHMS, ADDONS_WRAPPERS
from tflint_ckpt.frameworks.keras.optimizers import Generation, KerasOptimizer, by_name
from tflint_ckpt.frameworks.keras.saving.custom_objects import ADDONS_PREFIX, CustomObjects
from tflint_ckpt.frameworks.layers.elementwise import GROUP_NORM
from tflint_ckpt.interpreter.native import NativeClass, attribute, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Const, Elements, Unknown, Value

models = Models(ADDONS)
models.alias(f"{ADDONS}.layers", f"{ADDONS}.layers.normalizations")
models.fallback("image", "activations")(call_unmodelled)


class AddonsNormalization(CatalogLayer):
    def __init__(self, class_name: str) -> None:
        super().__init__("tf.keras", class_name, GROUP_NORM)
        self.types = (f"{ADDONS}.layers.{class_name}", "tf.keras.layers.Layer")


class AddonsOptimizer(KerasOptimizer):
    """They are legacy optimizers in every release."""

    def __init__(self, class_name: str) -> None:
        algorithm = (ADDONS_ALGORITHMS | ADDONS_WRAPPERS)[class_name]
        super().__init__("tf.keras", class_name, Generation.LEGACY, algorithm)
        self.real_name = f"{ADDONS}.optimizers.{class_name}"
        self.types = (self.real_name, "tf.keras.optimizers.Optimizer")


class AddonsWrapper(AddonsOptimizer):
    """It counts the steps for another optimizer, and keeps a copy of each weight."""

    @method("__init__", ignores="*args **kwargs")
    def wrap(self, rt: Runtime, optimizer: Value) -> None:
        self.generation = self._generation(rt)
        inner = by_name(rt, self.package, optimizer, Generation.LEGACY) or optimizer
        self.arguments = {"optimizer": inner}
        if isinstance(inner, KerasOptimizer) and inner.generation is Generation.NEW:
            rt.rule_out(Behaviour.HAS_NEW_OPTIMIZERS, f"`{self.class_name}` of `{inner.real_name}`")
        edge = "lh_base_optimizer" if self.class_name == "Lookahead" else "awg_optimizer"
        self.set_attribute(rt, edge, inner)
        if self._inner is None:
            rt.gap(f"`{self.class_name}` is not modelled around this optimizer", reach=[self])

    @property
    def _inner(self) -> KerasOptimizer | None:
        inner = self.arguments.get("optimizer")
        if isinstance(inner, KerasOptimizer) and not isinstance(inner, AddonsWrapper):
            return inner if inner.generation is Generation.LEGACY else None
        return None

    def variable_list(self) -> Elements:
        inner = self._inner.variable_list() if self._inner else Elements((), Unknown())
        return super().variable_list().concat(inner)

    def _create_hyperparameters(self, rt: Runtime) -> None:
        """Its own never become variables."""

    def create_state(self, rt: Runtime, var_list: Value) -> None:
        if self._inner:
            self._inner.create_state(rt, var_list)
        super().create_state(rt, var_list)

    @attribute("learning_rate", "lr")
    def rate(self, rt: Runtime) -> Value:
        return rt.getattr(self.arguments["optimizer"], "learning_rate")

    @method()
    def assign_average_vars(self, rt: Runtime, var_list: Value) -> Value:
        return writing_op(rt, Assign, [var_list], [slot for _, _, slot in self.slots()])


@models.function("register.register_keras_objects")
def register_keras_objects(rt: Runtime) -> None:
    """An import of any part of the package does this too."""
    for cls in models.values.values():
        if isinstance(cls, NativeClass):
            name = Const(ADDONS_PREFIX + cls.name.rpartition(".")[2])
            rt.state(CustomObjects).registered.set_item(rt, name, cls)


for _name in ("GroupNormalization", "InstanceNormalization"):
    models.cls(f"layers.{_name}")(partial(AddonsNormalization, _name))
for _name in ADDONS_ALGORITHMS:
    models.cls(f"optimizers.{_name}")(partial(AddonsOptimizer, _name))
for _name in ADDONS_WRAPPERS:
    models.cls(f"optimizers.{_name}")(partial(AddonsWrapper, _name))
