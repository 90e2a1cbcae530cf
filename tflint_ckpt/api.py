"""The Python API. The analysis is imported on first use, which keeps start-up fast."""

import os
from collections.abc import Iterable

from tflint_ckpt.core.diagnostic import Report
from tflint_ckpt.core.inventory import Listing
from tflint_ckpt.core.options import Options

StrPath = str | os.PathLike[str]


def check(
    paths: StrPath | Iterable[StrPath] = ".",
    *,
    runs: Iterable[str] = (),
    select: Iterable[str] | None = None,
    ignore: Iterable[str] = (),
    exclude: Iterable[str] = (),
    tensorflow_version: str | None = None,
    keras_version: str | None = None,
    import_path: StrPath | Iterable[StrPath] = (),
    checkpoint: StrPath | None = None,
    against: str | None = None,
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
    from tflint_ckpt.commands import check as command

    options = Options(
        runs=_as_list(runs),
        select=None if select is None else _as_list(select),
        ignore=_as_list(ignore),
        exclude=_as_list(exclude),
        tensorflow_version=tensorflow_version,
        keras_version=keras_version,
        import_path=_as_list(import_path),
        checkpoint=checkpoint,
        against=against,
        python=python,
        trace=trace,
        trace_timeout=trace_timeout,
        trace_unconfined=trace_unconfined,
        no_cache=no_cache,
    )
    projects = command.projects_to_check(_as_list(paths), options)
    return command.check(command.with_readers(projects, options)).report


def variables(
    source: StrPath,
    *,
    tensorflow_version: str | None = None,
    keras_version: str | None = None,
    import_path: StrPath | Iterable[StrPath] = (),
    trace: bool = False,
    python: StrPath | None = None,
    trace_timeout: float | None = None,
    trace_unconfined: bool = False,
    no_cache: bool = False,
) -> tuple[Listing, ...]:
    """What a run such as `"train.py --units=64"` saves and restores, or what a file holds."""
    from tflint_ckpt.commands import variables as command

    options = Options(
        tensorflow_version=tensorflow_version,
        keras_version=keras_version,
        import_path=_as_list(import_path),
        python=python,
        trace=trace,
        trace_timeout=trace_timeout,
        trace_unconfined=trace_unconfined,
        no_cache=no_cache,
    )
    return command.variables(os.fspath(source), options)


def _as_list(values: StrPath | Iterable[StrPath]) -> list[str]:
    """A lone string is one item, never its characters."""
    items = [values] if isinstance(values, str | os.PathLike) else values
    return [os.fspath(item) for item in items]
