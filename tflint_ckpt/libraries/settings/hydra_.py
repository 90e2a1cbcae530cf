"""Hydra's entry points, and the working folder of its task."""

import argparse
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import copy

from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.functions import Function
from tflint_ckpt.interpreter.namespaces import Entries
from tflint_ckpt.interpreter.native import Builtin, Context, Native, method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signals import NotKnown
from tflint_ckpt.interpreter.values import (
    NONE,
    Args,
    Body,
    Const,
    Kwargs,
    Unknown,
    Value,
    is_none,
    string,
)
from tflint_ckpt.libraries.settings import options
from tflint_ckpt.libraries.settings.hydra_compose import Composition, StoredConfigs
from tflint_ckpt.libraries.settings.omegaconf_nodes import DictConfig, LaunchFolder, original_cwd

models = Models("hydra")

_OLD = Const("1.1")
"""The `version_base` of a program that gives none."""
_DATED = f"outputs/{HOLE}/{HOLE}"


def _is_old(version_base: Value) -> bool:
    return str(options.known(version_base)) == "1.1"


def _folder(rt: Runtime, caller: str, config_path: Value | None, version_base: Value) -> Value:
    """The folder of the configs, or None."""
    config_path = config_path or (Const(".") if _is_old(version_base) else NONE)
    if is_none(config_path):
        return NONE
    beside = disk.absolute(rt, posixpath.dirname(caller))
    return string(disk.resolve(rt, posixpath.join(beside, config_path.text(rt))))


def _from_command(
    rt: Runtime, caller: str, folder: Value, name: Value, version_base: Value
) -> DictConfig:
    words = options.arguments(rt, NONE)
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--config-name", "-cn")
    parser.add_argument("--config-path", "-cp")
    try:
        flags, overrides = parser.parse_known_args(words.texts)
    except (argparse.ArgumentError, SystemExit):
        raise NotKnown from None
    if not words.complete:
        raise NotKnown
    if flags.config_name:
        name = _flag(rt, "--config-name", flags.config_name)
    if flags.config_path:
        path = _flag(rt, "--config-path", flags.config_path)
        folder, name = _folder(rt, caller, path, NONE), name.tagged(path.origins)
    composition = Composition(rt, folder.plain(), overrides, typed=True)
    return composition.compose(name, may_be_1_0=version_base is _OLD)


def _flag(rt: Runtime, name: str, text: str) -> Value:
    option = options.Option(dest="", location=rt.location, flags=(name,), default=None)
    return option.read(rt, string(text), [options.Occurrence(option, name, [text])])


def _working_folder(rt: Runtime, config: Value, version_base: Value) -> str:
    """Where the task runs, relative to where it was started."""
    if not isinstance(config, DictConfig):
        is_asked = any("job.chdir" in word for word in rt.command.args)
        return HOLE if is_asked or _is_old(version_base) else "."
    with suppress(NotKnown):
        asked = (config.select("hydra.job.chdir") or NONE).plain()
        if not (_is_old(version_base) if asked is None else asked):
            return "."
        return (config.select("hydra.run.dir") or string(_DATED)).text(rt)
    return HOLE


@models.function()
def main(
    rt: Runtime,
    config_path: Value | None = None,
    config_name: Value = NONE,
    version_base: Value = _OLD,
) -> Value:
    def start(rt: Runtime, task: Value, caller: str | None) -> Value:
        config: Value = Unknown(exists=True)
        if caller is not None:
            with suppress(NotKnown):
                folder = _folder(rt, caller, config_path, version_base)
                config = _from_command(rt, caller, folder, config_name, version_base)
        before = rt.disk.cwd.get()
        rt.heap.write(rt.state(LaunchFolder), "cwd", string(disk.absolute(rt, before)))
        rt.disk.cwd.set(rt.heap, disk.resolve(rt, _working_folder(rt, config, version_base)))
        if isinstance(config, DictConfig):
            config.store(rt, "hydra", None)
            if HOLE in rt.disk.cwd.get():
                rt.state(disk.NewFolders).add(rt.disk.cwd.get())
        rt.call(task, config)
        rt.disk.cwd.set(rt.heap, before)
        return NONE

    def decorator(rt: Runtime, task: Value) -> Value:
        if not isinstance(task, Function):
            return Builtin("hydra.main", lambda rt: start(rt, task, None))
        inner = task.attributes.own("__wrapped__") or task
        caller = inner.location.path if isinstance(inner, Function) else None

        def run(callee: Function, args: Args, kwargs: Kwargs, on_yield: Body | None) -> Value:
            given = next(iter((*args, *kwargs.values())), NONE)
            return start(rt, task, caller) if is_none(given) else rt.call(task, given)

        twin = copy(task)
        twin.defaults, twin.run = dict.fromkeys(task.parameters, NONE), run
        return twin

    return Builtin("hydra.main", decorator)


class _SearchPath(Entries):
    """Under `folder`, where `compose` looks."""


def _search_in(rt: Runtime, folder: Value) -> Value:
    """It takes effect at once, with or without a `with` statement."""
    state = rt.state(_SearchPath)
    before = state.own("folder")
    rt.heap.write(state, "folder", folder)

    @contextmanager
    def scope() -> Iterator[None]:
        yield
        rt.heap.write(state, "folder", before)

    return Context(scope)


@models.function(ignores="job_name")
def initialize(
    rt: Runtime, config_path: Value | None = None, *, version_base: Value = _OLD
) -> Value:
    caller = rt.code.callers[0].location.path
    return _search_in(rt, _folder(rt, caller, config_path, version_base))


@models.function(ignores="job_name version_base")
def initialize_config_dir(rt: Runtime, config_dir: Value) -> Value:
    return _search_in(rt, string(disk.resolve(rt, config_dir)))


@models.function(ignores="*args **kwargs")
def initialize_config_module(rt: Runtime) -> Value:
    return _search_in(rt, Unknown())


@models.function()
def compose(rt: Runtime, config_name: Value = NONE, overrides: Value = NONE) -> Value:
    words = options.Words.of(rt, Tuple() if is_none(overrides) else overrides)
    folder = rt.state(_SearchPath).own("folder")
    is_exact = is_none(overrides) or words.typed or overrides.elements(rt).rest is None
    if folder is not None and words.complete and is_exact:
        with suppress(NotKnown):
            composition = Composition(rt, folder.plain(), words.texts, typed=False)
            config = composition.compose(config_name)
            config.store(rt, "hydra", None)
            return config
    return Unknown(exists=True)


models.function("utils.get_original_cwd")(original_cwd)


@models.function("utils.to_absolute_path")
def to_absolute_path(rt: Runtime, path: Value) -> Value:
    text = path.text(rt)
    base = "" if text.startswith(HOLE) else original_cwd(rt).text(rt)
    return string(posixpath.join(base, text.removeprefix("./")), path.origins)


class ConfigStore(Native):
    types = ("hydra.core.config_store.ConfigStore",)

    @method(ignores="package provider")
    def store(self, rt: Runtime, name: Value, node: Value, group: Value = NONE) -> None:
        folder = "" if is_none(group) else f"{group.text(rt)}/"
        rt.state(StoredConfigs).add(folder + name.text(rt).removesuffix(".yaml"))


models.function("core.config_store.ConfigStore.instance")(lambda rt: ConfigStore())


@models.fallback("core.hydra_config", "core.global_hydra")
def own_state(rt: Runtime, name: str, args: Args, kwargs: Kwargs) -> Value:
    return Unknown()
