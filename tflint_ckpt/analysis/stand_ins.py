"""Documented runs that show which saves and restores another command of their script comes to."""

import posixpath
from collections.abc import Mapping, Sequence

from tflint_ckpt.core.command import Command
from tflint_ckpt.core.run import Overrides, Run, Setting


def stand_in(
    documented: Sequence[Run], default: Command, overrides: Overrides, base: Run | None = None
) -> Run | None:
    """One that makes the choices of `default` under `overrides`. `base` shows the defaults."""
    settings = base.settings.values() if base else ()
    defaults = {s.origin.name: s.value for s in settings if s.known and not s.given}
    alike = (run for run in documented if _is_plain(run, default))
    return next((run for run in alike if _chooses(run, overrides, defaults)), None)


def _is_plain(run: Run, default: Command) -> bool:
    """Whether it differs from the default command in settings alone, and goes to its end."""
    command = run.command
    if run.stopped or command.function or command.cwd != default.cwd:
        return False
    named = (s for s in run.settings.values() if not s.origin.name.startswith("argv["))
    parsed = {word for s in named for typed in s.typed for word in (typed.flag, *typed.values)}
    return all(word in parsed or parsed.issuperset(word.split("=", 1)) for word in command.args)


def _chooses(run: Run, overrides: Overrides, defaults: Mapping[str, object]) -> bool:
    wanted = {**defaults, **overrides}
    names = {s.origin.name for s in run.settings.values() if s.given and _may_choose(s, run)}
    return all(
        (setting := run.setting(name)) and setting.known and wanted.get(name, ...) == setting.value
        for name in names | overrides.keys()
    )


def _may_choose(setting: Setting, run: Run) -> bool:
    """Whether another value may lead to other saves or restores."""
    origin = setting.origin
    decisions = [each for each in run.decisions if origin in each.origins]
    if origin in run.modes | run.unexplored or (origin in run.selectors and not setting.known):
        return True
    if any(any(each.transfers) and each.arms[1:] and not each.forked for each in decisions):
        return True
    if isinstance(setting.value, int | float):
        return False
    # A text may pick a class, a module or a config file, which has saves and restores of its own.
    names_checkpoint = any(origin in transfer.path_origins for transfer in run.transfers)
    is_read = posixpath.basename(str(setting.value)) in map(posixpath.basename, run.inputs)
    return (
        bool(setting.alternatives)
        or any(not each.forked for each in decisions)
        or (setting.matters and (is_read or not names_checkpoint))
    )
