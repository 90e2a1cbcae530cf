"""Trying a committed config file where a command leaves its own open."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.runs import RelatedRuns
from tflint_ckpt.core.detour import Detour, Need, Switch
from tflint_ckpt.core.origin import Source
from tflint_ckpt.core.run import Run
from tflint_ckpt.discovery.project import Project

_FLAG = re.compile(r"(^|_)(conf(ig)?(uration)?|cfg|h?params|settings|yaml)(_?(file(name)?|path))?$")
_FORMATS = (".yaml", ".yml", ".json", ".toml", ".ini", ".cfg")
_KEY = re.compile(rb"""^[\s{]*["']?([A-Za-z_]\w*)["']?\s*[:=]""", re.M)
_FEWEST_KEYS = 3
_MOST_FILES = 200


def under_config_files(
    runner: Runner, runs: Sequence[Run], wanting: Sequence[Run]
) -> dict[Run, Run]:
    """A run of each script that wants a verdict, and one that trains for it, under one file."""
    related_to, found = RelatedRuns(runs), dict[Run, Run]()
    is_over = runner.budget.stage()
    for run in {each.command.script: each for each in reversed(wanting) if each in runs}.values():
        others = related_to(run)
        savers = [other for other in others if other.saves]
        trainers = savers or [other for other in others if "train" in other.command.script]
        sides = (each for each in (run, *trainers[:1]) if each not in found)
        flags = {each: flag for each in sides if (flag := _open_config_flag(each))}
        if flags and is_over():
            runner.budget.left_out.add(runner.project.script_of(run.command) or run.command.script)
        elif flags and (path := _likeliest_config(runner.project, next(iter(flags)), savers)):
            found |= {each: _with_config(runner, each, flag, path) for each, flag in flags.items()}
    return found


def _open_config_flag(run: Run) -> str | None:
    flags = (o for o, s in run.settings.items() if o.source is Source.FLAG and not s.known)
    return next((origin.name for origin in flags if _FLAG.search(origin.word)), None)


def _likeliest_config(project: Project, run: Run, savers: Sequence[Run]) -> str | None:
    """One that training reads, or else the one with the most keys that the code names."""
    read = (o.location.path for each in savers for o in each.settings if o.source is Source.CONFIG)
    committed = [path for path in project.paths if path.endswith(_FORMATS)]
    paths = sorted({*read}.intersection(committed) - run.inputs) or committed[:_MOST_FILES]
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
