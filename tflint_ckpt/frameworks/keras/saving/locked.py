"""Handing a load the contract of an older model, in place of what today's code saves."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple, NoReturn

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.diagnostic import Cause
from tflint_ckpt.core.events import ConfigRead, Matching, Rejection, Restore, Save
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.keras.models import Model
from tflint_ckpt.frameworks.keras.saving import custom_objects, rejections, transfer
from tflint_ckpt.frameworks.keras.saving.contract import (
    LAYERS,
    MODEL,
    TRAINING,
    leaves_of,
    own_names,
)
from tflint_ckpt.frameworks.keras.saving.deserializing import ModelBuilder
from tflint_ckpt.frameworks.keras.saving.rejections import Refused, UnknownModel
from tflint_ckpt.frameworks.keras.saving.stored import StoredFile
from tflint_ckpt.frameworks.keras.saving.stored_config import UNKNOWN, Json, has_own_code
from tflint_ckpt.frameworks.keras.versions import is_keras_3
from tflint_ckpt.frameworks.objects.transfer import restore_object
from tflint_ckpt.interpreter.classes import Class
from tflint_ckpt.interpreter.heap import Table
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import NativeClass
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.scopes import Imports
from tflint_ckpt.interpreter.signals import Halt, Raised
from tflint_ckpt.interpreter.values import Unknown, Value, string

DEFINED = "defined"
"""In a contract that no load is seen for: those of its names that the project still defines."""
CONVERTED = "converted"
"""In place of a contract: the whole config of a `.keras` file, or None to ask for a `Loading`."""
LOCKED = ConfigRead(Location(""), "")
"""Marks the restore of a locked model."""
MAY_RAISE = "Keras may fail to build the model again"


class Loading(NamedTuple):
    """What a call of `load_model` has at hand."""

    is_keras_3: bool
    supplied: dict[str, str]
    """The name of each custom class or function, by the name under which Keras finds it."""
    shapeless: frozenset[str] = frozenset()
    """Those of its layers that have no `compute_output_shape`."""
    is_recent: bool = True
    """Keras 3.5 or later. The first releases read less."""


def loading_in(rt: Runtime, package: str) -> Loading:
    objects = custom_objects.supplied(rt)
    names = {key: rt.getattr(each, "__name__").text(rt) for key, each in objects.items()}
    shapeless = frozenset(key for key, each in objects.items() if _is_shapeless(each))
    return Loading(is_keras_3(rt, package), names, shapeless, rt.has(Behaviour.HIDES_ITERATIONS))


def _is_shapeless(cls: Value) -> bool:
    if not isinstance(cls, Class) or cls.lookup("compute_output_shape"):
        return False
    names = (base.name if isinstance(base, NativeClass) else "" for base in cls.foreign)
    return all(name.endswith((".Layer", ".Model")) for name in names)


class RebuiltModels(Table[Model, tuple[ConfigRead, int]]):
    """The models that are built from a saved config, with the number of their layers."""


def note_rebuilt(rt: Runtime, model: Value, source: ConfigRead) -> None:
    if isinstance(native := model.unwrap(), Model):
        rt.heap.write(rt.state(RebuiltModels), native, (source, len(native.layer_list(rt).items)))


def config_of(rt: Runtime, model: Model) -> ConfigRead | None:
    """The saved config that it is built from, unless it has been given further layers."""
    source, layers = rt.state(RebuiltModels).get(model) or (None, 0)
    return source if source and layers == len(model.layer_list(rt).items) else None


@contextmanager
def rebuilding(rt: Runtime, source: ConfigRead | None) -> Iterator[None]:
    """The restores inside fill a model that is built from this config."""
    start = len(rt.findings.events)
    yield
    for event in rt.findings.events[start:] if source else ():
        if isinstance(event, Restore):
            event.amend(rebuilt_from=source)


def try_locked(
    rt: Runtime, package: str, path: str, objects: Value, *, compiles: bool | None = False
) -> None:
    """Where the run is only there to load a locked model here, do so and end it."""
    if locked := rt.disk.past.locked.get(ConfigRead(rt.location, path)):
        _load(rt, package, locked, objects, compiles=bool(compiles))


def try_as_outsider(rt: Runtime, package: str, path: str) -> None:
    """The same at a save, for a reader that passes whichever classes and functions it can find."""
    if locked := rt.disk.past.locked.get(ConfigRead(rt.location, path)):
        _load(rt, package, locked, _at_hand(rt, locked.config), compiles=True)


def try_as_user(rt: Runtime, package: str) -> None:
    """The same for a guard, whose users may save its model in any format."""
    for locked in rt.disk.past.locked.values():
        matching = Matching.PATH if is_keras_3(rt, package) else Matching.ORDER
        objects = _at_hand(rt, locked.config)
        _load(rt, package, replace(locked, matching=matching), objects, compiles=False)


def _at_hand(rt: Runtime, contract: Json) -> Value:
    scopes = [module.scope for module in rt.state(Imports).modules.values()]
    table: dict[str, Value] = {}
    for name in set(own_names(contract)):
        bare = name.rpartition(">")[2]
        found = [each for scope in scopes if (each := scope.find(bare)) is not None]
        is_sure = len({each.key() for each in found}) == 1
        if custom_objects.find(rt, name) or (is_sure and name != bare):
            continue
        if found or bare in contract[DEFINED]:
            table[name] = found[0] if is_sure else Unknown()
    return Dict.of(table)


def _load(rt: Runtime, package: str, locked: Save, objects: Value, *, compiles: bool) -> NoReturn:
    matching, path = locked.matching, string(HOLE)
    builder = ModelBuilder(
        rt, package, is_legacy=matching is Matching.ORDER, is_traced=matching is Matching.OBJECT
    )
    with custom_objects.in_scope(rt, objects), rebuilding(rt, LOCKED):
        try:
            _fill(builder, locked, _rebuilt(builder, locked.config, compiles=compiles))
        except Refused as refused:
            transfer.refuse_load(rt, path, refused.rejection)
        except Raised as raised:
            transfer.refuse_load(rt, path, _raises(f"{raised.location} raises {raised.names[0]}"))
        except UnknownModel as lost:
            transfer.unverified_load(rt, path, matching, str(lost))
    raise Halt(Gap(rt.location, "the locked model has been loaded"))


def _rebuilt(builder: ModelBuilder, contract: Json, *, compiles: bool) -> Model | None:
    """None where it has the saved weights whatever the program's code is."""
    graph, layers = contract.get(MODEL), contract.get(LAYERS, [])
    if builder.is_traced and not any(custom_objects.find(builder.rt, n) for n in own_names(graph)):
        graph = None
    model, doubt = None, UnknownModel("it is not known which layers the model has")
    with builder.doubting_errors():
        if graph and graph != UNKNOWN:
            try:
                model = builder.model(graph).unwrap()
            except UnknownModel as lost:
                layers, doubt = filter(has_own_code, leaves_of(graph)), lost
        for layer in layers:
            with builder.doubting():
                builder.layer(layer)
    if raising := next((each for each in builder.doubts if " may raise " in each), None):
        raise Refused(_raises(raising))
    if compiles and TRAINING in contract and not (model and builder.skips_compile(model)):
        for key, part in contract[TRAINING].items():
            for each in part if isinstance(part, list) else [part]:
                with builder.doubting():
                    builder.check_training({key: each})
    if graph and not isinstance(model, Model):
        raise doubt
    return model if isinstance(model, Model) else None


def _fill(builder: ModelBuilder, locked: Save, model: Model | None) -> None:
    rt, matching, path = builder.rt, locked.matching, string(HOLE)
    stored = StoredFile(matching, locked.inventory, locked.config, True, weights_only=False)
    if model is None:
        transfer.read_unknown(rt, path, matching, ())
    elif matching is Matching.OBJECT:
        restore_object(rt, model.owner, path)
    elif matching is Matching.PATH and transfer.fills_unbuilt_layer(rt, model, stored):
        raise Refused(rejections.UNBUILT_LAYERS)
    else:
        transfer.read(rt, model, path, matching)


def _raises(why: str) -> Rejection:
    return Rejection(Cause.CONFIG, MAY_RAISE, why, "accept the old config in from_config")
