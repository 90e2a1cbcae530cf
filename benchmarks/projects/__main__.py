"""python -m benchmarks.projects --clones DIR"""

import json
from dataclasses import asdict
from pathlib import Path

import click

from benchmarks.projects.clones import LIST, CloneError, entries
from benchmarks.projects.measure import measure
from benchmarks.projects.table import table


@click.command(context_settings={"show_default": True})
@click.option(
    "--clones",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    required=True,
    help="A folder with a git clone of each project, named owner+name.",
)
@click.option("--held-out", is_flag=True, help="Take the held-out projects instead of the others.")
@click.option("--only", multiple=True, metavar="TEXT", help="Take those whose name holds this.")
@click.option(
    "--projects",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Another list in the form of projects.csv.",
)
@click.option("--timeout", default=600.0, help="Seconds for each analysis.")
@click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path),
    default="build/projects",
    help="Where each project's JSON goes.",
)
def main(
    clones: Path,
    held_out: bool,
    only: tuple[str, ...],
    projects: Path | None,
    timeout: float,
    keep: Path,
) -> None:
    """Score a bare `tflint-ckpt .` on public projects. Exits with 1 on a crash or a timeout."""
    chosen = [
        entry
        for entry in entries(projects or LIST)
        if entry.held_out == held_out
        if not only or any(text in entry.repository for text in only)
    ]
    if not chosen:
        raise click.UsageError("no project is selected")
    if absent := [entry.folder for entry in chosen if not (clones / entry.folder).is_dir()]:
        raise click.UsageError(f"{clones} has no clone named {', '.join(absent)}")
    keep.mkdir(parents=True, exist_ok=True)
    results = []
    for entry in chosen:
        click.echo(entry.repository, err=True)
        try:
            result = measure(entry, clones, timeout)
        except CloneError as error:
            raise click.UsageError(str(error)) from error
        text = json.dumps(asdict(result), indent=2)
        (keep / f"{entry.folder}.json").write_text(f"{text}\n", encoding="utf-8")
        results.append(result)
    click.echo("\n".join(table(results)))
    raise SystemExit(any(result.crash for result in results))


if __name__ == "__main__":
    main()
