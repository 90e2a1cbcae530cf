"""A project's settings."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli

from tflint_ckpt.cache import observed
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.files import Files
from tflint_ckpt.core.guard import GuardedCall, parse_guard
from tflint_ckpt.core.options import FAIL_ON
from tflint_ckpt.core.roots import SETTINGS_FILES
from tflint_ckpt.core.spelling import did_you_mean
from tflint_ckpt.discovery.files import DiskFiles, document_text

_KEYS = (
    "select",
    "ignore",
    "exclude",
    "fail-on",
    "tensorflow-version",
    "keras-version",
    "import-path",
    "baseline",
    "against",
    "guard",
    "no-guard",
    "runs",
)
_RUN_KEYS = ("command", "cwd", "env", "checkpoint")
_OUR_TABLE = re.compile(r"^[ \t]*\[?[ \t]*tool\.[\"']?tflint[-_]ckpt", re.MULTILINE)


@dataclass(frozen=True, kw_only=True)
class ConfiguredRun:
    name: str
    command: str
    cwd: str = "."
    env: tuple[tuple[str, str], ...] = ()
    checkpoint: str | None = None


@dataclass(frozen=True, kw_only=True)
class ProjectSettings:
    """Paths and patterns are relative to the root."""

    select: tuple[str, ...] | None = None
    """None selects every rule."""
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    fail_on: str = "warning"
    tensorflow_version: str | None = None
    keras_version: str | None = None
    import_path: tuple[str, ...] = ()
    baseline: str | None = None
    against: str | None = None
    guard: tuple[GuardedCall, ...] = ()
    no_guard: tuple[str, ...] = ()
    runs: tuple[ConfiguredRun, ...] = ()


def has_settings(folder: Path) -> bool:
    return _find_table(folder, DiskFiles(folder), observed.is_file) is not None


def read_settings(root: Path) -> ProjectSettings:
    table = _find_table(root, DiskFiles(root), observed.is_file)
    return _settings(table, root) if table else ProjectSettings()


def settings_in(files: Files) -> ProjectSettings | None:
    """The same for files that may differ from those on disk. None if they have no settings."""
    root = Path(files.root)
    table = _find_table(root, files, lambda file: files.is_file(file.name))
    return _settings(table, root) if table else None


def _settings(table: "_Table", root: Path) -> ProjectSettings:
    table.allow(_KEYS)
    runs = table.table("runs")
    fail_on = table.string("fail-on")
    if fail_on is not None and fail_on not in FAIL_ON:
        hint = did_you_mean(fail_on, FAIL_ON)
        raise table.error("fail-on", f"must be one of {', '.join(FAIL_ON)}, not '{fail_on}'{hint}")
    baseline = table.string("baseline")
    if baseline is not None and not observed.resolved(root / baseline).is_relative_to(root):
        raise table.error("baseline", "must lie in the project")
    return ProjectSettings(
        baseline=baseline,
        against=table.string("against"),
        select=table.strings("select") if "select" in table.entries else None,
        ignore=table.strings("ignore"),
        exclude=table.strings("exclude"),
        fail_on=fail_on or ProjectSettings.fail_on,
        tensorflow_version=table.string("tensorflow-version"),
        keras_version=table.string("keras-version"),
        import_path=table.strings("import-path"),
        guard=tuple(_read_guard(table, text) for text in table.strings("guard")),
        no_guard=table.strings("no-guard"),
        runs=tuple(_read_run(name, runs.table(name)) for name in runs.entries),
    )


@dataclass(frozen=True)
class _Table:
    """A TOML table whose errors name the file and the full key."""

    file: Path
    prefix: str
    entries: dict[str, Any]

    def error(self, key: str, problem: str) -> UsageError:
        return UsageError(f"{self.file}: '{self.prefix}{key}' {problem}")

    def allow(self, keys: Collection[str]) -> None:
        for key in self.entries:
            if key not in keys:
                hint = did_you_mean(key, keys) or f"; the settings here are {', '.join(keys)}"
                raise self.error(key, f"is not a setting{hint}")

    def string(self, key: str) -> str | None:
        value = self.entries.get(key)
        if value is not None and not isinstance(value, str):
            raise self.error(key, "must be a string in quotes")
        return value

    def strings(self, key: str) -> tuple[str, ...]:
        value = self.entries.get(key, [])
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise self.error(key, "must be a list of strings")
        return tuple(value)

    def table(self, key: str) -> "_Table":
        value = self.entries.get(key, {})
        if not isinstance(value, dict):
            raise self.error(key, "must be a table")
        return _Table(self.file, f"{self.prefix}{key}.", value)


def _read_guard(table: _Table, text: str) -> GuardedCall:
    try:
        return parse_guard(text)
    except ValueError as error:
        raise table.error("guard", f"has '{text}', but {error}") from error


def _read_run(name: str, table: _Table) -> ConfiguredRun:
    table.allow(_RUN_KEYS)
    command = table.string("command")
    if command is None:
        raise table.error("command", "is missing")
    env = table.table("env")
    return ConfiguredRun(
        name=name,
        command=command,
        cwd=table.string("cwd") or ".",
        env=tuple((variable, env.string(variable) or "") for variable in env.entries),
        checkpoint=table.string("checkpoint"),
    )


def _find_table(folder: Path, files: Files, exists: Callable[[Path], bool]) -> _Table | None:
    own, pyproject = (folder / name for name in SETTINGS_FILES)
    if exists(own):
        return _parse(own, _read(own, files))
    if not exists(pyproject):
        return None
    text = ""
    try:
        text = _read(pyproject, files)
        tools = _parse(pyproject, text).table("tool")
    except UsageError:
        # A broken pyproject.toml is only our business when it holds our settings.
        if _OUR_TABLE.search(text):
            raise
        return None
    if "tflint_ckpt" in tools.entries:
        raise tools.error("tflint_ckpt", "is not read; did you mean 'tool.tflint-ckpt'?")
    return tools.table("tflint-ckpt") if "tflint-ckpt" in tools.entries else None


def _read(file: Path, files: Files) -> str:
    data = files.read(file.name)
    if data is None:
        raise UsageError(f"{file} cannot be opened, is too large, or is a link out of its folder")
    return document_text(data)


def _parse(file: Path, text: str) -> _Table:
    try:
        return _Table(file, "", tomli.loads(text))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file} is not valid TOML: {error}") from error
