"""The variables of one run."""

from tflint_ckpt.analysis.analysis import listings
from tflint_ckpt.commands.paths import from_current_folder
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.inventory import Listing
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.report.paths import rewrite_listing_paths


def list_variables(project: Project, command: Command) -> tuple[Listing, ...]:
    readable_script(project, command)
    rewrite_path = from_current_folder(project)
    return tuple(
        rewrite_listing_paths(listing, rewrite_path) for listing in listings(project, command)
    )


def readable_script(project: Project, command: Command) -> str:
    script = project.script_of(command)
    if script is not None and project.module(script) is None:
        error = project.unreadable[script]
        place = f"{from_current_folder(project)(script)}:{error.location.line}"
        raise UsageError(f"{place} cannot be read as Python: {error.message}")
    return script or command.script
