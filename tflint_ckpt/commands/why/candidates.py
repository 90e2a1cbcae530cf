"""Where in a project the variables of a logged error turn up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.core.events import Purpose, Restore
from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.shape import Shape, conflict, sizes_of
from tflint_ckpt.core.text import HOLE, may_equal
from tflint_ckpt.discovery.command_lines import script_path
from tflint_ckpt.discovery.focus import Focus
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.restore.errors import messages
from tflint_ckpt.restore.errors.log import LoggedError
from tflint_ckpt.restore.errors.log_text import TracebackLine
from tflint_ckpt.restore.errors.symptoms import Symptom

_NO_LINE = 0


@dataclass(frozen=True)
class Sighting:
    """A restore, or else a run's graph, that has variables which the log may be about."""

    run: Run
    restore: Restore | None
    found: dict[LoggedError, list[Variable]]
    exact: bool
    """The variables' keys or shapes are fully known, so that they are not merely possible."""
    verdict: Verdict | None
    """The analysis's own failing verdict, when it predicts the logged error."""


def project_frames(frames: Sequence[TracebackLine], project: Project) -> list[Location]:
    """The traceback's lines in the project's files, which are told by the ends of their paths."""

    def overlap(frame: TracebackLine, path: str) -> int:
        parts = zip(reversed(frame.path.split("/")), reversed(path.split("/")), strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], parts)))

    located = []
    for frame in frames:
        name = frame.path.rpartition("/")[2]
        alike = [path for path in project.sources if path.endswith(name) and overlap(frame, path)]
        if alike:
            path = max(alike, key=lambda path: (overlap(frame, path), -path.count("/")))
            located.append(Location.point(path, frame.line or _NO_LINE))
    return located


def likelihood(
    run: Run, restore: Restore | None, frames: Sequence[Location], project: Project
) -> tuple[bool, ...]:
    """How well a run agrees with the traceback and with the paths that the user gave."""
    script = script_path(run.command, project.files, project.import_paths)
    at = restore.location if restore else None
    here = [frame for frame in frames if at and frame.path == at.path]
    return (
        any(map(Focus(project).covers, run.inputs)),
        bool(frames) and frames[0].path == script,
        all(frame.path in run.inputs for frame in frames),
        any(at and at.line <= frame.line <= at.end_line for frame in here),
        bool(here),
    )


def best_sighting(
    analysis: Analysis, complaints: Sequence[LoggedError], frames: Sequence[Location]
) -> Sighting | None:
    def rank(sighting: Sighting) -> tuple[object, ...]:
        run, restore = sighting.run, sighting.restore
        return (
            sighting.exact,
            likelihood(run, restore, frames, analysis.project),
            len(sighting.found),
            sighting.verdict is not None,
            sighting.verdict is not None and sighting.verdict.doubt is None,
            restore is not None,
            run in analysis.runs,
            # A run that trains mostly resumes from what it wrote itself.
            not run.saves,
            restore is not None and restore.purpose is not Purpose.WARM_START,
            run.command.location is not None,
        )

    return max(_sightings(analysis, complaints), key=rank, default=None)


def _sightings(analysis: Analysis, complaints: Sequence[LoggedError]) -> Iterator[Sighting]:
    for run in analysis.all_runs:
        verdicts = [verdict for verdict in analysis.verdicts if verdict.run is run]
        judged = {verdict.restore: verdict for verdict in verdicts}
        for restore in (*run.restores, None):
            variables = restore.inventory.variables if restore else run.variables
            for exact in (True, False):
                matches = {each: _candidates(each, variables, exact=exact) for each in complaints}
                if found := {each: matched for each, matched in matches.items() if matched}:
                    verdict = judged.get(restore) if restore else None
                    predicted = _predicted(verdict, found) if verdict else {}
                    verdict = verdict if predicted else None
                    yield Sighting(run, restore, predicted | found | predicted, exact, verdict)
                    break


def _predicted(
    verdict: Verdict, found: dict[LoggedError, list[Variable]]
) -> dict[LoggedError, list[Variable]]:
    """Those of the variables that the verdict expects to fail just as the log says."""
    difference = verdict.difference
    if difference is None or verdict.diagnosis is None:
        return {}

    def failing(complaint: LoggedError) -> set[str]:
        if complaint.meaning is messages.ABSENT:
            return {variable.key for variable in difference.missing}
        if complaint.meaning.symptom is Symptom.DTYPE:
            return {a.key for a, b in difference.retyped if b.dtype in (complaint.saved, None)}
        if complaint.meaning.symptom is Symptom.SHAPE:
            logged = complaint.shapes[1]
            return {a.key for a, b in difference.reshaped if not conflict(b.shape, logged)}
        return set()

    predicted = {}
    for complaint, variables in found.items():
        keys = failing(complaint)
        if covered := [variable for variable in variables if variable.key in keys]:
            predicted[complaint] = covered
    return predicted


def _candidates(
    complaint: LoggedError, variables: Sequence[Variable], *, exact: bool
) -> list[Variable]:
    for key in complaint.keys:
        if named := [v for v in variables if _answers_to(v, key, exact=exact)]:
            return named
    if complaint.layer:
        variables = [v for v in variables if complaint.layer in v.key.split("/")[:-1]]
    wanted, saved = complaint.shapes
    if wanted is None:
        return list(variables) if complaint.layer else []
    if exact:
        return [] if complaint.key else [v for v in variables if _has(v, wanted)]
    # The failing run may have had other settings than any that the project documents.
    return [v for v in variables if _has(v, saved) or _may_have(v, wanted)]


def _answers_to(variable: Variable, key: str, *, exact: bool) -> bool:
    if exact:
        return key in (variable.key, variable.name)
    if HOLE in variable.key:
        return bool(variable.key.strip(f"{HOLE}/")) and may_equal(variable.key, key)
    # A partitioned variable is saved whole.
    return variable.key == key.rpartition("/part_")[0]


def _has(variable: Variable, shape: Shape) -> bool:
    return sizes_of(variable.shape) == sizes_of(shape)


def _may_have(variable: Variable, shape: Shape) -> bool:
    """A dimension that is known, or that a setting gives, has to speak for it."""
    telling = any(dim.size is not None or dim.origins for dim in variable.shape or ())
    return telling and not conflict(variable.shape, shape)
