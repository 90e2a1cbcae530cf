"""`check`: the findings of some projects, less what their baselines accept."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tflint_ckpt.commands.check.findings import new_findings, report_of, validate_and_analyse
from tflint_ckpt.commands.check.projects import ProjectReport, assign_checkpoint, merge_reports
from tflint_ckpt.commands.check.verbose import describe_runs
from tflint_ckpt.commands.paths import root_name
from tflint_ckpt.commands.result import CommandResult
from tflint_ckpt.core.options import Options
from tflint_ckpt.discovery.buffers import open_buffer
from tflint_ckpt.discovery.old_project import commit_of
from tflint_ckpt.discovery.opening import open_projects
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.readers import with_readers as with_readers


@dataclass(frozen=True)
class CheckResult(CommandResult):
    parts: Sequence[ProjectReport]

    def fails(self, fail_on: str | None) -> bool:
        """Each project has its own `fail-on` setting."""
        return any(CommandResult(part.report, [part.project]).fails(fail_on) for part in self.parts)

    def verbose_lines(self) -> Iterator[str]:
        for part in self.parts:
            if len(self.parts) > 1:
                yield f"project {root_name(part.project)}"
            yield from describe_runs(part.analysis)


def projects_to_check(
    paths: Sequence[str], options: Options, buffer: tuple[str, bytes] | None = None
) -> list[Project]:
    """`buffer` is a file's name and unsaved contents. It takes the place of `paths`."""
    projects = [open_buffer(*buffer, options)] if buffer else open_projects(paths, options)
    # A mistyped revision is refused before any fix is written.
    for project in projects:
        commit_of(project)
    return projects


def check(projects: Sequence[Project], *, attach_fixes: bool = False) -> CheckResult:
    parts = []
    for analysis in map(validate_and_analyse, assign_checkpoint(projects)):
        found = new_findings(analysis)
        if attach_fixes:
            from tflint_ckpt.commands.check.fixable import with_fixes  # It loads LibCST.

            found = with_fixes(analysis, found)
        parts.append(ProjectReport(analysis, report_of(analysis, found)))
    return CheckResult(merge_reports(parts), projects, parts)
