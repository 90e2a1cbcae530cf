"""`variables`: what a run saves and restores, or what a file holds."""

from dataclasses import replace

from tflint_ckpt.core.inventory import Listing
from tflint_ckpt.core.options import Options
from tflint_ckpt.discovery.checkpoint_files import file_listings, is_file_source


def variables(source: str, options: Options) -> tuple[Listing, ...]:
    if is_file_source(source):
        return file_listings(source)

    # Listing a file is quick only if the analysis is not loaded.
    from tflint_ckpt.commands.sources import list_variables
    from tflint_ckpt.discovery.opening import open_project

    project = open_project((), replace(options, runs=[source]))
    return list_variables(project, project.runs[0])
