"""Two sources side by side, for `diff` and `remap`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from tflint_ckpt.analysis.diff import diff
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.sides import (
    Side,
    file_side,
    likest,
    lock_sides,
    restoring_side,
    saving_side,
)
from tflint_ckpt.cache import observed
from tflint_ckpt.checkpoints import open_checkpoint
from tflint_ckpt.commands.paths import from_current_folder
from tflint_ckpt.commands.variables import readable_script
from tflint_ckpt.core.comparison import Comparison
from tflint_ckpt.core.diagnostic import Report
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.options import Options
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.target import Target
from tflint_ckpt.discovery.files import relative_path
from tflint_ckpt.discovery.named_files import is_file_source, is_lock, open_lock, open_named
from tflint_ckpt.discovery.opening import open_project
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.repair.keymap import read_maps
from tflint_ckpt.repair.remap.advice import advise_diff
from tflint_ckpt.repair.remap.plan import Plan, make_plan, require_values
from tflint_ckpt.report.paths import rewrite_report_paths


def diff_sources(
    saved: str, restored: str, overrides: Options
) -> tuple[Comparison, Report, Project | None]:
    """The project is None between two files, which need none."""
    pair, runs, runner = _sides(saved, restored, overrides)
    project = runner.project if runner else None
    comparison, result, diagnostic = diff(*pair, runner)
    diagnostic = diagnostic and advise_diff(diagnostic, *pair, project)
    report = Report(
        diagnostics=(diagnostic,) if diagnostic else (),
        restores=(result,),
        target=runs[-1].target if runs else Target(),
        files_checked=len(
            {path for run in runs for path in run.inputs if path.endswith((".py", ".ipynb"))}
        ),
    )
    if project:
        report = rewrite_report_paths(report, from_current_folder(project))
    return comparison, report, project


def plan_remap(
    saved: str, restored: str, key_map: str | None, overrides: Options
) -> tuple[str, str, Plan]:
    """The checkpoint's prefix, what it is made to fit, and how."""
    if not is_file_source(saved) or is_lock(saved):
        raise UsageError(f"SAVED must be a checkpoint, and '{saved}' holds no values")
    checkpoint = open_checkpoint(saved)
    require_values(checkpoint)
    maps = None if key_map is None else read_maps(key_map)
    (_, side), _, _ = _sides(saved, restored, overrides)
    plan = make_plan(checkpoint.inventory, side, maps)
    return checkpoint.path, f"{side.label} ({side.kind})", plan


def _sides(
    saved: str, restored: str, overrides: Options
) -> tuple[tuple[Side, Side], list[Run], Runner | None]:
    commands = [source for source in (saved, restored) if not is_file_source(source)]
    project = open_project(overrides=replace(overrides, runs=commands)) if commands else None
    start = project.root if project else Path.cwd().resolve()
    named = (source for source in dict.fromkeys((saved, restored)) if source not in commands)
    files = {source: open_named(source, start) for source in named if not is_lock(source)}
    if project:
        # The restoring run may list the checkpoint to decide what to ask for.
        project = replace(project, checkpoint=files.get(saved))
    scripts = [readable_script(project, command) for command in project.runs] if project else []
    runner = Runner(project) if project else None
    runs = runner.in_order(runner.project.runs) if runner else []

    def sides(source: str, of_run: Callable[[Run, str], Side], index: int) -> list[Side]:
        if source in commands:
            return [of_run(runs[index], scripts[index])]
        if source in files:
            return [file_side(files[source])]
        return lock_sides(
            open_lock(source), Location(relative_path(observed.real_path(source), start))
        )

    pair = likest(sides(saved, saving_side, 0), sides(restored, restoring_side, -1))
    return pair, runs, runner
