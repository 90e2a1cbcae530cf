"""Save a case, convert each of its files with the real command, load the result, and judge it."""

import json
import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from click.testing import CliRunner, Result

from benchmarks.conversions.models import VOCABULARY
from benchmarks.conversions.releases import Releases
from benchmarks.conversions.rows import SAVES_MARK, Case, Conversion
from tflint_ckpt.cli import main

_REQUIREMENTS = {"2.15": "tensorflow==2.15.1", "newest": "tensorflow>=2.20"}


class Outcome(Enum):
    RIGHT = "right"
    FITS = "fits as it is"
    """The command said so, and the old file gives the old outputs."""
    REFUSED = "refused"
    WRONG = "WRONG"
    UNSAVED = "not saved"
    """The old release could not write it, so there is nothing to convert."""


@dataclass(frozen=True)
class Trial:
    case: str
    format: str
    outcome: Outcome
    reason: str = ""
    is_map_right: bool | None = None
    """Where a refusal printed a map: whether confirming it gave the old outputs."""


def saved(case: Case, work: Path, releases: Releases) -> dict[str, str]:
    """Write the case's folder, unless it is there. Returns the errors of saving."""
    folder = work / case.name
    script, errors = folder / "save.py", folder / "errors.json"
    if not errors.exists() or script.read_text(encoding="utf-8") != case.saving_program:
        shutil.rmtree(folder, ignore_errors=True)
        (folder / "saved").mkdir(parents=True)
        script.write_text(case.saving_program, encoding="utf-8")
        reply = releases.ask(
            case.old_release,
            folder,
            shape=case.input_shape,
            dtype=case.input_dtype,
            vocabulary=VOCABULARY,
            mark=SAVES_MARK,
        )
        errors.write_text(json.dumps(reply), encoding="utf-8")
    for conversion in case.conversions:
        _write_project(folder / conversion.format, case, conversion)
    found: dict[str, str] = json.loads(errors.read_text(encoding="utf-8"))
    return found


def _write_project(folder: Path, case: Case, conversion: Conversion) -> None:
    folder.mkdir(exist_ok=True)
    (folder / "load.py").write_text(conversion.load, encoding="utf-8")
    settings = f'[project]\nname = "new"\ndependencies = ["{_REQUIREMENTS[case.new_release]}"]\n'
    (folder / "pyproject.toml").write_text(settings, encoding="utf-8")


def trials(case: Case, work: Path, releases: Releases) -> Iterator[Trial]:
    errors = saved(case, work, releases)
    for conversion in case.conversions:
        if error := errors.get("error") or errors.get(conversion.statement):
            yield Trial(case.name, conversion.format, Outcome.UNSAVED, error)
            continue
        with TemporaryDirectory() as project:
            _write_project(Path(project), case, conversion)
            yield _Attempt(case, conversion, work / case.name, Path(project), releases).judged()


@dataclass(frozen=True)
class _Attempt:
    case: Case
    conversion: Conversion
    folder: Path
    project: Path
    releases: Releases

    @property
    def source(self) -> Path:
        return self.folder / "saved" / self.conversion.saved

    def judged(self) -> Trial:
        result = self._remap()
        reason, is_map_right = result.stderr.strip(), None
        if result.exit_code == 0:
            reason = self._load_error()
            outcome = Outcome.WRONG if reason else Outcome.RIGHT
        elif "nothing to remap" in reason:
            self._copy_source()
            error = self._load_error()
            outcome, reason = (Outcome.WRONG, f"{error}: {reason}") if error else (Outcome.FITS, "")
        elif result.exit_code != 2 or "cannot remap: " not in reason:
            outcome, reason = Outcome.WRONG, f"exit code {result.exit_code}: {reason}"
        else:
            outcome = Outcome.REFUSED
            if "{" in result.stdout:
                printed = result.stdout[result.stdout.index("{") :]
                (self.project / "map.json").write_text(printed, encoding="utf-8")
                confirmed = self._remap("--map", "map.json")
                is_map_right = confirmed.exit_code == 0 and not self._load_error()
        return Trial(self.case.name, self.conversion.format, outcome, reason, is_map_right)

    def _copy_source(self) -> None:
        for suffix in ("", ".index", ".data-00000-of-00001"):
            if (file := Path(f"{self.source}{suffix}")).is_file():
                target = self.project / f"{self.conversion.output}{suffix}"
                target.parent.mkdir(exist_ok=True)
                shutil.copy(file, target)

    def _remap(self, *options: str) -> Result:
        arguments = ["remap", str(self.source), "load.py", "--output", self.conversion.output]
        before = Path.cwd()
        os.chdir(self.project)
        try:
            return CliRunner().invoke(main, [*arguments, *options])
        finally:
            os.chdir(before)

    def _load_error(self) -> str:
        """Answers are kept, so the same bytes are loaded once."""
        digest = sha256(self.conversion.load.encode())
        for file in sorted(self.project.glob(f"{self.conversion.output}*")):
            digest.update(file.read_bytes())
        answer = self.folder / f"answer-{digest.hexdigest()[:24]}.txt"
        if not answer.exists():
            expected = str(self.folder / "expected.npz")
            reply = self.releases.ask(self.case.new_release, self.project, expected=expected)
            answer.write_text(reply.get("error", ""), encoding="utf-8")
        return answer.read_text(encoding="utf-8")
