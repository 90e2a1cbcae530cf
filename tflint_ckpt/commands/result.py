"""What `check`, `diff` and `why` give back."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tflint_ckpt.core.diagnostic import Report
from tflint_ckpt.core.options import FAIL_ON
from tflint_ckpt.discovery.files import relative_path
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.settings import ProjectSettings


@dataclass(frozen=True)
class CommandResult:
    report: Report
    """Its paths start at the current folder."""
    projects: Sequence[Project]

    def fails(self, fail_on: str | None) -> bool:
        """Whether a finding is as severe as `fail_on`, which defaults to the project's setting."""
        settings = self.projects[0].settings if self.projects else ProjectSettings()
        failing = FAIL_ON[fail_on or settings.fail_on]
        return any(diagnostic.severity in failing for diagnostic in self.report.diagnostics)

    def source_lines(self, path: str, cell: int | None) -> Sequence[str]:
        file = Path(path).absolute()
        found = (p.sources.lines(relative_path(file, p.root), cell) for p in self.projects)
        return next(filter(None, found), [])
