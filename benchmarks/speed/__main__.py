"""python -m benchmarks.speed --project DIR"""

import os
import shutil
import tempfile
from pathlib import Path

import click

from benchmarks.speed.rows import ROWS, Bench
from benchmarks.speed.timing import Failed


@click.command(context_settings={"show_default": True})
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    required=True,
    help="The project on which the peers are compared. A copy is edited.",
)
@click.option("--python", metavar="PYTHON", help="An interpreter with TensorFlow, for `listing`.")
@click.option("--only", multiple=True, type=click.Choice(list(ROWS)), help="Take only these rows.")
@click.option("--repeat", default=3, type=click.IntRange(1), help="The best of this many counts.")
@click.option("--lines", default=500_000, help="The size of the project for `large`.")
def main(project: Path, python: str | None, only: tuple[str, ...], repeat: int, lines: int) -> None:
    """Time tflint-ckpt beside its peers. Exits with 1 if a row cannot be measured."""
    click.echo("| Work | Measured | Ratio | Target | Met |\n|---|---|--:|--:|---|")
    has_failed = False
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        copy = shutil.copytree(project, scratch / "project", symlinks=True)
        bench = Bench(
            copy, scratch, python and os.path.abspath(shutil.which(python) or python), repeat, lines
        )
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
