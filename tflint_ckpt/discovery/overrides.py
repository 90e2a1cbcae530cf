"""What the command line changes in the settings."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from tflint_ckpt.core.options import Options
from tflint_ckpt.discovery.files import is_within, relative_path
from tflint_ckpt.discovery.settings import Settings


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


def overridden(settings: Settings, overrides: Options, root: Path, cwd: Path) -> Settings:
    if overrides.select is not None:
        # Asking for a rule must show it, even if the settings ignore it.
        settings = replace(settings, select=tuple(overrides.select), ignore=())
    if overrides.tensorflow_version is not None:
        settings = replace(settings, tensorflow_version=overrides.tensorflow_version)
    if overrides.baseline is not None:
        settings = replace(settings, baseline=relative_path(cwd / overrides.baseline, root))
    folders = (relative_path(cwd / path, root) for path in overrides.import_path)
    return replace(
        settings,
        ignore=(*settings.ignore, *overrides.ignore),
        exclude=(*settings.exclude, *(_anchor(each, root, cwd) for each in overrides.exclude)),
        import_path=(*folders, *settings.import_path),
    )


def _anchor(pattern: str, root: Path, cwd: Path) -> str:
    """An exclude pattern with a folder in it, made to start at the root."""
    path = relative_path(cwd / pattern, root)
    has_folder = "/" in pattern.rstrip("/") and not pattern.startswith(("!", "**/"))
    return f"/{path}" if has_folder and is_within(path, ".") else pattern
