"""The Python API. The analysis is imported on first use, which keeps start-up fast."""

import os
from collections.abc import Iterable

from tflint_ckpt.core.diagnostic import Report
from tflint_ckpt.core.inventory import Listing

StrPath = str | os.PathLike[str]


def check(
    paths: StrPath | Iterable[StrPath] = ".",
    *,
    runs: Iterable[str] = (),
    select: Iterable[str] | None = None,
    ignore: Iterable[str] = (),
    exclude: Iterable[str] = (),
    tensorflow_version: str | None = None,
    import_path: StrPath | Iterable[StrPath] = (),
    checkpoint: StrPath | None = None,
    trace: bool = False,
    python: StrPath | None = None,
    trace_timeout: float | None = None,
    trace_unconfined: bool = False,
    no_cache: bool = False,
) -> Report:
    """Lint the projects that hold `paths`, as `tflint-ckpt check` does.

    Each project's settings apply, and each argument acts like the option of the same name.
    Raises `UsageError` for input that the command would refuse. A trace that fails is logged, and
    gives what was learned.
    """
    from tflint_ckpt.commands.check.projects import check_projects
    from tflint_ckpt.core.options import Options
    from tflint_ckpt.discovery.opening import open_projects

    overrides = Options(
        runs=_several(runs),
        select=None if select is None else _several(select),
        ignore=_several(ignore),
        exclude=_several(exclude),
        tensorflow_version=tensorflow_version,
        import_path=_several(import_path),
        checkpoint=checkpoint,
        python=python,
        trace=trace,
        trace_timeout=trace_timeout,
        trace_unconfined=trace_unconfined,
        no_cache=no_cache,
    )
    report, _ = check_projects(open_projects(_several(paths), overrides))
    return report


def variables(
    source: StrPath,
    *,
    tensorflow_version: str | None = None,
    import_path: StrPath | Iterable[StrPath] = (),
    trace: bool = False,
    python: StrPath | None = None,
    trace_timeout: float | None = None,
    trace_unconfined: bool = False,
    no_cache: bool = False,
) -> tuple[Listing, ...]:
    """What a run such as `"train.py --units=64"` saves and restores, or what a file holds."""
    from tflint_ckpt.discovery.named_files import file_listings, is_file_source

    source = os.fspath(source)
    if is_file_source(source):
        return file_listings(source)

    from tflint_ckpt.commands.variables import list_variables
    from tflint_ckpt.core.options import Options
    from tflint_ckpt.discovery.opening import open_project

    overrides = Options(
        runs=[source],
        tensorflow_version=tensorflow_version,
        import_path=_several(import_path),
        python=python,
        trace=trace,
        trace_timeout=trace_timeout,
        trace_unconfined=trace_unconfined,
        no_cache=no_cache,
    )
    project = open_project(overrides=overrides)
    return list_variables(project, project.runs[0])


def _several(values: StrPath | Iterable[StrPath]) -> list[str]:
    """A lone string is one item, never its characters."""
    items = [values] if isinstance(values, str | os.PathLike) else values
    return [os.fspath(item) for item in items]
