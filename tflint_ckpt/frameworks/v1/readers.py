"""A program's own looks at checkpoints, answered from the saves that write them."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass

from tflint_ckpt.core.events import (
    ANY_LISTED,
    STATE_FILE,
    CheckpointRead,
    Matching,
    Restore,
    Save,
    UnknownModelFile,
)
from tflint_ckpt.core.identity import Repeats, outside
from tflint_ckpt.core.inventory import Inventory, Role, Variable
from tflint_ckpt.core.origin import NO_ORIGINS, Origin, Pick, Source
from tflint_ckpt.core.run import Load
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.frameworks.base.checkpoints import (
    LOAD_ERRORS,
    file_comes_first,
    is_written,
    last_save,
    newest_in,
    on_disk,
    state_file_name,
)
from tflint_ckpt.frameworks.base.dtypes import dtype_value
from tflint_ckpt.frameworks.base.tensors import Tensor, fetched
from tflint_ckpt.interpreter import disk, listings
from tflint_ckpt.interpreter.containers import List, Tuple
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    NONE,
    Const,
    Elements,
    Unknown,
    Value,
    boolean,
    is_none,
    string,
)
from tflint_ckpt.libraries.numpy.array_info import dim_value

models = Models("tf")


class Listed(List):
    """The checkpoints in a state file. Only the last is known to be the newest."""

    newest: Value | None = None

    @classmethod
    def ending_in(cls, rt: Runtime, newest: Value) -> Listed:
        origin = Origin(Source.DATA, ANY_LISTED, rt.location)
        entry = newest.tagged(frozenset({origin}))
        listed = cls(Elements((), listings.listed(entry, Pick.FIRST_BY_KEY, Pick.LAST_BY_KEY)))
        listed.newest = newest
        return listed

    def item(self, rt: Runtime, key: Value) -> Value:
        found = super().item(rt, key)
        is_last = isinstance(key, Const) and key.value == -1
        is_unchanged = self.newest is not None and found.text(rt) == self.newest.text(rt)
        return self.newest if self.newest and is_last and is_unchanged else found


def prefix_of(rt: Runtime, path: Value) -> Value:
    """For the functions that take a folder as well as a prefix."""
    resolved = disk.resolve(rt, path)
    holds_saves = any(posixpath.dirname(save.path) == resolved for save in disk.saves(rt, resolved))
    is_folder = HOLE not in resolved and (holds_saves or rt.files.is_dir(resolved))
    rt.disk.sought.add(posixpath.join(resolved, HOLE))
    return newest_in(rt, path) if is_folder else path


def if_present(rt: Runtime, path: Value, value: Value) -> Value:
    """In a folder that is not known, only the origins tell which saves may have written it."""
    resolved = disk.resolve(rt, path)
    origins = path.origins if HOLE in posixpath.dirname(resolved) else NO_ORIGINS
    if is_written(rt, resolved):
        return value
    # The run that writes the first checkpoint finds none.
    presence = outside("the latest checkpoint", resolved, repeats=Repeats.NEVER)
    return Unknown(origins, options=(NONE, value)).labelled(presence)


@models.function("train.latest_checkpoint")
def latest_checkpoint(rt: Runtime, checkpoint_dir: Value, latest_filename: Value = NONE) -> Value:
    path = newest_in(rt, checkpoint_dir, state_file_name(rt, latest_filename))
    return if_present(rt, path, path)


@models.function(
    "train.checkpoints_iterator", "contrib.training.checkpoints_iterator", ignores="*args **kwargs"
)
def checkpoints_iterator(rt: Runtime, checkpoint_dir: Value) -> Value:
    return List([newest_in(rt, checkpoint_dir)])


@models.function("train.get_checkpoint_state")
def checkpoint_state(rt: Runtime, checkpoint_dir: Value, latest_filename: Value = NONE) -> Value:
    path = newest_in(rt, checkpoint_dir, state_file_name(rt, latest_filename))
    state = Native()
    state.attributes["model_checkpoint_path"] = path
    state.attributes["all_model_checkpoint_paths"] = Listed.ending_in(rt, path)
    return if_present(rt, path, state)


@models.function("train.update_checkpoint_state", ignores="*args **kwargs")
def update_state(rt: Runtime, save_dir: Value) -> None:
    disk.change(rt, written=string(posixpath.join(save_dir.text(rt), STATE_FILE)))


@models.function("train.remove_checkpoint", ignores="*args **kwargs")
def remove_checkpoint(rt: Runtime, checkpoint_prefix: Value) -> None:
    disk.change(rt, removed=string(f"{checkpoint_prefix.text(rt)}.index"))


@models.function("train.checkpoint_exists")
def checkpoint_exists(rt: Runtime, checkpoint_prefix: Value) -> Value:
    return boolean(is_written(rt, disk.resolve(rt, checkpoint_prefix)) or None)


@dataclass
class InspectedPrefixes:
    """The prefixes that the program has looked into."""

    prefixes: frozenset[str] = frozenset()


def stored_inventory(rt: Runtime, path: Value, *, whole_graph: bool = False) -> Inventory | None:
    """What a checkpoint holds, or the graph that is saved beside it, when all keys are known."""
    prefix = disk.resolve(rt, prefix_of(rt, path))
    rt.disk.sought.add(prefix)
    if not whole_graph:
        rt.state(InspectedPrefixes).prefixes |= {prefix}
    save, override = last_save(rt, prefix), rt.disk.override()
    if file_comes_first(rt, save, override):
        file = override or on_disk(rt, prefix)
        graph = file and whole_graph and rt.files.checkpoint(f"{file.path}.meta")
        if file:
            return (graph or file).inventory if file.by_name else None
    if save is None:
        if whole_graph:
            rt.emit(UnknownModelFile, path=prefix, path_origins=path.origins, is_graph=True)
        presumed = rt.disk.past.presumed.get(Load(rt.location, prefix, path.origins))
        save = presumed if isinstance(presumed, Save) else None
    if save is None or save.matching is not Matching.NAME or save.inventory.gaps:
        return None
    variables = (*save.inventory.variables, *(save.omitted if whole_graph else ()))
    return Inventory(variables) if all(variable.certain for variable in variables) else None


def _sizes(variable: Variable) -> Value:
    return Unknown() if variable.shape is None else List(map(dim_value, variable.shape))


@models.cls(
    "train.NewCheckpointReader", "train.load_checkpoint", "contrib.framework.load_checkpoint"
)
class CheckpointReader(Native):
    types = ("tf.train.NewCheckpointReader",)
    _inventory: Inventory | None = None
    _prefix = HOLE

    @method("__init__")
    def open(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> None:
        path = next(iter((*args, *kwargs.values())), NONE)
        self._inventory = None if is_none(path) else stored_inventory(rt, path)
        if self._inventory is not None:
            self._prefix = disk.resolve(rt, prefix_of(rt, path))
            rt.emit(CheckpointRead, stored=self._inventory)
        rt.may_raise()

    @property
    def variables(self) -> dict[str, Variable]:
        if self._inventory is None:
            raise NotKnown
        return dict(sorted(self._inventory.by_key.items()))

    @method()
    def get_variable_to_shape_map(self, rt: Runtime) -> Value:
        return Dict.of({key: _sizes(variable) for key, variable in self.variables.items()})

    @method()
    def get_variable_to_dtype_map(self, rt: Runtime) -> Value:
        return Dict.of({key: dtype_value(v.dtype) for key, v in self.variables.items()})

    @method()
    def has_tensor(self, rt: Runtime, name: Value) -> bool:
        return name.plain() in self.variables

    @method()
    def get_tensor(self, rt: Runtime, name: Value) -> Value:
        if self._inventory is not None:
            rt.emit(CheckpointRead, stored=self._inventory, key=name.text(rt))
        variable = self.variables.get(name.plain())
        if variable is None:
            if not rt.paths.catches(LOAD_ERRORS):
                # It fails like a restore of this one key.
                wanted = Variable(name.text(rt), None, None, role=Role.WEIGHT)
                rt.emit(Restore, inventory=Inventory((wanted,)), path=self._prefix)
            return rt.fail("NotFoundError")
        return fetched(Tensor(variable.shape, variable.dtype))


def _reader(rt: Runtime, path: Value) -> CheckpointReader:
    reader = CheckpointReader()
    reader.open(rt, path)
    return reader


@models.function("train.list_variables", "contrib.framework.list_variables")
def list_variables(rt: Runtime, ckpt_dir_or_file: Value) -> Value:
    variables = _reader(rt, ckpt_dir_or_file).variables
    return List(Tuple([string(key), _sizes(variable)]) for key, variable in variables.items())


@models.function("train.load_variable", "contrib.framework.load_variable")
def load_variable(rt: Runtime, ckpt_dir_or_file: Value, name: Value) -> Value:
    return _reader(rt, ckpt_dir_or_file).get_tensor(rt, string(name.text(rt).removesuffix(":0")))
