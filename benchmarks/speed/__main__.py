"""python -m benchmarks.speed --repositories DIR --project DIR --edit FILE"""

import tempfile
from pathlib import Path

import click

from benchmarks.speed.rows import ROWS, Bench
from benchmarks.speed.timing import Failed

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command(context_settings={"show_default": True})
@click.option("--repositories", type=_FOLDER, help="A folder of checkouts, each checked once.")
@click.option(
    "--project", type=_FOLDER, help="The project for the rows on edits. A copy is edited."
)
@click.option("--edit", metavar="FILE", help="The file of that project to which a line is added.")
@click.option("--pylint", default="pylint", help="One that is installed where TensorFlow is not.")
@click.option("--only", multiple=True, type=click.Choice(list(ROWS)), help="Take only these rows.")
@click.option("--repeat", default=3, type=click.IntRange(1), help="On --project, the best counts.")
def main(
    repositories: Path | None,
    project: Path | None,
    edit: str | None,
    pylint: str,
    only: tuple[str, ...],
    repeat: int,
) -> None:
    """Time tflint-ckpt beside its peers. Exits with 1 if a row cannot be measured."""
    click.echo("| Work | Measured | Result | Target | Met |\n|---|---|--:|--:|---|")
    has_failed = False
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch).resolve(), project, edit, repositories, pylint, repeat)
        for name in dict.fromkeys(only or ROWS):
            try:
                for *cells, is_met in ROWS[name](bench):
                    click.echo(f"| {' | '.join(map(str, cells))} | {'yes' if is_met else 'no'} |")
            except (Failed, OSError) as error:
                click.echo(f"{name} is not measured: {error}", err=True)
                has_failed = True
    raise SystemExit(has_failed)


if __name__ == "__main__":
    main()
