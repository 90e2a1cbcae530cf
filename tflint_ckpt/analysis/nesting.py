"""What a project leaves to the projects inside it.

Their code stays in its analysis, since its own runs may import that code or restore what it saves.
"""

from collections.abc import Iterator
from dataclasses import replace

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.core.run import Run
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.roots import NestedProject


def without_nested(analysis: Analysis) -> Analysis:
    """Less the discovered runs and verdicts that a nested project can judge by itself."""
    project = analysis.project
    if not project.nested:
        return analysis

    def is_own(*runs: Run) -> bool:
        homes = project.nested_holding(runs[0].command)
        return not any(all(_sees(home, run, project) for run in runs) for home in homes)

    unreached = tuple(filter(is_own, analysis.unreached))
    if project.runs:
        return replace(analysis, unreached=unreached)
    return replace(
        analysis,
        runs=tuple(filter(is_own, analysis.runs)),
        unreached=unreached,
        verdicts=tuple(verdict for verdict in analysis.verdicts if is_own(*verdict.runs)),
    )


def _sees(nested: NestedProject, run: Run, project: Project) -> bool:
    is_home = nested in project.nested_holding(run.command)
    return is_home and all(map(nested.can_read, _input_files(run, project)))


def _input_files(run: Run, project: Project) -> Iterator[str]:
    """The project's files that a run reads, or takes its arguments from."""
    yield from run.inputs & project.committed
    command = run.command
    if command.location and (command.args or command.env):
        yield command.location.path
