"""What a run does to its variables, in order."""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from tflint_ckpt.core.diagnostic import Cause
from tflint_ckpt.core.exports import Demand, Offer
from tflint_ckpt.core.identity import NO_PREMISES, Premises
from tflint_ckpt.core.inventory import Gap, Inventory, Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import NO_ORIGINS, Origins, Pick
from tflint_ckpt.core.outline import Outline
from tflint_ckpt.core.schedule import SaveSchedule

TEMPORARY = "/tmp/estimator-"
"""How the folder starts that an Estimator makes up when it is given none."""
ANY_LISTED = "the list of checkpoints"
"""Names the origin of a path that may be any of those in a state file."""
STATE_FILE = "checkpoint"
"""The usual name of the file in which a folder's newest checkpoint is recorded."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Event:
    """A step of a run. Events form a graph, since an unknown condition runs both arms."""

    location: Location
    after: tuple["Event", ...] = ()
    """The events that may come directly before this one."""
    session: int | None = None
    """Variables hold their values per session. None when it is not known which."""
    is_sure: bool = False
    """For a transfer or a file change: it happens on every path to the end of the run."""

    def amend(self, **fields: object) -> None:
        """Complete it while its run goes on, as when a deferred restore reaches a new variable."""
        self.__dict__.update(fields)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} at {self.location}>"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Access(Event):
    variables: frozenset[int] | None
    """Serial numbers; None when it is not known which variables are touched."""


class Initialize(Access):
    """Variables get their initial values."""


class Overwrite(NamedTuple):
    """The whole value of a variable is replaced."""

    target: int
    source: int | None = None
    """The variable that the new value is a plain copy of."""
    moment: int | None = None
    """How many events there were when the copy was taken, if that was before the assignment."""
    is_blank: bool = False
    """The new value is not computed from variables, unless from some that were fetched."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Assign(Access):
    """Variables get values from the program."""

    overwrites: tuple[Overwrite, ...] = ()


class Train(Access):
    """An optimizer updates variables."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Use(Access):
    """A result is computed from variables."""

    latest: frozenset[int] | None = None
    """Where it stands for several eager ops, the variables of the last."""
    fed: frozenset[int] = frozenset()
    """The variables that a `feed_dict` stands in for."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Fetch(Event):
    """The values of variables are taken out as arrays."""

    variables: frozenset[int]


class Matching(Enum):
    """How a checkpoint's entries find their variables."""

    NAME = "name"
    """By the variable's name in the graph, as `tf.train.Saver` does."""
    OBJECT = "object"
    """By the path of attributes from a root object, in TensorFlow's format."""
    ORDER = "order"
    """By the order of layers and of their weights, in a Keras `.h5` file."""
    LAYER_NAME = "layer name"
    """By the layer's name and then the order of its weights, in a Keras `.h5` file."""
    PATH = "path"
    """By Keras's own path of attributes and positions, in `.weights.h5` and `.keras` files."""


class Rejection(NamedTuple):
    """Why a save or a load raises, whatever the variables are."""

    cause: Cause
    message: str
    reason: str
    help: str


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Transfer(Event):
    inventory: Inventory
    matching: Matching = Matching.NAME
    path: str
    """A checkpoint prefix relative to the root. Unknown parts are `HOLE`."""
    path_origins: Origins = NO_ORIGINS
    path_premises: Premises = NO_PREMISES
    """What else its unknown parts come from, such as the clock or a download."""
    in_new_folder: bool = False
    """Its folder is named by the time at which the run starts, so no other run writes there."""
    avoids_folder: bool = False
    """The run has tested the path, and may get here only if that is no folder."""
    saver: Location | None = None
    """Where the inventory was chosen."""
    covers_all: bool = False
    """The Saver took every variable that existed when it was made."""
    omitted: tuple[Variable, ...] = ()
    """Variables that exist by now and are not in the inventory.

    Outside name-based saving, only those that the root object holds, but does not track.
    """
    config: object = None
    """For a whole Keras model, the JSON from which `load_model` builds it."""
    rejection: Rejection | None = None
    premises: tuple[str, ...] = ()
    """What the run took for granted on its way here, each a clause that can follow "if"."""
    outline: Outline | None = None
    """Only in a run that is outlined, and not for a transfer by name."""


class BuiltModel(Transfer):
    """What a restore of a model would ask for at the end of a run that is outlined."""


class Keeper(NamedTuple):
    """A Saver or a manager that deletes its older checkpoints."""

    location: Location
    limit: int | None
    """How many it keeps; None when that is not known."""
    number: int = 0
    """Tells apart the Savers that one line makes, each of which knows only its own saves."""


class Obstacle(NamedTuple):
    """Why a save that the program asks for may write nothing."""

    reason: str
    help: str = ""
    is_sure: bool = False


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Save(Transfer):
    """A checkpoint is written."""

    path_exists: bool = False
    """The path is more than a prefix: the file of the V1 format, or a folder."""
    listed: bool = True
    """It is recorded in its folder's state file, where `latest_checkpoint` looks."""
    state_file: str = STATE_FILE
    listed_absolutely: bool = False
    """The state file has its absolute path, and so does not follow it when the folder moves."""
    has_graph: bool = True
    """A Saver writes a `.meta` file beside it."""
    keeper: Keeper | None = None
    obstacle: Obstacle | None = None
    schedule: SaveSchedule | None = None
    """For one that stands for the saves of many steps of a loop."""
    offer: Offer | None = None
    """For a SavedModel, what `tf.saved_model.load` will give."""
    is_counted: bool = False
    """The hole that ends its path is the number of saves so far."""
    repeats: bool = False
    """It is in a loop, and may stand for more saves than its schedule has."""
    continues: tuple["Restore", ...] = ()
    """The earlier restores whose very objects it holds, at the same places."""
    worst: Pick | None = None
    """Where its files are named by their epoch or score, the one that is least trained."""

    @property
    def files(self) -> list[str]:
        """Those that a restore needs."""
        if self.matching in (Matching.NAME, Matching.OBJECT) and not self.path_exists:
            return [f"{self.path}.index", f"{self.path}.data-00000-of-00001"]
        return [self.path]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class FileChange(Event):
    """A file or folder is deleted, moved, copied, or written by other means than a save."""

    removed: str | None = None
    written: str | None = None
    source: str | None = None
    """What `written` is a copy of."""
    touched: str | None = None
    """A path that code without a model is given, and may do anything to."""
    origins: Origins = NO_ORIGINS
    """Those of `removed`, which tell what it may be when its folder is not known."""


class Assertion(Enum):
    NONTRIVIAL = "the check that anything was restored"
    EXISTING = "assert_existing_objects_matched"
    CONSUMED = "assert_consumed"


class StatusCheck(NamedTuple):
    """An assertion on the status of a restore."""

    assertion: Assertion
    location: Location
    existing: frozenset[int]
    """The variables under the root at that time."""
    slot_makers: frozenset[str] = frozenset()
    """The paths of the optimizers that create whichever slots the checkpoint has for them."""


class ConfigRead(NamedTuple):
    """A call that builds a Keras model from a saved config, and the path of that."""

    location: Location
    path: str


class Purpose(Enum):
    LOAD = "load"
    RESUME = "resume"
    """The library restores whatever it finds in a folder, and otherwise starts afresh."""
    WARM_START = "warm start"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Restore(Transfer):
    purpose: Purpose = Purpose.LOAD
    tolerant: bool = False
    """The program looked into the checkpoint first, presumably to ask only for what it has."""
    imported: bool = False
    """It fills the variables of an imported graph."""
    deferred: bool = False
    """The keys are checked now, and the values arrive with a later `Assign`."""
    state_file: str | None = None
    """The name of the state file from which it has its path, as through `latest_checkpoint`."""
    skip_mismatch: bool = False
    checks: tuple[StatusCheck, ...] = ()
    missed: frozenset[int] = frozenset()
    """Variables of the inventory that are created too late to get their values."""
    doubts: tuple[Gap, ...] = ()
    """Why it may fail although its variables fit."""
    alteration: Rejection | None = None
    """How the model that is built from the file differs from the saved one, in silence."""
    refuses_legacy: bool = False
    """It holds one of Keras 2's new optimizers, which raise on a legacy optimizer's state."""
    in_extra_iteration: bool = False
    """It is reached only by repeating a loop that may not repeat."""
    outdated: frozenset[int] = frozenset()
    """The variables behind the results that are computed before it, and read after it."""
    printed: frozenset[int] = frozenset()
    """Like `outdated`, for results that are only printed."""
    described: Inventory | None = None
    """Where it fills an unknown model that is built from a config, what the original holds."""
    rebuilt_from: ConfigRead | None = None
    """Where its model is built from a saved config, and not by the program's own code."""
    builds_model: bool = False
    """In a run that is outlined, it is a `load_model`."""
    lacks_model: bool = False
    """It builds the model that its file holds, and nothing tells which that is."""
    demands: tuple[Demand, ...] | None = None
    """For a SavedModel that is loaded without Keras, the uses of the result."""

    @property
    def loads_model(self) -> bool:
        """It is a `load_model`, and not a load of weights into a model from an earlier one."""
        return self.rebuilt_from is not None and self.rebuilt_from.location == self.location


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class UnknownModelFile(Event):
    """A model is built from Keras's JSON or a `.meta` graph that nothing is known to write."""

    path: str
    path_origins: Origins = NO_ORIGINS
    is_graph: bool = False


class Duplicate(Event):
    """A model, layer or variable is copied or pickled, with the values that it has by then."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class StaleTrace(Event):
    """A `tf.function` runs a graph that was traced before its code came to name these variables."""

    variables: frozenset[int]


class NoPath(Event):
    """An object-based restore is given None, and so does nothing."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CheckpointRead(Event):
    """The program looks into a checkpoint by itself."""

    stored: Inventory
    key: str | None = None
    """The tensor that it takes out; None when it only opens the checkpoint."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Caught(Event):
    """Starts the path on which a restore raised inside a `try`."""

    restore: Restore
