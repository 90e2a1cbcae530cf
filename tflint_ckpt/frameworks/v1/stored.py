"""A program's own looks at checkpoints, answered from the saves that write them."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass, field

from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.events import Matching, Peek, Restore, Save
from tflint_ckpt.core.inventory import Inventory, Role, Variable
from tflint_ckpt.core.text import HOLE, same_checkpoint
from tflint_ckpt.frameworks.base.tensors import Tensor, dim_value, dtype_value, fetched
from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.containers import Dict, List, Tuple
from tflint_ckpt.interpreter.native import Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    NONE,
    Elements,
    Unknown,
    Value,
    boolean,
    is_none,
    string,
)

models = Models("tf")

LOAD_ERRORS = ("NotFoundError", "InvalidArgumentError", "OpError", "Exception", "BaseException")
"""The handlers that catch a checkpoint that does not fit."""


def last_save(rt: Runtime, prefix: str) -> Save | None:
    saves = [save for save in disk.saves(rt) if same_checkpoint(save.path, prefix)]
    return saves[-1] if saves else None


def on_disk(rt: Runtime, prefix: str) -> Checkpoint | None:
    if HOLE in prefix:
        return None
    seen = not rt.command.discovered or any(
        disk.is_visible(rt, prefix + suffix) for suffix in (".index", "", "/saved_model.pb")
    )
    return rt.files.checkpoint(prefix) if seen else None


def is_written(rt: Runtime, prefix: str) -> bool:
    """Whether the checkpoint is surely there: named by the user, on disk, or saved before."""
    if rt.environment.override(rt.command) or on_disk(rt, prefix):
        return True
    earlier = () if rt.command.discovered else rt.past.saves
    return any(same_checkpoint(save.path, prefix) for save in earlier)


def newest_in(rt: Runtime, folder: Value) -> Value:
    """The path of a folder's newest checkpoint, given that it has one."""
    resolved = disk.resolve(rt, folder)
    inside = posixpath.join(resolved, HOLE).removeprefix("./")
    saves = [
        save
        for save in disk.saves(rt)
        if save.matching in (Matching.NAME, Matching.OBJECT) and same_checkpoint(save.path, inside)
    ]
    # One that is not listed is never found. Naming it lets the restore be blamed for that.
    save = next(reversed([save for save in saves if save.listed] or saves), None)
    stored = None if HOLE in resolved else rt.files.newest_checkpoint(resolved)
    is_alternative = save in rt.past.saves and rt.command.discovered
    if stored and (save is None or is_alternative) and on_disk(rt, stored):
        if posixpath.dirname(stored) != ("" if resolved == "." else resolved):
            return string(disk.absolute(rt, stored), folder.origins)
        name = posixpath.basename(stored)
    else:
        name = posixpath.basename(save.path) if save else HOLE
    return string(posixpath.join(folder.text(rt), name), folder.origins)


def prefix_of(rt: Runtime, path: Value) -> Value:
    """For the functions that take a folder as well as a prefix."""
    resolved = disk.resolve(rt, path)
    holds_saves = any(posixpath.dirname(save.path) == resolved for save in disk.saves(rt))
    is_folder = HOLE not in resolved and (holds_saves or rt.files.is_dir(resolved))
    rt.record.sought.add(posixpath.join(resolved, HOLE))
    return newest_in(rt, path) if is_folder else path


def _if_present(rt: Runtime, path: Value, value: Value) -> Value:
    return value if is_written(rt, disk.resolve(rt, path)) else Unknown(options=(NONE, value))


@dataclass
class Latest:
    """The prefixes that `latest_checkpoint` has given."""

    prefixes: set[str] = field(default_factory=set)


@models.function("train.latest_checkpoint")
def latest_checkpoint(rt: Runtime, checkpoint_dir: Value, latest_filename: Value = NONE) -> Value:
    path = newest_in(rt, checkpoint_dir)
    rt.state(Latest).prefixes.add(disk.resolve(rt, path))
    return _if_present(rt, path, path)


@models.function("train.checkpoints_iterator", "contrib.training.checkpoints_iterator")
def checkpoints_iterator(rt: Runtime, checkpoint_dir: Value, *_: Value, **__: Value) -> Value:
    return List([newest_in(rt, checkpoint_dir)])


@models.function("train.get_checkpoint_state")
def checkpoint_state(rt: Runtime, checkpoint_dir: Value, latest_filename: Value = NONE) -> Value:
    path = newest_in(rt, checkpoint_dir)
    state = Native()
    state.attributes["model_checkpoint_path"] = path
    state.attributes["all_model_checkpoint_paths"] = List(Elements((), path))
    return _if_present(rt, path, state)


@models.function("train.checkpoint_exists")
def checkpoint_exists(rt: Runtime, checkpoint_prefix: Value) -> Value:
    return boolean(is_written(rt, disk.resolve(rt, checkpoint_prefix)) or None)


@dataclass
class Peeks:
    """The prefixes that the program has looked into."""

    prefixes: set[str] = field(default_factory=set)


def file_comes_first(rt: Runtime, save: Save | None, override: Checkpoint | None) -> bool:
    """Whether to believe a file rather than the last save to its path."""
    is_own = save is not None and save not in rt.past.saves
    return not is_own and (override is not None or save is None or rt.command.discovered)


def stored_inventory(rt: Runtime, path: Value, *, whole_graph: bool = False) -> Inventory | None:
    """What a checkpoint holds, or the graph that is saved beside it, when all keys are known."""
    prefix = disk.resolve(rt, prefix_of(rt, path))
    rt.record.sought.add(prefix)
    if not whole_graph:
        rt.state(Peeks).prefixes.add(prefix)
    save, override = last_save(rt, prefix), rt.environment.override(rt.command)
    if file_comes_first(rt, save, override):
        file = override or on_disk(rt, prefix)
        graph = file and whole_graph and rt.files.checkpoint(f"{file.path}.meta")
        if file:
            return (graph or file).inventory if file.by_name else None
    if save is None or save.matching is not Matching.NAME or save.inventory.gaps:
        return None
    variables = (*save.inventory.variables, *(save.omitted if whole_graph else ()))
    return Inventory(variables) if all(variable.certain for variable in variables) else None


def _sizes(variable: Variable) -> Value:
    return Unknown() if variable.shape is None else List(map(dim_value, variable.shape))


@models.cls(
    "train.NewCheckpointReader", "train.load_checkpoint", "contrib.framework.load_checkpoint"
)
class Reader(Native):
    types = ("tf.train.NewCheckpointReader",)
    _inventory: Inventory | None = None
    _prefix = HOLE

    @method("__init__")
    def open(self, rt: Runtime, /, *args: Value, **kwargs: Value) -> None:
        path = next(iter((*args, *kwargs.values())), NONE)
        self._inventory = None if is_none(path) else stored_inventory(rt, path)
        if self._inventory is not None:
            self._prefix = disk.resolve(rt, prefix_of(rt, path))
            rt.emit(Peek, stored=self._inventory)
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
            rt.emit(Peek, stored=self._inventory, key=name.text(rt))
        variable = self.variables.get(name.plain())
        if variable is None:
            if rt.handler_for(LOAD_ERRORS) is None:
                # It fails like a restore of this one key.
                wanted = Variable(name.text(rt), None, None, role=Role.WEIGHT)
                rt.emit(Restore, inventory=Inventory((wanted,)), path=self._prefix)
            return rt.fail("NotFoundError")
        return fetched(Tensor(variable.shape, variable.dtype))


def _reader(rt: Runtime, path: Value) -> Reader:
    reader = Reader()
    reader.open(rt, path)
    return reader


@models.function("train.list_variables", "contrib.framework.list_variables")
def list_variables(rt: Runtime, ckpt_dir_or_file: Value) -> Value:
    variables = _reader(rt, ckpt_dir_or_file).variables
    return List(Tuple([string(key), _sizes(variable)]) for key, variable in variables.items())


@models.function("train.load_variable", "contrib.framework.load_variable")
def load_variable(rt: Runtime, ckpt_dir_or_file: Value, name: Value) -> Value:
    return _reader(rt, ckpt_dir_or_file).get_tensor(rt, string(name.text(rt).removesuffix(":0")))
