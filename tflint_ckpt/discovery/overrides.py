"""What the command line changes in the settings."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from tflint_ckpt.core.options import Options
from tflint_ckpt.discovery.files import is_within, relative_path
from tflint_ckpt.discovery.settings import ProjectSettings


@dataclass(frozen=True)
class TraceOptions:
    """A trace executes the user's code, so these never come from a settings file."""

    python: str | None = None
    timeout: float | None = None
    unconfined: bool = False


def trace_options(options: Options) -> TraceOptions | None:
    python = None if options.python is None else os.fspath(options.python)
    timeout, unconfined = options.trace_timeout, options.trace_unconfined
    return TraceOptions(python, timeout, unconfined) if options.trace else None


def overridden(
    settings: ProjectSettings, options: Options, root: Path, cwd: Path
) -> ProjectSettings:
    if options.select is not None:
        # Asking for a rule must show it, even if the settings ignore it.
        settings = replace(settings, select=tuple(options.select), ignore=())
    if options.tensorflow_version is not None:
        settings = replace(settings, tensorflow_version=options.tensorflow_version)
    if options.keras_version is not None:
        settings = replace(settings, keras_version=options.keras_version)
    if options.baseline is not None:
        settings = replace(settings, baseline=relative_path(cwd / options.baseline, root))
    if options.against is not None or options.no_against:
        settings = replace(settings, against=options.against)
    folders = (relative_path(cwd / path, root) for path in options.import_path)
    return replace(
        settings,
        ignore=(*settings.ignore, *options.ignore),
        exclude=(*settings.exclude, *(_anchor(each, root, cwd) for each in options.exclude)),
        import_path=(*folders, *settings.import_path),
    )


def _anchor(pattern: str, root: Path, cwd: Path) -> str:
    """An exclude pattern with a folder in it, made to start at the root."""
    path = relative_path(cwd / pattern, root)
    has_folder = "/" in pattern.rstrip("/") and not pattern.startswith(("!", "**/"))
    return f"/{path}" if has_folder and is_within(path, ".") else pattern
