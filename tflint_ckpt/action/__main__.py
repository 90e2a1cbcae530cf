"""One check, and from it the log, the annotations, the job's summary and the step's outputs."""

import json
import os
import secrets
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tflint_ckpt.action.base import NoBase, find_base
from tflint_ckpt.action.clone import Clone
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.report.github import announcement
from tflint_ckpt.report.markdown import code

_COULD_NOT_CHECK = 2
_MAX_REASON = 2000


def main() -> int:
    try:
        return _run()
    except UsageError as error:
        _announce("error", "The check was not completed", str(error))
        return _COULD_NOT_CHECK


def _run() -> int:
    # Under --trace, the project's own code would inherit it.
    token = os.environ.pop("INPUT_TOKEN")
    folder = Path(_input("working_directory"))
    if not folder.is_dir():
        raise UsageError(f"the working-directory '{folder}' is not a folder")
    arguments, clone = _arguments(), Clone(folder, token)
    try:
        base = find_base(clone, _input("against"))
        arguments.insert(0, f"--against={clone.abbreviated(base)}")
    except NoBase as reason:
        base = ""
        if _input("against") != "none":
            _announce("notice", "No earlier commit was compared", str(reason))
        # The clone may lack a revision that the settings name.
        arguments.insert(0, "--no-against")

    reports = Path(tempfile.mkdtemp(prefix="tflint-ckpt.", dir=os.environ["RUNNER_TEMP"]))
    files = {each: reports / f"report.{each}" for each in ("github", "markdown", "json")}
    done = _check(
        [*(f"--report={each}={file}" for each, file in files.items()), *arguments], folder
    )
    # A check that fails in part still writes what it found.
    with suppress(FileNotFoundError):
        print(files["github"].read_text(encoding="utf-8"), end="")
        _append("GITHUB_STEP_SUMMARY", files["markdown"].read_text(encoding="utf-8"))
        outputs = {**_counts(json.loads(files["json"].read_bytes())), "json": files["json"]}
        outputs["base"] = base
        _append("GITHUB_OUTPUT", "\n".join(f"{name}={value}" for name, value in outputs.items()))
    if done.returncode not in (0, 1) or not files["json"].exists():
        raise UsageError(done.stderr.strip().rpartition("\n")[2] or f"exit code {done.returncode}")
    return done.returncode


def _input(name: str) -> str:
    return os.environ[f"INPUT_{name.upper()}"].strip()


def _arguments() -> list[str]:
    lines = filter(None, map(str.strip, _input("paths").split("\n")))
    paths = [f"./{line}" if line.startswith("-") else line for line in lines]
    fail_on = [f"--fail-on={_input('fail_on')}"] if _input("fail_on") else []
    try:
        options = shlex.split(_input("args"))
    except ValueError as error:
        raise UsageError(f"cannot split args into words: {error}") from error
    if any(each.partition("=")[0] == "--against" for each in options):
        raise UsageError("give the revision as the input 'against', which fetches it, not in args")
    return [*paths, *fail_on, *options]


def _check(arguments: list[str], folder: Path) -> "subprocess.CompletedProcess[str]":
    command = [sys.executable, "-I", "-X", "utf8", "-m", "tflint_ckpt", "check", *arguments]
    cache = {"TFLINT_CKPT_CACHE_DIR": os.path.join(os.environ["RUNNER_TEMP"], "tflint-ckpt-cache")}
    with _commands_stopped():
        done = subprocess.run(
            command,
            cwd=folder,
            env={**cache, **os.environ},
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="backslashreplace",
        )
        print(done.stderr)
    return done


@contextmanager
def _commands_stopped() -> Iterator[None]:
    """The runner takes nothing that is printed meanwhile for a command."""
    word = secrets.token_hex(16)
    print(f"::stop-commands::{word}", flush=True)
    try:
        yield
    finally:
        print(f"::{word}::", flush=True)


def _counts(report: dict[str, Any]) -> dict[str, object]:
    def calls(status: str) -> set[tuple[object, ...]]:
        restores = (each for each in report["restores"] if each["status"] == status)
        return {tuple(map(each.get, ("path", "cell", "line", "column"))) for each in restores}

    severities = Counter(each["severity"] for each in report["diagnostics"])
    failed, verified = calls("failed"), calls("verified")
    return {
        "errors": severities["error"],
        "warnings": severities["warning"],
        "verified": len(verified - failed),
        "failed": len(failed),
        "unverified": len(calls("unverified") - verified - failed),
    }


def _announce(command: str, heading: str, reason: str) -> None:
    reason = reason[:_MAX_REASON]
    print(announcement(command, f"{heading}: {reason}"), end="")
    _append("GITHUB_STEP_SUMMARY", f"**{heading}:** {code(reason)}\n")


def _append(variable: str, text: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8", newline="") as file:
        file.write(f"{text}\n")


if __name__ == "__main__":
    sys.exit(main())
