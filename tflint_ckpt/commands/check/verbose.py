"""What an analysis did, for `--verbose`."""

from collections.abc import Callable, Iterator

from tflint_ckpt.analysis.analysis import Analysis
from tflint_ckpt.analysis.nesting import without_nested
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.commands.paths import from_current_folder
from tflint_ckpt.core.events import Save
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Run
from tflint_ckpt.core.text import without_credentials
from tflint_ckpt.restore.wording import count

Place = Callable[[Location], str]


def describe_runs(analysis: Analysis) -> Iterator[str]:
    analysis, rewrite_path = without_nested(analysis), from_current_folder(analysis.project)

    def place(location: Location) -> str:
        return str(location._replace(path=rewrite_path(location.path)))

    yield f"root: {analysis.project.root}"
    judged = (run for verdict in analysis.verdicts for run in verdict.runs)
    detours = {run.key: run for run in judged if run.command.detour}
    for run in (*analysis.runs, *detours.values()):
        yield f"run `{run.label}` in {run.command.cwd}: {_where_from(run, place)}"
        yield from _details(run, analysis, place)
    for run in analysis.unreached:
        if details := list(_details(run, analysis, place)):
            yield f"code in {run.command.script} that no run reaches"
            yield from details


def _where_from(run: Run, place: Place) -> str:
    command = run.command
    if command.detour:
        return "a detour to what no run reaches"
    if not command.discovered:
        return "from the settings" if command.name else "from the command line"
    if command.location:
        return f"documented at {place(command.location)}"
    return "a mode of the script" if run.overrides else "the script's defaults"


def _details(run: Run, analysis: Analysis, place: Place) -> Iterator[str]:
    verdicts = {v.restore.location: v for v in analysis.verdicts if v.run.key == run.key}
    for location, event in {e.location: e for e in run.transfers}.items():
        verb = "saves" if isinstance(event, Save) else "restores"
        variables = count(len(event.inventory.variables), "variable")
        yield f"  {place(location)} {verb} {variables} by {event.matching.value}: {event.path}"
        if verdict := verdicts.get(location):
            yield f"    {verdict.status.value}: {_pairing(verdict)}"
            yield from (f"    if {without_credentials(each)}" for each in verdict.result.assumes)
    own = (gap for verdict in verdicts.values() for gap in verdict.gaps)
    for location, message in dict.fromkeys((*run.gaps, *own, *filter(None, [run.stopped]))):
        yield f"  gap at {place(location)}: {message}"


def _pairing(verdict: Verdict) -> str:
    other = verdict.source
    if other is None:
        return "paired with no save"
    if other.file:
        return f"paired with the file {other.label}"
    why = "writes that path" if other.by_path else "is assumed to write it"
    return f"paired with `{other.label}`, which {why}"
