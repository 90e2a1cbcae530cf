"""Trying a committed config file where a command leaves its own open."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.runs import RelatedRuns, related, suppliers
from tflint_ckpt.core.detour import Detour, Need, Switch
from tflint_ckpt.core.events import Train
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.origin import Source
from tflint_ckpt.core.run import Run, Setting

_FLAG = re.compile(r"(^|_)(conf(ig)?(uration)?|cfg|h?params|settings|yaml)(_?(file(name)?|path))?$")
_FORMATS = (".yaml", ".yml", ".json", ".toml", ".ini", ".cfg", ".gin")
_KEY = re.compile(rb"""^[\s{]*["']?(?:\w+\.)*([A-Za-z_]\w*)["']?\s*[:=]""", re.M)
_FEWEST_KEYS = 3
_MOST_FILES = 200


def under_config_files(
    runner: Runner, runs: Sequence[Run], wanting: Sequence[Run]
) -> dict[Run, Run]:
    """Runs of each script that wants a verdict, and one that trains for it, under one file."""
    related_to, found = RelatedRuns(runs), dict[Run, Run]()
    is_over, scripts = runner.budget.stage(), defaultdict[str, list[Run]](list)
    # A verdict may be about the same run with a file from outside, or on an older release.
    originals = {run.key: run for run in reversed(runs)}
    for run in dict.fromkeys(filter(None, (originals.get(each.key) for each in wanting))):
        scripts[run.command.script].append(run)

    def configure(run: Run) -> None:
        others = related_to(run)
        savers = [other for other in others if other.saves]
        named = [other for other in others if "train" in other.command.script]
        trainers = [*filter(_trains, savers)] or savers or named
        sides = (each for each in (run, *trainers[:1]) if each not in found)
        flags = {each: flag for each in sides if (flag := _open_config_flag(runner, each))}
        # A script that only builds the model names few of the keys that its trainer does.
        paths = (_likeliest_config(runner, each, flag, savers) for each, flag in flags.items())
        if flags and is_over():
            runner.budget.left_out.add(runner.project.script_of(run.command) or run.command.script)
        elif path := next(filter(None, paths), None):
            for each, flag in flags.items():
                found[each] = _with_config(runner, each, flag.origin.name, path)

    for first, *rest in scripts.values():
        configure(first)
        # Once the config is known, it may take another command to come to a restore.
        missed = (run for run in rest if first in found and _loads(run) - _loads(found[first]))
        if second := next(missed, None):
            configure(second)
    return _under_stored_settings(runner, [first for first, *_ in scripts.values()], found) | found


def _under_stored_settings(
    runner: Runner, wanting: Sequence[Run], configured: Mapping[Run, Run]
) -> dict[Run, Run]:
    """The runs that build their model from the settings which a configured trainer stores."""
    found, is_over = dict[Run, Run](), runner.budget.stage()
    trainers = [run for run in configured.values() if run.documents]
    for run in (run for run in wanting if run not in configured):
        has_open_model = any(r.inventory.gaps and not r.lacks_model for r in run.restores)
        sources = suppliers(run.sought, (each for each in trainers if related(run, each)))
        if has_open_model and sources and not is_over():
            command = replace(run.command, detour=sources[0].command.detour)
            found[run] = runner.run(command, run.overrides, sources)
    return found


def _trains(run: Run) -> bool:
    """An export also saves, but only what it has restored."""
    return any(isinstance(event, Train) for event in run.events)


def _loads(run: Run) -> set[Location]:
    return {restore.location for restore in run.restores}


def _open_config_flag(runner: Runner, run: Run) -> Setting | None:
    """One without a value, or that names a file which is neither committed nor written."""
    written = {path for earlier in runner.earlier(run) for path in earlier.documents}
    missing = {posixpath.basename(p) for p in run.sought - written if p.endswith(_FORMATS)}
    flags = (s for o, s in run.settings.items() if o.source is Source.FLAG and _FLAG.search(o.word))
    return next((s for s in flags if _lacks_value(s) or _file_name(s) in missing), None)


def _lacks_value(flag: Setting) -> bool:
    """A program that can do without the file asks whether there is one."""
    return not flag.known or (flag.value is None and not flag.tested)


def _file_name(flag: Setting) -> str:
    return posixpath.basename(str(flag.value))


def _likeliest_config(runner: Runner, run: Run, flag: Setting, savers: Sequence[Run]) -> str | None:
    """One that training reads, or that has the name given, with the most keys that code names."""
    project = runner.project
    read = (o.location.path for each in savers for o in each.settings if o.source is Source.CONFIG)
    committed = [path for path in project.paths if path.endswith(_FORMATS)]
    named = [path for path in committed if posixpath.basename(path) == _file_name(flag)]
    trained_on = sorted({*read}.intersection(committed) - run.inputs)
    paths = trained_on or named or committed[:_MOST_FILES]
    code = b"\n".join(project.sources.code(path) for path in run.inputs if path.endswith(".py"))
    words = set(re.findall(rb"\w+", code))

    def named_keys(path: str) -> int:
        keys = set(_KEY.findall(project.files.read(path) or b""))
        return len(keys & words) if 2 * len(keys & words) > len(keys) else 0

    best = max((path for path in paths if path not in run.inputs), key=named_keys, default=None)
    return best if best and named_keys(best) >= _FEWEST_KEYS else None


def _with_config(runner: Runner, run: Run, flag: str, path: str) -> Run:
    path = posixpath.relpath(path, run.command.cwd)
    command = replace(run.command, detour=Detour(config=Switch(flag, Need.EQUAL, path)))
    return runner.run(command, {**run.overrides, flag: path})
