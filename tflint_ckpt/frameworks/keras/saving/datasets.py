"""What a model puts into an HDF5 file, in either layout."""

from dataclasses import dataclass, field

from tflint_ckpt.core.immutable import replace
from tflint_ckpt.core.inventory import Gap, Inventory, Variable
from tflint_ckpt.frameworks.base.variables import VariableValue
from tflint_ckpt.frameworks.keras.isolation import is_isolated
from tflint_ckpt.frameworks.keras.layer import KerasLayer
from tflint_ckpt.frameworks.keras.models import Model
from tflint_ckpt.frameworks.objects.construction import Surroundings, inventory_of
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Elements

EARLY_LAYERS = "_layer_checkpoint_dependencies"
"""Before 2.15, Keras finds the layers of a graph here first."""


@dataclass
class Datasets:
    """What a model puts into one file."""

    rt: Runtime
    model: KerasLayer
    has_names: bool = False
    variables: list[Variable] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    vague: list[Gap] = field(default_factory=list)
    """The gaps that say only that some part is not known."""
    doubts: list[Gap] = field(default_factory=list)
    """Why a load may leave weights out, even if both sides are alike."""
    unnamed: set[int] = field(default_factory=set)
    """The variables of which nothing but the name is in doubt."""
    held: list[Variable] = field(default_factory=list)
    """All that its attributes lead to, whether Keras sees it or not."""
    vocabularies: list[Variable] = field(default_factory=list)
    """Those of its lookup layers, which only a whole model's file holds."""
    unbuilt: set[str] = field(default_factory=set)
    """The paths of the layers that have yet to create their weights."""
    growing: list[KerasLayer] = field(default_factory=list)
    """The layers that are not built, and so may yet make weights and layers."""
    weightless: set[str] = field(default_factory=set)
    """The paths of the built layers that have no weights of their own."""
    places: dict[int, str] = field(default_factory=dict)
    """The path of each layer and optimizer, by its `id`."""

    @property
    def inventory(self) -> Inventory:
        rt, model = self.rt, self.model
        given = Surroundings(
            {"": model.owner}, self.vague, self.gaps, is_isolated(rt, model), self.has_names
        )
        found = inventory_of(rt, self.variables, given)
        is_sure = all(v.certain or v.serial in self.unnamed for v in self.variables)
        if self.has_names:
            # A load of weights passes over an optimizer's state in such a file.
            remote = found.remote | found.of_optimizers
            found = replace(found, remote=remote, of_optimizers=frozenset())
        return replace(
            found, weightless=frozenset(self.weightless), is_ordered=is_sure and not found.seals
        )

    @property
    def omitted(self) -> tuple[Variable, ...]:
        written = {variable.serial for variable in self.variables}
        return tuple({v.serial: v for v in self.held if v.serial not in written}.values())

    def accept_early_paths(self, saved: Inventory) -> None:
        """In a file from before 2.15, Keras 3 also looks for `layers` under their name there."""
        if any(variable.key.startswith(f"{EARLY_LAYERS}/") for variable in saved.variables):
            self.variables = [
                replace(v, aliases=(*v.aliases, v.key.replace("layers", EARLY_LAYERS)))
                for v in self.variables
            ]

    def note_unknown(self, what: str) -> None:
        self.gaps.append(Gap(self.rt.location, f"{what} are not all known"))

    def note_vague(self, what: str) -> None:
        self.vague.append(Gap(self.rt.location, f"{what} are not all known"))

    def weights(self, listed: Elements, owner: str) -> list[tuple[VariableValue, Variable]]:
        found = [(v, v.record) for v in listed.items if isinstance(v, VariableValue) and v.record]
        if len(found) < len(listed.all):
            self.note_vague(f"the weights of `{owner}`")
        return found


def is_ordered(rt: Runtime, model: Model) -> bool:
    network = model.network(rt)
    return network is None or (network.complete and network.ordered)


def is_subclassed(rt: Runtime, model: Model) -> bool:
    """Whether its structure is only in its code, unlike a functional model's or a Sequential's."""
    return model.class_name != "Sequential" and model.network(rt) is None
