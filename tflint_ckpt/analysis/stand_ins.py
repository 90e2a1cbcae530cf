"""Documented runs that show which saves and restores another command of their script comes to."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import dropwhile

from tflint_ckpt.analysis.agenda import lines_of
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.origin import Origin, Origins, Source
from tflint_ckpt.core.run import Overrides, Run, Setting
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.reach import Reach

_FLAG = re.compile(r"--?[A-Za-z]")
_NUMBER = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?")
_SEVERAL_SETTINGS = re.compile(r"[=:{]|\.(py|json|ya?ml|toml|ini|cfg|conf(ig)?|gin)$")


def stand_in(
    documented: Sequence[Run], default: Command, overrides: Overrides, base: Run | None = None
) -> Run | None:
    """One that makes the choices of `default` under `overrides`. `base` shows the defaults."""
    settings = base.settings.values() if base else ()
    defaults = {s.origin.name: s.value for s in settings if s.known and not s.given}
    alike = (run for run in documented if _is_plain(run, default))
    return next((run for run in alike if _chooses(run, overrides, defaults)), None)


def leave_nothing_open(documented: Sequence[Run], reach: Reach) -> bool:
    """Whether they come to all that their script may save or restore, and in each of its modes."""
    lines = {line for run in documented for line in lines_of(run)}
    modes = {(o, str(s.value)) for r in documented for o, s in r.settings.items() if o in r.modes}

    def is_settled(origin: Origin, run: Run) -> bool:
        values = setting.alternatives if (setting := run.settings.get(origin)) else ()
        return len(values) > 1 and all((origin, str(value)) in modes for value in values)

    def choices(run: Run) -> Origins:
        taken = (each for each in run.decisions if any(each.transfers) and not each.forked)
        return run.modes.union(run.unexplored, *(each.origins for each in taken))

    return (
        bool(lines)
        and reach.saves | reach.restores <= lines
        and not any(run.stopped or run.cutoff for run in documented)
        and all(is_settled(origin, run) for run in documented for origin in choices(run))
    )


def repeats(project: Project, command: Command, run: Run) -> bool:
    """Whether a command of the run's script differs only in what the run shows to play no part."""
    earlier = run.command
    if run.stopped or run.cutoff or _start(command) != _start(earlier):
        return False
    if not (run.reads_arguments or project.trace):
        command = replace(command, args=earlier.args)
    ours, theirs = (_given(_heeded(each, run)) for each in (command, earlier))
    return all(
        _is_idle(project, run, name, [*ours.get(name, ()), *theirs.get(name, ())])
        for name in ours.keys() | theirs.keys()
        if ours.get(name) != theirs.get(name)
    )


def _start(command: Command) -> tuple[object, ...]:
    return command.cwd, command.python, command.function


def _heeded(command: Command, run: Run) -> Command:
    """Without the words before its first flag, if the run shows that none has a place there."""
    names = (origin.name for origin in run.settings if origin.source is Source.FLAG)
    if not run.refuses_words or not all(name.startswith("-") for name in names):
        return command
    return replace(command, args=tuple(dropwhile(lambda word: word[:1].isalnum(), command.args)))


def _given(command: Command) -> dict[str, list[str]]:
    """The words after each flag, and the environment. Those before any flag have no name."""
    given, name = {name: [value] for name, value in command.env}, ""
    for word in command.args:
        if _FLAG.match(word):
            name, *values = word.split("=", 1)
            given.setdefault(name, []).extend(values)
        else:
            given.setdefault(name, []).append(word)
    return given


def _is_idle(project: Project, run: Run, name: str, values: Sequence[str]) -> bool:
    spelled = (s for s in run.settings.values() if any(typed.flag == name for typed in s.typed))
    setting = run.setting(name) or next(spelled, None)
    if setting is None:
        return name == "CUDA_VISIBLE_DEVICES"
    # Further words may be positional arguments.
    if not name or setting.switch is not None or len(values) > 1 + setting.given:
        return False
    is_tested = any(setting.origin in d.origins and not d.forked for d in run.decisions)
    # A count of 0 leaves no trace of what it counts.
    if setting.matters or is_tested or setting.value == 0:
        return False
    if _may_choose(setting, run, values[0] if len(values) == 2 else ...):
        return False
    # A text may name a function, a config file or other settings.
    code = b"\n".join(project.sources.code(path) for path in run.inputs if path.endswith(".py"))
    return not any(
        _SEVERAL_SETTINGS.search(text) or (text.isidentifier() and text.encode() in code)
        for text in values
        if not _NUMBER.fullmatch(text)
    )


def _is_plain(run: Run, default: Command) -> bool:
    """Whether it differs from the default command in settings alone, and goes to its end."""
    command = run.command
    is_other = command.function and default.function not in (None, command.function)
    if run.stopped or is_other or command.cwd != default.cwd:
        return False
    named = (s for s in run.settings.values() if not s.origin.is_position)
    parsed = {word for s in named for typed in s.typed for word in (typed.flag, *typed.values)}
    words = _heeded(command, run).args if run.reads_arguments else ()
    return all(word in parsed or parsed.issuperset(word.split("=", 1)) for word in words)


def _chooses(run: Run, overrides: Overrides, defaults: Mapping[str, object]) -> bool:
    given = [s for s in run.settings.values() if s.given and _may_choose(s, run, s.default)]
    wanted = {s.origin.name: defaults.get(s.origin.name, s.default) for s in given}
    return all(
        (setting := run.setting(name)) and setting.known and setting.value == value
        for name, value in {**wanted, **overrides}.items()
    )


def _may_choose(setting: Setting, run: Run, other: object) -> bool:
    """Whether the `other` value, which may be unknown, can lead to other saves or restores."""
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
    # Two texts that the code never spells take the same arms.
    spelled = {str(each).lower() for each in setting.alternatives}
    texts = (setting.value, other)
    is_spelled = any(not isinstance(text, str) or text.lower() in spelled for text in texts)
    return (
        (bool(spelled) and is_spelled)
        or any(not each.forked for each in decisions)
        or (setting.matters and (is_read or not (names_checkpoint or _is_absent(setting, run))))
    )


def _is_absent(setting: Setting, run: Run) -> bool:
    """Whether it is a path at which nothing is found, and has no default that might show more."""
    path = posixpath.normpath(str(setting.value))
    is_path = "/" in str(setting.value) or _SEVERAL_SETTINGS.search(path)
    stem = posixpath.basename(path).partition(".")[0]
    is_found = any(stem in re.split("[/.]", each) for each in run.inputs)
    return bool(is_path and stem) and not is_found and setting.default in (None, "")
