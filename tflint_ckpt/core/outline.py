"""A model as a tree of the things that own its weights, in terms that no file format decides."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from tflint_ckpt.core.inventory import Gap, Variable


class HeldWeight(NamedTuple):
    variable: Variable
    """Under its key in the file."""
    name: str = ""
    """What its owner calls it, such as `recurrent_kernel`. Empty where only its position tells."""
    slot_of: str = ""
    """For an optimizer's slot, the key of the weight that it belongs to."""
    repeats: tuple[str, ...] = ()
    """A file by path has its value again under these keys, for other layers that hold it."""
    first_use: int | None = None
    """In a TensorFlow 1 graph, the position of the first op that computes with it."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Outline:
    """A model, layer, module, optimizer, container or scope. What is not known is left empty."""

    place: str = ""
    """The start of its keys in the file: an HDF5 group, a path of attributes or a scope."""
    kind: str = ""
    """Its class, such as `Conv2D`."""
    is_custom: bool = False
    """The class is the user's own, or a third party's."""
    is_optimizer: bool = False
    keras: int | None = None
    """The major release of Keras that made it, since some words mean another thing in each."""
    name: str = ""
    is_numbered: bool = False
    """The library chose the name, so that it tells only the order of construction."""
    attribute: str = ""
    """The Python attribute, index or dictionary key under which its parent holds it."""
    order: int | None = None
    """Rises with the time of construction."""
    first_call: int | None = None
    """Rises with the time at which the code first calls it."""
    inputs: tuple[str, ...] | None = None
    """In a graph of layers, the places of those that feed it."""
    config: Mapping[str, object] = field(default_factory=dict)
    """Its constructor's arguments, as far as they are known."""
    weights: tuple[HeldWeight, ...] = ()
    """Its own, in the order in which it makes them. A Keras layer has the trainable ones first."""
    children: tuple["Outline", ...] = ()
    """Those without weights too. A graph's are in the order of its `layers`."""
    gaps: tuple[Gap, ...] = ()
    """Why it may have weights that are not listed, or that no file can fill."""
    is_ordered: bool = True
    """False where a file has not kept the order of the children, or only within each class."""

    def walk(self) -> Iterator["Outline"]:
        yield self
        for child in self.children:
            yield from child.walk()
